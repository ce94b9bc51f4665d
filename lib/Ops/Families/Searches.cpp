// Operators that find the greatest or least elements along an axis.
#include "Common.h"
#include "Gradients.h"

namespace anf::ops {

namespace {
struct Extremes {
  Tensor indices, values;
};
} // namespace

/// The `count` greatest or least elements along an axis, best first. Of equal elements, the
/// earlier comes first, and a NaN comes last.
static Expected<Extremes> findExtremes(const Tensor &input, unsigned axis, int64_t count,
                                       bool greatest) {
  Lanes lanes(input.shape(), axis);
  if (count < 0 || count > lanes.length)
    return makeError("cannot take " + Twine(count) + " of " + Twine(lanes.length) + " elements");
  Doubles reals = isFloat(input.dtype()) ? readDoubles(input) : Doubles();
  std::vector<Wide> integers = reals.empty() ? readWide(input) : std::vector<Wide>();
  auto beats = [&](int64_t a, int64_t b) {
    if (reals.empty())
      return greatest ? integers[a] > integers[b] : integers[a] < integers[b];
    return !std::isnan(reals[a]) && !(greatest ? reals[a] <= reals[b] : reals[a] >= reals[b]);
  };

  Shape shape = shapeOf(input.shape());
  shape[axis] = count;
  Lanes results(shape, axis);
  Offsets sources(product(shape));
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    Offsets order = walk(lanes.length, lanes.stride, lanes.offset(lane, 0));
    std::partial_sort(order.begin(), order.begin() + count, order.end(),
                      [&](int64_t a, int64_t b) { return beats(a, b) || (a < b && !beats(b, a)); });
    for (int64_t rank = 0; rank < count; ++rank)
      sources[results.offset(lane, rank)] = order[rank];
  }
  Tensor values = takeElements(input, shape, sources);
  for (int64_t &source : sources)
    source = source / lanes.stride % lanes.length;
  return Extremes{tensorOfIntegers(DType::I64, shape, sources), values};
}

static Expected<Extremes> findExtreme(const Tensor &input, int64_t axis, bool keepDims,
                                      bool greatest) {
  ANF_TRY(shape, reducedShape(input.shape(), axis, keepDims));
  Tensor ranked = input.shape().empty() ? input.reshaped(1) : input;
  ANF_TRY(along, resolveAxis(axis, ranked.shape().size()));
  ANF_TRY(found, findExtremes(ranked, along, 1, greatest));
  return Extremes{found.indices.reshaped(shape), found.values.reshaped(shape)};
}

template <bool IsMax> static Result argExtreme(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(dtype, call.dtype("output_type", DType::I32));
  ANF_TRY(found, findExtreme(input, axis, false, IsMax));
  return Literal::tensor(castTensor(found.indices, dtype));
}

template <bool IsMax> static Result argExtremeExt(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(dim, call.option("dim"));
  ANF_TRY(keepDims, call.flag("keepdim"));
  ANF_TRY(axis, dim.isNone() ? Expected<int64_t>(0) : call.integer("dim"));
  ANF_TRY(found, dim.isNone() ? findExtreme(input.reshaped(input.numElements()), 0, false, IsMax)
                              : findExtreme(input, axis, keepDims, IsMax));
  return Literal::tensor(found.indices);
}

template <bool IsMax> static Result argExtremeWithValue(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(keepDims, call.flag("keep_dims"));
  ANF_TRY(found, findExtreme(input, axis, keepDims, IsMax));
  return tupleResult({found.indices, found.values});
}

static Result sortAlong(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(descends, call.flag("descending"));
  ANF_TRY(found, findExtremes(input, axis, input.shape()[axis], descends));
  return tupleResult({found.values, castTensor(found.indices, DType::I32)});
}

static Result topK(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(count, call.integer("k"));
  ANF_TRY(axis, resolveAxis(-1, input.shape().size()));
  ANF_TRY(found, findExtremes(input, axis, count, true));
  return tupleResult({found.values, castTensor(found.indices, DType::I32)});
}

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferArgExtreme(ShapeCall &call) {
  ANF_TRY(dtype, call.dtype("output_type", DType::I32));
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(shape, reducedShape(input.shape(), axis, false));
  return Fact::tensor(dtype, shape);
}

static Inferred inferArgExtremeExt(ShapeCall &call) {
  ANF_TRY(dim, call.optionFact("dim"));
  if (!dim.type().isKnown())
    return anyShape(DType::I64);
  if (dim.type() == Type::none())
    return Fact::tensor(DType::I64, {});
  return inferReductionTo(call, DType::I64, "dim", "keepdim");
}

static Inferred inferExtremeWithValue(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(Fact::tuple({anyShape(DType::I64), anyShape(input.dtype())}));
  ANF_TRY(shape, reducedByOptions(call, input.shape(), "axis", "keep_dims"));
  return Fact::tuple({Fact::tensor(DType::I64, shape), Fact::tensor(input.dtype(), shape)});
}

static Inferred inferSort(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tuple({input, Fact::tensor(DType::I32, input.shape())});
}

static Inferred inferTopK(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(count, dimOption(call, "k"));
  Shape shape = shapeOf(input.shape());
  if (hasRank(shape)) {
    ANF_TRY(axis, resolveAxis(-1, shape.size()));
    if (shape[axis] != UnknownDim && count > shape[axis])
      return makeError("cannot take " + Twine(count) + " from each row of " + shapeToString(shape));
    shape[axis] = count;
  }
  return Fact::tuple({Fact::tensor(input.dtype(), shape), Fact::tensor(DType::I32, shape)});
}

//===--- Gradients ----------------------------------------------------------------------===//

/// For a search, whose results are the values that it found and their indices along an axis.
static Error giveFound(GradientCall &call, Formula adjoint, Formula indices, int64_t axis) {
  Formula x = call.operand(0);
  Formula sources =
      call.op("GatherD", {positionsOf(x)}, {}, {call.constant(Literal::integer(axis)), indices});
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

static Error sortGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.operand(0).rank()));
  return giveFound(call, call.adjoint(0), call.result(1), axis);
}

static Error topKGradient(GradientCall &call) {
  Formula adjoint = call.adjoint(0);
  return giveFound(call, adjoint, call.result(1), adjoint.rank() - 1);
}

//===--- The table ----------------------------------------------------------------------===//

static void addSearch(Table &table, const char *name, Kernel kernel) {
  table.add(name, 1, kernel, inferArgExtreme)
      .option("axis", -1)
      .option("output_type", DType::I32, Encoding::DType);
}

void addSearchOps(Table &table) {
  addSearch(table, "Argmax", argExtreme<true>);
  addSearch(table, "Argmin", argExtreme<false>);
  table.add("ArgMaxExt", 1, argExtremeExt<true>, inferArgExtremeExt)
      .operand("dim", Literal::none())
      .operand("keepdim", false);
  table.add("ArgMinExt", 1, argExtremeExt<false>, inferArgExtremeExt)
      .operand("dim", Literal::none())
      .operand("keepdim", false);
  table
      .add("ArgMaxWithValue", 1, argExtremeWithValue<true>, inferExtremeWithValue,
           extremeWithValueGradient)
      .option("axis", 0)
      .option("keep_dims", false);
  table
      .add("ArgMinWithValue", 1, argExtremeWithValue<false>, inferExtremeWithValue,
           extremeWithValueGradient)
      .option("axis", 0)
      .option("keep_dims", false);
  table.add("Sort", 1, sortAlong, inferSort, sortGradient)
      .attribute("axis", -1)
      .attribute("descending", false);
  table.add("TopK", 1, topK, inferTopK, topKGradient).operand("k").attribute("sorted", true);
}

} // namespace anf::ops
