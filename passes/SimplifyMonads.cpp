// simplify-monads: remove the waiting that orders nothing.
//   Depend(x, y), UpdateState(x, y)         =>  x, if y has no effect that x does not wait for
//   UpdateState(u, MakeTuple(a, unused))    =>  UpdateState(u, a)
//   Depend(Depend(x, u1), u2)               =>  Depend(x, u2), if u2 comes after u1
//   Load(Mul(a, b), u)                      =>  Mul(a, b), if nothing writes it
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/Dependencies.h"
#include "anf/Rewrite/Rounds.h"

namespace anf {

/// For Depend and UpdateState alike: each yields its first operand, and waits for the rest.
static Outcome pruneWaits(CNode &node, Rewriter &rewriter, const Positions &positions) {
  Value *value = node.arg(0);
  SmallVector<Value *> waits = node.args().drop_front().vector();
  SmallVector<Value *, 2> needed = neededDependencies(rewriter, waits, value, &positions);
  if (needed.empty() || isIdleEpilogue(node)) {
    if (const char *reason = whyNotForward(node, value))
      return rewriter.decline(node, reason);
    rewriter.replace(node, value, {});
    return Outcome::changed("waits removed");
  }

  // Only a shorter list, or one that lets nodes die, is worth a change.
  CNode *tuple = waits.size() == 1 ? asBuiltin(waits.front(), Builtin::MakeTuple) : nullptr;
  if (tuple && tuple->hasOneUse() && tuple->numArgs() > 1)
    waits = tuple->args().vector();
  llvm::SmallDenseSet<Value *, 8> kept(needed.begin(), needed.end());
  auto dies = [&](Value *wait) {
    return isa<CNode>(wait) && wait->hasOneUse() && !kept.contains(wait);
  };
  if (needed.size() >= waits.size() && llvm::none_of(waits, dies))
    return Outcome::noMatch();
  if (node.numArgs() == 2 && needed.size() > 1)
    needed = {rewriter.makeTuple(needed)};
  needed.insert(needed.begin(), value);
  rewriter.retarget(node, node.callee(), needed, {});
  return Outcome::changed("waits narrowed");
}

static Outcome skipInnerDepend(CNode &node, Rewriter &rewriter, const Positions &positions) {
  DependView outer = *DependView::match(&node);
  auto inner = DependView::match(outer.value());
  if (!inner || !inner->node().hasOneUse() || whyNotForward(inner->node(), inner->value()))
    return Outcome::noMatch();
  SmallVector<Value *> kept = outer.dependencies().vector();
  kept.insert(kept.begin(), inner->value());
  if (!neededDependencies(rewriter, inner->dependencies().vector(), kept, &positions).empty())
    return Outcome::noMatch();
  rewriter.retarget(node, node.callee(), kept, {});
  return Outcome::changed("waits removed");
}

static Outcome removeLoadOfValue(CNode &node, Rewriter &rewriter) {
  LoadView load = *LoadView::match(&node);
  auto *source = dyn_cast<CNode>(load.reference());
  bool isValue = source ? source->primitive() && (source->builtin() == Builtin::None ||
                                                  source->builtin() == Builtin::Load)
                        : isa<Constant>(load.reference());
  if (!isValue || load.reference()->type().refKey() || whyNotForward(node, load.reference()))
    return Outcome::noMatch();
  if (rewriter.analysis<MemoryAnalysis>().mayBeWritten(load.reference()))
    return rewriter.decline(node, "what it loads may be written in place");
  if (!neededDependencies(rewriter, load.state(), load.reference()).empty())
    return rewriter.decline(node, "its token comes after an effect");
  rewriter.replace(node, load.reference(), {});
  return Outcome::changed("loads removed");
}

void simplifyMonads(Rewriter &rewriter) {
  // These patterns add no order, so the positions stay true. A graph's own says that it has them.
  Positions positions(rewriter.module());
  auto withPositions = [&](auto rewrite) {
    return [&positions, rewrite](CNode &node, Rewriter &rewriter) {
      if (uint32_t position = 0; std::exchange(positions[node.graph()], 1) == 0)
        for (CNode &each : node.graph()->nodes())
          positions[&each] = ++position;
      return rewrite(node, rewriter, positions);
    };
  };
  const Pattern patterns[] = {{Builtin::Depend, withPositions(pruneWaits)},
                              {Builtin::Depend, withPositions(skipInnerDepend)},
                              {Builtin::UpdateState, withPositions(pruneWaits)},
                              {Builtin::Load, removeLoadOfValue}};
  applyPatternsWhileChanging(rewriter, patterns);
}

void registerSimplifyMonads(PassRegistry &registry) {
  registry.addFunction("simplify-monads",
                       "Remove the Depends, UpdateStates and Loads that order nothing",
                       simplifyMonads, PassInfo::Settles);
}

} // namespace anf
