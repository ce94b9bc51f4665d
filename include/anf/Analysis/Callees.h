// What a function value is, as far as its definition shows. Nothing here is cached.
#ifndef ANF_ANALYSIS_CALLEES_H
#define ANF_ANALYSIS_CALLEES_H

#include "anf/Analysis/LookThrough.h"

namespace anf {

/// False if the value's type or definition shows that it holds no function. Constant time.
bool mayHoldFunction(const Value *value);

/// `lookThrough` Depends, Partials and tuples, for at most `maxSteps` nodes.
Resolution resolve(Value *value, unsigned maxSteps = limits::Chain.most);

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
