#include "anf/Analysis/EffectAnalysis.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Layout.h"

#include "anf/Analysis/CallGraph.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

Effects EffectAnalysis::ofPrimitive(const Primitive &primitive) {
  if (!Known[&primitive].isSet)
    Known[&primitive] = {primitiveEffects(primitive), true};
  return Known[&primitive].effects;
}

/// A list may be changed in place, so picking from one is a read.
static bool mayReadOperands(const CNode &node) {
  return node.builtin() == Builtin::None || node.builtin() == Builtin::ListGetItem;
}

Effects EffectAnalysis::ofOperator(const CNode &node) {
  Effects effects = operatorEffects(node, ofPrimitive(*node.primitive()));
  if (!mayReadOperands(node))
    return effects;
  if (!Memory) {
    Memory = &Analyses.get<MemoryAnalysis>();
    NumWritten = Memory->writtenValues().size();
  }
  // Old exports have no Loads, and a Load may hand on the storage itself.
  auto isMutable = [&](Value *arg) {
    return arg && (isa<Weight>(arg) || Memory->mayBeWritten(arg));
  };
  if ((Memory->any() || !TheModule.weights().empty()) && llvm::any_of(node.args(), isMutable))
    effects |= Effects::Reads;
  return effects;
}

Effects EffectAnalysis::ofUseInModule(const Use &use) {
  if (auto *primitive = dyn_cast_or_null<Primitive>(use.get())) {
    if (use.isCallee())
      return ofOperator(*use.user());
    OfPrimitiveValues |= ofPrimitive(*primitive);
    return OfPrimitiveValues;
  }
  const Literal *literal = use.get() ? literalOf(use.get()) : nullptr;
  bool mayBeCalled = literal && (literal->kind() == Literal::Kind::ClassType ||
                                 literal->kind() == Literal::Kind::Opaque);
  return mayBeCalled ? Effects::Unknown : Effects();
}

Effects EffectAnalysis::ofWholeModule() {
  if (std::exchange(WholeModule.isSet, true))
    return WholeModule.effects;
  Effects effects = TheModule.weights().empty() ? Effects() : Effects::Reads;
  // A function may also come from outside: as an input, or as a Python class.
  if (llvm::any_of(TheModule.main().parameters(), mayHoldFunction))
    effects |= Effects::Unknown;
  for (Graph &graph : TheModule.graphs())
    graph.forEachUse([&](Use &use) { effects |= ofUseInModule(use); });
  return WholeModule.effects = effects;
}

Effects EffectAnalysis::findOfNode(const CNode &node) {
  SmallVector<Value *> callees;
  Effects effects;
  if (Value *callee = calledValue(node)) {
    if (!possibleCallees(callee, callees))
      return ofWholeModule();
  } else {
    effects = ofOperator(node);
    // An unknown operator may call a function that it is given.
    if (effects.has(Effects::Unknown) && llvm::any_of(node.args(), mayHoldFunction))
      effects |= ofWholeModule();
  }
  for (Value *callee : callees)
    effects |= isa<Graph>(callee) ? findOfGraph(*cast<Graph>(callee))
                                  : ofPrimitive(*cast<Primitive>(callee));
  return effects;
}

bool EffectAnalysis::drawsItself(const CNode &node) {
  catchUp();
  Value *callee = calledValue(node);
  if (!callee)
    return (ofPrimitive(*node.primitive()).has(Effects::Random) ||
            (node.notes() && !node.notes()->attributes.empty())) &&
           ofOperator(node).has(Effects::Random);
  // A primitive may be called as a function value too.
  auto isRandom = [&](Value *value) {
    return isa<Primitive>(value) && ofPrimitive(*cast<Primitive>(value)).has(Effects::Random);
  };
  SmallVector<Value *> callees;
  if (possibleCallees(callee, callees))
    return llvm::any_of(callees, isRandom);
  ofWholeModule();
  return OfPrimitiveValues.has(Effects::Random);
}

Effects EffectAnalysis::findOfGraph(Graph &graph) {
  if (OfGraphs[&graph].isSet)
    return OfGraphs[&graph].effects;

  // Gather what each unanswered graph does itself, and which of them it may call.
  llvm::SmallSetVector<Graph *, 4> unanswered;
  llvm::SmallDenseMap<Graph *, SmallVector<Graph *, 1>> callers;
  unanswered.insert(&graph);
  for (size_t i = 0; i < unanswered.size(); ++i) {
    Graph *current = unanswered[i];
    Effects effects;
    for (CNode &node : current->nodes()) {
      SmallVector<Value *> callees;
      Value *called = calledValue(node);
      if (!called)
        effects |= findOfNode(node);
      else if (!possibleCallees(called, callees))
        effects |= ofWholeModule();
      for (Value *callee : callees) {
        auto *body = dyn_cast<Graph>(callee);
        if (!body) {
          effects |= ofPrimitive(*cast<Primitive>(callee));
        } else if (OfGraphs[body].isSet) {
          effects |= OfGraphs[body].effects;
        } else {
          unanswered.insert(body);
          callers[body].push_back(current);
        }
      }
    }
    OfGraphs[current].effects = effects;
  }

  // A set of effects can grow only a few times, so passing them up to callers is linear.
  SmallVector<Graph *> grown(unanswered.begin(), unanswered.end());
  while (!grown.empty()) {
    Graph *callee = grown.pop_back_val();
    OfGraphs[callee].isSet = true;
    Effects effects = OfGraphs[callee].effects;
    for (Graph *caller : callers[callee]) {
      Effects &theirs = OfGraphs[caller].effects;
      if ((theirs | effects) != theirs)
        grown.push_back(caller);
      theirs |= effects;
    }
  }
  return OfGraphs[&graph].effects;
}

Effects EffectAnalysis::findReachedBy(Value *value) {
  auto ofAnswered = [&](Value *operand) {
    if (isa<CNode>(operand))
      return Known[operand].effects;
    // Finding just what an open graph captures would cost its size for every question.
    auto *graph = dyn_cast<Graph>(operand);
    if (graph && !Openness) {
      Openness = &Analyses.get<Captures>();
      NumRestarts = Openness->numRestarts();
    }
    return graph && Openness->mayBeOpen(graph) ? ofWholeModule() : Effects();
  };
  auto isUnanswered = [&](Value *operand) { return isa<CNode>(operand) && !Known[operand].isSet; };

  SmallVector<CNode *, 16> stack;
  size_t numOpened = 0;
  if (isUnanswered(value))
    stack.push_back(cast<CNode>(value));
  while (!stack.empty()) {
    CNode *node = stack.back();
    size_t waiting = stack.size();
    if (isUnanswered(node))
      for (Value *operand : node->operands())
        if (isUnanswered(operand))
          stack.push_back(cast<CNode>(operand));
    if (stack.size() > waiting) {
      if (++numOpened > node->module().numNodes())
        reportMisuse(*node, "it is on a cycle of operands");
      continue;
    }
    stack.pop_back();
    if (!isUnanswered(node))
      continue;
    Effects effects = findOfNode(*node);
    for (Value *operand : node->operands())
      effects |= ofAnswered(operand);
    Known[node] = {effects, true};
  }
  return ofAnswered(value);
}

Effects EffectAnalysis::ofNode(const CNode &node) {
  catchUp();
  return findOfNode(node);
}

Effects EffectAnalysis::ofGraph(Graph &graph) {
  catchUp();
  return findOfGraph(graph);
}

Effects EffectAnalysis::reachedBy(Value *value) {
  catchUp();
  return findReachedBy(value);
}

//===--- Following edits ----------------------------------------------------------------===//

/// Whether a call of the user runs the operand.
static bool isPartOfCallee(const Use &use) {
  switch (use.user()->builtin()) {
  case Builtin::Partial:
  case Builtin::Depend:
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
    return use.operandNumber() == 1 && mayHoldFunction(use.user());
  case Builtin::Switch:
  case Builtin::SwitchLayer:
  case Builtin::MakeTuple:
  case Builtin::MakeList:
    return !use.isCallee() && mayHoldFunction(use.get()) && mayHoldFunction(use.user());
  default:
    return false;
  }
}

void EffectAnalysis::restart() {
  Known = {};
  OfGraphs = {};
  WholeModule = {};
}

bool EffectAnalysis::hasAnswerOn(const CNode &node) const {
  return WholeModule.isSet || Known.lookup(&node).isSet || OfGraphs.lookup(node.graph()).isSet;
}

/// Adds to the answers that rest on this use, and lists the uses that rest on those which grow.
void EffectAnalysis::recheck(Use &use, std::vector<Use *> &pending) {
  CNode &node = *use.user();
  if (!hasAnswerOn(node))
    return;
  bool isKnown = Known.lookup(&node).isSet;
  bool isInKnownGraph = OfGraphs.lookup(node.graph()).isSet;
  Value *callee = calledValue(node);
  bool mattersItself = callee ? callee == use.get() : use.isCallee() || mayReadOperands(node);
  Effects own = mattersItself ? findOfNode(node) : Effects();
  if (WholeModule.isSet && !callee && (WholeModule.effects | own) != WholeModule.effects)
    return restart();
  auto grow = [&](Effects &effects, Effects added, Value &value) {
    if (std::exchange(effects, effects | added) != (effects | added))
      llvm::append_range(pending, llvm::make_pointer_range(value.uses()));
  };
  if (isKnown) {
    Effects reached = own | findReachedBy(use.get());
    grow(Known[&node].effects, reached, node);
  }
  if (isInKnownGraph)
    grow(OfGraphs[node.graph()].effects, own, *node.graph());
}

void EffectAnalysis::catchUp() {
  if (!Watch.hasEdits())
    return;
  std::vector<Use *> pending;
  Watch.drain([&](Use &use) {
    if (WholeModule.isSet && (WholeModule.effects | ofUseInModule(use)) != WholeModule.effects)
      restart();
    // Most edits are of nodes that no answer rests on yet.
    if (use.user() && (hasAnswerOn(*use.user()) || isPartOfCallee(use)))
      pending.push_back(&use);
  });
  if (Openness && std::exchange(NumRestarts, Openness->numRestarts()) != NumRestarts)
    restart();
  if (Memory) {
    ArrayRef<const Value *> written = Memory->writtenValues();
    for (const Value *value : written.drop_front(std::exchange(NumWritten, written.size())))
      llvm::append_range(pending, llvm::make_pointer_range(value->uses()));
  }
  // A callee is looked for only so many steps from its call, and past that is taken to do anything.
  constexpr uint64_t mostParts = 2 * limits::Callees.most;
  while (!pending.empty()) {
    SmallVector<Use *, 8> uses{pending.back()};
    pending.pop_back();
    llvm::SmallPtrSet<const CNode *, 8> parts;
    while (!uses.empty()) {
      Use &use = *uses.pop_back_val();
      if (!use.user())
        continue;
      recheck(use, pending);
      if (isPartOfCallee(use) && parts.size() < mostParts && parts.insert(use.user()).second)
        llvm::append_range(uses, llvm::make_pointer_range(use.user()->uses()));
    }
  }
}

Error EffectAnalysis::verify() {
  catchUp();
  AnalysisCache others(TheModule);
  auto &fresh = others.get<EffectAnalysis>();
  auto misses = [](Entry entry, auto findAnew) {
    return entry.isSet && (entry.effects | findAnew()) != entry.effects;
  };
  CallGraph calls(TheModule);
  for (Graph &graph : TheModule.graphs()) {
    // A new analysis assumes the worst of a dead graph.
    if (!calls.isReachable(&graph))
      continue;
    if (misses(OfGraphs.lookup(&graph), [&] { return fresh.ofGraph(graph); }))
      return makeError("the analysis of effects has missed one of " + describe(graph));
    for (CNode &node : graph.nodes())
      if (misses(Known.lookup(&node), [&] { return fresh.reachedBy(&node); }))
        return makeError("the analysis of effects has missed one that " + describe(node) +
                         " reaches");
  }
  return Error::success();
}

} // namespace anf
