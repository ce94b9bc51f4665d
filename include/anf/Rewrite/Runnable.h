// Keeps rewrites from leaving a form that MindSpore loads but does not run.
#ifndef ANF_REWRITE_RUNNABLE_H
#define ANF_REWRITE_RUNNABLE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Why MindSpore might no longer run the model if the node's users were given `value` directly, as
/// a phrase; null if it would.
const char *whyNotForward(const CNode &node, Value *value);
const char *whyNotForward(const CNode &node, const Literal &value);

/// Calls `edit`, sorts the graphs that it marked, and mends what no single rewrite can foresee. In
/// the graphs that were edited, each order between accesses to memory gets a form that MindSpore
/// obeys, and waits get one that it compiles quickly (docs/memory.md). Removing any call may leave
/// a bare Load (see `isBareLoad`) as the result, which then becomes
/// `TupleGetItem(MakeTuple(result), 0)`. The pass manager runs each pass through this.
Error keepingRunnable(Rewriter &rewriter, function_ref<Error()> edit);

} // namespace anf

#endif // ANF_REWRITE_RUNNABLE_H
