// A rearrangement is a copy by strides where it can be, and otherwise by a list of offsets.
#include "Indexing.h"

#include "../Support/HugePages.h"
#include "Fast/Products.h"

namespace anf::ops {

Buffer::Buffer(DType dtype, Dims shape) {
  size_t size = product(shape) * dtypeSize(dtype);
  Storage.reset(new char[size]);
  askForHugePages(Storage.get(), size);
  Whole = Tensor(dtype, shape, StringRef(Storage.get(), size), Storage);
}

Buffer::Buffer(const Tensor &original) : Buffer(original.dtype(), original.shape()) {
  llvm::copy(original.bytes(), bytes());
}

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

Shape broadcastStrides(Dims shape, Dims target) {
  Shape strides(target.size() - shape.size(), 0);
  Shape own = stridesOf(shape);
  for (auto [size, stride] : llvm::zip(shape, own))
    strides.push_back(size == 1 ? 0 : stride);
  return strides;
}

Offsets broadcastOffsets(Dims shape, Dims target) {
  return walk(target, broadcastStrides(shape, target));
}

void forEachRun(Dims shape, ArrayRef<Dims> strides, function_ref<void(const Run &)> visit,
                bool mayShare) {
  // Innermost first. Neighbours that every tensor walks as one are merged.
  SmallVector<Run, 8> axes;
  for (size_t axis = shape.size(); axis-- > 0;) {
    Run next{.length = shape[axis], .start = {}, .step = {}};
    bool continues = !axes.empty();
    for (size_t tensor = 0; tensor < strides.size(); ++tensor) {
      next.step[tensor] = strides[tensor][axis];
      continues = continues && next.step[tensor] == axes.back().step[tensor] * axes.back().length;
    }
    if (continues)
      axes.back().length *= next.length;
    else if (next.length != 1)
      axes.push_back(next);
  }
  if (axes.empty())
    axes.push_back({1, {}, {1, 1, 1}});

  int64_t count = product(shape);
  fast::inParallel(count, mayShare ? count : 0, [&](int64_t first, int64_t end) {
    if (first == end)
      return;
    Shape index(axes.size());
    Run run = axes[0];
    auto advance = [&](size_t axis, int64_t by) {
      index[axis] += by;
      for (size_t tensor = 0; tensor < run.start.size(); ++tensor)
        run.start[tensor] += by * axes[axis].step[tensor];
    };
    for (int64_t axis = 0, rest = first; rest != 0; rest /= axes[axis++].length)
      advance(axis, rest % axes[axis].length);
    for (; first < end; first += run.length) {
      run.length = std::min(axes[0].length - index[0], end - first);
      visit(run);
      advance(0, run.length);
      for (size_t axis = 0; axis + 1 < axes.size() && index[axis] == axes[axis].length; ++axis) {
        advance(axis, -index[axis]);
        advance(axis + 1, 1);
      }
    }
  });
}

template <size_t Size> static void copyRun(char *to, const char *from, const Run &run) {
  to += run.start[0] * int64_t{Size};
  from += run.start[1] * int64_t{Size};
  int64_t toStep = run.step[0] * int64_t{Size}, fromStep = run.step[1] * int64_t{Size};
  if (run.step[0] == 1 && run.step[1] == 1)
    std::memcpy(to, from, run.length * Size);
  else
    for (int64_t index = 0, length = run.length; index < length; ++index)
      std::memcpy(to + index * toStep, from + index * fromStep, Size);
}

static void copyStrided(DType dtype, Dims counts, char *to, Dims toStrides, const char *from,
                        Dims fromStrides) {
  int64_t size = dtypeSize(dtype);
  auto copy = size == 1 ? copyRun<1> : size == 2 ? copyRun<2> : size == 4 ? copyRun<4> : copyRun<8>;
  // A long row of a transpose reads a line of the cache for each element, and would evict it before
  // the next row came for its neighbour. So rows are copied in strips.
  constexpr int64_t strip = 64;
  int64_t numStrips = counts.size() > 1 && fromStrides.back() >= 16 ? counts.back() / strip : 0;
  Shape rest = shapeOf(counts);
  if (numStrips > 1) {
    auto inStrips = [](Dims inner, int64_t outer) {
      Shape all{outer};
      llvm::append_range(all, inner);
      return all;
    };
    rest.back() = strip;
    forEachRun(inStrips(rest, numStrips),
               {inStrips(toStrides, strip * toStrides.back()),
                inStrips(fromStrides, strip * fromStrides.back())},
               [&](const Run &run) { copy(to, from, run); });
    rest.back() = counts.back() % strip;
    if (rest.back() == 0)
      return;
    to += numStrips * strip * toStrides.back() * size;
    from += numStrips * strip * fromStrides.back() * size;
  }
  forEachRun(rest, {toStrides, fromStrides}, [&](const Run &run) { copy(to, from, run); });
}

static Tensor takeStrided(const Tensor &source, Dims shape, Dims strides, int64_t start = 0) {
  Buffer result(source.dtype(), shape);
  if (product(shape) != 0)
    copyStrided(source.dtype(), shape, result.bytes(), stridesOf(shape),
                source.bytes().data() + start * dtypeSize(source.dtype()), strides);
  return result.tensor();
}

namespace {
struct Strided {
  Strided(Dims shape, ArrayRef<Span> spans) : strides(stridesOf(shape)) {
    for (auto [span, stride] : llvm::zip(spans, strides)) {
      counts.push_back(span.count);
      start += span.start * stride;
      stride *= span.step;
    }
  }
  Shape counts, strides;
  int64_t start = 0;
};
} // namespace

Tensor takeSpans(const Tensor &source, ArrayRef<Span> spans) {
  Strided part(source.shape(), spans);
  return takeStrided(source, part.counts, part.strides, part.start);
}

void putSpans(Buffer &target, ArrayRef<Span> spans, const Tensor &values) {
  Strided part(target.tensor().shape(), spans);
  if (values.numElements() != 0)
    copyStrided(values.dtype(), part.counts,
                target.bytes() + part.start * dtypeSize(values.dtype()), part.strides,
                values.bytes().data(), stridesOf(part.counts));
}

Tensor takeAlong(const Tensor &source, unsigned axis, ArrayRef<int64_t> positions) {
  Shape shape = shapeOf(source.shape());
  int64_t length = std::exchange(shape[axis], std::ssize(positions));
  Buffer result(source.dtype(), shape);
  size_t size = product(Dims(shape).drop_front(axis + 1)) * dtypeSize(source.dtype());
  int64_t numBlocks = product(shape) == 0 ? 0 : product(Dims(shape).take_front(axis));
  fast::inParallel(numBlocks, product(shape), [&](int64_t first, int64_t end) {
    char *to = result.bytes() + first * positions.size() * size;
    for (int64_t block = first; block < end; ++block) {
      for (int64_t position : positions) {
        const char *from = source.bytes().data() + (block * length + position) * size;
        // A constant size makes the commonest copy one instruction.
        size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
        to += size;
      }
    }
  });
  return result.tensor();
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
  return takeStrided(source, shape, broadcastStrides(source.shape(), shape));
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
  return takeStrided(source, shape, strides);
}

Tensor sliceTensor(const Tensor &source, unsigned axis, Span span) {
  SmallVector<Span> spans = wholeSpans(source.shape());
  spans[axis] = span;
  return takeSpans(source, spans);
}

} // namespace anf::ops
