// strip-types: remove the types that --infer-shapes can restore.
//   %y = Neg(%x) : f32[2]  =>  %y = Neg(%x)
// The model's inputs keep theirs.
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"

namespace anf {

void stripTypes(Rewriter &rewriter) {
  for (Graph &graph : rewriter.module().graphs()) {
    if (!rewriter.mayRewrite())
      return;
    uint64_t revision = rewriter.module().revision();
    for (Parameter *parameter : graph.parameters())
      if (parameter->typeRecord() && !graph.isMain())
        parameter->setType({});
    for (CNode &node : graph.nodes())
      if (node.typeRecord())
        node.setType({});
    if (graph.resultTypeRecord())
      graph.setResultType({});
    if (rewriter.module().revision() == revision)
      continue;
    // Analyses follow operands and not types, and an untyped token may stand for any effect.
    rewriter.analyses().clear();
    rewriter.applied(graph, "graphs stripped");
  }
}

void registerStripTypes(PassRegistry &registry) {
  registry.addFunction("strip-types", "Remove all recorded types but those of the model's inputs",
                       stripTypes, PassInfo::Lowers);
}

} // namespace anf
