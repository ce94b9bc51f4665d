// functionalize: turn writes in place and views into pure operators.
//   %w = InplaceAddExt(%a, y, 1, u); Neg(Load(%a, UpdateState(u, %w)))  =>  Neg(AddExt(%a, y, 1))
//   TransposeView(%a, (1, 0), u)                                        =>  Transpose(%a, (1, 0))
// A graph that wrote to an argument returns its new value. Writes to weights and inputs stay.
#include "anf/Rewrite/Functionalize.h"
#include "anf/Pass/PassRegistry.h"

namespace anf {

void registerFunctionalize(PassRegistry &registry) {
  auto run = [](PassContext &context) -> Error {
    functionalize(context.rewriter());
    return Error::success();
  };
  registry.addFunction(
      "functionalize",
      "Turn the writes in place and the views that no caller sees into pure operators", run);
}

} // namespace anf
