// Shrinks a model while it keeps some property, such as making a tool fail
// (docs/testing-tools.md).
#ifndef ANF_REDUCE_REDUCE_H
#define ANF_REDUCE_REDUCE_H

#include "anf/IR/Module.h"

namespace anf {

/// Says whether a candidate, which is always valid, still has the property. A yes makes it the
/// best so far. `step` says in a few words how it was made. An error ends the reduction.
using ReductionTest = function_ref<Expected<bool>(const Module &candidate, StringRef step)>;

/// Replaces `module`, which must be valid and have the property, with ever smaller modules that
/// `test` accepts, until no step helps. After an error it holds the best so far.
Error reduce(std::unique_ptr<Module> &module, ReductionTest test);

} // namespace anf

#endif // ANF_REDUCE_REDUCE_H
