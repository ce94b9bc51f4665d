// The forms that MindSpore loads but does not run (docs/mindspore.md).
#ifndef ANF_MINDSPORE_RUNNABLE_H
#define ANF_MINDSPORE_RUNNABLE_H

#include "anf/IR/Module.h"

namespace anf {

/// Checks that a valid module has a form that MindSpore runs, and not just one that it loads.
/// It cannot tell whether a device has a kernel for each operator.
Error verifyRunnable(const Module &module);

/// One of its rules: whether `result` is a Load, perhaps behind Depends, that needs no call in its
/// graph. MindSpore finds no output in a model that returns one.
bool isBareLoad(Value *result);

/// Checks the used operators of a valid module. The error has one line for each of the first
/// problems. Passing does not show that the CPU has a kernel for every operator and element type.
Error verifyOperators(const Module &module);

/// All of `--verify-runnable`: `verifyRunnable`, `verifyOperators` and `verifyWrites`.
Error verifyForMindSpore(const Module &module);

/// The name that an operator of an old release has now. Any other name is returned as it is.
StringRef currentNameOf(StringRef opName);

/// Why MindSpore might no longer run the model if the node's users were given `value` directly, as
/// a phrase; null if it would.
const char *whyNotForward(const CNode &node, Value *value);
const char *whyNotForward(const CNode &node, const Literal &value);

} // namespace anf

#endif // ANF_MINDSPORE_RUNNABLE_H
