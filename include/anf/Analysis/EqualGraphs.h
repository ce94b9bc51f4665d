// Which graphs have the same body and the same types, recursion included.
#ifndef ANF_ANALYSIS_EQUALGRAPHS_H
#define ANF_ANALYSIS_EQUALGRAPHS_H

#include "anf/Analysis/AnalysisCache.h"

namespace anf {

/// Appends to `key` whatever else must agree for the graph to equal another. Returns false if it
/// is to equal none.
using GraphDistinction = function_ref<bool(Graph &graph, std::vector<uint32_t> &key)>;

/// The sets of two or more equal graphs, each in the module's order, and ordered by their first.
/// Names, scopes and the order of nodes do not count. Graphs that name each other are equal unless
/// something tells them apart. The main graph, and one whose values are captured, equal no other.
/// The module must have no dead code. Takes time O(n log n).
std::vector<SmallVector<Graph *, 2>> findEqualGraphs(AnalysisCache &analyses,
                                                     GraphDistinction distinguish);

} // namespace anf

#endif // ANF_ANALYSIS_EQUALGRAPHS_H
