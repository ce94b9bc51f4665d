// For passes that remove edges: which edges still hold something in order.
#ifndef ANF_REWRITE_DEPENDENCIES_H
#define ANF_REWRITE_DEPENDENCIES_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Whether it can matter that `value` is evaluated, or when. Reading does not matter in a model
/// that writes nothing.
bool needsOrder(Rewriter &rewriter, Value *value);

/// What a node that waits for all of `kept` must still wait for once it lets go of `dropped`. It
/// looks inside the pure nodes that would then die, and creates nothing. The search is bounded, so
/// the answer may hold more than it has to. The rewriter needs an insertion point.
SmallVector<Value *, 2> neededDependencies(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                           ArrayRef<Value *> kept);

/// The place of each node in its graph, from 1; 0 where that is not known.
using Positions = ValueMap<uint32_t>;
/// Likewise, but faster on a large graph, since no search goes back past the node that it seeks.
/// Positions that are out of date may cost a needless dependency.
SmallVector<Value *, 2> neededDependencies(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                           ArrayRef<Value *> kept, const Positions *positions);

/// An export ends a graph with `Depend(r, UpdateState(u, r))`, where `r` is a call that takes `u`.
/// Whether the node is that Depend, or another whose wait for a call adds nothing.
bool isIdleEpilogue(CNode &depend);

} // namespace anf

#endif // ANF_REWRITE_DEPENDENCIES_H
