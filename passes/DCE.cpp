// dce: remove what the model's output does not reach.
// Dead cycles of graphs go too. Inputs and weights stay, used or not.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"

namespace anf {

void registerDCE(PassRegistry &registry) {
  registry.addFunction("dce",
                       "Remove dead nodes, unreachable graphs, and unused constants and primitives",
                       removeDeadCode);
}

} // namespace anf
