// Frees a model of the batch size that its export baked into constants.
#ifndef ANF_PASSES_INFERSHAPES_BATCH_H
#define ANF_PASSES_INFERSHAPES_BATCH_H

#include "anf/Analysis/ShapeInference.h"
#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/DenseSet.h"

namespace anf {

/// The nodes that are known to hold at any batch size.
using TracedNodes = llvm::DenseSet<const CNode *>;

/// If the options give inputs a new first dimension, respells what can be traced to that in the
/// main graph, so that it holds at any size. The model still means the same at the old one. None if
/// they change anything else, or nothing.
std::optional<TracedNodes> releaseBatchSize(Rewriter &rewriter, const InferenceOptions &options);

} // namespace anf

#endif // ANF_PASSES_INFERSHAPES_BATCH_H
