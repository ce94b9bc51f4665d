// Keeps rewrites from leaving a form that MindSpore loads but does not run.
#ifndef ANF_REWRITE_RUNNABLE_H
#define ANF_REWRITE_RUNNABLE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Why MindSpore might no longer run the model if the node's users were given `value` directly, as
/// a phrase; null if it would.
const char *whyNotForward(const CNode &node, Value *value);
const char *whyNotForward(const CNode &node, const Literal &value);

/// Whether the model makes no call and returns a Load, perhaps behind Depends. MindSpore then finds
/// no output. Removing any call may bring this about, so the pass manager looks after each pass.
bool returnsBareLoad(Module &module);
/// The cure for that: the result becomes `TupleGetItem(MakeTuple(result), 0)`.
void shieldResult(Rewriter &rewriter);

} // namespace anf

#endif // ANF_REWRITE_RUNNABLE_H
