#include "anf/Transforms/Repairs.h"

#include "Analysis/Memory/WrittenConstants.h"
#include "MindSpore/Hazards.h"
#include "anf/Analysis/Callees.h"
#include "anf/MindSpore/GraphFlags.h"
#include "anf/Rewrite/Cloner.h"

#include "llvm/ADT/MapVector.h"

namespace anf {

using mindspore::Hazard;

/// A Partial with other users may be one that the earlier access needs.
static bool mayDelay(const Use &use) {
  const CNode *part = use.user();
  for (; part && part->primitive() && mayHoldFunction(part) && !calledValue(*part);
       part = part->uses().begin()->user()) {
    if (part->builtin() == Builtin::None || (part == use.user() && !PartialView::match(use.user())))
      break;
    if (!part->hasOneUse())
      return false;
  }
  return true;
}

/// True too if the search grows long.
static bool mayNeed(CNode *node, const CNode *operand) {
  llvm::SetVector<CNode *> reached;
  reached.insert(node);
  for (size_t next = 0; next < reached.size() && reached.size() < limits::OrderSearch.most; ++next)
    for (Value *value : reached[next]->operands())
      if (auto *earlier = dyn_cast<CNode>(value))
        reached.insert(earlier);
  return !limits::OrderSearch.allowsAnother(reached.size()) || llvm::is_contained(reached, operand);
}

static void endHazards(Rewriter &rewriter, ArrayRef<Graph *> graphs, const MemoryAnalysis &memory) {
  memory::Schedule schedule(rewriter.module(), memory);
  // A call counts as reading what it is passed, but one without effects does not.
  auto isRealRace = [&](const Hazard &hazard) {
    return hazard.kind == Hazard::Race && hazard.isCertain &&
           !(calledValue(*hazard.earlier) && rewriter.effects().reachedBy(hazard.earlier).isPure());
  };
  InsertionGuard guard(rewriter);
  for (Graph *graph : graphs) {
    llvm::MapVector<Use *, llvm::SmallSetVector<Value *, 2>> waits;
    std::vector<Hazard> doubtful;
    for (const Hazard &hazard : mindspore::findHazards(*graph, memory, schedule)) {
      if (hazard.kind != Hazard::IgnoredOrder && !isRealRace(hazard))
        continue;
      if (mayDelay(*hazard.later))
        waits[hazard.later].insert(hazard.earlier);
      else if (hazard.kind == Hazard::IgnoredOrder)
        doubtful.push_back(hazard);
    }
    auto delay = [&](Use &use, ArrayRef<Value *> earlier) {
      rewriter.insertAt(*graph, use.user());
      Value *wait = earlier.size() == 1 ? earlier.front() : rewriter.makeTuple(earlier);
      use.set(rewriter.depend(use.get(), wait));
      rewriter.markUnsorted(*graph);
      rewriter.count("orders enforced");
    };
    for (auto &[use, earlier] : waits)
      delay(*use, earlier.getArrayRef());
    for (const Hazard &hazard : doubtful)
      if (!mayNeed(hazard.earlier, hazard.later->user()))
        delay(*hazard.later, hazard.earlier);
  }
  rewriter.sortMarkedGraphs();
}

static void holdLooseCalls(Rewriter &rewriter, Graph &graph) {
  InsertionGuard guard(rewriter);
  for (Use *use : mindspore::findLooseCalls(graph)) {
    rewriter.insertBefore(*use->user());
    use->set(rewriter.updateState(rewriter.constant(Literal::uMonad()), use->get()));
    rewriter.count("orders enforced");
  }
}

void enforceOrders(Rewriter &rewriter, ArrayRef<Graph *> graphs) {
  MemoryAnalysis memory(rewriter.module(), MemoryAnalysis::Doubt::None);
  if (mindspore::mayHaveHazards(rewriter.module(), memory))
    endHazards(rewriter, graphs, memory);
  for (Graph *graph : graphs)
    holdLooseCalls(rewriter, *graph);
}

/// The Load that the value comes from, through Depends and views.
static CNode *findLoad(Value *value) {
  CNode *load = nullptr;
  for (auto *node = dyn_cast<CNode>(value); node && node->numArgs() > 0;
       node = dyn_cast<CNode>(node->arg(0))) {
    if (mindspore::isLoadOfStorage(*node))
      load = node;
    else if (load && !DependView::match(node))
      break;
  }
  return load;
}

void snapshotLateReads(Rewriter &rewriter) {
  MemoryAnalysis memory(rewriter.module(), MemoryAnalysis::Doubt::None);
  memory::Schedule schedule(rewriter.module(), memory);
  llvm::SetVector<CNode *> loads;
  for (Graph &graph : rewriter.module().graphs())
    if (!isSealed(graph))
      for (const Hazard &hazard : mindspore::findHazards(graph, memory, schedule))
        if (hazard.kind == Hazard::LateRead)
          loads.insert(findLoad(hazard.later->get()));
  for (CNode *load : loads) {
    if (memory.mayReachWrite(load))
      continue;
    // What waited for the Load now waits for the copy.
    rewriter.insertAfter(*load);
    CNode *copy = copyOf(rewriter, load);
    load->replaceUsesIf(copy, [&](Use &use) { return use.user() != copy; });
    rewriter.count("Loads copied");
  }
}

void renewConstants(Rewriter &rewriter, bool onlyInsideRun) {
  Module &module = rewriter.module();
  auto mayBeWritten = [&](Constant *constant) {
    return rewriter.analysis<MemoryAnalysis>().mayBeWritten(constant);
  };
  // Only an export that has `+=` needs this, and no other should pay for the analysis.
  auto isInPlace = [](Primitive *primitive) { return startsWith(primitive->opName(), "Inplace"); };
  if ((onlyInsideRun &&
       (module.numGraphs() == 1 || llvm::none_of(module.primitives(), isInPlace))) ||
      llvm::none_of(module.constants(), mayBeWritten) || !rewriter.mayRewrite())
    return;

  InsertionGuard guard(rewriter);
  uint64_t revision = module.revision();
  bool captures = false;
  MemoryAnalysis memory(module, MemoryAnalysis::Doubt::None);
  for (auto &[constant, home, uses, isRenewed] : memory::findWrittenConstants(module, memory)) {
    if ((onlyInsideRun && !isRenewed) || llvm::any_of(constant->uses(), isInSealedGraph))
      continue;
    rewriter.insertAtStart(*home);
    CNode *copy = copyOf(rewriter, constant);
    copy->nameAfter(*constant);
    for (Use *use : uses) {
      use->set(copy);
      captures |= use->isCapture();
    }
    rewriter.count("written constants copied");
  }
  if (module.revision() == revision)
    return;
  if (captures)
    liftCaptures(rewriter, [](Graph &) { return true; });
  rewriter.applied(module.main(), "sweeps that copied written constants");
  rewriter.analyses().clearIfStale();
}

SmallVector<Parameter *> findSharedInputs(Rewriter &rewriter) {
  SmallVector<Parameter *> inputs;
  for (Parameter *input : rewriter.module().main().parameters())
    if (rewriter.analysis<MemoryAnalysis>().mayReachWrite(input) &&
        mindspore::isSharedWithCaller(*input))
      inputs.push_back(input);
  return inputs;
}

void shareWithCaller(Rewriter &rewriter, Parameter &input) {
  if (input.isErased() || mindspore::isSharedWithCaller(input) ||
      !MemoryAnalysis(rewriter.module(), MemoryAnalysis::Doubt::None).mayReachWrite(&input))
    return;
  Graph &main = *input.graph();
  InsertionGuard guard(rewriter);
  rewriter.insertAtEnd(main);
  // Any kernel that uses the input will do. It waits for the result, so as to race with no write.
  CNode *use = copyOf(rewriter, rewriter.depend(&input, main.output()));
  main.setOutput(rewriter.depend(main.output(), use));
  rewriter.count("inputs shared with the caller");
}

void holdWritesByTokens(Rewriter &rewriter) {
  InsertionGuard guard(rewriter);
  for (CNode *writer : llvm::to_vector(rewriter.analysis<MemoryAnalysis>().writers())) {
    if (writer->isErased() || isSealed(*writer->graph()) || !mindspore::isNeverStored(*writer))
      continue;
    SmallVector<Use *> uses(llvm::make_pointer_range(writer->uses()));
    rewriter.insertAfter(*writer);
    Value *held = rewriter.depend(writer, rewriter.updateState(writer->args().back(), writer));
    for (Use *use : uses)
      use->set(held);
  }
}

} // namespace anf
