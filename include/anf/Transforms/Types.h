// Brings the types that a module records up to date.
#ifndef ANF_TRANSFORMS_TYPES_H
#define ANF_TRANSFORMS_TYPES_H

#include "anf/Analysis/ShapeInference.h"
#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/StringSet.h"

namespace anf {

/// Records the inferred type of every value that is computed. If the options separate signatures,
/// a graph is copied for each, and dead code is then removed. Nodes with no rule, and closures
/// that still serve several signatures, are reported through the rewriter.
Error inferShapes(Rewriter &rewriter, const InferenceOptions &options = {});

/// Removes these weights' keys from all types, for when other values have taken their place.
/// MindSpore's loader binds a parameter to the weight that its type names, whatever is passed.
void forgetRefKeys(Module &module, const llvm::StringSet<> &keys);

} // namespace anf

#endif // ANF_TRANSFORMS_TYPES_H
