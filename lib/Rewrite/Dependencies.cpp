#include "anf/Rewrite/Dependencies.h"

#include "Reach.h"
#include "anf/Analysis/MemoryAnalysis.h"

namespace anf {

bool needsOrder(Rewriter &rewriter, Value *value) {
  Effects effects = rewriter.effects().reachedBy(value);
  return !effects.isPure() &&
         (effects != Effects::Reads || rewriter.analysis<MemoryAnalysis>().any());
}

SmallVector<Value *, 2> neededDependencies(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                           ArrayRef<Value *> kept) {
  return neededDependencies(rewriter, dropped, kept, nullptr);
}

SmallVector<Value *, 2> neededDependencies(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                           ArrayRef<Value *> kept, const Positions *positions) {
  auto matters = [&](Value *value) { return needsOrder(rewriter, value); };
  SmallVector<Value *> ordered(llvm::make_filter_range(dropped, matters));
  SmallVector<Value *, 2> needed;
  Reach reach(kept, {}, positions);
  for (Value *value : lostEffects(rewriter, ordered, kept, {}, positions)) {
    // No write waits for a Load of a weight that is never written.
    auto load = LoadView::match(value);
    bool isIdle = load && isa<Weight>(load->reference()) &&
                  !rewriter.analysis<MemoryAnalysis>().mayBeWritten(load->reference()) &&
                  (!matters(load->state()) || reach.contains(load->state()));
    if (matters(value) && !isIdle)
      needed.push_back(value);
  }
  return needed;
}

bool isIdleEpilogue(CNode &depend) {
  auto update = depend.builtin() == Builtin::Depend && depend.numArgs() == 2
                    ? UpdateStateView::match(depend.arg(1))
                    : std::nullopt;
  if (!update || update->attached().empty())
    return false;
  Value *value = depend.arg(0);
  Reach reach(value);
  auto isOfCall = [](Value *attached) {
    auto item = GetItemView::match(attached);
    return CallView::match(item ? item->sequence() : attached).has_value();
  };
  return llvm::all_of(
             update->attached(),
             [&](Value *attached) { return isOfCall(attached) && reach.contains(attached); }) &&
         (isa<Constant>(update->state()) || reach.contains(update->state()));
}

} // namespace anf
