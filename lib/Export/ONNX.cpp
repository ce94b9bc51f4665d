#include "Lowering.h"
#include "Tracing/Tracer.h"

#include "anf/Export/ONNX.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/Pass/PassManager.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Path.h"

namespace anf {

bool isONNXPath(StringRef path) {
  return llvm::sys::path::extension(path).equals_insensitive(".onnx");
}

static Expected<onnx::Structured> traceAfter(StringRef passes, const Module &module,
                                             const PassRegistry &registry, bool exposesState) {
  ANF_TRY(copy, copyModule(module));
  PassManager manager(registry);
  ANF_CHECK(manager.addPipeline(passes));
  ANF_CHECK(manager.run(*copy));
  return tracing::trace(*copy, exposesState);
}

static Error listProblems(ArrayRef<std::string> problems) {
  // A graph that is called twice is traced twice.
  llvm::SetVector<StringRef> distinct(problems.begin(), problems.end());
  std::string message = "ONNX cannot say what this model does:";
  for (StringRef problem : distinct)
    message += "\n  " + problem.str();
  return makeError(message);
}

Expected<ONNXReport> exportONNX(const Module &module, StringRef path, const PassRegistry &registry,
                                const ONNXOptions &options) {
  if (options.opset < onnx::OldestOpset || options.opset > onnx::NewestOpset)
    return makeError("the opset is from " + Twine(onnx::OldestOpset) + " to " +
                     Twine(onnx::NewestOpset) + ", not " + Twine(options.opset));
  if (module.info().littleEndian == false)
    return makeError("ONNX is little-endian, and the model is big-endian");

  std::string passes = "dce,lift-closures";
  ANF_TRY(model, traceAfter(passes, module, registry, options.exposesState));
  // Inlining and specialising can make a loop of what looks like recursion, or tell aliases apart.
  for (StringRef more : {"O", "functionalize,O"}) {
    if (model.problems.empty() || !model.mayNeedOptimizing)
      break;
    ANF_TRY(optimized, traceAfter(more, module, registry, options.exposesState));
    if (optimized.problems.empty() || !optimized.mayNeedOptimizing) {
      model = std::move(optimized);
      passes = more.str();
    }
  }
  ANF_CHECK(lowerForONNX(model, registry, options));
  ANF_CHECK(onnx::write(model, path, {options.opset, options.weights}));
  if (!model.problems.empty())
    return listProblems(model.problems);
  return ONNXReport{passes, model.warnings};
}

} // namespace anf
