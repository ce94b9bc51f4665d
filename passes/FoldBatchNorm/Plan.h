// Follows a scale and a shift back to the layer whose weights can take them.
#ifndef ANF_PASSES_FOLDBATCHNORM_PLAN_H
#define ANF_PASSES_FOLDBATCHNORM_PLAN_H

#include "Affine.h"

namespace anf::folding {

/// A convolution or a matrix product, whose second operand holds its weights.
struct Layer {
  CNode *node = nullptr;
  /// Of the result; none if it is not recorded.
  std::optional<size_t> rank;
  int64_t channelAxis = -1;
  /// The axis of the filter that makes the result's channels.
  int64_t filterAxis = 0;
  /// Of a transposed convolution, whose groups lie along the filter's first axis.
  int64_t groups = 1;
  /// Whether its third operand is a bias, or None.
  bool takesBias = false;
};

struct Plan {
  Layer layer;
  StoredTensor filter;
  /// By the layer's channels, with any bias that it has.
  Affine effect;
  /// The nodes that go, from the last to the first.
  SmallVector<AffineNode, 2> removed;
  /// The layer's own bias, if it has one.
  Value *bias = nullptr;
};

/// An error says why the node must stay.
Expected<Plan> planFold(const AffineNode &last, const ConstantWeights &constants);

} // namespace anf::folding

#endif // ANF_PASSES_FOLDBATCHNORM_PLAN_H
