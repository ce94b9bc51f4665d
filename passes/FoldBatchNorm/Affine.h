// The operators that scale and shift each channel by constants.
#ifndef ANF_PASSES_FOLDBATCHNORM_AFFINE_H
#define ANF_PASSES_FOLDBATCHNORM_AFFINE_H

#include "anf/Analysis/ConstantWeights.h"

namespace anf::folding {

/// `x * scale + shift`. Both have an element for each position along `axis`, or one for all.
struct Affine {
  /// Counts from the end if it is negative. None if all elements are treated alike.
  std::optional<int64_t> axis;
  std::vector<double> scale = {1}, shift = {0};
  /// An input of lower rank would be broadcast.
  size_t leastRank = 0;

  bool scales() const;
  bool shifts() const;
  /// Makes `axis` count from the front. False if it does not fit this rank.
  bool resolveAxis(size_t rank);
  /// For a longer axis, in which each position is repeated `inner` times, and then all of that.
  void spread(int64_t length, int64_t inner = 1);
  /// Becomes `this(earlier(x))`. False if their channels differ.
  bool follow(Affine earlier, std::optional<size_t> rank);
};

/// A node that is such an operator.
struct AffineNode {
  CNode *node = nullptr;
  /// The argument that is scaled and shifted.
  unsigned inputIndex = 0;
  Affine effect;
  /// The operands that hold its numbers. That of the shift, if any, is the first.
  SmallVector<Value *, 4> operands;

  Value *input() const { return node->arg(inputIndex); }
};

bool isBatchNorm(const CNode &node);
/// None if the node is another operator, or has no constant operand. An error says what is amiss
/// with one that looks right.
Expected<std::optional<AffineNode>> readAffine(CNode &node, const ConstantWeights &constants);

/// Floats that the file holds, as some node reads them.
struct StoredTensor {
  /// A Weight or a Constant.
  Value *source;
  Tensor data;
  /// Whether anything else reads the source.
  bool isShared;
};
/// Sees through Loads, through Casts that do not widen, and through Reshapes and their like.
Expected<StoredTensor> readStored(Value *value, const ConstantWeights &constants);

/// Whether the use only orders its value, singly or in a tuple.
bool onlyWaits(const Use &use);
/// How many uses do more than that, through any Loads, up to `most`.
size_t countReaders(const Value &value, size_t most = 2);

} // namespace anf::folding

#endif // ANF_PASSES_FOLDBATCHNORM_AFFINE_H
