// The three functions of every operator that is defined by a formula.
#ifndef ANF_LIB_OPS_DEFINITIONS_H
#define ANF_LIB_OPS_DEFINITIONS_H

#include "anf/Ops/Operator.h"

namespace anf::ops {

Expected<Literal> runDefinition(OpCall &call);
Expected<Fact> inferDefinition(ShapeCall &call);
Error differentiateDefinition(GradientCall &call);

} // namespace anf::ops

#endif // ANF_LIB_OPS_DEFINITIONS_H
