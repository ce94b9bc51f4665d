// Moving elements about without looking at them. Callers have checked their shapes, and have asked
// `OpCall::checkedCount` about any result that is larger than its source.
#ifndef ANF_LIB_OPS_INDEXING_H
#define ANF_LIB_OPS_INDEXING_H

#include "anf/Ops/Shapes.h"

#include "llvm/Support/Alignment.h"
#include <vector>

namespace anf::ops {

/// Positions of elements in row-major order.
using Offsets = std::vector<int64_t>;

inline int64_t product(Dims dims) { return *countElements(dims); }
/// The storage of a new tensor, which starts out undefined.
class Buffer {
public:
  Buffer(DType dtype, Dims shape);
  explicit Buffer(const Tensor &original);

  char *bytes() const { return Storage.get(); }
  float *floats() const { return reinterpret_cast<float *>(bytes()); }
  Tensor tensor() const { return Whole; }

private:
  std::shared_ptr<char[]> Storage;
  Tensor Whole;
};

/// The elements of an f32 tensor. They are copied only if they are not aligned, as in a file.
class AlignedFloats {
public:
  explicit AlignedFloats(const Tensor &tensor)
      : Held(llvm::isAddrAligned(llvm::Align::Of<float>(), tensor.bytes().data())
                 ? tensor
                 : Buffer(tensor).tensor()) {}
  const float *data() const { return reinterpret_cast<const float *>(Held.bytes().data()); }

private:
  Tensor Held;
};

Shape stridesOf(Dims shape);
/// The strides of `shape`, with a 0 wherever it is broadcast to `target`.
Shape broadcastStrides(Dims shape, Dims target);

/// Consecutive indices of a shape, and where they are in each of up to three tensors.
struct Run {
  int64_t length;
  std::array<int64_t, 3> start;
  std::array<int64_t, 3> step;
};
/// Covers the shape with runs that are as long as the strides allow. If `mayShare`, several threads
/// may call `visit` at once.
void forEachRun(Dims shape, ArrayRef<Dims> strides, function_ref<void(const Run &)> visit,
                bool mayShare = true);

/// `start` plus the sum of index times stride, for each index of `shape` in turn.
Offsets walk(Dims shape, Dims strides, int64_t start = 0);
/// For each element of `target`, the element of `shape` that broadcasts to it.
Offsets broadcastOffsets(Dims shape, Dims target);
SmallVector<Span> wholeSpans(Dims shape);

Tensor takeElements(const Tensor &source, Dims shape, ArrayRef<int64_t> offsets);
/// A copy of `target` with the elements of `values`, of the same type, at these offsets.
Tensor putElements(const Tensor &target, ArrayRef<int64_t> offsets, const Tensor &values);

/// What one span for each dimension selects.
Tensor takeSpans(const Tensor &source, ArrayRef<Span> spans);
/// Stores `values`, of as many elements, there.
void putSpans(Buffer &target, ArrayRef<Span> spans, const Tensor &values);
/// The slices at these positions along an axis.
Tensor takeAlong(const Tensor &source, unsigned axis, ArrayRef<int64_t> positions);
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
