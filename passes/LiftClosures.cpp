// lift-closures: turn the free variables of each graph into leading parameters.
//   @f(x), where @f captures a     =>  @f(a, x)
//   Partial(@f, x)                 =>  Partial(@f, a, x)
//   any other mention of @f        =>  Partial(@f, a)
#include "anf/Analysis/Captures.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Cloner.h"

namespace anf {

static void liftClosures(Rewriter &rewriter) {
  if (rewriter.analysis<Captures>().any())
    liftCaptures(rewriter, [](Graph &) { return true; });
}

void registerLiftClosures(PassRegistry &registry) {
  registry.addFunction("lift-closures", "Turn free variables into parameters and Partials",
                       liftClosures);
}

} // namespace anf
