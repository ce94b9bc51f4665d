// The uses of operators that MindSpore's CPU has been seen to refuse (docs/mindspore.md).
#ifndef ANF_MINDSPORE_OPERATORS_H
#define ANF_MINDSPORE_OPERATORS_H

#include "anf/IR/Module.h"

namespace anf {

/// Checks the used operators of a valid module. The error has one line for each of the first
/// problems. Passing does not show that the CPU has a kernel for every operator and element type.
Error verifyOperators(const Module &module);

} // namespace anf

#endif // ANF_MINDSPORE_OPERATORS_H
