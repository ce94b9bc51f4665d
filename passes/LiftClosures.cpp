// lift-closures: turn the free variables of each graph into leading parameters.
//   @f(x), where @f captures a     =>  @f(a, x)
//   Partial(@f, x)                 =>  Partial(@f, a, x)
//   any other mention of @f        =>  Partial(@f, a)
#include "anf/Analysis/Captures.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/Inliner.h"

namespace anf {

static Error liftClosures(PassContext &context) {
  Rewriter &rewriter = context.rewriter();
  auto shouldLift = [&](Graph &graph) {
    if (inlinePolicy(graph) != InlinePolicy::Sealed)
      return true;
    (void)rewriter.decline(graph, "it is a fused kernel");
    return false;
  };
  if (context.analysis<Captures>().any())
    liftCaptures(rewriter, shouldLift);
  return Error::success();
}

void registerLiftClosures(PassRegistry &registry) {
  registry.addFunction("lift-closures", "Turn free variables into parameters and Partials",
                       liftClosures);
}

} // namespace anf
