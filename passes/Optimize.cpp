// -O: every pass that keeps the model's interface and its form, until none has more to do.
#include "Optimize.h"

#include "anf/Pass/PassRegistry.h"

namespace anf {

std::string optimizingPipeline(bool unrolls) {
  // Calls go first, since inlining is what gives the rest their work. Graphs are merged only once
  // they are as small as they will get.
  return "fixpoint{max=16 incremental=4096}(inline-partials{keep-partial-arms "
         "keep-joins},inline{keep-joins},simplify-tuples,fold,cse,"
         "canonicalize{exact},flatten-switch{select-once" +
         std::string(unrolls ? "" : " max-trips=0") +
         "},specialize,simplify-monads,dead-args,merge-graphs,lift-closures,dce)";
}

void registerOptimize(PassRegistry &registry) {
  registry.addPipeline("O", "Optimise: run the passes that keep the interface, to a fixed point",
                       optimizingPipeline(/*unrolls=*/true));
}

} // namespace anf
