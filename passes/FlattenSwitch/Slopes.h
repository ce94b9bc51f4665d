// The gradient of a Select gives zeros to the arm that it does not take. They stay zeros only if
// each factor that they meet there is finite.
#ifndef ANF_PASSES_FLATTENSWITCH_SLOPES_H
#define ANF_PASSES_FLATTENSWITCH_SLOPES_H

#include "anf/IR/Module.h"

namespace anf {

/// Whether the derivative of each operator in the arm is finite on any `args` that are, or on any
/// at all if `argsMayBeNonFinite`.
bool hasFiniteSlopes(Graph &arm, ArrayRef<Value *> args, bool argsMayBeNonFinite);

/// Whether a condition visibly asks if a value is infinite or NaN.
bool testsForNonFinite(Value *condition);

} // namespace anf

#endif // ANF_PASSES_FLATTENSWITCH_SLOPES_H
