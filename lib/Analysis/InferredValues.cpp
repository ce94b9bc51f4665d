#include "anf/Analysis/InferredValues.h"

#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Callees.h"

#include "llvm/ADT/DenseSet.h"

namespace anf {

/// Whether the node may be known even if its operands are not, as a shape is.
static bool mayBeKnownAlone(const CNode &node, const CallSites &sites) {
  if (calledValue(node))
    return !sites.groupOf(&node) || sites.groupOf(&node)->escapes();
  if (node.builtin() != Builtin::None)
    return false;
  Type type = node.type();
  Type first = type.elements().empty() ? type : type.elements().front();
  StringRef name = node.opName();
  return node.numArgs() == 0 || !first.isTensor() || name == "TensorShape" ||
         name == "DynamicShape" || name.contains("Like");
}

/// Whether a structural operator may yield this operand, or hold it.
static bool yieldsOperand(const Use &use) {
  if (SequenceView::match(use.user()))
    return true;
  return use.user()->builtin() == Builtin::Switch ? use.operandNumber() > 1
                                                  : use.operandNumber() == 1;
}

InferredValues::InferredValues(Module &module, AnalysisCache &analyses) : Known(module) {
  const CallSites &sites = analyses.get<CallSites>();
  std::vector<const Value *> pending;
  auto learn = [&](const Value *value) {
    if (!std::exchange(Known[value], true))
      pending.push_back(value);
  };
  llvm::for_each(module.constants(), learn);
  for (Graph &graph : module.graphs()) {
    if (graph.hasUses() && sites.groupOf(&graph)->escapes())
      llvm::for_each(graph.parameters(), learn);
    for (CNode &node : graph.nodes())
      if (mayBeKnownAlone(node, sites))
        learn(&node);
  }

  // The slots and the groups whose values are learnt already.
  llvm::DenseSet<const void *> done;
  ValueMap<uint32_t> numKnownArgs(module);
  while (!pending.empty()) {
    const Value *value = pending.back();
    pending.pop_back();
    for (Use &use : value->uses()) {
      CNode *user = use.user();
      if (!user) {
        if (const CallGroup *group = sites.groupOf(&use.graph()); done.insert(group).second)
          llvm::for_each(group->calls, learn);
      } else if (calledValue(*user) || PartialView::match(user)) {
        if (const ParameterSlot *slot = sites.slotOf(use); slot && done.insert(slot).second)
          llvm::for_each(slot->parameters, learn);
      } else if (user->builtin() == Builtin::None ? ++numKnownArgs[user] == user->numArgs()
                                                  : yieldsOperand(use)) {
        learn(user);
      }
    }
  }
}

} // namespace anf
