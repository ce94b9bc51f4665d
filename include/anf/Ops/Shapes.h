// The shapes of operators' results. Each function takes UnknownDim and UnknownRank as values, and
// fails only where no run could succeed, so that kernels and shape rules can share it.
#ifndef ANF_OPS_SHAPES_H
#define ANF_OPS_SHAPES_H

#include "anf/IR/Tensor.h"

namespace anf {
class OptionReader;
} // namespace anf

namespace anf::ops {

using Dims = ArrayRef<int64_t>;

inline bool hasRank(Dims shape) { return shape.size() != 1 || shape[0] != UnknownRank; }
/// The same rank, and no dimension known.
inline Shape withUnknownDims(Dims shape) {
  return hasRank(shape) ? Shape(shape.size(), UnknownDim) : Shape{UnknownRank};
}
inline Shape shapeOf(Dims dims) { return {dims.begin(), dims.end()}; }

/// Counts a negative axis from the end.
Expected<unsigned> resolveAxis(int64_t axis, size_t rank);
/// Likewise, and refuses an axis that is named twice.
Expected<Shape> resolveAxes(Dims axes, size_t rank);

/// What is known of a shape that both describe.
Expected<Shape> mergeShapes(Dims a, Dims b);
Expected<Shape> broadcastShapes(Dims a, Dims b);
/// A -1 in `target` keeps the dimension that is there.
Expected<Shape> broadcastToShape(Dims shape, Dims target);

/// No axes means all of them.
Expected<Shape> reducedShape(Dims shape, Dims axes, bool keepDims);

/// One -1 in `target` stands for what is left.
Expected<Shape> reshapedShape(Dims shape, Dims target);
/// Makes one dimension of those from `first` to `last`, inclusive.
Expected<Shape> flattenedShape(Dims shape, int64_t first, int64_t last);
/// No axes means every dimension of 1.
Expected<Shape> squeezedShape(Dims shape, Dims axes);
Expected<Shape> insertDim(Dims shape, int64_t axis, int64_t size);
Expected<Shape> transposedShape(Dims shape, Dims permutation);
Expected<Shape> concatenatedShape(ArrayRef<Shape> shapes, int64_t axis);
/// The shorter of the two gains leading ones.
Expected<Shape> tiledShape(Dims shape, Dims multiples);
/// `padding` holds what goes before and after each dimension. A negative amount crops.
Expected<Shape> paddedShape(Dims shape, Dims padding);
Expected<Shape> gatheredShape(Dims shape, Dims indices, int64_t axis, int64_t batchDims);
/// The last dimension of `indices` says how many leading dimensions each index picks from.
Expected<Shape> gatheredNdShape(Dims shape, Dims indices);

/// Both have rank 2 or more, and their leading dimensions broadcast.
Expected<Shape> matMulShape(Dims a, Dims b, bool transposeA, bool transposeB);

/// With the last `count` dimensions set to `sizes`. One size stands for all, and -1 keeps one.
Expected<Shape> withLastSizes(Dims shape, Dims sizes, size_t count);

/// The positions that a slice takes from one dimension.
struct Span {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 1;
};
/// As Python slices: ends count from the back if negative, and are clamped. `step` is not zero.
Span sliceSpan(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
               int64_t step);

struct StridedSlice {
  Shape begin, end, strides;
  int64_t beginMask = 0, endMask = 0, ellipsisMask = 0, newAxisMask = 0, shrinkAxisMask = 0;
  /// The entries whose begin, end or stride is not known.
  int64_t unknownMask = 0;
};
/// The options of a StridedSlice, which must be constants.
Expected<StridedSlice> readStridedSlice(const OptionReader &options);
/// Also gives a span for each dimension of `shape`, if its rank is known.
Expected<Shape> stridedSliceShape(Dims shape, const StridedSlice &slice,
                                  SmallVectorImpl<Span> &spans);

/// How a convolution or a pooling moves along one dimension.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;
  /// Pads so that there is an output for each stride, whatever `padBefore` and `padAfter` say.
  bool padsToSame = false;
  /// Keeps a last window that only starts inside the input, as `ceil_mode` does.
  bool roundsUp = false;
};
/// The number of outputs. Works out the padding of a window that `padsToSame`.
Expected<int64_t> windowedDim(int64_t input, Window &window);
/// For a batch, channels, and a dimension for each window. Their sizes are set from `weight`.
Expected<Shape> convolvedShape(Dims input, Dims weight, int64_t groups,
                               MutableArrayRef<Window> windows);
Expected<Shape> pooledShape(Dims input, MutableArrayRef<Window> windows);

} // namespace anf::ops

#endif // ANF_OPS_SHAPES_H
