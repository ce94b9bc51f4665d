// The form of a model that maps onto ONNX node for node, and its writing.
#ifndef ANF_LIB_FORMATS_ONNX_STRUCTURED_H
#define ANF_LIB_FORMATS_ONNX_STRUCTURED_H

#include "anf/Formats/MindIR/File.h"
#include "anf/Formats/ONNX/Operators.h"
#include "anf/IR/Module.h"

namespace anf::onnx {

/// `If(condition, @then, @else)`. Each graph has no parameters, and returns a tuple.
inline constexpr llvm::StringLiteral IfOp = "onnx.If";
/// `Loop(@body, initial...)` runs its body at least once. That returns a tuple of whether to run
/// again and of its own next arguments, which in the end are the result.
inline constexpr llvm::StringLiteral LoopOp = "onnx.Loop";
/// Stands for a node that is among the problems already.
inline constexpr llvm::StringLiteral RefusedOp = "onnx.Refused";

struct Structured {
  /// It has no calls, tokens or writes, and every node has a type. The main graph returns a tuple.
  std::unique_ptr<Module> module;
  /// A name for each element of that.
  std::vector<std::string> outputs = {};
  /// The weights that are inputs too.
  std::vector<Weight *> state = {};
  /// Each names a node, and why ONNX cannot say what it does.
  std::vector<std::string> problems = {};
  std::vector<std::string> warnings = {};
  /// Whether a call or an alias is among the problems, which passes may clear up.
  bool mayNeedOptimizing = false;
};

/// Gives up on one node. It is thrown, so that the code for an operator needs no checks.
struct Refusal {
  /// Empty if it only follows from a problem that is listed already.
  std::string reason;
};
[[noreturn]] inline void refuse(const Twine &reason) { throw Refusal{reason.str()}; }
inline void require(bool holds, const Twine &otherwise) {
  if (!holds)
    refuse(otherwise);
}
template <typename T> T take(Expected<T> value) {
  if (!value)
    refuse(toString(value.takeError()));
  return std::move(*value);
}

/// Whether the table has the operator, under any spelling.
bool hasForm(StringRef opName);

/// Such as `Add of layer 'Default/Add-op0' (node 'f:sum')`, by the node that it came from.
std::string describeOrigin(const CNode &node);

struct WriteOptions {
  int64_t opset;
  WeightPlacement weights;
};

/// Adds to the model's problems and warnings, and writes nothing unless there is no problem.
Error write(Structured &model, StringRef path, const WriteOptions &options);

} // namespace anf::onnx

#endif // ANF_LIB_FORMATS_ONNX_STRUCTURED_H
