// Puts a graph's body in the place of a call, within a budget.
#ifndef ANF_TRANSFORMS_INLINER_H
#define ANF_TRANSFORMS_INLINER_H

#include "anf/MindSpore/GraphFlags.h"
#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// The graph that a call names, directly or behind Depends; otherwise null.
Graph *calledGraph(const CNode &call);

/// A body with one use is moved, which is free. Any other is copied, which spends the budget, so
/// inlining ends and its output is linear in its input. Inline callers before their callees, or
/// one body is moved many times.
class Inliner {
public:
  /// So many arguments or parameters take about the memory of a node, and are charged as one.
  static constexpr uint64_t OperandsPerNode = 4;

  /// `budget` is the most nodes to copy. 0 means 10,000 plus twice the size of the module.
  explicit Inliner(Rewriter &rewriter, uint64_t budget = 0);

  /// What a copy of the graph costs, without those nested in it. It is never 0, so that the budget
  /// ends any recursion.
  static uint64_t costOf(const Graph &graph);
  /// Whether `call` is the only use of its `calledGraph`.
  static bool wouldMove(const CNode &call);

  /// Why the call should stay, as a phrase; null if it can be inlined. That is `whyNotPlace`, or
  /// the callee's flags, or recursion.
  const char *whyNotInline(CNode &call);
  /// Likewise for a call that is to be inlined only if that copies nothing. A graph in a cycle can
  /// be moved, since that only shortens the cycle.
  const char *whyNotMove(CNode &call);
  /// Why the callee's body cannot be put there, whatever its flags say: it would have to be copied
  /// and holds a random operator, or is over budget. Specialising asks this.
  const char *whyNotPlace(CNode &call);
  /// Why no copy may be made of the graph; null if one may.
  const char *whyNotCopy(Graph &graph);

  /// Replaces a call that `whyNotPlace` accepts. The body's effects still come after those of the
  /// call's operands, and so does the result. Returns what the callee's nodes have become, in
  /// their order; some may have been erased.
  SmallVector<CNode *, 16> inlineCall(CNode &call);

  /// Takes from the budget for growth of another kind, or refuses and reports the limit.
  bool spend(uint64_t nodes);
  /// Likewise, but takes nothing.
  bool canAfford(uint64_t nodes);

  /// `whyNotCopy` remembers its refusals. This has it look again, for graphs that have changed.
  void forgetRefusals() { Uncopyable.clear(); }

private:
  Rewriter &TheRewriter;
  uint64_t Budget;
  uint64_t Spent = 0;
  bool ReportedBudget = false;
  /// Refusals that hold for good, so that a large graph is not searched for each call.
  llvm::DenseMap<const Graph *, const char *> Uncopyable;
};

} // namespace anf

#endif // ANF_TRANSFORMS_INLINER_H
