// The flags that steer `--emit=onnx`.
#ifndef ANF_LIB_DRIVER_ONNXFLAGS_H
#define ANF_LIB_DRIVER_ONNXFLAGS_H

#include "anf/Export/ONNX.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/CommandLine.h"

namespace anf {

class ONNXFlags {
public:
  /// Reads the rules, so that a mistake in them is found before any long work.
  Error prepare(bool writesONNX) {
    if (!writesONNX && (Opset.getNumOccurrences() || State || !RuleFiles.empty()))
      return makeError("the --onnx flags need --emit=onnx, or an output named *.onnx");
    Rules.allowDeclarations();
    for (const std::string &path : RuleFiles)
      ANF_CHECK(Rules.addFile(path));
    return Error::success();
  }

  Error write(const Module &module, StringRef path, const PassRegistry &registry,
              WeightPlacement weights) const {
    ANF_TRY(report, exportONNX(module, path, registry, {Opset, State, weights, &Rules}));
    reportNote("for ONNX, ran " + report.passes +
               ", then inlined the calls and lowered the operators");
    for (const std::string &warning : report.warnings)
      reportWarning(warning);
    return Error::success();
  }

private:
  llvm::cl::opt<int64_t> Opset{"onnx-opset", llvm::cl::value_desc("N"),
                               llvm::cl::init(onnx::OldestOpset), llvm::cl::cat(toolOptions()),
                               llvm::cl::desc("The opset of ONNX output (default 17)")};
  llvm::cl::opt<bool> State{
      "onnx-state", llvm::cl::cat(toolOptions()),
      llvm::cl::desc("Make each weight that the model writes an input and an output")};
  llvm::cl::list<std::string> RuleFiles{"onnx-rules", llvm::cl::value_desc("file"),
                                        llvm::cl::cat(toolOptions()),
                                        llvm::cl::desc("Rules that lower operators for ONNX")};
  RuleSet Rules;
};

} // namespace anf

#endif // ANF_LIB_DRIVER_ONNXFLAGS_H
