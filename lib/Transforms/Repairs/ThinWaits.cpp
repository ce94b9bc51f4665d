// To link a call, MindSpore looks through its operands for the kernels to wait for. It enters every
// Depend, Load, MakeTuple and UpdateState, but for the state of the last, and remembers none.
//   Depend(d, UpdateState(u, d))                          =>  Depend(d, u)
//   Load(w, UpdateState(u, Load(w, u), Load(v, u), k))    =>  Load(w, UpdateState(u, k))
#include "ThinWaits.h"

#include "llvm/Support/MathExtras.h"

namespace anf {

namespace {

class WaitThinner {
public:
  explicit WaitThinner(Rewriter &rewriter) : TheRewriter(rewriter) {}
  void visit(CNode &node);

private:
  /// An export stays below this, apart from wide tuples.
  static constexpr uint64_t FewSteps = 32;
  /// A rung of a ladder is small, and a wide tuple must not be searched for each of its users.
  static constexpr size_t MostWaits = limits::ThinnedWaits.most;
  using Waits = llvm::SmallSetVector<Value *, 4>;

  bool isLong(const Value *value) const { return Steps.lookup(value) > FewSteps; }
  void measure(CNode &node);
  bool gather(ValueRange roots, bool opensLoads, Waits &waits) const;
  void dropRepeated(Waits &waits, Value *walkedToo) const;
  Value *stateAfter(Value *state, Waits &waits);
  void thinLoad(CNode &load);
  void thinWaiter(CNode &waiter);

  Rewriter &TheRewriter;
  /// The length of MindSpore's walk from each node that it enters.
  llvm::DenseMap<const Value *, uint64_t> Steps;
  llvm::DenseMap<const Value *, Value *> StatesForLoads;
};

} // namespace

static bool isEntered(Builtin builtin) {
  return builtin == Builtin::Depend || builtin == Builtin::Load || builtin == Builtin::MakeTuple ||
         builtin == Builtin::UpdateState;
}

static ValueRange walkedArgs(const CNode &node) {
  return node.args().drop_front(node.builtin() == Builtin::UpdateState ? 1 : 0);
}

void WaitThinner::measure(CNode &node) {
  uint64_t steps = 1;
  for (Value *arg : walkedArgs(node))
    steps = llvm::SaturatingAdd(steps, Steps.lookup(arg));
  Steps[&node] = steps;
}

/// Takes apart the tuples and the Depends with a long walk. False if there is too much.
bool WaitThinner::gather(ValueRange roots, bool opensLoads, Waits &waits) const {
  SmallVector<Value *> pending(llvm::reverse(roots.take_front(MostWaits + 1)));
  llvm::SmallDenseSet<Value *, 8> seen;
  while (!pending.empty() && limits::ThinnedWaits.allows(seen.size() + pending.size())) {
    auto *node = dyn_cast<CNode>(pending.pop_back_val());
    if (!node || !seen.insert(node).second)
      continue;
    Builtin builtin = node->builtin();
    if (builtin == Builtin::MakeTuple || (builtin == Builtin::Depend && isLong(node)) ||
        (builtin == Builtin::Load && opensLoads))
      llvm::append_range(pending, llvm::reverse(node->args().take_front(MostWaits + 1)));
    else
      waits.insert(node);
  }
  return pending.empty();
}

/// Drops the waits that the walk from another soon comes to.
void WaitThinner::dropRepeated(Waits &waits, Value *walkedToo) const {
  Waits entered = waits;
  if (walkedToo)
    entered.insert(walkedToo);
  llvm::SmallDenseSet<Value *, 8> reached;
  for (size_t next = 0;
       next < entered.size() && limits::ThinnedWaits.allowsAnother(reached.size() / 4); ++next) {
    if (!isLong(entered[next]))
      continue;
    for (Value *arg : walkedArgs(*cast<CNode>(entered[next])).take_front(MostWaits)) {
      reached.insert(arg);
      entered.insert(arg);
    }
  }
  waits.remove_if([&](Value *wait) { return reached.contains(wait); });
}

Value *WaitThinner::stateAfter(Value *state, Waits &waits) {
  waits.remove(state);
  if (waits.empty())
    return state;
  Value *attached = waits.front();
  if (waits.size() > 1) {
    attached = TheRewriter.makeTuple(waits.getArrayRef());
    measure(*cast<CNode>(attached));
  }
  CNode *update = TheRewriter.updateState(state, attached);
  measure(*update);
  return update;
}

/// A Load need not wait for other Loads, but only for what they wait for.
void WaitThinner::thinLoad(CNode &load) {
  auto update = UpdateStateView::match(load.arg(1));
  if (!update || !isLong(&update->node()) || update->node().graph() != load.graph())
    return;
  auto [entry, isNew] = StatesForLoads.try_emplace(&update->node(), &update->node());
  Waits all, waits;
  if (isNew && gather(update->attached(), /*opensLoads=*/false, all) &&
      llvm::count_if(all, [](Value *wait) { return LoadView::match(wait).has_value(); }) > 1 &&
      gather(update->attached(), /*opensLoads=*/true, waits)) {
    Value *earlier = StatesForLoads.lookup(update->state());
    waits.remove(update->state());
    TheRewriter.insertBefore(update->node());
    entry->second = stateAfter(earlier ? earlier : update->state(), waits);
  }
  if (entry->second == &update->node())
    return;
  // The old state may be all that keeps the other Loads ahead of a write, and it stays only if
  // something else uses it.
  if (!update->node().hasOneUse())
    TheRewriter.setUse(load.operandUses()[2], entry->second);
}

void WaitThinner::thinWaiter(CNode &waiter) {
  bool isDepend = waiter.builtin() == Builtin::Depend;
  Value *first = waiter.arg(0);
  ValueRange given = waiter.args().drop_front();
  TheRewriter.insertBefore(waiter);
  auto update = isDepend && given.size() == 1 ? UpdateStateView::match(given[0]) : std::nullopt;
  if (update && isLong(first) && llvm::is_contained(update->attached(), first)) {
    Waits waits(update->attached().begin(), update->attached().end());
    waits.remove(first);
    return TheRewriter.setUse(waiter.operandUses()[2], stateAfter(update->state(), waits));
  }

  Waits waits;
  if (llvm::none_of(given, [&](Value *wait) { return isLong(wait); }) ||
      !gather(given, /*opensLoads=*/false, waits))
    return;
  waits.remove(first);
  dropRepeated(waits, isDepend ? first : nullptr);
  uint64_t before = 0, after = 0;
  for (Value *wait : given)
    before = llvm::SaturatingAdd(before, Steps.lookup(wait));
  for (Value *wait : waits)
    after = llvm::SaturatingAdd(after, Steps.lookup(wait) + 1);
  // Only a saving of a third is that of a second way, and not of a few nodes.
  if (after > before - before / 3)
    return;
  Value *wait = waits.empty() ? TheRewriter.constant(Literal::uMonad()) : waits.front();
  if (waits.size() > 1) {
    wait = TheRewriter.makeTuple(waits.getArrayRef());
    measure(*cast<CNode>(wait));
  }
  TheRewriter.retarget(waiter, waiter.callee(), {first, wait}, {});
}

void WaitThinner::visit(CNode &node) {
  if (!isEntered(node.builtin()))
    return;
  measure(node);
  if (!isLong(&node) || node.builtin() == Builtin::MakeTuple)
    return;
  node.builtin() == Builtin::Load ? thinLoad(node) : thinWaiter(node);
  measure(node);
}

void thinWaits(Rewriter &rewriter, Graph &graph) {
  InsertionGuard guard(rewriter);
  WaitThinner thinner(rewriter);
  // An edit erases only nodes that come earlier.
  for (CNode &node : graph.nodes())
    thinner.visit(node);
}

} // namespace anf
