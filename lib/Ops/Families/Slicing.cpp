// Operators that pick elements by position, or put them there: slices, gathers and scatters.
#include "Common.h"

namespace anf::ops {

static Result stridedSlice(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  StridedSlice slice;
  for (auto [name, field] :
       {std::pair("begin", &slice.begin), {"end", &slice.end}, {"strides", &slice.strides}}) {
    ANF_TRY(values, call.integers(name));
    *field = values;
  }
  for (auto [name, field] : {std::pair("begin_mask", &slice.beginMask),
                             {"end_mask", &slice.endMask},
                             {"ellipsis_mask", &slice.ellipsisMask},
                             {"new_axis_mask", &slice.newAxisMask},
                             {"shrink_axis_mask", &slice.shrinkAxisMask}}) {
    ANF_TRY(mask, call.integer(name));
    *field = mask;
  }
  SmallVector<Span> spans;
  ANF_TRY(shape, stridedSliceShape(input.shape(), slice, spans));
  return Literal::tensor(takeElements(input, shape, spanOffsets(input.shape(), spans)));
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
  return Literal::tensor(takeElements(input, shape, spanOffsets(input.shape(), spans)));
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

/// The elements of `indices`, each checked against `sizes` in rotation.
static Expected<Offsets> readIndices(const Tensor &indices, Dims sizes) {
  Offsets positions = readIntegers(indices);
  for (size_t item = 0; item < positions.size(); ++item) {
    ANF_TRY(index, resolveIndex(positions[item], sizes[item % sizes.size()]));
    positions[item] = index;
  }
  return positions;
}

namespace {
/// Some elements of a tensor, and the shape that they make.
struct Selection {
  Shape shape;
  Offsets offsets;

  void addRun(int64_t start, int64_t length) {
    for (int64_t index = 0; index < length; ++index)
      offsets.push_back(start + index);
  }
};
} // namespace

static Expected<Selection> selectAlong(const OpCall &call, Dims source, const Tensor &indices,
                                       int64_t axis, int64_t batchDims) {
  ANF_TRY(shape, gatheredShape(source, indices.shape(), axis, batchDims));
  ANF_CHECK(call.checkedCount(shape).takeError());
  ANF_TRY(along, resolveAxis(axis, source.size()));
  ANF_TRY(positions, readIndices(indices, source[along]));
  int64_t numBlocks = product(source.take_front(along));
  int64_t blocksPerBatch = product(source.take_front(along).drop_front(batchDims));
  int64_t perBatch = product(indices.shape().drop_front(batchDims));
  int64_t run = product(source.drop_front(along + 1));
  Selection selection{shape};
  for (int64_t block = 0; block < numBlocks; ++block)
    for (int64_t position : Dims(positions).slice(block / blocksPerBatch * perBatch, perBatch))
      selection.addRun((block * source[along] + position) * run, run);
  return selection;
}

/// Only Gather and GatherD count indices from the end.
static Error refuseNegative(const Tensor &indices) {
  for (int64_t index : readIntegers(indices))
    if (index < 0)
      return makeError("index " + Twine(index) + " is negative");
  return Error::success();
}

static Expected<Selection> selectRows(const OpCall &call, Dims source, const Tensor &indices) {
  ANF_CHECK(refuseNegative(indices));
  return selectAlong(call, source, indices, 0, 0);
}

static Expected<Selection> selectNd(const OpCall &call, Dims source, const Tensor &indices) {
  ANF_CHECK(refuseNegative(indices));
  ANF_TRY(shape, gatheredNdShape(source, indices.shape()));
  ANF_CHECK(call.checkedCount(shape).takeError());
  int64_t depth = indices.shape().back();
  ANF_TRY(positions, readIndices(indices, source.take_front(depth)));
  Shape strides = stridesOf(source);
  int64_t run = product(source.drop_front(depth));
  Selection selection{shape};
  for (int64_t item = 0, count = product(indices.shape().drop_back()); item < count; ++item) {
    int64_t start = 0;
    for (int64_t axis = 0; axis < depth; ++axis)
      start += positions[item * depth + axis] * strides[axis];
    selection.addRun(start, run);
  }
  return selection;
}

static Result take(const Tensor &input, Expected<Selection> selection) {
  if (!selection)
    return selection.takeError();
  return Literal::tensor(takeElements(input, selection->shape, selection->offsets));
}

static Result gather(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(indices, integerOperand(call, 1));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(batchDims, call.integer("batch_dims"));
  if (batchDims < 0)
    batchDims += static_cast<int64_t>(indices.shape().size());
  return take(input, selectAlong(call, input.shape(), indices, axis, batchDims));
}

static Result gatherNd(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(indices, integerOperand(call, 1));
  return take(input, selectNd(call, input.shape(), indices));
}

/// Each index replaces one coordinate of its own position.
static Result gatherElements(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "dim", input.shape().size()));
  ANF_TRY(indices, integerOperand(call, 2));
  Shape bounds = shapeOf(indices.shape());
  if (bounds.size() == input.shape().size())
    bounds[axis] = 0;
  if (!std::equal(bounds.begin(), bounds.end(), input.shape().begin(), input.shape().end(),
                  std::less_equal()))
    return makeError("indices of shape " + shapeToString(indices.shape()) + " do not fit " +
                     shapeToString(input.shape()));
  ANF_TRY(positions, readIndices(indices, input.shape()[axis]));
  Shape strides = stridesOf(input.shape());
  int64_t stride = std::exchange(strides[axis], 0);
  Offsets offsets = walk(indices.shape(), strides);
  for (auto [offset, position] : llvm::zip(offsets, positions))
    offset += position * stride;
  return Literal::tensor(takeElements(input, indices.shape(), offsets));
}

using Selector = Expected<Selection> (*)(const OpCall &, Dims, const Tensor &);

/// Combines each update with the element that it lands on, or replaces that if `rule` is null.
static Result scatterInto(const OpCall &call, const Tensor &target, unsigned indicesOperand,
                          Selector selector, const BinaryRule *rule) {
  ANF_TRY(indices, integerOperand(call, indicesOperand));
  ANF_TRY(given, call.tensor(indicesOperand + 1));
  ANF_TRY(selection, selector(call, target.shape(), indices));
  ANF_CHECK(mergeShapes(selection.shape, given.shape()).takeError());
  Tensor updates = castTensor(given, target.dtype());
  if (!rule)
    return Literal::tensor(putElements(target, selection.offsets, updates));
  auto apply = [&](auto values, const auto &changes, auto function) {
    for (auto [offset, change] : llvm::zip(selection.offsets, changes))
      values[offset] = function(values[offset], change);
    return values;
  };
  if (isFloat(target.dtype()))
    return doubleResult(target.dtype(), target.shape(),
                        apply(readDoubles(target), readDoubles(updates), rule->onFloats));
  return wideResult(target.dtype(), target.shape(),
                    apply(readWide(target), readWide(updates), rule->onIntegers));
}

template <Selector Select, const BinaryRule *Rule> static Result scatter(OpCall &call) {
  ANF_TRY(target, call.tensor(0));
  return scatterInto(call, target, 1, Select, Rule);
}

static Result scatterNd(OpCall &call) {
  ANF_TRY(updates, call.tensor(1));
  ANF_TRY(shape, call.integers("shape"));
  ANF_TRY(zeros, filledTensor(call, updates.dtype(), shape, Literal::integer(0)));
  return scatterInto(call, zeros, 0, selectNd, &Sum);
}

/// Gives a row of coordinates for each element that is not zero.
static Result nonZero(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  Doubles values = readDoubles(input);
  Shape shape = {static_cast<int64_t>(values.size()) - llvm::count(values, 0.0),
                 static_cast<int64_t>(input.shape().size())};
  ANF_CHECK(call.checkedCount(shape).takeError());
  Shape strides = stridesOf(input.shape());
  std::vector<int64_t> coordinates;
  for (int64_t offset = 0; offset < input.numElements(); ++offset)
    if (values[offset] != 0)
      for (auto [size, stride] : llvm::zip(input.shape(), strides))
        coordinates.push_back(offset / stride % size);
  return integerResult(DType::I64, shape, coordinates);
}

static Result maskedSelect(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(mask, call.tensor(1));
  if (mask.dtype() != DType::Bool)
    return makeError("the mask must be of type bool, not " + dtypeName(mask.dtype()));
  ANF_TRY(shape, broadcastShapes(input.shape(), mask.shape()));
  ANF_CHECK(call.checkedCount(shape).takeError());
  Offsets sources = broadcastOffsets(input.shape(), shape);
  std::vector<int64_t> holds = readIntegers(broadcastTensor(mask, shape));
  Offsets chosen;
  for (auto [source, isChosen] : llvm::zip(sources, holds))
    if (isChosen)
      chosen.push_back(source);
  return Literal::tensor(takeElements(input, static_cast<int64_t>(chosen.size()), chosen));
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

static void addSlices(Table &table) {
  constexpr unsigned view = MayAlias | CannotFail;
  constexpr Encoding integers = Encoding::Integers;
  table.add("StridedSlice", 1, stridedSlice, view)
      .operand("begin", {}, integers)
      .operand("end", {}, integers)
      .operand("strides", {}, integers)
      .option("begin_mask", 0)
      .option("end_mask", 0)
      .option("ellipsis_mask", 0)
      .option("new_axis_mask", 0)
      .option("shrink_axis_mask", 0);
  table.add("Slice", 1, slice, view).operand("begin", {}, integers).operand("size", {}, integers);

  // Each *View takes a token and gives a reference, through which its source may be written.
  constexpr Effects memory = Effects::Reads | Effects::Writes;
  for (Table::Entry entry : {table.add("SliceExt", 1, sliceAxis, view),
                             table.add("SliceExtView", 1, sliceAxis, MayAlias).effects(memory)})
    entry.operand("dim").operand("start").operand("end").operand("step");
  for (Table::Entry entry : {table.add("Narrow", 1, narrow, view),
                             table.add("NarrowView", 1, narrow, MayAlias).effects(memory)})
    entry.operand("dim").operand("start").operand("length");
  table.add("SelectExtView", 1, selectIndex, MayAlias)
      .effects(memory)
      .operand("dim")
      .operand("index");
}

void addSlicingOps(Table &table) {
  addSlices(table);
  table.add("Gather", 2, gather).alsoSpelled("GatherV2").operand("axis").option("batch_dims", 0);
  table.add("GatherNd", 2, gatherNd);
  table.add("GatherD", 1, gatherElements).operand("dim").operand("index");
  table.add("NonZero", 1, nonZero);
  table.add("MaskedSelect", 2, maskedSelect);
  table.add("Triu", 1, triangle<true>, CannotFail).option("diagonal", 0);
  table.add("Tril", 1, triangle<false>, CannotFail).attribute("diagonal", 0);
  table.add("TrilExt", 1, triangle<false>, CannotFail).operand("diagonal", 0);

  table.add("ScatterNd", 2, scatterNd).operand("shape", {}, Encoding::Integers);
  table.add("TensorScatterUpdate", 3, scatter<selectNd, nullptr>);
  table.add("TensorScatterAdd", 3, scatter<selectNd, &Sum>);
  table.add("ScatterNdUpdate", 3, inPlace<scatter<selectNd, nullptr>>).inPlace();
  table.add("ScatterNdAdd", 3, inPlace<scatter<selectNd, &Sum>>).inPlace();
  table.add("ScatterUpdate", 3, inPlace<scatter<selectRows, nullptr>>).inPlace();
  table.add("ScatterAdd", 3, inPlace<scatter<selectRows, &Sum>>).inPlace();
  table.add("ScatterSub", 3, inPlace<scatter<selectRows, &Difference>>).inPlace();
}

} // namespace anf::ops
