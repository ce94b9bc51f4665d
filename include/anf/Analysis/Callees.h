// What a function value is, as far as its definition shows. Nothing here is cached.
#ifndef ANF_ANALYSIS_CALLEES_H
#define ANF_ANALYSIS_CALLEES_H

#include "anf/IR/Views.h"

namespace anf {

/// False if the value's type or definition shows that it holds no function. Constant time.
bool mayHoldFunction(const Value *value);

/// A value, seen through Partials, Depends, and constant indices into MakeTuples.
struct Resolution {
  /// What is left: a graph, a primitive, a choice, a parameter, the result of a call...
  Value *target = nullptr;
  /// What the Partials on the way bind, in the order of the target's parameters.
  SmallVector<Value *> boundArgs;
  /// What was evaluated on the way and is left out: dependencies, and the tuples indexed.
  SmallVector<Value *, 2> bypassed;
  /// The target or, if that indexes a tuple that cannot be seen, that tuple.
  Value *source = nullptr;
  unsigned numPartials = 0;
  unsigned steps = 0;
};

/// Stops after `maxSteps` nodes; the result is then right, but less resolved.
Resolution resolve(Value *value, unsigned maxSteps = 64);

/// Appends the graphs and primitives that calling `callee` may run, looking through choices too.
/// Returns false if there may be others.
bool possibleCallees(Value *callee, SmallVectorImpl<Value *> &callees);

/// What a call or a lowered `call` calls; null for any other node.
inline Value *calledValue(const CNode &node) {
  if (!node.primitive())
    return node.callee();
  return node.builtin() == Builtin::Call ? node.arg(0) : nullptr;
}

} // namespace anf

#endif // ANF_ANALYSIS_CALLEES_H
