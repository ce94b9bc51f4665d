// Which operators can be written as ONNX (docs/onnx.md). To write a model, see anf/Export/ONNX.h.
#ifndef ANF_FORMATS_ONNX_OPERATORS_H
#define ANF_FORMATS_ONNX_OPERATORS_H

#include "anf/Support/LLVM.h"

#include <string>

namespace anf::onnx {

inline constexpr int64_t OldestOpset = 17, NewestOpset = 23;

/// An operator of ONNX, or of a runtime's own domain.
struct Target {
  std::string type;
  /// Empty for ONNX's own.
  std::string domain = {};
  /// For ONNX's own, the first opset that has it. Otherwise the version of the domain.
  int64_t version = 1;
};

/// Has an operator written as `target`, with the same inputs and outputs, and with its options as
/// attributes. One that has a definition (see `OpDeclaration::definedAs`) needs none of this.
/// No other thread may be writing a model.
Error registerOperator(StringRef opName, Target target);

} // namespace anf::onnx

#endif // ANF_FORMATS_ONNX_OPERATORS_H
