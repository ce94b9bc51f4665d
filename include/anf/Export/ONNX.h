// Writes a model as ONNX (docs/onnx.md).
#ifndef ANF_EXPORT_ONNX_H
#define ANF_EXPORT_ONNX_H

#include "anf/Formats/MindIR/File.h"
#include "anf/Formats/ONNX/Operators.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rules/RuleSet.h"

namespace anf {

struct ONNXOptions {
  int64_t opset = onnx::OldestOpset;
  /// Makes each weight that the model writes an input too, and its new value an output.
  bool exposesState = false;
  /// `Keep` has them in the model's file if they fit.
  WeightPlacement weights = WeightPlacement::Keep;
  /// Lowerings of operators, which are tried ahead of the built-in ones. May be null.
  const RuleSet *rules = nullptr;
};

struct ONNXReport {
  /// The passes that were run first, as a pipeline.
  std::string passes;
  /// Where a run may differ from MindSpore's, as by its random numbers.
  std::vector<std::string> warnings;
};

/// Writes a valid module, whole or not at all, and leaves it as it is. `registry` must have the
/// built-in passes. An error lists every node that ONNX cannot express.
Expected<ONNXReport> exportONNX(const Module &module, StringRef path, const PassRegistry &registry,
                                const ONNXOptions &options = {});

/// Whether the name ends in `.onnx`.
bool isONNXPath(StringRef path);

} // namespace anf

#endif // ANF_EXPORT_ONNX_H
