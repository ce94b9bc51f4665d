// Every rearrangement is a list of offsets and one copy, whatever the element type.
#include "Indexing.h"

namespace anf::ops {

Shape stridesOf(Dims shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Offsets walk(Dims shape, Dims strides, int64_t start) {
  Offsets offsets(product(shape), start);
  // From the innermost dimension outwards, each repeats the block that is done.
  size_t done = offsets.empty() ? 0 : 1;
  for (auto [size, stride] : llvm::zip(llvm::reverse(shape), llvm::reverse(strides))) {
    size_t block = done;
    done *= size;
    for (size_t index = block; index < done; ++index)
      offsets[index] = offsets[index - block] + stride;
  }
  return offsets;
}

Offsets broadcastOffsets(Dims shape, Dims target) {
  Shape strides(target.size() - shape.size(), 0);
  Shape own = stridesOf(shape);
  for (auto [size, stride] : llvm::zip(shape, own))
    strides.push_back(size == 1 ? 0 : stride);
  return walk(target, strides);
}

Offsets spanOffsets(Dims shape, ArrayRef<Span> spans) {
  Shape counts;
  Shape strides = stridesOf(shape);
  int64_t start = 0;
  for (auto [span, stride] : llvm::zip(spans, strides)) {
    counts.push_back(span.count);
    start += span.start * stride;
    stride *= span.step;
  }
  return walk(counts, strides, start);
}

SmallVector<Span> wholeSpans(Dims shape) {
  SmallVector<Span> spans;
  for (int64_t size : shape)
    spans.push_back({0, size, 1});
  return spans;
}

Tensor takeElements(const Tensor &source, Dims shape, ArrayRef<int64_t> offsets) {
  size_t size = dtypeSize(source.dtype());
  std::string bytes(offsets.size() * size, '\0');
  for (size_t index = 0; index < offsets.size(); ++index) {
    assert(offsets[index] * size < source.bytes().size() && "offset out of range");
    std::memcpy(&bytes[index * size], source.bytes().data() + offsets[index] * size, size);
  }
  return Tensor::fromBytes(source.dtype(), shape, std::move(bytes));
}

Tensor putElements(const Tensor &target, ArrayRef<int64_t> offsets, const Tensor &values) {
  size_t size = dtypeSize(target.dtype());
  assert(offsets.size() * size == values.bytes().size() && "each offset needs a value");
  std::string bytes = target.bytes().str();
  for (size_t index = 0; index < offsets.size(); ++index) {
    assert(offsets[index] * size < bytes.size() && "offset out of range");
    std::memcpy(&bytes[offsets[index] * size], values.bytes().data() + index * size, size);
  }
  return Tensor::fromBytes(target.dtype(), target.shape(), std::move(bytes));
}

Tensor broadcastTensor(const Tensor &source, Dims shape) {
  if (source.numElements() == product(shape))
    return source.reshaped(shape);
  return takeElements(source, shape, broadcastOffsets(source.shape(), shape));
}

Tensor transposeTensor(const Tensor &source, Dims permutation) {
  if (llvm::is_sorted(permutation))
    return source;
  Shape own = stridesOf(source.shape());
  Shape shape, strides;
  for (int64_t axis : permutation) {
    shape.push_back(source.shape()[axis]);
    strides.push_back(own[axis]);
  }
  return takeElements(source, shape, walk(shape, strides));
}

Tensor sliceTensor(const Tensor &source, unsigned axis, Span span) {
  SmallVector<Span> spans = wholeSpans(source.shape());
  spans[axis] = span;
  Shape shape = shapeOf(source.shape());
  shape[axis] = span.count;
  return takeElements(source, shape, spanOffsets(source.shape(), spans));
}

} // namespace anf::ops
