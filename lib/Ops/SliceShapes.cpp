// Shape rules of the operators that step along dimensions: slices, convolutions and poolings.
#include "anf/Ops/Shapes.h"

namespace anf::ops {

Span sliceSpan(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
               int64_t step) {
  if (size == UnknownDim)
    return {0, UnknownDim, step};
  int64_t lowest = step > 0 ? 0 : -1;
  int64_t highest = size + lowest;
  auto place = [&](std::optional<int64_t> index, int64_t otherwise) {
    return index ? std::clamp(*index < 0 ? *index + size : *index, lowest, highest) : otherwise;
  };
  int64_t first = place(begin, step > 0 ? lowest : highest);
  int64_t stop = place(end, step > 0 ? highest : lowest);
  if (step > 0 ? first >= stop : first <= stop)
    return {};
  int64_t count = (stop - first - (step > 0 ? 1 : -1)) / step + 1;
  // A step that is never taken may be too large to multiply.
  return {first, count, count == 1 ? 1 : step};
}

Expected<Shape> stridedSliceShape(Dims shape, const StridedSlice &slice,
                                  SmallVectorImpl<Span> &spans) {
  size_t length = slice.begin.size();
  if (slice.end.size() != length || slice.strides.size() != length || length >= 63)
    return makeError("begin, end and strides must have one length, of at most 62");
  if (llvm::is_contained(slice.strides, 0))
    return makeError("a stride is zero");
  if (!hasRank(shape))
    return shapeOf(shape);

  auto isSet = [](int64_t mask, size_t bit) { return (mask >> bit & 1) != 0; };
  size_t numIndexed = 0;
  size_t numEllipses = 0;
  for (size_t item = 0; item < length; ++item) {
    if (isSet(slice.ellipsisMask, item))
      ++numEllipses;
    else if (!isSet(slice.newAxisMask, item))
      ++numIndexed;
  }
  if (numEllipses > 1)
    return makeError("there is more than one ellipsis");
  if (numIndexed > shape.size())
    return makeError("too many indices for shape " + shapeToString(shape));

  Shape result;
  spans.clear();
  auto keepWhole = [&](size_t count) {
    for (int64_t dim : shape.slice(spans.size(), count)) {
      spans.push_back({0, dim, 1});
      result.push_back(dim);
    }
  };
  for (size_t item = 0; item < length; ++item) {
    if (isSet(slice.ellipsisMask, item)) {
      keepWhole(shape.size() - numIndexed);
    } else if (isSet(slice.newAxisMask, item)) {
      result.push_back(1);
    } else if (int64_t dim = shape[spans.size()]; isSet(slice.shrinkAxisMask, item)) {
      int64_t index = isSet(slice.beginMask, item) ? 0 : slice.begin[item];
      if (dim != UnknownDim && (index < -dim || index >= dim))
        return makeError("index " + Twine(index) + " is out of range for size " + Twine(dim));
      spans.push_back({index < 0 && dim != UnknownDim ? index + dim : index, 1, 1});
    } else if (isSet(slice.unknownMask, item)) {
      spans.push_back({0, UnknownDim, 1});
      result.push_back(UnknownDim);
    } else {
      auto unlessMasked = [&](int64_t mask, Dims values) {
        return isSet(mask, item) ? std::nullopt : std::optional(values[item]);
      };
      spans.push_back(sliceSpan(dim, unlessMasked(slice.beginMask, slice.begin),
                                unlessMasked(slice.endMask, slice.end), slice.strides[item]));
      result.push_back(spans.back().count);
    }
  }
  keepWhole(shape.size() - spans.size());
  return result;
}

Expected<int64_t> windowedDim(int64_t input, Window &window) {
  // With these bounds, no position in a window can overflow.
  constexpr int64_t most = INT32_MAX;
  auto isWithin = [](int64_t value, int64_t least) { return value >= least && value <= most; };
  if (!isWithin(window.size, 1) || !isWithin(window.stride, 1) || !isWithin(window.dilation, 1))
    return makeError("a window's size, stride and dilation must be from 1 to " + Twine(most));
  if (!isWithin(window.padBefore, 0) || !isWithin(window.padAfter, 0) || input > most)
    return makeError("an input's size and its padding must be from 0 to " + Twine(most));
  if (input == UnknownDim)
    return UnknownDim;

  int64_t extent = (window.size - 1) * window.dilation + 1;
  if (window.padsToSame) {
    int64_t outputs = (input + window.stride - 1) / window.stride;
    int64_t padding = std::max<int64_t>((outputs - 1) * window.stride + extent - input, 0);
    window.padBefore = padding / 2;
    window.padAfter = padding - window.padBefore;
    return outputs;
  }
  int64_t padded = input + window.padBefore + window.padAfter;
  if (padded < extent)
    return makeError("a window of " + Twine(extent) + " does not fit in " + Twine(padded));
  int64_t outputs = (padded - extent) / window.stride + 1;
  bool hasRest =
      (padded - extent) % window.stride != 0 && outputs * window.stride < input + window.padBefore;
  return outputs + (window.roundsUp && hasRest);
}

static Expected<Shape> withRank(Dims shape, size_t rank) {
  if (hasRank(shape) && shape.size() != rank)
    return makeError("shape " + shapeToString(shape) + " does not have rank " + Twine(rank));
  return hasRank(shape) ? shapeOf(shape) : Shape(rank, UnknownDim);
}

Expected<Shape> pooledShape(Dims input, MutableArrayRef<Window> windows) {
  ANF_TRY(shape, withRank(input, windows.size() + 2));
  for (auto [size, window] : llvm::zip(llvm::drop_begin(shape, 2), windows))
    ANF_CHECK(windowedDim(size, window).moveInto(size));
  return shape;
}

Expected<Shape> convolvedShape(Dims input, Dims weight, int64_t groups,
                               MutableArrayRef<Window> windows) {
  ANF_TRY(image, withRank(input, windows.size() + 2));
  ANF_TRY(filter, withRank(weight, windows.size() + 2));
  auto divides = [&](int64_t channels) { return channels == UnknownDim || channels % groups == 0; };
  if (groups < 1 || !divides(image[1]) || !divides(filter[0]) ||
      (image[1] != UnknownDim && filter[1] != UnknownDim && image[1] / groups != filter[1]))
    return makeError("a weight of shape " + shapeToString(weight) + " does not fit an input of " +
                     shapeToString(input) + " with group=" + Twine(groups));
  for (size_t axis = 2; axis < filter.size(); ++axis) {
    Window &window = windows[axis - 2];
    window.size = filter[axis] == UnknownDim ? 1 : filter[axis];
    if (filter[axis] == UnknownDim && !window.padsToSame)
      image[axis] = UnknownDim;
  }
  ANF_TRY(result, pooledShape(image, windows));
  result[1] = filter[0];
  return result;
}

Expected<Shape> withLastSizes(Dims shape, Dims sizes, size_t count) {
  if (!hasRank(shape))
    return shapeOf(shape);
  if (shape.size() < count || (sizes.size() != 1 && sizes.size() != count))
    return makeError("cannot give a tensor of shape " + shapeToString(shape) + " the last sizes " +
                     shapeToString(sizes));
  Shape result = shapeOf(shape);
  for (size_t axis = 0; axis < count; ++axis) {
    int64_t size = sizes[sizes.size() == 1 ? 0 : axis];
    if (size < -1)
      return makeError("a dimension cannot be " + Twine(size));
    if (size != -1)
      result[shape.size() - count + axis] = size;
  }
  return result;
}

} // namespace anf::ops
