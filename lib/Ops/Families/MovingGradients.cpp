// The gradients of the operators that only move elements: those in Reshaping.cpp, Slicing.cpp,
// Joining.cpp and Gathering.cpp.
#include "Gradients.h"

namespace anf::ops {

static Error reshapeGradient(GradientCall &call) {
  call.give(0, call.adjoint().reshapeLike(call.operand(0)));
  return Error::success();
}

/// For an operator that is its own transpose.
static Error repeatedGradient(GradientCall &call) {
  call.give(0, call.repeat(call.node(), {call.adjoint()}));
  return Error::success();
}

static Error transposeGradient(GradientCall &call) {
  ANF_TRY(given, call.integers("perm"));
  ANF_TRY(axes, resolveAxes(given, given.size()));
  Shape inverse(axes.size());
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis)
    inverse[axes[axis]] = axis;
  call.give(0, call.adjoint().apply("Transpose", {{"perm", Literal::integers(inverse)}}));
  return Error::success();
}

/// The position of each element, in the tensor's shape.
static Formula positionsOf(Formula tensor) {
  FormulaBuilder &formulas = tensor.builder();
  std::optional<int64_t> count = countElements(tensor.shape());
  auto integer = [&](int64_t value) { return formulas.constant(Literal::integer(value)); };
  Formula end = count ? integer(*count) : tensor.apply("Size");
  return formulas
      .op("Range", {integer(0), end, integer(1)},
          {{"maxlen", Literal::integer(count.value_or(INT32_MAX))}})
      .reshapeLike(tensor);
}

/// Adds each element of `adjoint` at its position in zeros like `source`.
static Formula scatterBack(Formula adjoint, Formula positions, Formula source) {
  FormulaBuilder &formulas = source.builder();
  Formula zeros = source.filled(0).reshape(UnknownDim);
  Formula indices = positions.reshape({UnknownDim, 1});
  return formulas.op("TensorScatterAdd", {zeros, indices, adjoint.reshape(UnknownDim)})
      .reshapeLike(source);
}

/// The operator, applied to positions, says where each element of its result came from.
static Error movedGradient(GradientCall &call) {
  Formula x = call.operand(0);
  call.give(0, scatterBack(call.adjoint(), call.repeat(call.node(), {positionsOf(x)}), x));
  return Error::success();
}

/// MindSpore resizes only floats.
static Error upsampleGradient(GradientCall &call) {
  Formula x = call.operand(0);
  Formula sources = call.repeat(call.node(), {positionsOf(x).castTo(DType::F64)});
  call.give(0, scatterBack(call.adjoint(), sources.castTo(DType::I64), x));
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

static Error giveUnstacked(GradientCall &call, int64_t axis) {
  size_t count = call.operand(0).type().elements().size();
  Formula pieces =
      call.adjoint().apply("Unstack", {{"axis", Literal::integer(axis)},
                                       {"num", Literal::integer(static_cast<int64_t>(count))}});
  for (unsigned index = 0; index < count; ++index)
    call.giveElement(0, index, pieces.item(index));
  return Error::success();
}

static Error stackGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.adjoint().rank()));
  return giveUnstacked(call, axis);
}

static Error sequenceToTensorGradient(GradientCall &call) { return giveUnstacked(call, 0); }

template <bool AddsAxis> static Error splitGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.operand(0).rank()));
  SmallVector<Formula> pieces;
  for (unsigned index = 0; index < call.node().type().elements().size(); ++index)
    pieces.push_back(AddsAxis ? withNewAxis(call.adjoint(index), axis) : call.adjoint(index));
  call.give(0, call.tuple(pieces).apply("Concat", {{"axis", Literal::integer(axis)}}));
  return Error::success();
}

static Error scatterNdGradient(GradientCall &call) {
  call.give(1, call.op("GatherNd", {call.adjoint(), call.operand(0)}));
  return Error::success();
}

template <bool Overwrites> static Error tensorScatterGradient(GradientCall &call) {
  Formula dy = call.adjoint(), indices = call.operand(1);
  call.give(0, Overwrites ? call.repeat(call.node(), {dy, indices, call.input(2).filled(0)}) : dy);
  call.give(2, call.op("GatherNd", {dy, indices}));
  return Error::success();
}

/// For a search, whose results are the values that it found and their indices along an axis.
static Error giveFound(GradientCall &call, Formula adjoint, Formula indices, int64_t axis) {
  Formula x = call.operand(0);
  Formula sources = call.op("GatherD", {positionsOf(x)},
                            {{"dim", Literal::integer(axis)}, {"index", Literal::none()}},
                            {call.constant(Literal::integer(axis)), indices});
  call.give(0, scatterBack(adjoint, sources, x));
  return Error::success();
}

static Error extremeWithValueGradient(GradientCall &call) {
  int64_t rank = call.operand(0).rank();
  if (rank == 0) {
    call.give(0, call.adjoint(1));
    return Error::success();
  }
  ANF_TRY(axis, call.axis("axis", rank));
  Formula indices = call.result(0);
  if (indices.rank() < rank)
    indices = withNewAxis(indices, axis);
  return giveFound(call, call.adjoint(1), indices, axis);
}

static Error topKGradient(GradientCall &call) {
  Formula adjoint = call.adjoint(0);
  return giveFound(call, adjoint, call.result(1), adjoint.rank() - 1);
}

void addMovingGradients(Table &table) {
  table.setGradients({
      {"Reshape Flatten FlattenExt Squeeze ExpandDims ExpandDimsView TensorToScalar",
       reshapeGradient},
      {"ReverseV2 Triu Tril TrilExt TransposeExtView", repeatedGradient},
      {"Transpose TransposeView", transposeGradient},
      {"BroadcastTo BroadcastToView", broadcastGradient},
      {"Tile StridedSlice Slice SliceExt SliceExtView Narrow NarrowView SelectExtView Gather "
       "GatherNd GatherD MaskedSelect",
       movedGradient},
      {"UpsampleNearest1D UpsampleNearest2D UpsampleNearest3D", upsampleGradient},
      {"Pad PadV3", padGradient},
      {"Concat", concatGradient},
      {"Stack StackExt", stackGradient},
      {"TupleToTensor ListToTensor", sequenceToTensorGradient},
      {"Split SplitTensor SplitWithSize", splitGradient<false>},
      {"Unstack", splitGradient<true>},
      {"ScatterNd", scatterNdGradient},
      {"TensorScatterUpdate", tensorScatterGradient<true>},
      {"TensorScatterAdd", tensorScatterGradient<false>},
      {"ArgMaxWithValue ArgMinWithValue", extremeWithValueGradient},
      {"TopK", topKGradient},
  });
}

} // namespace anf::ops
