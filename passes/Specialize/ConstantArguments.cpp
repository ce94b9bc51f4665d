#include "anf/Passes/Steps.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Constants.h"
#include "anf/Analysis/PassedSources.h"

namespace anf {

bool propagateConstantArguments(Rewriter &rewriter) {
  // Only an argument that is the constant itself counts.
  ValueMap<Value *> sources = findPassedSources(rewriter.module(), rewriter.analysis<CallSites>(),
                                                [](Value *argument) { return argument; });
  bool changedAny = false;
  for (Graph &graph : rewriter.module().graphs()) {
    for (Parameter *parameter : graph.parameters()) {
      auto *constant = llvm::dyn_cast_or_null<Constant>(sources.lookup(parameter));
      // A token is what orders the body after its caller.
      if (!constant || !parameter->hasUses() || isMonad(constant))
        continue;
      if (isSealed(graph)) {
        (void)rewriter.decline(*parameter, "the graph is a fused kernel");
      } else if (rewriter.analysis<MemoryAnalysis>().mayBeWritten(parameter)) {
        (void)rewriter.decline(*parameter, "it may be written in place");
      } else if (llvm::none_of(parameter->uses(), std::mem_fn(&Use::isCallee)) &&
                 rewriter.mayRewrite()) {
        rewriter.replaceUses(parameter, constant);
        rewriter.applied(*parameter, "parameters made constant");
        changedAny = true;
      }
    }
  }
  return changedAny;
}

/// The values that conditions and indices are computed from.
static ValueMap<bool> findSteering(Module &module, const CallSites &sites) {
  ValueMap<bool> steers(module);
  std::vector<Value *> pending;
  auto mark = [&](Value *value) {
    if (isa<CNode, Parameter>(value) && !std::exchange(steers[value], true))
      pending.push_back(value);
  };
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      if (auto choice = ChoiceView::match(&node))
        mark(choice->selector());
  llvm::DenseSet<const ParameterSlot *> seen;
  while (!pending.empty()) {
    Value *value = pending.back();
    pending.pop_back();
    if (auto *node = dyn_cast<CNode>(value)) {
      llvm::for_each(evaluatedOperands(*node).value_or(ValueRange()), mark);
    } else if (const ParameterSlot &slot = sites.slotOf(cast<Parameter>(value));
               seen.insert(&slot).second) {
      for (Use *argument : slot.arguments)
        mark(argument->get());
    }
  }
  return steers;
}

/// The slots that a trip round a loop may give a value that no parameter had on the trip before,
/// and those that a loop reaches by a choice of bare graphs, where no copy can take over.
static llvm::DenseSet<const ParameterSlot *> findVarying(const CallSites &sites,
                                                         const CallGraph &calls) {
  llvm::DenseSet<const ParameterSlot *> varying;
  SmallVector<const ParameterSlot *> pending;
  auto mark = [&](const ParameterSlot *slot) {
    if (varying.insert(slot).second)
      pending.push_back(slot);
  };
  auto isInLoop = [&](const ParameterSlot &slot, const Graph &from) {
    return llvm::any_of(slot.parameters,
                        [&](Parameter *to) { return calls.inSameCycle(&from, to->graph()); });
  };
  for (const CallGroup &group : sites.groups())
    for (const ParameterSlot &slot : group.slots)
      for (Use *argument : slot.arguments)
        if ((slot.parameters.size() > 1 || !isa<Parameter>(argument->get())) &&
            isInLoop(slot, argument->graph()))
          mark(&slot);
  while (!pending.empty())
    for (Parameter *parameter : pending.pop_back_val()->parameters)
      for (Use &use : parameter->uses())
        if (const ParameterSlot *next = sites.slotOf(use);
            next && isInLoop(*next, *parameter->graph()))
          mark(next);
  return varying;
}

ConstantBenefits::ConstantBenefits(Module &module, AnalysisCache &analyses) : Eligible(module) {
  auto &sites = analyses.get<CallSites>();
  auto &calls = analyses.get<CallGraph>();
  auto &written = analyses.get<MemoryAnalysis>();
  Steers = findSteering(module, sites);
  llvm::DenseSet<const ParameterSlot *> varying = findVarying(sites, calls);
  for (Graph &graph : module.graphs()) {
    // Only where all of a loop's calls can be seen is it known what the loop changes.
    bool isLoop = calls.isRecursive(&graph);
    if (isLoop && sites.groupOf(&graph)->escapes())
      continue;
    for (Parameter *parameter : graph.parameters()) {
      const ParameterSlot &slot = sites.slotOf(parameter);
      Eligible[parameter] = parameter->hasUses() && !written.mayBeWritten(parameter) &&
                            llvm::none_of(parameter->uses(), std::mem_fn(&Use::isCallee)) &&
                            !(isLoop && varying.contains(&slot));
    }
  }
}

bool ConstantBenefits::gainsFrom(const Parameter &parameter, const Constant &constant) const {
  const Literal &literal = constant.literal();
  return Eligible.lookup(&parameter) && !literal.isMonad() &&
         (!literal.asTensor() ||
          (Steers.lookup(&parameter) && literalSize(literal) <= KnownValues::ElementLimit));
}

} // namespace anf
