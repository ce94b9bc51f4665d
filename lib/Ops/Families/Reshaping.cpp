// Operators that keep every element and change the arrangement, and those that pad.
#include "../OptionForms.h"
#include "Common.h"
#include "Gradients.h"

#include <numeric>

namespace anf::ops {

static Result withShape(const OpCall &call, const Tensor &input, Expected<Shape> shape) {
  if (!shape)
    return shape.takeError();
  return tensorResult(call.checkedTensor(Literal::tensor(input.reshaped(*shape))));
}

static Result reshape(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(target, call.integers("shape"));
  return withShape(call, input, reshapedShape(input.shape(), target));
}

static Result flatten(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  Shape shape = shapeOf(input.shape());
  shape.push_back(1);
  return withShape(call, input, flattenedShape(shape, 1, -1));
}

static Result flattenRange(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(first, call.integer("start_dim"));
  ANF_TRY(last, call.integer("end_dim"));
  return withShape(call, input, flattenedShape(input.shape(), first, last));
}

static Result squeeze(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axes, call.integers("axis"));
  return withShape(call, input, squeezedShape(input.shape(), axes));
}

static Result expandDims(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, call.integer("axis"));
  return withShape(call, input, insertDim(input.shape(), axis, 1));
}

static Result transpose(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(permutation, call.integers("perm"));
  ANF_CHECK(transposedShape(input.shape(), permutation).takeError());
  ANF_TRY(axes, resolveAxes(permutation, permutation.size()));
  return Literal::tensor(transposeTensor(input, axes));
}

static Result swapAxes(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  Shape axes(input.shape().size());
  ANF_TRY(first, axisOption(call, "dim0", axes.size()));
  ANF_TRY(second, axisOption(call, "dim1", axes.size()));
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[first], axes[second]);
  return Literal::tensor(transposeTensor(input, axes));
}

static Result broadcastTo(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(target, call.integers("shape"));
  ANF_TRY(shape, broadcastToShape(input.shape(), target));
  ANF_CHECK(call.checkedCount(shape).takeError());
  return Literal::tensor(broadcastTensor(input, shape));
}

static Result tile(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(multiples, call.integers("multiples"));
  ANF_TRY(shape, tiledShape(input.shape(), multiples));
  ANF_CHECK(call.checkedCount(shape).takeError());
  // Tiling is broadcasting along a new axis ahead of each old one.
  Shape own(shape.size() - input.shape().size(), 1);
  llvm::append_range(own, input.shape());
  Shape source, target;
  for (auto [size, tiled] : llvm::zip(own, shape)) {
    source.append({1, size});
    target.append({size == 0 ? 1 : tiled / size, size});
  }
  return Literal::tensor(takeElements(input, shape, broadcastOffsets(source, target)));
}

static Result reverse(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(given, call.integers("axis"));
  ANF_TRY(axes, resolveAxes(given, input.shape().size()));
  SmallVector<Span> spans = wholeSpans(input.shape());
  for (int64_t axis : axes)
    spans[axis] = sliceSpan(input.shape()[axis], std::nullopt, std::nullopt, -1);
  return Literal::tensor(takeElements(input, input.shape(), spanOffsets(input.shape(), spans)));
}

static Result padWith(const OpCall &call, const Tensor &input, Dims padding, const Literal &value) {
  ANF_TRY(shape, paddedShape(input.shape(), padding));
  ANF_TRY(padded, filledTensor(call, input.dtype(), shape, value));
  SmallVector<Span> from, to;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t before = padding[2 * axis];
    int64_t cropped = std::max<int64_t>(-before, 0);
    int64_t start = std::max<int64_t>(before, 0);
    int64_t kept = std::min(input.shape()[axis] - cropped, shape[axis] - start);
    if (kept <= 0)
      return Literal::tensor(padded);
    from.push_back({cropped, kept, 1});
    to.push_back({start, kept, 1});
  }
  Offsets sources = spanOffsets(input.shape(), from);
  Tensor kept = takeElements(input, static_cast<int64_t>(sources.size()), sources);
  return Literal::tensor(putElements(padded, spanOffsets(shape, to), kept));
}

static Expected<Shape> readPaddingPairs(const OpCall &call) {
  ANF_TRY(pairs, call.option("paddings"));
  Shape padding;
  for (const Literal &pair : pairs.elements()) {
    std::optional<Shape> amounts = integersIn(pair);
    if (!amounts || amounts->size() != 2)
      return makeError("'paddings' must hold pairs of integers");
    llvm::append_range(padding, *amounts);
  }
  return padding;
}

static Result pad(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(padding, readPaddingPairs(call));
  return padWith(call, input, padding, Literal::integer(0));
}

/// The pairs of amounts start from the last dimension.
static Expected<Shape> readPaddingFromLast(const OpCall &call, size_t rank) {
  ANF_TRY(amounts, call.integers("paddings"));
  Shape padding(2 * rank, 0);
  if (amounts.size() % 2 != 0 || amounts.size() > padding.size())
    return makeError("'paddings' must hold at most one pair for each dimension");
  for (size_t index = 0; index < amounts.size(); ++index)
    padding[(padding.size() - 1 - index) ^ 1] = amounts[index];
  return padding;
}

static Result padFromLast(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(value, call.option("value"));
  ANF_TRY(mode, call.option("mode"));
  ANF_TRY(isPaired, call.flag("paddings_contiguous"));
  if (mode.asString() != "constant" || !isPaired)
    return makeError("only the mode 'constant', with contiguous paddings, is supported");
  ANF_TRY(padding, readPaddingFromLast(call, input.shape().size()));
  return padWith(call, input, padding, value.isNone() ? Literal::integer(0) : value);
}

//===--- Shape rules --------------------------------------------------------------------===//

/// Gives -1 for an entry that is unknown, as well as for one that is -1.
static Shape withGaps(const ShapeCall::Sizes &sizes) {
  Shape shape;
  for (std::optional<int64_t> size : sizes)
    shape.push_back(size.value_or(-1));
  return shape;
}

static Expected<Shape> reshapeShape(ShapeCall &call, Dims input) {
  ANF_TRY(sizes, call.sizes("shape"));
  Shape target = withGaps(sizes);
  // One unknown dimension can only be what is left, unless the tensor is empty.
  if (!llvm::is_contained(sizes, std::nullopt) ||
      (llvm::count(target, -1) == 1 && !llvm::is_contained(target, 0)))
    return reshapedShape(input, target);
  for (int64_t &dim : target)
    dim = std::max(dim, UnknownDim);
  return target;
}

static Expected<Shape> flattenShape(ShapeCall &, Dims input) {
  if (!hasRank(input))
    return Shape(2, UnknownDim);
  Shape shape = shapeOf(input);
  shape.push_back(1);
  return flattenedShape(shape, 1, -1);
}

static Expected<Shape> flattenRangeShape(ShapeCall &call, Dims input) {
  ANF_TRY(first, call.integer("start_dim"));
  ANF_TRY(last, call.integer("end_dim"));
  return flattenedShape(input, first, last);
}

static Expected<Shape> squeezeShape(ShapeCall &call, Dims input) {
  ANF_TRY(axes, call.integers("axis"));
  return squeezedShape(input, axes);
}

static Expected<Shape> expandDimsShape(ShapeCall &call, Dims input) {
  ANF_TRY(axis, call.integer("axis"));
  return insertDim(input, axis, 1);
}

static Expected<Shape> transposeShape(ShapeCall &call, Dims input) {
  ANF_TRY(axes, call.sizes("perm"));
  if (llvm::is_contained(axes, std::nullopt))
    return Shape(axes.size(), UnknownDim);
  return transposedShape(input, withGaps(axes));
}

static Expected<Shape> swapAxesShape(ShapeCall &call, Dims input) {
  ANF_TRY(first, axisIn(call, "dim0", input));
  ANF_TRY(second, axisIn(call, "dim1", input));
  Shape shape = shapeOf(input);
  std::swap(shape[first], shape[second]);
  return shape;
}

static Expected<Shape> broadcastShape(ShapeCall &call, Dims input) {
  ANF_TRY(sizes, call.sizes("shape"));
  if (!llvm::is_contained(sizes, std::nullopt))
    return broadcastToShape(input, withGaps(sizes));
  Shape shape = withGaps(sizes);
  if (llvm::any_of(shape, [](int64_t dim) { return dim < -1; }) || !hasRank(input))
    return Shape(shape.size(), UnknownDim);
  return broadcastShapes(input, shape);
}

static Expected<Shape> tileShape(ShapeCall &call, Dims input) {
  ANF_TRY(multiples, shapeOption(call, "multiples"));
  Shape known = multiples;
  std::replace(known.begin(), known.end(), UnknownDim, int64_t(1));
  ANF_TRY(shape, tiledShape(input, known));
  for (auto [dim, count] : llvm::zip(llvm::reverse(shape), llvm::reverse(multiples)))
    if (count == UnknownDim && hasRank(input))
      dim = UnknownDim;
  return shape;
}

static Expected<Shape> padShape(ShapeCall &call, Dims input) {
  ANF_TRY(padding, readPaddingPairs(call));
  return paddedShape(input, padding);
}

static Expected<Shape> padFromLastShape(ShapeCall &call, Dims input) {
  ANF_TRY(amounts, call.optionFact("paddings"));
  ANF_TRY(isPaired, call.flag("paddings_contiguous"));
  if (!hasRank(input) || !amounts.value() || !isPaired)
    return withUnknownDims(input);
  ANF_TRY(padding, readPaddingFromLast(call, input.size()));
  return paddedShape(input, padding);
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error transposeGradient(GradientCall &call) {
  ANF_TRY(given, call.integers("perm"));
  ANF_TRY(axes, resolveAxes(given, given.size()));
  Shape inverse(axes.size());
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis)
    inverse[axes[axis]] = axis;
  call.give(0, call.adjoint().apply("Transpose", {{"perm", Literal::integers(inverse)}}));
  return Error::success();
}

static Error broadcastGradient(GradientCall &call) {
  if (!call.operand(0).type().hasStaticShape())
    return movedGradient(call);
  call.giveBroadcast(0, call.adjoint());
  return Error::success();
}

/// Positions are counted from 1, so that 0 marks the padding.
static Error padGradient(GradientCall &call) {
  Formula x = call.operand(0), dy = call.adjoint();
  SmallVector<Formula> inputs{positionsOf(x) + 1};
  if (call.hasOperand(2))
    inputs.append({call.operand(1), inputs[0].number(0)});
  Formula sources = call.repeat(call.node(), inputs);
  Formula isInside = sources.mask("Greater", 0);
  Formula inside = dy * isInside.castTo(dy.dtype());
  call.give(0, scatterBack(inside, sources - isInside, x));
  if (call.needs(2))
    call.giveBroadcast(2, dy - inside);
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

void addReshapingOps(Table &table) {
  constexpr unsigned view = MayAlias | CannotFail;
  constexpr Encoding integers = Encoding::Integers;
  table.add("Reshape", 1, reshape, inferMoved<reshapeShape>, reshapeGradient, view)
      .operand("shape", {}, integers);
  table.add("Flatten", 1, flatten, inferMoved<flattenShape>, reshapeGradient, view);
  table.add("FlattenExt", 1, flattenRange, inferMoved<flattenRangeShape>, reshapeGradient, view)
      .operand("start_dim", 0)
      .operand("end_dim", -1);
  table.add("Squeeze", 1, squeeze, inferMoved<squeezeShape>, reshapeGradient, view)
      .option("axis", Literal::tuple({}), integers, 3);
  table.add("ExpandDims", 1, expandDims, inferMoved<expandDimsShape>, reshapeGradient, view)
      .operand("axis");
  table.add("Transpose", 1, transpose, inferMoved<transposeShape>, transposeGradient, view)
      .operand("perm", {}, integers);
  table.add("BroadcastTo", 1, broadcastTo, inferMoved<broadcastShape>, broadcastGradient, view)
      .option("shape", {}, integers);
  table.add("Tile", 1, tile, inferMoved<tileShape>, movedGradient, CannotFail)
      .operand("multiples", {}, integers);
  table.add("ReverseV2", 1, reverse, inferCopied<inferSame>, repeatedGradient, CannotFail)
      .option("axis", {}, integers);

  table.add("Pad", 1, pad, inferMoved<padShape>, padGradient, CannotFail).attribute("paddings");
  table.add("PadV3", 1, padFromLast, inferMoved<padFromLastShape>, padGradient, CannotFail)
      .operand("paddings")
      .operand("value", Literal::none())
      .attribute("mode", "constant")
      .attribute("paddings_contiguous", true);

  table.add("TransposeView", 1, transpose, inferMoved<transposeShape>, transposeGradient)
      .view()
      .operand("perm", {}, integers);
  table.add("TransposeExtView", 1, swapAxes, inferMoved<swapAxesShape>, repeatedGradient)
      .view()
      .operand("dim0")
      .operand("dim1");
  table.add("ExpandDimsView", 1, expandDims, inferMoved<expandDimsShape>, reshapeGradient)
      .view()
      .operand("axis");
  table.add("BroadcastToView", 1, broadcastTo, inferMoved<broadcastShape>, broadcastGradient)
      .view()
      .operand("shape", {}, integers);
}

} // namespace anf::ops
