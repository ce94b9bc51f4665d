// Moving elements about without looking at them. Callers have checked their shapes, and have asked
// `OpCall::checkedCount` about any result that is larger than its source.
#ifndef ANF_LIB_OPS_INDEXING_H
#define ANF_LIB_OPS_INDEXING_H

#include "anf/Ops/Shapes.h"

#include <vector>

namespace anf::ops {

/// Positions of elements in row-major order.
using Offsets = std::vector<int64_t>;

inline int64_t product(Dims dims) { return *countElements(dims); }
Shape stridesOf(Dims shape);

/// `start` plus the sum of index times stride, for each index of `shape` in turn.
Offsets walk(Dims shape, Dims strides, int64_t start = 0);
/// For each element of `target`, the element of `shape` that broadcasts to it.
Offsets broadcastOffsets(Dims shape, Dims target);
/// The elements of `shape` that one span for each dimension selects.
Offsets spanOffsets(Dims shape, ArrayRef<Span> spans);
SmallVector<Span> wholeSpans(Dims shape);

Tensor takeElements(const Tensor &source, Dims shape, ArrayRef<int64_t> offsets);
/// A copy of `target` with the elements of `values`, of the same type, at these offsets.
Tensor putElements(const Tensor &target, ArrayRef<int64_t> offsets, const Tensor &values);

Tensor broadcastTensor(const Tensor &source, Dims shape);
/// No axis of the permutation is negative.
Tensor transposeTensor(const Tensor &source, Dims permutation);
Tensor sliceTensor(const Tensor &source, unsigned axis, Span span);

/// A shape seen as rows that run along one axis, with `stride` between a row's elements.
struct Lanes {
  Lanes(Dims shape, unsigned axis)
      : length(shape[axis]), stride(product(shape.drop_front(axis + 1))),
        count(product(shape.take_front(axis)) * stride) {}
  int64_t offset(int64_t lane, int64_t index) const {
    return (lane / stride * length + index) * stride + lane % stride;
  }

  int64_t length;
  int64_t stride;
  int64_t count;
};

} // namespace anf::ops

#endif // ANF_LIB_OPS_INDEXING_H
