#include "Reach.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"

namespace anf {

Reach::Reach(ArrayRef<Value *> roots, ArrayRef<CNode *> region, const Positions *positions)
    : Order(positions) {
  for (Value *root : roots)
    add(root);
  NumRoots = Queue.size();
  // Users come after their operands, so one backward sweep covers the region.
  for (CNode *node : llvm::reverse(region))
    if (Found.contains(node))
      for (Value *operand : node->operands())
        add(operand);
  for (CNode *node : region)
    Fuel += node->numOperands();
  Fuel += FuelPerQuestion * roots.size();
}

void Reach::add(Value *value) {
  if (!isa<Primitive, Constant, Weight>(value) && Found.insert(value).second && isa<CNode>(value))
    Queue.push_back(cast<CNode>(value));
}

/// Then no root can need it, and a search would only run out of fuel. This is the usual case of a
/// token, and of what uses the token and is waited for by the next.
bool Reach::comesAfterRoots(Value &value) const {
  auto *node = dyn_cast<CNode>(&value);
  if (!node || NumRoots != 1)
    return false;
  SmallVector<CNode *, FuelPerQuestion> near{node};
  for (size_t next = 0; next < near.size(); ++next)
    for (Value *operand : llvm::reverse(near[next]->operands().take_back(FuelPerQuestion))) {
      if (operand == Queue.front())
        return true;
      if (auto *earlier = dyn_cast_or_null<CNode>(operand);
          earlier && near.size() < FuelPerQuestion)
        near.push_back(earlier);
    }
  return false;
}

bool Reach::isKnownToPrecede(const CNode &node, const Value &value) const {
  return Order && node.graph() == value.graph() && Order->lookup(&node) != 0 &&
         Order->lookup(&node) < Order->lookup(&value);
}

bool Reach::contains(Value *value) {
  if (Found.contains(value))
    return true;
  if ((!Order || Order->lookup(value) == 0) && comesAfterRoots(*value))
    return false;
  Fuel += FuelPerQuestion;
  if (!Deferred.empty() && !isKnownToPrecede(*LastAsked, *value) && Fuel >= Deferred.size()) {
    Fuel -= Deferred.size();
    Queue.append(std::exchange(Deferred, {}));
  }
  for (; !Found.contains(value) && Next < Queue.size() && Fuel >= FuelPerQuestion; ++Next) {
    if (isKnownToPrecede(*Queue[Next], *value)) {
      Deferred.push_back(Queue[Next]);
      LastAsked = cast<CNode>(value);
      continue;
    }
    // A search that gets this far tends to use all its fuel. One allocation saves the rehashing.
    if (++NumSearched == NodesOfLongSearch)
      Found.reserve(InitialFuel);
    // A training step has tuples as wide as it has weights, near every one of its updates.
    if (Queue[Next]->numOperands() > Fuel)
      continue;
    Fuel -= Queue[Next]->numOperands();
    for (Value *operand : Queue[Next]->operands())
      add(operand);
  }
  if (Found.contains(value) || isOperandOfFound(*value))
    return true;
  if (Next < Queue.size())
    limits::ReachSearch.reach();
  return false;
}

/// Sees into the nodes that were too wide to search.
bool Reach::isOperandOfFound(const Value &value) const {
  size_t tried = 0;
  for (const Use &use : value.uses()) {
    if (use.user() && Found.contains(use.user()))
      return true;
    if (++tried == FuelPerQuestion)
      break;
  }
  return false;
}

SmallVector<Value *, 2> lostEffects(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                    ArrayRef<Value *> kept, ArrayRef<CNode *> region,
                                    const Positions *positions) {
  EffectAnalysis &effects = rewriter.effects();
  // The flag says that the value dies with the edit, so that searching it is paid for once.
  SmallVector<std::pair<Value *, bool>> pending;
  auto consider = [&](Value *value, bool userDies) {
    if (!effects.reachedBy(value).isPure())
      pending.emplace_back(value, userDies && value->hasOneUse());
  };
  for (Value *value : llvm::reverse(dropped))
    consider(value, true);
  SmallVector<Value *, 2> lost;
  if (pending.empty())
    return lost;

  Reach reach(kept, region, positions);
  llvm::SmallDenseSet<Value *, 8> seen;
  Fuel fuel(limits::ClosureEffects);
  while (!pending.empty()) {
    auto [value, dies] = pending.pop_back_val();
    // A search cannot find what only the dying use.
    if (!seen.insert(value).second || (dies ? reach.hasFound(value) : reach.contains(value)))
      continue;
    if (auto *graph = dyn_cast<Graph>(value)) {
      for (Value *captured : rewriter.analysis<Captures>().freeVariables(*graph))
        consider(captured, false);
      // A captured node may stand anywhere in its graph.
      rewriter.markUnsorted(rewriter.graph());
      continue;
    }
    auto *node = cast<CNode>(value);
    Builtin builtin = node->builtin();
    // A read that nothing uses orders nothing, be it a Load or an operator on a weight.
    Effects own = effects.ofNode(*node);
    bool onlyReads =
        builtin == Builtin::Load || (builtin == Builtin::None && own == Effects::Reads);
    bool isNeedless = builtin != Builtin::UpdateState && (own.isPure() || (dies && onlyReads));
    bool isClosure = builtin != Builtin::None && mayHoldFunction(node);
    if (isNeedless && (dies || (isClosure && fuel.spend(node->numOperands()))))
      for (Value *operand : llvm::reverse(node->operands()))
        consider(operand, dies);
    else
      lost.push_back(value);
  }
  return lost;
}

} // namespace anf
