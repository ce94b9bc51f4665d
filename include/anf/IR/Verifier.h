// Checks a module against the rules of the IR and of MindSpore.
#ifndef ANF_IR_VERIFIER_H
#define ANF_IR_VERIFIER_H

#include "anf/IR/Module.h"

namespace anf {

enum class VerifyLevel : uint8_t {
  /// Everything that an input file or an ordinary edit can get wrong.
  Normal,
  /// Also what only a misuse of the low-level API can break: use lists, counts and exact names.
  Thorough,
};

/// Checks the rules that passes rely on, and those of MindSpore's loader. The error has one line
/// for each of the first problems, naming the graph and the node. Takes linear time.
Error verify(const Module &module, VerifyLevel level = VerifyLevel::Normal);

/// Checks that a valid module has a form that MindSpore runs, and not just one that it loads.
/// It cannot tell whether a device has a kernel for each operator.
Error verifyRunnable(const Module &module);

} // namespace anf

#endif // ANF_IR_VERIFIER_H
