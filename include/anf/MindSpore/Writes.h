// Where MindSpore's CPU would not do to memory what a model says (docs/memory.md).
#ifndef ANF_MINDSPORE_WRITES_H
#define ANF_MINDSPORE_WRITES_H

#include "anf/Analysis/AnalysisCache.h"

namespace anf {

/// Checks that MindSpore accepts the writes of a valid module, and gives what the interpreter does
/// on every call. The error has one line for each of the first problems. `--verify-runnable` is
/// this and `verifyRunnable`.
Error verifyWrites(const Module &module);

/// One of its rules: that MindSpore obeys each order between two accesses.
Error verifyOrders(const Module &module);

/// Why a call with these arguments must stay a call, as a phrase: inlining it would make MindSpore
/// write to the caller's tensor, where now it writes to a copy. Null if it need not.
const char *whyKeepInputCopied(const CNode &call, ArrayRef<Value *> args, AnalysisCache &analyses);

} // namespace anf

#endif // ANF_MINDSPORE_WRITES_H
