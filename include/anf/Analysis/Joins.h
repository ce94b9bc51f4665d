// The graphs at which the arms of a branch meet again.
#ifndef ANF_ANALYSIS_JOINS_H
#define ANF_ANALYSIS_JOINS_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// Whether the graph is the code after a branch: it has several uses, each of which is a tail call
/// or an arm, and one is an arm or is in one. It looks only at the first few.
bool isJoin(const Graph &graph);

/// For each graph that holds a branch and has several uses, the most such graphs on a path of calls
/// through it; 0 for any other. Copying each to its callers would double the code so many times.
GraphMap<unsigned> countSharedBranches(AnalysisCache &analyses);

} // namespace anf

#endif // ANF_ANALYSIS_JOINS_H
