#include "EqualValues.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"

namespace anf {

EqualValues::EqualValues(AnalysisCache &analyses)
    : Sites(analyses.get<CallSites>()), TheCaptures(analyses.get<Captures>()),
      Written(analyses.get<MemoryAnalysis>()), TheEffects(analyses.get<EffectAnalysis>()),
      Leaves(analyses.module(), analyses), Leaders(analyses.module()), Twins(analyses.module()) {
  // By the first parameter of the slot.
  ValueMap<std::optional<Value *>> ofSlots(analyses.module());
  for (Graph *graph : analyses.get<CallGraph>().topDown()) {
    for (Parameter *parameter : graph->parameters()) {
      const ParameterSlot &slot = Sites.slotOf(parameter);
      std::optional<Value *> &passed = ofSlots[slot.parameters.front()];
      if (!passed)
        passed = Sites.groupOf(graph)->escapes() ? nullptr : findLeader(slot);
      Leaders[parameter] = *passed && isStable(parameter) ? *passed : parameter;
    }
    for (CNode &node : graph->nodes()) {
      Value *leader = findLeader(node);
      Leaders[&node] = leader;
    }
  }
}

/// Whether each mention of the value means the same. That of an open graph is a new closure.
bool EqualValues::isStable(Value *value) const {
  auto *graph = dyn_cast<Graph>(value);
  return graph ? !TheCaptures.mayBeOpen(graph) : !Written.mayBeWritten(value);
}

Value *EqualValues::leaderOf(Value *value) {
  if (Leaders[value] || isa<CNode, Parameter>(value))
    return Leaders[value];
  Value *leader = LeafLeaders.try_emplace(Leaves.numberOf(value), value).first->second;
  return Leaders[value] = leader;
}

Value *EqualValues::findLeader(CNode &node) {
  // What is read is known not to change, except inside a callee.
  if ((TheEffects.ofNode(node) | Effects::Reads) != Effects::Reads ||
      (calledValue(node) && Written.any()) || (node.notes() && !node.notes()->attributes.empty()))
    return &node;
  if (!isStable(&node))
    return &node;
  TwinTable::Key key;
  for (Value *operand : node.operands()) {
    Value *leader = isStable(operand) ? leaderOf(operand) : nullptr;
    if (!leader)
      return &node;
    key.addShared(leader);
  }
  CNode **twin = Twins.findOrInsert(node, key, [&](CNode &earlier) {
    return std::equal(node.operands().begin(), node.operands().end(), earlier.operands().begin(),
                      earlier.operands().end(),
                      [&](Value *a, Value *b) { return leaderOf(a) == leaderOf(b); });
  });
  return twin ? *twin : &node;
}

/// Whether a loop, or an arm that calls its sibling, passes the slot's own value back to it.
bool EqualValues::isCarriedAround(Value *argument, const ParameterSlot &slot) const {
  for (unsigned step = 0; isa<Parameter>(argument) && limits::CarriedValue.allowsAnother(step);
       ++step) {
    const ParameterSlot &source = Sites.slotOf(cast<Parameter>(argument));
    if (&source == &slot)
      return true;
    if (source.arguments.size() != 1 || Sites.groupOf(argument->graph())->escapes())
      break;
    argument = source.arguments.front()->get();
  }
  return false;
}

/// The leader of all that is passed to the slot; null if there is none.
Value *EqualValues::findLeader(const ParameterSlot &slot) {
  Value *common = nullptr;
  for (Use *use : slot.arguments) {
    if (slot.arguments.size() > 1 && isCarriedAround(use->get(), slot))
      continue;
    Value *leader = isStable(use->get()) ? leaderOf(use->get()) : nullptr;
    // The body comes after the dependencies anyway.
    if (auto depend = leader ? DependView::match(leader) : std::nullopt)
      leader = isStable(depend->value()) ? leaderOf(depend->value()) : leader;
    if (!leader || (common && leader != common))
      return nullptr;
    common = leader;
  }
  return common;
}

} // namespace anf
