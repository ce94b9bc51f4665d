// strip-types: remove the types that --infer-shapes can restore.
//   %y = Neg(%x) : f32[2]  =>  %y = Neg(%x)
// The model's inputs keep theirs.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Types.h"

namespace anf {

void registerStripTypes(PassRegistry &registry) {
  registry.addFunction(
      "strip-types", "Remove all recorded types but those of the model's inputs",
      [](PassContext &context) -> Error {
        stripTypes(context.rewriter());
        return Error::success();
      },
      PassInfo::Lowers);
}

} // namespace anf
