// Makes up values of a given type.
#ifndef ANF_LIB_INTERPRETER_INPUTS_H
#define ANF_LIB_INTERPRETER_INPUTS_H

#include "Random.h"

#include "anf/IR/Literal.h"

namespace anf::eval {

/// Floats are in [-2, 2), integers in [0, 4), and an unknown dimension is 2. A `spread`
/// above 1 widens both ranges by that factor, and centres that of signed integers on 0.
Expected<Literal> randomValue(const Type &type, Random &random, double spread = 1);

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_INPUTS_H
