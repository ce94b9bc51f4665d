// Where MindSpore's CPU would not do to memory what a model says (docs/memory.md).
#ifndef ANF_MINDSPORE_WRITES_H
#define ANF_MINDSPORE_WRITES_H

#include "anf/IR/Module.h"

namespace anf {

/// Checks that MindSpore accepts the writes of a valid module, and gives what the interpreter does
/// on every call. The error has one line for each of the first problems. `--verify-runnable` is
/// this and `verifyRunnable`.
Error verifyWrites(const Module &module);

/// One of its rules: that MindSpore obeys each order between two accesses.
Error verifyOrders(const Module &module);

} // namespace anf

#endif // ANF_MINDSPORE_WRITES_H
