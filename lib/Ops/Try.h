// Early returns on errors, of which kernels have one for nearly every operand.
#ifndef ANF_LIB_OPS_TRY_H
#define ANF_LIB_OPS_TRY_H

#include "anf/IR/LLVM.h"

/// Declares `name` as the value of an Expected, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define ANF_TRY(name, ...)                                                                         \
  auto name##OrError = (__VA_ARGS__);                                                              \
  if (!name##OrError)                                                                              \
    return name##OrError.takeError();                                                              \
  auto &name = *name##OrError
// NOLINTEND(bugprone-macro-parentheses)

/// Returns the Error if it is a failure.
#define ANF_CHECK(...)                                                                             \
  do {                                                                                             \
    if (::llvm::Error failure = (__VA_ARGS__))                                                     \
      return failure;                                                                              \
  } while (false)

#endif // ANF_LIB_OPS_TRY_H
