// What MindSpore's flags on a graph ask of whoever changes it.
#ifndef ANF_MINDSPORE_GRAPHFLAGS_H
#define ANF_MINDSPORE_GRAPHFLAGS_H

#include "anf/IR/Module.h"

namespace anf {

/// Whether the graph has the flag `graph_kernel` or `kernel_packet_node`. The pattern driver offers
/// none of its nodes, and the pass manager fails a pass that changes its body or its parameters. So
/// only a pass with a loop of its own has to ask.
bool isSealed(const Graph &graph);
inline bool isInSealedGraph(const Use &use) { return isSealed(use.graph()); }

/// Makes the body of a fused kernel an ordinary graph.
void unseal(Graph &graph);

/// What a graph's flags ask of an optimiser.
enum class InlinePolicy : uint8_t {
  Free,
  /// `force_inline` or `core`.
  Always,
  /// Calls are to stay calls: `no_inline`, `cell_reuse`, or a boundary of recomputation.
  KeepCalls,
  /// The graph is one fused kernel, whose body and signature must stay as they are.
  Sealed,
};
InlinePolicy inlinePolicy(const Graph &graph);

} // namespace anf

#endif // ANF_MINDSPORE_GRAPHFLAGS_H
