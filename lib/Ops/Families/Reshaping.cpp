// Operators that keep every element and change the arrangement.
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
  return Literal::tensor(broadcastTensor(input.reshaped(source), target).reshaped(shape));
}

static Result reverse(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(given, call.integers("axis"));
  ANF_TRY(axes, resolveAxes(given, input.shape().size()));
  SmallVector<Span> spans = wholeSpans(input.shape());
  for (int64_t axis : axes)
    spans[axis] = sliceSpan(input.shape()[axis], std::nullopt, std::nullopt, -1);
  return Literal::tensor(takeSpans(input, spans));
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
