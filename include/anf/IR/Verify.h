// Checks a module against the rules of the IR and of MindSpore's loader.
#ifndef ANF_IR_VERIFY_H
#define ANF_IR_VERIFY_H

#include "anf/IR/Module.h"

namespace anf {

enum class VerifyLevel : uint8_t {
  /// Everything that an input file or an ordinary edit can get wrong.
  Normal,
  /// Also what only a misuse of the low-level API can break: use lists, counts and exact names.
  Thorough,
};

/// What `verify` gives if all that is wrong is that calls do not fit their callees. It cannot see
/// through every function value, so a pass may uncover this in a model that had passed.
struct BadCalls final : llvm::ErrorInfo<BadCalls, llvm::StringError> {
  explicit BadCalls(const Twine &message) : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static char ID;
};

/// Checks the rules that passes rely on, and those of MindSpore's loader. The error has one line
/// for each of the first problems, naming the graph and the node. Takes linear time.
Error verify(const Module &module, VerifyLevel level = VerifyLevel::Normal);

/// Whether no dimension is negative, but for unknown ones and a lone unknown rank.
bool isWellFormedShape(ArrayRef<int64_t> shape);

/// The part of `verify` that tells a model of a later MindSpore, or one that has lost its end.
Error verifyVersion(const ModelInfo &info);

} // namespace anf

#endif // ANF_IR_VERIFY_H
