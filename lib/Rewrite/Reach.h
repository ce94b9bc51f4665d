// Finds the effects that an edit would cut off.
#ifndef ANF_LIB_REWRITE_REACH_H
#define ANF_LIB_REWRITE_REACH_H

#include "anf/Rewrite/Dependencies.h"

namespace anf {

/// The values that some roots need, found breadth first and only as far as questions require.
/// The search is bounded, to keep edits cheap, so a "no" may be wrong. That costs a Depend.
class Reach {
public:
  /// The nodes of `region` are always searched, and do not count against the bound.
  explicit Reach(ArrayRef<Value *> roots, ArrayRef<CNode *> region = {},
                 const Positions *positions = nullptr);
  /// For a node, a parameter or a graph.
  bool contains(Value *value);
  /// Likewise, but with no further search.
  bool hasFound(Value *value) const { return Found.contains(value); }

private:
  static constexpr size_t InitialFuel = limits::ReachSearch.most;
  static constexpr size_t FuelPerQuestion = 16;
  static constexpr size_t NodesOfLongSearch = 8;
  void add(Value *value);
  bool comesAfterRoots(Value &value) const;
  bool isKnownToPrecede(const CNode &node, const Value &value) const;
  bool isOperandOfFound(const Value &value) const;

  llvm::SmallDenseSet<Value *, 16> Found;
  SmallVector<CNode *, 16> Queue;
  const Positions *Order;
  /// Those that came too early to need `LastAsked`.
  SmallVector<CNode *, 16> Deferred;
  const CNode *LastAsked = nullptr;
  /// Those at the front of the queue.
  size_t NumRoots = 0;
  size_t Next = 0;
  size_t NumSearched = 0;
  /// The number of operands that may still be visited.
  size_t Fuel = InitialFuel;
};

/// The fewest values to depend on so that every effect which `dropped` reach is still reached,
/// given that all of `kept` is. It looks inside closures and inside pure nodes that are about to
/// die, so as not to keep those alive.
SmallVector<Value *, 2> lostEffects(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                    ArrayRef<Value *> kept, ArrayRef<CNode *> region = {},
                                    const Positions *positions = nullptr);

} // namespace anf

#endif // ANF_LIB_REWRITE_REACH_H
