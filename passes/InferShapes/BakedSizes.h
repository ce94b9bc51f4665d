// An export with static shapes has the sizes of its inputs in its constants. Most then fail at
// another size, but some only give other numbers.
#ifndef ANF_PASSES_INFERSHAPES_BAKEDSIZES_H
#define ANF_PASSES_INFERSHAPES_BAKEDSIZES_H

#include "Batch.h"

#include "anf/Analysis/ShapeInference.h"

namespace anf {

/// An error that names the first node which seems to hold a size that `options` changes. The module
/// must still record the old inputs.
Error checkForBakedSizes(const Module &module, const InferenceOptions &options,
                         const TracedNodes &traced = {});

} // namespace anf

#endif // ANF_PASSES_INFERSHAPES_BAKEDSIZES_H
