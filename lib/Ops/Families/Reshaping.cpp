// Operators that keep every element and change the arrangement: reshaping, joining and splitting.
#include "../OptionForms.h"
#include "Common.h"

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

static Result join(const OpCall &call, ArrayRef<Tensor> parts, int64_t axis) {
  std::vector<Shape> shapes;
  for (const Tensor &part : parts)
    shapes.push_back(shapeOf(part.shape()));
  ANF_TRY(shape, concatenatedShape(shapes, axis));
  ANF_TRY(count, call.checkedCount(shape));
  ANF_TRY(along, resolveAxis(axis, shape.size()));
  int64_t numBlocks = count == 0 ? 0 : product(Dims(shape).take_front(along));
  std::string bytes;
  for (int64_t block = 0; block < numBlocks; ++block) {
    for (const Tensor &part : parts) {
      size_t size = part.bytes().size() / numBlocks;
      bytes += part.bytes().substr(block * size, size);
    }
  }
  return Literal::tensor(Tensor::fromBytes(parts[0].dtype(), shape, std::move(bytes)));
}

static Result concat(OpCall &call) {
  ANF_TRY(values, sequenceOperand(call, 0));
  ANF_TRY(parts, promoteAll(call, values));
  ANF_TRY(axis, call.integer("axis"));
  return join(call, parts, axis);
}

static Result stack(OpCall &call) {
  ANF_TRY(values, sequenceOperand(call, 0));
  ANF_TRY(parts, promoteAll(call, values));
  ANF_TRY(axis, call.integer("axis"));
  for (const Tensor &part : parts)
    ANF_CHECK(mergeShapes(parts[0].shape(), part.shape()).takeError());
  for (Tensor &part : parts) {
    ANF_TRY(shape, insertDim(part.shape(), axis, 1));
    part = part.reshaped(shape);
  }
  return join(call, parts, axis);
}

static std::vector<Tensor> cut(const Tensor &input, unsigned axis, Dims sizes) {
  std::vector<Tensor> parts;
  int64_t start = 0;
  for (int64_t size : sizes)
    parts.push_back(sliceTensor(input, axis, {std::exchange(start, start + size), size, 1}));
  return parts;
}

static Result split(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(count, call.integer("output_num"));
  int64_t size = input.shape()[axis];
  if (count < 1 || size % count != 0)
    return makeError("cannot split " + Twine(size) + " into " + Twine(count) + " equal parts");
  ANF_CHECK(checkLength(call, count));
  return tupleResult(cut(input, axis, Shape(count, size / count)));
}

static Result splitBySize(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(each, call.integer("split_size"));
  if (each < 1)
    return makeError("'split_size' must be positive");
  int64_t size = input.shape()[axis];
  ANF_CHECK(checkLength(call, size / each));
  Shape sizes(size / each, each);
  if (size % each != 0 || size == 0)
    sizes.push_back(size % each);
  return tupleResult(cut(input, axis, sizes));
}

static Result splitBySizes(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(sizes, call.integers("split_size"));
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }) ||
      std::accumulate(sizes.begin(), sizes.end(), Wide(0)) != input.shape()[axis])
    return makeError("the sizes do not add up to " + Twine(input.shape()[axis]));
  ANF_CHECK(checkLength(call, static_cast<int64_t>(sizes.size())));
  return tupleResult(cut(input, axis, sizes));
}

static Result unstack(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(shape, reducedShape(input.shape(), static_cast<int64_t>(axis), false));
  ANF_CHECK(checkLength(call, input.shape()[axis]));
  std::vector<Tensor> parts = cut(input, axis, Shape(input.shape()[axis], 1));
  for (Tensor &part : parts)
    part = part.reshaped(shape);
  return tupleResult(parts);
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

static Result pad(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(pairs, call.option("paddings"));
  Shape padding;
  for (const Literal &pair : pairs.elements()) {
    std::optional<Shape> amounts = integersIn(pair);
    if (!amounts || amounts->size() != 2)
      return makeError("'paddings' must hold pairs of integers");
    llvm::append_range(padding, *amounts);
  }
  return padWith(call, input, padding, Literal::integer(0));
}

/// The pairs of amounts start from the last dimension.
static Result padFromLast(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(amounts, call.integers("paddings"));
  ANF_TRY(value, call.option("value"));
  ANF_TRY(mode, call.option("mode"));
  ANF_TRY(isPaired, call.flag("paddings_contiguous"));
  if (mode.asString() != "constant" || !isPaired)
    return makeError("only the mode 'constant', with contiguous paddings, is supported");
  Shape padding(2 * input.shape().size(), 0);
  if (amounts.size() % 2 != 0 || amounts.size() > padding.size())
    return makeError("'paddings' must hold at most one pair for each dimension");
  for (size_t index = 0; index < amounts.size(); ++index)
    padding[(padding.size() - 1 - index) ^ 1] = amounts[index];
  return padWith(call, input, padding, value.isNone() ? Literal::integer(0) : value);
}

void addReshapingOps(Table &table) {
  constexpr unsigned view = MayAlias | CannotFail;
  constexpr Encoding integers = Encoding::Integers;
  table.add("Reshape", 1, reshape, view).operand("shape", {}, integers);
  table.add("Flatten", 1, flatten, view);
  table.add("FlattenExt", 1, flattenRange, view).operand("start_dim", 0).operand("end_dim", -1);
  table.add("Squeeze", 1, squeeze, view).option("axis", Default::emptyTuple(), integers, 3);
  table.add("ExpandDims", 1, expandDims, view).operand("axis");
  table.add("Transpose", 1, transpose, view).operand("perm", {}, integers);
  table.add("BroadcastTo", 1, broadcastTo, view).option("shape", {}, integers);
  table.add("Tile", 1, tile, CannotFail).operand("multiples", {}, integers);
  table.add("ReverseV2", 1, reverse, CannotFail).option("axis", {}, integers);

  table.add("Concat", 1, concat, CannotFail).option("axis", 0);
  table.add("Stack", 1, stack, CannotFail).alsoSpelled("Pack").attribute("axis", 0);
  table.add("StackExt", 1, stack, CannotFail).operand("axis", 0);
  table.add("Split", 1, split, view).option("axis", 0).option("output_num", 1);
  table.add("SplitTensor", 1, splitBySize, view).operand("split_size").operand("axis", 0);
  table.add("SplitWithSize", 1, splitBySizes, view)
      .operand("split_size", {}, integers)
      .operand("axis", 0);
  table.add("Unstack", 1, unstack, view).alsoSpelled("Unpack").attribute("axis", 0);

  table.add("Pad", 1, pad, CannotFail).attribute("paddings");
  table.add("PadV3", 1, padFromLast, CannotFail)
      .operand("paddings")
      .operand("value", Default::none())
      .attribute("mode", "constant")
      .attribute("paddings_contiguous", true);

  // These take a token and give a reference, through which their source may be written.
  constexpr Effects memory = Effects::Reads | Effects::Writes;
  table.add("TransposeView", 1, transpose, MayAlias).effects(memory).operand("perm", {}, integers);
  table.add("TransposeExtView", 1, swapAxes, MayAlias)
      .effects(memory)
      .operand("dim0")
      .operand("dim1");
  table.add("ExpandDimsView", 1, expandDims, MayAlias).effects(memory).operand("axis");
  table.add("BroadcastToView", 1, broadcastTo, MayAlias)
      .effects(memory)
      .operand("shape", {}, integers);
}

} // namespace anf::ops
