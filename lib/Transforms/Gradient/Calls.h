// The form of calls that differentiation starts from.
#ifndef ANF_LIB_TRANSFORMS_GRADIENT_CALLS_H
#define ANF_LIB_TRANSFORMS_GRADIENT_CALLS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf::gradient {

/// Turns each called switch_layer of many arms into a tree of narrow choices, which capture what
/// the arms bind. Otherwise every arm would come to take the arguments of all the others.
void splitWideChoices(Module &module);

/// Afterwards each call of the module, whose graphs must be closed, is of one of three kinds:
///  - it names its graph;
///  - it calls a choice of its own, among graphs of its own that take the same arguments;
///  - it is indirect. Whatever it may call is one of the graphs returned, which no call names.
std::vector<Graph *> normalizeCalls(Rewriter &rewriter);

/// The graphs that a call of the first two kinds may run. Empty for an indirect call.
SmallVector<Graph *, 2> graphsCalledBy(const CNode &call);

/// Whether the node is a choice that is called, or the tuple of its arms.
bool onlyChoosesCallee(const CNode &node);

} // namespace anf::gradient

#endif // ANF_LIB_TRANSFORMS_GRADIENT_CALLS_H
