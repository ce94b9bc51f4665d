#include "anf/Analysis/EffectAnalysis.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/WrittenValues.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

Effects EffectAnalysis::ofPrimitive(const Primitive &primitive) {
  if (!Known[&primitive].isSet)
    Known[&primitive] = {primitiveEffects(primitive), true};
  return Known[&primitive].effects;
}

Effects EffectAnalysis::ofOperator(const CNode &node) {
  Effects effects = operatorEffects(node, ofPrimitive(*node.primitive()));
  if (node.builtin() != Builtin::None)
    return effects;
  if (!Written)
    Written = &Analyses.get<WrittenValues>();
  // Old exports have no Loads, and neither does a tensor that is written in place.
  auto isMutable = [&](Value *arg) {
    return isa<Weight>(arg) || (Written->mayBeWritten(arg) && !LoadView::match(arg));
  };
  if ((Written->any() || !TheModule.weights().empty()) && llvm::any_of(node.args(), isMutable))
    effects |= Effects::Reads;
  return effects;
}

Effects EffectAnalysis::ofWholeModule() {
  if (std::exchange(WholeModule.isSet, true))
    return WholeModule.effects;
  Effects effects = TheModule.weights().empty() ? Effects() : Effects::Reads;
  // A function may also come from outside: as an input, or as a Python class.
  if (llvm::any_of(TheModule.main().parameters(), mayHoldFunction))
    effects |= Effects::Unknown;
  for (Graph &graph : TheModule.graphs())
    graph.forEachUse([&](Use &use) {
      if (isa<Primitive>(use.get()) && use.isCallee())
        effects |= ofOperator(*use.user());
      else if (auto *primitive = dyn_cast<Primitive>(use.get()))
        OfPrimitiveValues |= ofPrimitive(*primitive);
      else if (const Literal *literal = literalOf(use.get()))
        if (literal->kind() == Literal::Kind::ClassType || literal->kind() == Literal::Kind::Opaque)
          effects |= Effects::Unknown;
    });
  return WholeModule.effects = effects | OfPrimitiveValues;
}

Effects EffectAnalysis::ofNode(const CNode &node) {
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
    effects |=
        isa<Graph>(callee) ? ofGraph(*cast<Graph>(callee)) : ofPrimitive(*cast<Primitive>(callee));
  return effects;
}

bool EffectAnalysis::drawsItself(const CNode &node) {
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

Effects EffectAnalysis::ofGraph(Graph &graph) {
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
        effects |= ofNode(node);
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

Effects EffectAnalysis::reachedBy(Value *value) {
  auto ofAnswered = [&](Value *operand) {
    if (isa<CNode>(operand))
      return Known[operand].effects;
    // Finding just what an open graph captures would cost its size for every question.
    auto *graph = dyn_cast<Graph>(operand);
    return graph && Analyses.get<Captures>().mayBeOpen(graph) ? ofWholeModule() : Effects();
  };
  auto isUnanswered = [&](Value *operand) { return isa<CNode>(operand) && !Known[operand].isSet; };

  SmallVector<CNode *, 16> stack;
  if (isUnanswered(value))
    stack.push_back(cast<CNode>(value));
  while (!stack.empty()) {
    CNode *node = stack.back();
    size_t waiting = stack.size();
    if (isUnanswered(node))
      for (Value *operand : node->operands())
        if (isUnanswered(operand))
          stack.push_back(cast<CNode>(operand));
    if (stack.size() > waiting)
      continue;
    stack.pop_back();
    if (!isUnanswered(node))
      continue;
    Effects effects = ofNode(*node);
    for (Value *operand : node->operands())
      effects |= ofAnswered(operand);
    Known[node] = {effects, true};
  }
  return ofAnswered(value);
}

} // namespace anf
