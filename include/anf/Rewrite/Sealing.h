// The bodies of fused kernels, which no pass may change.
#ifndef ANF_REWRITE_SEALING_H
#define ANF_REWRITE_SEALING_H

#include "anf/IR/Module.h"

namespace anf {

/// Whether the graph has the flag `graph_kernel` or `kernel_packet_node`. The pattern driver offers
/// none of its nodes, and the pass manager fails a pass that changes its body or its parameters. So
/// only a pass with a loop of its own has to ask.
bool isSealed(const Graph &graph);
inline bool isInSealedGraph(const Use &use) { return isSealed(use.graph()); }

} // namespace anf

#endif // ANF_REWRITE_SEALING_H
