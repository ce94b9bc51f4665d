// Operators that make one tensor of several, or several of one.
#include "Common.h"
#include "Gradients.h"

#include <numeric>

namespace anf::ops {

static Result join(const OpCall &call, ArrayRef<Tensor> parts, int64_t axis) {
  std::vector<Shape> shapes;
  for (const Tensor &part : parts)
    shapes.push_back(shapeOf(part.shape()));
  ANF_TRY(shape, concatenatedShape(shapes, axis));
  ANF_TRY(count, call.checkedCount(shape));
  ANF_TRY(along, resolveAxis(axis, shape.size()));
  int64_t numBlocks = count == 0 ? 0 : product(Dims(shape).take_front(along));
  Buffer result(parts[0].dtype(), shape);
  char *next = result.bytes();
  for (int64_t block = 0; block < numBlocks; ++block) {
    for (const Tensor &part : parts) {
      size_t size = part.bytes().size() / numBlocks;
      next = llvm::copy(part.bytes().substr(block * size, size), next);
    }
  }
  return Literal::tensor(result.tensor());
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

/// The size of each part but the last, on an axis of this size.
using PartSize = Expected<int64_t> (*)(const OpCall &call, int64_t size);

static Expected<int64_t> givenSize(const OpCall &call, int64_t) {
  ANF_TRY(each, call.integer("split_size"));
  if (each < 1)
    return makeError("'split_size' must be positive");
  return each;
}

static Expected<int64_t> chunkSize(const OpCall &call, int64_t size) {
  ANF_TRY(chunks, call.integer("chunks"));
  if (chunks < 1)
    return makeError("'chunks' must be positive");
  return (std::max<int64_t>(size, 1) - 1) / chunks + 1;
}

template <PartSize SizeOfPart> static Result splitBySize(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  int64_t size = input.shape()[axis];
  ANF_TRY(each, SizeOfPart(call, size));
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

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferConcat(ShapeCall &call) {
  if (call.fact(0).type().hasDynamicLength()) {
    ANF_TRY(item, ShapeCall::tensorTypeOf(call.fact(0).item()));
    call.fallBackTo(Fact::tensor(item.dtype(), withUnknownDims(item.shape())));
    ANF_TRY(axis, axisIn(call, "axis", item.shape()));
    Shape shape = shapeOf(item.shape());
    shape[axis] = UnknownDim;
    return Fact::tensor(item.dtype(), shape);
  }
  ANF_TRY(parts, elementFacts(call, 0));
  ANF_TRY(dtype, commonType(parts));
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(axis, call.integer("axis"));
  std::vector<Shape> shapes;
  for (const Fact &part : parts)
    shapes.push_back(shapeOf(part.type().shape()));
  ANF_TRY(shape, concatenatedShape(shapes, axis));
  return Fact::tensor(dtype, shape);
}

static Inferred inferStack(ShapeCall &call) {
  bool isDynamic = call.fact(0).type().hasDynamicLength();
  Fact item = isDynamic ? call.fact(0).item() : Fact();
  ANF_TRY(parts, isDynamic ? ArrayRef<Fact>(item) : elementFacts(call, 0));
  ANF_TRY(dtype, commonType(parts));
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(axis, call.integer("axis"));
  Shape each = {UnknownRank};
  for (const Fact &part : parts)
    ANF_CHECK(mergeShapes(each, part.type().shape()).moveInto(each));
  ANF_TRY(shape, insertDim(each, axis, isDynamic ? UnknownDim : std::ssize(parts)));
  return Fact::tensor(dtype, shape);
}

/// `count` copies of `part`; a tuple of unknown length if that is unknown or very large.
static Fact tupleOfCopies(int64_t count, const Fact &part) {
  if (count < 0 || !limits::SequenceLength.allows(count))
    return Fact::dynamicSequence(Type::Kind::Tuple, part);
  return Fact::tuple(std::vector<Fact>(count, part));
}

static Fact partOf(const Type &whole, unsigned axis, int64_t size) {
  Shape shape = shapeOf(whole.shape());
  shape[axis] = size;
  return Fact::tensor(whole.dtype(), shape);
}

static Inferred inferSplit(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(count, dimOption(call, "output_num"));
  call.fallBackTo(
      tupleOfCopies(count, Fact::tensor(input.dtype(), withUnknownDims(input.shape()))));
  ANF_TRY(axis, axisIn(call, "axis", input.shape()));
  int64_t size = count == UnknownDim ? UnknownDim : input.shape()[axis];
  if (count == 0 || (size != UnknownDim && size % count != 0))
    return makeError("cannot split axis " + Twine(axis) + " of " + shapeToString(input.shape()) +
                     " into " + Twine(count) + " equal parts");
  return tupleOfCopies(count, partOf(input, axis, size == UnknownDim ? size : size / count));
}

template <PartSize SizeOfPart> static Inferred inferSplitBySize(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(tupleOfCopies(UnknownDim, anyShape(input.dtype())));
  ANF_TRY(axis, axisIn(call, "axis", input.shape()));
  int64_t size = input.shape()[axis];
  // The option may not be known.
  int64_t each = llvm::expectedToOptional(SizeOfPart(call, size)).value_or(0);
  if (each < 1 || size == UnknownDim || !limits::SequenceLength.allows(size / each))
    return tupleOfCopies(UnknownDim, partOf(input, axis, UnknownDim));
  std::vector<Fact> parts(size / each, partOf(input, axis, each));
  if (size % each != 0 || size == 0)
    parts.push_back(partOf(input, axis, size % each));
  return Fact::tuple(std::move(parts));
}

static Inferred inferSplitBySizes(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(tupleOfCopies(UnknownDim, anyShape(input.dtype())));
  ANF_TRY(sizes, shapeOption(call, "split_size"));
  call.fallBackTo(tupleOfCopies(std::ssize(sizes), anyShape(input.dtype())));
  ANF_TRY(axis, axisIn(call, "axis", input.shape()));
  if (input.shape()[axis] != UnknownDim && !llvm::is_contained(sizes, UnknownDim) &&
      std::accumulate(sizes.begin(), sizes.end(), Wide(0)) != input.shape()[axis])
    return makeError("the sizes " + shapeToString(sizes) + " do not add up to axis " + Twine(axis) +
                     " of " + shapeToString(input.shape()));
  std::vector<Fact> parts;
  for (int64_t size : sizes)
    parts.push_back(partOf(input, axis, size));
  return Fact::tuple(std::move(parts));
}

static Inferred inferUnstack(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(tupleOfCopies(UnknownDim, anyShape(input.dtype())));
  ANF_TRY(axis, axisIn(call, "axis", input.shape()));
  ANF_TRY(shape, reducedShape(input.shape(), static_cast<int64_t>(axis), false));
  return tupleOfCopies(input.shape()[axis], Fact::tensor(input.dtype(), shape));
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error concatGradient(GradientCall &call) {
  Formula dy = call.adjoint(), pieces = call.operand(0);
  ANF_TRY(axis, call.axis("axis", dy.rank()));
  Formula zero = call.constant(Literal::integer(0)), start = zero;
  for (unsigned index = 0; index < pieces.type().elements().size(); ++index) {
    Formula size = pieces.item(index).dim(axis);
    SmallVector<Formula> begin(dy.rank(), zero);
    SmallVector<Formula> sizes(dy.rank(), call.constant(Literal::integer(-1)));
    begin[axis] = start;
    sizes[axis] = size;
    Formula from = call.tuple(begin), extent = call.tuple(sizes);
    call.giveElement(0, index,
                     call.op("Slice", {dy},
                             {{"begin", Literal::integers(0)}, {"size", Literal::integers(0)}},
                             {from, extent}));
    const Literal *first = literalOf(start.value()), *count = literalOf(size.value());
    start = first && count
                ? call.constant(Literal::integer(*first->asInteger() + *count->asInteger()))
                : call.op("ScalarAdd", {start, size});
  }
  return Error::success();
}

static Error stackGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.adjoint().rank()));
  return giveUnstacked(call, call.adjoint(), axis);
}

template <bool AddsAxis> static Error splitGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.operand(0).rank()));
  SmallVector<Formula> pieces;
  for (unsigned index = 0; index < call.node().type().elements().size(); ++index)
    pieces.push_back(AddsAxis ? withNewAxis(call.adjoint(index), axis) : call.adjoint(index));
  call.give(0, call.tuple(pieces).apply("Concat", {{"axis", axis}}));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

void addJoiningOps(Table &table) {
  constexpr unsigned view = MayAlias | CannotFail;
  table.add("Concat", 1, concat, inferCopied<inferConcat>, concatGradient, CannotFail)
      .option("axis", 0);
  table.add("Stack", 1, stack, inferCopied<inferStack>, stackGradient, CannotFail)
      .alsoSpelled("Pack")
      .attribute("axis", 0);
  table.add("StackExt", 1, stack, inferCopied<inferStack>, stackGradient, CannotFail)
      .operand("axis", 0);
  table.add("Split", 1, split, inferSplit, splitGradient<false>, view)
      .option("axis", 0)
      .option("output_num", 1);
  constexpr Kernel bySize = splitBySize<givenSize>;
  constexpr ShapeRule inferBySize = inferSplitBySize<givenSize>;
  for (OpDeclaration *op :
       {&table.add("SplitTensor", 1, bySize, inferBySize, splitGradient<false>, view),
        &table.add("SplitTensorView", 1, bySize, inferBySize, splitGradient<false>).view()})
    op->operand("split_size").operand("axis", 0);
  for (OpDeclaration *op :
       {&table.add("SplitWithSize", 1, splitBySizes, inferSplitBySizes, splitGradient<false>, view),
        &table.add("SplitWithSizeView", 1, splitBySizes, inferSplitBySizes, splitGradient<false>)
             .view()})
    op->operand("split_size", {}, Encoding::Integers).operand("axis", 0);
  table
      .add("ChunkView", 1, splitBySize<chunkSize>, inferSplitBySize<chunkSize>,
           splitGradient<false>)
      .view()
      .operand("chunks")
      .operand("axis", 0);
  table.add("UnstackExtView", 1, unstack, inferCopied<inferUnstack>, splitGradient<true>)
      .view()
      .operand("axis", 0);
  table.add("Unstack", 1, unstack, inferCopied<inferUnstack>, splitGradient<true>, view)
      .alsoSpelled("Unpack")
      .attribute("axis", 0);
}

} // namespace anf::ops
