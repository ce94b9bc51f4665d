// -O: every pass that keeps the model's interface and its form, until none has more to do.
#include "anf/Pass/PassRegistry.h"

namespace anf {

void registerOptimize(PassRegistry &registry) {
  // Calls go first, since inlining is what gives the rest their work. Graphs are merged only once
  // they are as small as they will get.
  registry.addPipeline("O", "Optimise: run the passes that keep the interface, to a fixed point",
                       "fixpoint{max=16}(inline-partials{keep-partial-arms},inline,simplify-tuples,"
                       "fold,cse,canonicalize{exact},flatten-switch{select-once},specialize,"
                       "simplify-monads,dead-args,merge-graphs,lift-closures,dce)");
}

} // namespace anf
