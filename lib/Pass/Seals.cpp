#include "Seals.h"

#include "anf/IR/Layout.h"
#include "anf/MindSpore/GraphFlags.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

static std::vector<const void *> describeBody(const Graph &graph) {
  std::vector<const void *> body(graph.parameters().begin(), graph.parameters().end());
  llvm::SetVector<const CNode *> nodes;
  auto add = [&](const Value *value) {
    // Inlining elsewhere may put another value in the place of one that is captured.
    bool isLocal = value && value->graph() == &graph;
    body.push_back(isLocal || llvm::isa_and_nonnull<Primitive>(value) ? value : nullptr);
    if (isLocal && isa<CNode>(value))
      nodes.insert(cast<CNode>(value));
  };
  add(graph.output());
  for (size_t next = 0; next < nodes.size(); ++next)
    llvm::for_each(nodes[next]->operands(), add);
  return body;
}

void Seals::record(const Module &module) {
  Recorded.clear();
  for (const Graph &graph : module.graphs())
    if (isSealed(graph))
      Recorded.push_back({&graph, describeBody(graph), graph.firstNode()});
}

Error Seals::check() const {
  for (const Seal &seal : Recorded) {
    bool hasMoved = seal.anyNode && seal.anyNode->graph() != seal.graph;
    if (hasMoved || (!seal.graph->isErased() && describeBody(*seal.graph) != seal.body))
      return makeError("it changed " + describe(*seal.graph) +
                       ", which is a fused kernel; see isSealed in anf/MindSpore/GraphFlags.h");
  }
  return Error::success();
}

} // namespace anf
