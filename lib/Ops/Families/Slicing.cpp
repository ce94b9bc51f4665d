// Operators that pick ranges of elements.
#include "Common.h"
#include "Gradients.h"

#include "anf/Ops/Options.h"

namespace anf::ops {

static Error readMasks(const OptionReader &call, StridedSlice &slice) {
  for (auto [name, field] : {std::pair("begin_mask", &slice.beginMask),
                             {"end_mask", &slice.endMask},
                             {"ellipsis_mask", &slice.ellipsisMask},
                             {"new_axis_mask", &slice.newAxisMask},
                             {"shrink_axis_mask", &slice.shrinkAxisMask}})
    ANF_CHECK(call.integer(name).moveInto(*field));
  return Error::success();
}

static Error readBounds(const OptionReader &call, StridedSlice &slice) {
  for (auto [name, field] :
       {std::pair("begin", &slice.begin), {"end", &slice.end}, {"strides", &slice.strides}})
    ANF_CHECK(call.integers(name).moveInto(*field));
  return Error::success();
}

Expected<StridedSlice> readStridedSlice(const OptionReader &options) {
  StridedSlice slice;
  ANF_CHECK(readBounds(options, slice));
  ANF_CHECK(readMasks(options, slice));
  return slice;
}

static Result stridedSlice(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(slice, readStridedSlice(call));
  SmallVector<Span> spans;
  ANF_TRY(shape, stridedSliceShape(input.shape(), slice, spans));
  return Literal::tensor(takeSpans(input, spans).reshaped(shape));
}

/// A copy of the first operand, with the second in the place of a slice.
static Result copySlices(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(value, call.tensor(1));
  StridedSlice slice;
  ANF_CHECK(readBounds(call, slice));
  SmallVector<Span> spans;
  ANF_TRY(shape, stridedSliceShape(input.shape(), slice, spans));
  if (value.dtype() != input.dtype() || value.numElements() != product(shape))
    return makeError("the value must have the input's type, and the slice's " +
                     Twine(product(shape)) + " elements");
  Buffer result(input);
  putSpans(result, spans, value);
  return Literal::tensor(result.tensor());
}

/// `count` positions from `start`, all of which must exist.
static Expected<Span> exactSpan(int64_t size, int64_t start, int64_t count) {
  int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size || count < 0 || count > size - first)
    return makeError(Twine(count) + " elements from " + Twine(start) +
                     " are out of range for size " + Twine(size));
  return Span{first, count, 1};
}

static Result slice(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(begin, call.integers("begin"));
  ANF_TRY(shape, call.integers("size"));
  if (begin.size() != input.shape().size() || shape.size() != begin.size())
    return makeError("'begin' and 'size' must have an entry for each dimension");
  SmallVector<Span> spans;
  for (auto [size, start, count] : llvm::zip(input.shape(), begin, shape)) {
    if (count == -1)
      count = sliceSpan(size, start, std::nullopt, 1).count;
    ANF_TRY(span, exactSpan(size, start, count));
    spans.push_back(span);
  }
  return Literal::tensor(takeSpans(input, spans).reshaped(shape));
}

static Result sliceAxis(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "dim", input.shape().size()));
  ANF_TRY(start, call.integer("start"));
  ANF_TRY(end, call.integer("end"));
  ANF_TRY(step, call.integer("step"));
  if (step < 1)
    return makeError("the step must be positive");
  return Literal::tensor(
      sliceTensor(input, axis, sliceSpan(input.shape()[axis], start, end, step)));
}

static Result narrow(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "dim", input.shape().size()));
  ANF_TRY(start, call.integer("start"));
  ANF_TRY(length, call.integer("length"));
  ANF_TRY(span, exactSpan(input.shape()[axis], start, length));
  return Literal::tensor(sliceTensor(input, axis, span));
}

static Result selectIndex(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "dim", input.shape().size()));
  ANF_TRY(given, call.integer("index"));
  ANF_TRY(index, resolveIndex(given, input.shape()[axis]));
  ANF_TRY(shape, reducedShape(input.shape(), static_cast<int64_t>(axis), false));
  return Literal::tensor(sliceTensor(input, axis, {index, 1, 1}).reshaped(shape));
}

/// The other axes stay in their order, and the diagonal comes last.
static Shape shapeOfDiagonal(Dims input, unsigned rows, unsigned columns, int64_t offset) {
  Shape shape;
  for (unsigned axis = 0; axis < input.size(); ++axis)
    if (axis != rows && axis != columns)
      shape.push_back(input[axis]);
  Wide length = std::min(Wide(input[rows]) + std::min<int64_t>(offset, 0),
                         Wide(input[columns]) - std::max<int64_t>(offset, 0));
  bool isKnown = input[rows] != UnknownDim && input[columns] != UnknownDim;
  shape.push_back(isKnown ? static_cast<int64_t>(std::max<Wide>(length, 0)) : UnknownDim);
  return shape;
}

static Result diagonal(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(offset, call.integer("offset"));
  ANF_TRY(rows, axisOption(call, "dim1", input.shape().size()));
  ANF_TRY(columns, axisOption(call, "dim2", input.shape().size()));
  if (rows == columns)
    return makeError("'dim1' and 'dim2' must differ");
  Shape shape = shapeOfDiagonal(input.shape(), rows, columns, offset);
  Shape all = stridesOf(input.shape());
  Shape strides;
  for (unsigned axis = 0; axis < all.size(); ++axis)
    if (axis != rows && axis != columns)
      strides.push_back(all[axis]);
  strides.push_back(all[rows] + all[columns]);
  Offsets offsets = walk(shape, strides);
  for (int64_t &position : offsets)
    position += offset < 0 ? -offset * all[rows] : offset * all[columns];
  return Literal::tensor(takeElements(input, shape, offsets));
}

template <bool KeepsUpper> static Result triangle(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(diagonal, call.integer("diagonal"));
  if (input.shape().size() < 2)
    return makeError("the input must have rank 2 or more");
  // Walking with these strides gives each element's column less its row.
  Shape strides(input.shape().size() - 2, 0);
  strides.append({-1, 1});
  Offsets diagonals = walk(input.shape(), strides);
  std::string bytes = input.bytes().str();
  size_t size = dtypeSize(input.dtype());
  for (size_t index = 0; index < diagonals.size(); ++index)
    if (KeepsUpper ? diagonals[index] < diagonal : diagonals[index] > diagonal)
      std::memset(&bytes[index * size], 0, size);
  return Literal::tensor(Tensor::fromBytes(input.dtype(), input.shape(), std::move(bytes)));
}

//===--- Shape rules --------------------------------------------------------------------===//

static Expected<Shape> stridedShape(ShapeCall &call, Dims input) {
  StridedSlice slice;
  ANF_CHECK(readMasks(call, slice));
  for (auto [name, field, ignored] : {std::tuple("begin", &slice.begin, slice.beginMask),
                                      {"end", &slice.end, slice.endMask},
                                      {"strides", &slice.strides, 0}}) {
    ANF_TRY(values, call.sizes(name));
    for (std::optional<int64_t> value : values) {
      if (!value && field->size() < 63)
        slice.unknownMask |= (int64_t(1) << field->size()) & ~ignored;
      // -1 is a valid stride, and an index into any dimension.
      field->push_back(value.value_or(-1));
    }
  }
  SmallVector<Span> spans;
  return stridedSliceShape(input, slice, spans);
}

/// The size of a slice of a dimension, where -1 takes the rest.
static Expected<int64_t> slicedDim(int64_t size, std::optional<int64_t> start,
                                   std::optional<int64_t> count) {
  if (count == -1)
    return start ? sliceSpan(size, start, std::nullopt, 1).count : UnknownDim;
  if (size != UnknownDim && count)
    ANF_CHECK(exactSpan(size, start.value_or(0), *count).takeError());
  return std::max(count.value_or(UnknownDim), UnknownDim);
}

static Expected<Shape> sliceShape(ShapeCall &call, Dims input) {
  ANF_TRY(counts, call.sizes("size"));
  ANF_TRY(begin, call.sizes("begin"));
  ANF_TRY(shape, mergeShapes(input, Shape(counts.size(), UnknownDim)));
  for (auto [dim, start, count] : llvm::zip(shape, begin, counts))
    ANF_CHECK(slicedDim(dim, start, count).moveInto(dim));
  return shape;
}

static Expected<Shape> sliceAxisShape(ShapeCall &call, Dims input) {
  ANF_TRY(axis, axisIn(call, "dim", input));
  ANF_TRY(start, call.optionFact("start"));
  ANF_TRY(end, call.optionFact("end"));
  ANF_TRY(step, call.optionFact("step"));
  int64_t stride = step.asInteger().value_or(0);
  Shape shape = shapeOf(input);
  shape[axis] = start.asInteger() && end.asInteger() && stride > 0
                    ? sliceSpan(input[axis], start.asInteger(), end.asInteger(), stride).count
                    : UnknownDim;
  return shape;
}

static Expected<Shape> narrowShape(ShapeCall &call, Dims input) {
  ANF_TRY(axis, axisIn(call, "dim", input));
  ANF_TRY(start, call.optionFact("start"));
  ANF_TRY(length, call.optionFact("length"));
  Shape shape = shapeOf(input);
  ANF_CHECK(slicedDim(input[axis], start.asInteger(), length.asInteger()).moveInto(shape[axis]));
  return shape;
}

static Expected<Shape> selectIndexShape(ShapeCall &call, Dims input) {
  ANF_TRY(axis, axisIn(call, "dim", input));
  return reducedShape(input, static_cast<int64_t>(axis), false);
}

static Expected<Shape> diagonalShape(ShapeCall &call, Dims input) {
  ANF_TRY(offset, call.integer("offset"));
  ANF_TRY(rows, axisIn(call, "dim1", input));
  ANF_TRY(columns, axisIn(call, "dim2", input));
  if (rows == columns)
    return makeError("'dim1' and 'dim2' must differ");
  return shapeOfDiagonal(input, rows, columns, offset);
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error copySlicesGradient(GradientCall &call) {
  Formula value = call.operand(1);
  Formula dy = call.adjoint();
  call.give(0, call.repeat(call.node(), {dy, value.apply("ZerosLike")}));
  std::vector<Attribute> bounds;
  for (const char *name : {"begin", "end", "strides"}) {
    std::optional<Literal> bound = readOption(call.node(), name);
    if (!bound)
      return makeError("the bounds of the slice must be constants");
    bounds.emplace_back(name, *bound);
  }
  call.give(1, dy.apply("StridedSlice", bounds).reshapeLike(value));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

void addSlicingOps(Table &table) {
  constexpr unsigned view = MayAlias | CannotFail;
  constexpr Encoding integers = Encoding::Integers;
  table.add("StridedSlice", 1, stridedSlice, inferMoved<stridedShape>, movedGradient, view)
      .operand("begin", {}, integers)
      .operand("end", {}, integers)
      .operand("strides", {}, integers)
      .option("begin_mask", 0)
      .option("end_mask", 0)
      .option("ellipsis_mask", 0)
      .option("new_axis_mask", 0)
      .option("shrink_axis_mask", 0);
  table.add("TensorCopySlices", 2, copySlices, inferSame, copySlicesGradient)
      .operand("begin", {}, integers)
      .operand("end", {}, integers)
      .operand("strides", {}, integers);
  table.add("Slice", 1, slice, inferMoved<sliceShape>, movedGradient, view)
      .operand("begin", {}, integers)
      .operand("size", {}, integers);

  for (OpDeclaration *op :
       {&table.add("SliceExt", 1, sliceAxis, inferMoved<sliceAxisShape>, movedGradient, view),
        &table.add("SliceExtView", 1, sliceAxis, inferMoved<sliceAxisShape>, movedGradient).view()})
    op->operand("dim").operand("start").operand("end").operand("step");
  for (OpDeclaration *op :
       {&table.add("Narrow", 1, narrow, inferMoved<narrowShape>, movedGradient, view),
        &table.add("NarrowView", 1, narrow, inferMoved<narrowShape>, movedGradient).view()})
    op->operand("dim").operand("start").operand("length");
  table.add("SelectExtView", 1, selectIndex, inferMoved<selectIndexShape>, movedGradient)
      .view()
      .operand("dim")
      .operand("index");
  for (OpDeclaration *op :
       {&table.add("Diagonal", 1, diagonal, inferMoved<diagonalShape>, movedGradient, view),
        &table.add("DiagonalView", 1, diagonal, inferMoved<diagonalShape>, movedGradient).view()})
    op->option("offset", 0).option("dim1", 0).option("dim2", 1);

  table.add("Triu", 1, triangle<true>, inferSame, repeatedGradient, CannotFail)
      .option("diagonal", 0);
  table.add("Tril", 1, triangle<false>, inferSame, repeatedGradient, CannotFail)
      .attribute("diagonal", 0);
  table.add("TrilExt", 1, triangle<false>, inferSame, repeatedGradient, CannotFail)
      .operand("diagonal", 0);
}

} // namespace anf::ops
