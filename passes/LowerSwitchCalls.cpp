// lower-switch-calls: make every arm a Partial of a graph with all its arguments bound.
//   Switch(c, Partial(@t, a), @f)(x)  =>  Switch(c, Partial(@t, a, x), Partial(@f, x))()
//   Switch(c, a, b), not called       =>  Switch(c, Partial(@id, a), Partial(@id', b))()
//   Partial(@g, a)(x)                 =>  @g(a, x)
#include "anf/Pass/PassRegistry.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

void registerLowerSwitchCalls(PassRegistry &registry) {
  registry.addFunction(
      "lower-switch-calls",
      "Bind all arguments in the arms of each Switch and switch_layer (MindSpore's "
      "CreateSwitchOrPartialNode, CreateCallSwitchInputs and CreateCallSwitchLayerInputs)",
      lowerSwitchCalls);
}

} // namespace anf
