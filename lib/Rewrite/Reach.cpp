#include "Reach.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"

namespace anf {

Reach::Reach(ArrayRef<Value *> roots, ArrayRef<CNode *> region) {
  for (Value *root : roots)
    add(root);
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
  if (Found.insert(value).second && isa<CNode>(value))
    Queue.push_back(cast<CNode>(value));
}

bool Reach::contains(Value *value) {
  Fuel += FuelPerQuestion;
  for (; !Found.contains(value) && Next < Queue.size() && Fuel >= FuelPerQuestion; ++Next) {
    // A search that gets this far tends to use all its fuel. One allocation saves the rehashing.
    if (Next == NodesOfLongSearch)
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
                                    ArrayRef<Value *> kept, ArrayRef<CNode *> region) {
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

  Reach reach(kept, region);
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
