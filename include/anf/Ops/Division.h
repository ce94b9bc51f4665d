// When a division of integers is as safe as one of floats.
#ifndef ANF_OPS_DIVISION_H
#define ANF_OPS_DIVISION_H

#include "anf/Ops/Operator.h"

namespace anf {

/// Whether the operator is a quotient or a remainder that cannot fail with this second operand,
/// because that is one positive integer. `divisor` is null if it is not known.
bool dividesSafely(const OpInfo &info, const Literal *divisor);

} // namespace anf

#endif // ANF_OPS_DIVISION_H
