// The one mechanism under inlining, specialising and cloning. It changes structure only: to
// inline a call and keep the order of its effects, use Inliner.
#ifndef ANF_REWRITE_CLONER_H
#define ANF_REWRITE_CLONER_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// A graph's body, placed elsewhere.
struct PlacedBody {
  /// What stands for the graph's output.
  Value *output = nullptr;
  SmallVector<CNode *, 16> nodes;
};

/// Copies the body of `source` to the rewriter's insertion point, with `args` for its parameters.
/// The graphs nested in it are copied too. A mention of `source` itself becomes `self` if that is
/// given, and otherwise stays.
PlacedBody copyBody(Rewriter &rewriter, Graph &source, ArrayRef<Value *> args,
                    Graph *self = nullptr);

/// Likewise, but moves the nodes, which keep their names. `source` is left empty, and is
/// erased once the rewriter removes its last use.
PlacedBody moveBody(Rewriter &rewriter, Graph &source, ArrayRef<Value *> args);

/// Names a value after one of another graph, without that graph's prefix.
void nameLocally(Value &value, const Value &original);

/// Appends a parameter with the name and type of `original`.
Parameter *copyParameter(Graph &graph, const Parameter &original);

/// A new graph with no body and no parameters, but the attributes and result type of `original`.
Graph *createGraphLike(Rewriter &rewriter, Graph &original);

/// A copy of `source`, whose recursive calls call the copy.
Graph *cloneGraph(Rewriter &rewriter, Graph &source);
/// Likewise, but not the graphs nested in it: the caller must give the copy others to name.
Graph *cloneGraphAlone(Rewriter &rewriter, Graph &source);

/// A node with the same operands, type and notes, ahead of `before` or at the end.
CNode *copyNode(const CNode &original, Graph &graph, CNode *before);

/// The contents of a tensor in storage of their own, which therefore has no key.
CNode *copyOf(Builder &builder, Value *tensor);

/// Turns the captures of the graphs that `shouldLift` accepts into leading parameters. A
/// call passes them, and any other mention of the graph binds them with a Partial. It removes
/// dead code first, which would otherwise come alive as arguments. Returns the graphs changed.
size_t liftCaptures(Rewriter &rewriter, function_ref<bool(Graph &)> shouldLift);

} // namespace anf

#endif // ANF_REWRITE_CLONER_H
