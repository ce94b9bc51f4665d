// A version of a loop closes on itself when a trip passes on what the one before was given. These
// find the common loops that never do, before any copy is made. `CopyHistory` stops the rest.
#ifndef ANF_LIB_TRANSFORMS_INLINING_ENDLESSLOOPS_H
#define ANF_LIB_TRANSFORMS_INLINING_ENDLESSLOOPS_H

#include "anf/Analysis/CallGraph.h"

namespace anf {

/// Whether a graph that is nested in `loop` may go round it as an argument. Each version of the
/// loop would have its own copy of that graph to pass, and so would need yet another version.
bool passesOwnClosure(Graph &loop, const CallGraph &calls);

/// Whether a parameter of a loop gets back a Partial or a Switch that holds the function it had.
/// The search is short, and looks into no tuple.
bool getsItselfWrapped(Parameter &function, const CallGraph &calls);

} // namespace anf

#endif // ANF_LIB_TRANSFORMS_INLINING_ENDLESSLOOPS_H
