// Finds what is behind the nodes that only hand a value on.
#ifndef ANF_ANALYSIS_LOOKTHROUGH_H
#define ANF_ANALYSIS_LOOKTHROUGH_H

#include "anf/IR/Views.h"

namespace anf {

/// What to look through, besides Depends.
struct Through {
  bool loads = false;
  /// Constant indices into tuples and lists that can be seen.
  bool tuples = false;
  bool partials = false;
  /// Many questions about one long chain need a cap to stay linear. A walk that it stops gives a
  /// result that is right, but less resolved.
  std::optional<Limit> limit = limits::Chain;
  /// Asked before each step. False ends the walk at that node.
  function_ref<bool(CNode &)> mayEnter = nullptr;
};

struct Resolution {
  /// What is left: a graph, a primitive, a choice, a parameter, the result of a call...
  Value *target = nullptr;
  /// What the Partials on the way bind, in the order of the target's parameters.
  SmallVector<Value *> boundArgs;
  /// What was evaluated on the way and is left out: dependencies, tokens and the tuples indexed.
  SmallVector<Value *, 2> bypassed;
  /// The target or, if that indexes a tuple that cannot be seen, that tuple.
  Value *source = nullptr;
  unsigned numPartials = 0;
  unsigned steps = 0;
  /// Whether any value from the first to `source` has other than one use.
  bool isShared = false;
};

Resolution lookThrough(Value *value, const Through &through = {});

/// The value behind any number of Depends.
inline Value *behindDepends(Value *value) { return lookThrough(value, {.limit = {}}).target; }

/// A graph's output, behind the graph's own Depends.
Resolution bareOutput(Graph &graph);

/// The other way: the value, and then the Depends that hand it on, nearest first. Past the limit
/// the rest are left out.
SmallVector<Value *, 2> withDependsOn(Value *value, const Limit *limit = nullptr);

} // namespace anf

#endif // ANF_ANALYSIS_LOOKTHROUGH_H
