// Passes that are written in Python, and the registry that has them beside the others.
#ifndef ANF_PYTHON_BINDINGS_PASSES_H
#define ANF_PYTHON_BINDINGS_PASSES_H

#include "Handles.h"
#include "anf/Pass/PassRegistry.h"

namespace anf::python {

/// The built-in passes and those of C++ plugins, with a pass for each `anf.Pass` in `passes`.
PassRegistry registryWith(nb::handle passes);

/// While it lives, the Python passes that this thread runs edit this version. Without one, as in
/// a tool, each run of a pass borrows the module that it is given.
class PipelineScope {
public:
  explicit PipelineScope(std::shared_ptr<Version> version);
  PipelineScope(const PipelineScope &) = delete;
  ~PipelineScope();

private:
  std::shared_ptr<Version> Outer;
};

/// Such as "; did you mean 'Add'?". Empty for a known name, and for one that is like none.
std::string suggestOperator(StringRef name);

void bindPasses(nb::module_ &module);
void bindOperators(nb::module_ &module);
void bindPipelines(nb::class_<ModuleHandle> &handle, nb::module_ &module);

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_PASSES_H
