// Operators that pick elements by a tensor of positions, or put them there: gathers and scatters.
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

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
  if (batchDims != 0)
    return take(input, selectAlong(call, input.shape(), indices, axis, batchDims));
  ANF_TRY(shape, gatheredShape(input.shape(), indices.shape(), axis, 0));
  ANF_CHECK(call.checkedCount(shape).takeError());
  ANF_TRY(along, resolveAxis(axis, input.shape().size()));
  ANF_TRY(positions, readIndices(indices, input.shape()[along]));
  return Literal::tensor(takeAlong(input, along, positions).reshaped(shape));
}

static Result gatherNd(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(indices, integerOperand(call, 1));
  return take(input, selectNd(call, input.shape(), indices));
}

/// Each index replaces one coordinate of its own position.
static Expected<Selection> selectElements(const OpCall &call, Dims source, const Tensor &indices) {
  ANF_TRY(axis, axisOption(call, call.info()->findOption("dim") ? "dim" : "axis", source.size()));
  Shape bounds = shapeOf(indices.shape());
  if (bounds.size() == source.size())
    bounds[axis] = 0;
  if (!std::equal(bounds.begin(), bounds.end(), source.begin(), source.end(), std::less_equal()))
    return makeError("indices of shape " + shapeToString(indices.shape()) + " do not fit " +
                     shapeToString(source));
  ANF_TRY(positions, readIndices(indices, source[axis]));
  Shape strides = stridesOf(source);
  int64_t stride = std::exchange(strides[axis], 0);
  Offsets offsets = walk(indices.shape(), strides);
  for (auto [offset, position] : llvm::zip(offsets, positions))
    offset += position * stride;
  return Selection{shapeOf(indices.shape()), offsets};
}

static Result gatherElements(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(indices, integerOperand(call, 2));
  return take(input, selectElements(call, input.shape(), indices));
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
  std::vector<Wide> changes = readWide(updates);
  if ((rule->flags & BinaryRule::Divides) && llvm::is_contained(changes, 0))
    return makeError("it divides an integer by zero");
  return wideResult(target.dtype(), target.shape(),
                    apply(readWide(target), changes, rule->onIntegers));
}

template <Selector Select, const BinaryRule *Rule> static Result scatter(OpCall &call) {
  ANF_TRY(target, call.tensor(0));
  return scatterInto(call, target, 1, Select, Rule);
}

static Result scatterElements(OpCall &call) {
  ANF_TRY(reduction, call.option("reduce"));
  bool adds = reduction.asInteger() == 1 || reduction.text() == "add";
  if (!adds && reduction.asInteger() != 0 && reduction.text() != "none")
    return makeError("'reduce' must be none or add");
  return adds ? scatter<selectElements, &Sum>(call) : scatter<selectElements, nullptr>(call);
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

//===--- Shape rules --------------------------------------------------------------------===//

static Expected<Shape> gatherShape(ShapeCall &call, Dims input) {
  ANF_TRY(indices, call.rankedType(1));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(batchDims, call.integer("batch_dims"));
  if (batchDims < 0)
    batchDims += std::ssize(indices.shape());
  return gatheredShape(input, indices.shape(), axis, batchDims);
}

static Expected<Shape> gatherNdShape(ShapeCall &call, Dims input) {
  ANF_TRY(indices, call.tensorType(1));
  return gatheredNdShape(input, indices.shape());
}

static Expected<Shape> gatherElementsShape(ShapeCall &call, Dims) {
  ANF_TRY(indices, call.tensorType(2));
  return shapeOf(indices.shape());
}

/// Checks the updates, which follow the indices, against a target of this shape.
template <bool ByRows>
static Error checkUpdates(const ShapeCall &call, Dims target, unsigned indicesOperand) {
  ANF_TRY(indices, call.tensorType(indicesOperand));
  ANF_TRY(updates, call.tensorType(indicesOperand + 1));
  ANF_TRY(selected, ByRows ? gatheredShape(target, indices.shape(), 0, 0)
                           : gatheredNdShape(target, indices.shape()));
  return mergeShapes(selected, updates.shape()).takeError();
}

template <bool ByRows, ShapeRule Whole> static Inferred inferScatter(ShapeCall &call) {
  ANF_TRY(result, Whole(call));
  call.fallBackTo(result);
  ANF_TRY(target, call.tensorType(0));
  ANF_CHECK(checkUpdates<ByRows>(call, target.shape(), 1));
  return result;
}

static Inferred inferScatterNd(ShapeCall &call) {
  ANF_TRY(updates, call.tensorType(1));
  call.fallBackTo(anyShape(updates.dtype()));
  ANF_TRY(shape, shapeOption(call, "shape"));
  ANF_CHECK(checkUpdates<false>(call, shape, 0));
  return Fact::tensor(updates.dtype(), shape);
}

static Inferred inferNonZero(ShapeCall &call) {
  call.fallBackTo(Fact::tensor(DType::I64, {UnknownDim, UnknownDim}));
  ANF_TRY(input, call.rankedType(0));
  return Fact::tensor(DType::I64, {UnknownDim, std::ssize(input.shape())});
}

static Expected<Shape> maskedSelectShape(ShapeCall &call, Dims) {
  ANF_CHECK(broadcastAll(call.facts()).takeError());
  return Shape{UnknownDim};
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error scatterNdGradient(GradientCall &call) {
  call.give(1, call.op("GatherNd", {call.adjoint(), call.operand(0)}));
  return Error::success();
}

static Error scatterAddGradient(GradientCall &call) {
  call.give(0, call.adjoint());
  call.give(2, call.op("GatherNd", {call.adjoint(), call.operand(1)}));
  return Error::success();
}

static Error scatterElementsGradient(GradientCall &call) {
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(reduction, call.option("reduce"));
  Formula dy = call.adjoint(), indices = call.operand(1);
  bool adds = reduction.asInteger() == 1 || reduction.text() == "add";
  call.give(0, adds ? dy : call.repeat(call.node(), {dy, indices, call.input(2).filled(0)}));
  call.give(2, picked(dy, axis, indices));
  return Error::success();
}

/// Where an index repeats, one update wins. Scattering their positions shows which.
static Error scatterUpdateGradient(GradientCall &call) {
  Formula dy = call.adjoint(), indices = call.operand(1), updates = call.input(2);
  call.give(0, call.repeat(call.node(), {dy, indices, updates.filled(0)}));
  if (!call.needs(2))
    return Error::success();
  Formula positions = positionsOf(updates);
  Formula winners = call.repeat(call.node(), {positionsOf(dy), indices, positions});
  Formula wins = call.op("Equal", {call.op("GatherNd", {winners, indices}), positions});
  call.give(2, call.op("Select", {wins, call.op("GatherNd", {dy, indices}), updates.filled(0)}));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

/// Into a copy by coordinates, and in place by coordinates and by rows.
template <const BinaryRule *Rule>
static void addScatters(Table &table, const std::string &suffix, Gradient gradient = nullptr) {
  table.add("TensorScatter" + suffix, 3, scatter<selectNd, Rule>, inferScatter<false, inferSame>,
            gradient);
  table
      .add("ScatterNd" + suffix, 3, inPlace<scatter<selectNd, Rule>>,
           inferScatter<false, inferTarget>)
      .inPlace();
  table
      .add("Scatter" + suffix, 3, inPlace<scatter<selectRows, Rule>>,
           inferScatter<true, inferTarget>)
      .inPlace();
}

void addGatheringOps(Table &table) {
  table.add("Gather", 2, gather, inferMoved<gatherShape>, movedGradient)
      .alsoSpelled("GatherV2")
      .alsoSpelled("SparseGatherV2")
      .operand("axis")
      .option("batch_dims", 0);
  table.add("GatherNd", 2, gatherNd, inferMoved<gatherNdShape>, movedGradient);
  table.add("GatherD", 1, gatherElements, inferMoved<gatherElementsShape>, movedGradient)
      .operand("dim")
      .operand("index");
  table.add("NonZero", 1, nonZero, inferNonZero);
  table.add("MaskedSelect", 2, maskedSelect, inferShaped<maskedSelectShape>, movedGradient);

  table.add("ScatterNd", 2, scatterNd, inferScatterNd, scatterNdGradient)
      .operand("shape", {}, Encoding::Integers);
  addScatters<nullptr>(table, "Update", scatterUpdateGradient);
  addScatters<&Sum>(table, "Add", scatterAddGradient);
  addScatters<&Difference>(table, "Sub");
  addScatters<&Product>(table, "Mul");
  addScatters<&SameTypeQuotient>(table, "Div");
  addScatters<&Larger>(table, "Max");
  addScatters<&Smaller>(table, "Min");
  table.add("TensorScatterElements", 3, scatterElements, inferSame, scatterElementsGradient)
      .option("axis", 0)
      .option("reduce", 0);
}

} // namespace anf::ops
