// Operators that run along axes: reductions, running totals, softmax and searches for extremes.
#include "Common.h"

#include <numeric>

namespace anf::ops {

namespace {
struct Reduction {
  const BinaryRule &rule;
  /// The result for no elements, if there is one.
  std::optional<int> identity;
  bool averages = false;
};
} // namespace

static const Reduction Total = {Sum, 0};
static const Reduction Mean = {Sum, 0, true};
static const Reduction Multiplied = {Product, 1};
static const Reduction Greatest = {Larger, std::nullopt};
static const Reduction Least = {Smaller, std::nullopt};
static const Reduction All = {Both, 1};
static const Reduction Any = {Either, 0};

template <typename T>
static std::vector<T> foldRows(const std::vector<T> &values, int64_t numRows,
                               const Reduction &reduction, T (*function)(T, T)) {
  std::vector<T> results;
  size_t length = numRows == 0 ? 0 : values.size() / numRows;
  for (int64_t row = 0; row < numRows; ++row) {
    ArrayRef<T> items = ArrayRef<T>(values).slice(row * length, length);
    T result = reduction.identity ? *reduction.identity : items[0];
    // In this order, a maximum passes over any NaN but a leading one, as MindSpore's does.
    for (T item : items)
      result = function(item, result);
    results.push_back(reduction.averages ? result / static_cast<T>(length) : result);
  }
  return results;
}

static Result reduceAxes(const OpCall &call, const Reduction &reduction, const Tensor &input,
                         Dims axes, bool keepDims) {
  size_t rank = input.shape().size();
  ANF_TRY(shape, reducedShape(input.shape(), axes, keepDims));
  ANF_TRY(numRows, call.checkedCount(shape));
  ANF_TRY(reduced, resolveAxes(axes, std::max<size_t>(rank, 1)));
  bool isReal = isFloat(input.dtype());
  if (numRows > 0 && input.numElements() == 0 &&
      (!reduction.identity || (reduction.averages && !isReal)))
    return makeError("there are no elements to reduce");

  // With the reduced axes last, each result comes from one row.
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](int64_t axis) { return !llvm::is_contained(reduced, axis); });
  Tensor rows = transposeTensor(input, order);
  DType dtype = reduction.rule.flags & BinaryRule::GivesBool ? DType::Bool : input.dtype();
  if (isReal)
    return doubleResult(dtype, shape,
                        foldRows(readDoubles(rows), numRows, reduction, reduction.rule.onFloats));
  return wideResult(dtype, shape,
                    foldRows(readWide(rows), numRows, reduction, reduction.rule.onIntegers));
}

template <const Reduction &Kind> static Result reduce(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axes, call.integers("axis"));
  ANF_TRY(keepDims, call.flag("keep_dims"));
  return reduceAxes(call, Kind, input, axes, keepDims);
}

static Result reduceSum(OpCall &call) {
  ANF_TRY(axes, call.integers("axis"));
  ANF_TRY(skips, call.flag("skip_mode"));
  return skips && axes.empty() ? tensorResult(call.tensor(0)) : reduce<Total>(call);
}

/// The input in the type that the option `dtype` asks for, which by default widens integers.
static Expected<Tensor> accumulatorInput(const OpCall &call, bool widens) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(dtype,
          call.dtype("dtype", widens && !isFloat(input.dtype()) ? DType::I64 : input.dtype()));
  return castTensor(input, dtype);
}

template <const Reduction &Kind> static Result reduceToType(OpCall &call) {
  ANF_TRY(input, accumulatorInput(call, !Kind.averages));
  ANF_TRY(axes, call.integers("dim"));
  ANF_TRY(keepDims, call.flag("keepdim"));
  return reduceAxes(call, Kind, input, axes, keepDims);
}

template <const Reduction &Kind> static Result reduceWhole(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return reduceAxes(call, Kind, input, {}, false);
}

static Result biasAddGrad(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(channels, channelAxis(call, input.shape()));
  Shape axes(input.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  axes.erase(axes.begin() + channels);
  return reduceAxes(call, Total, input, axes, false);
}

template <typename T>
static void scan(std::vector<T> &values, const Lanes &lanes, T start, T (*function)(T, T),
                 bool exclusive, bool reverse) {
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    T total = start;
    for (int64_t step = 0; step < lanes.length; ++step) {
      T &value = values[lanes.offset(lane, reverse ? lanes.length - 1 - step : step)];
      T before = std::exchange(total, function(total, value));
      value = exclusive ? before : total;
    }
  }
}

template <const Reduction &Kind> static Result runningTotal(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(exclusive, call.flag("exclusive"));
  ANF_TRY(reverse, call.flag("reverse"));
  Lanes lanes(input.shape(), axis);
  if (isFloat(input.dtype())) {
    Doubles values = readDoubles(input);
    scan<double>(values, lanes, *Kind.identity, Kind.rule.onFloats, exclusive, reverse);
    return doubleResult(input.dtype(), input.shape(), values);
  }
  std::vector<Wide> values = readWide(input);
  scan<Wide>(values, lanes, *Kind.identity, Kind.rule.onIntegers, exclusive, reverse);
  return wideResult(input.dtype(), input.shape(), values);
}

/// Replaces each lane with the logarithms of its softmax.
static void takeLogSoftmax(Doubles &values, const Lanes &lanes) {
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    auto at = [&](int64_t index) -> double & { return values[lanes.offset(lane, index)]; };
    double greatest = -HUGE_VAL;
    for (int64_t index = 0; index < lanes.length; ++index)
      greatest = std::max(greatest, at(index));
    double total = 0;
    for (int64_t index = 0; index < lanes.length; ++index)
      total += std::exp(at(index) -= greatest);
    double logTotal = std::log(total);
    for (int64_t index = 0; index < lanes.length; ++index)
      at(index) -= logTotal;
  }
}

template <bool GivesLogarithms> static Result softmax(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  Doubles values = readDoubles(input);
  takeLogSoftmax(values, Lanes(input.shape(), axis));
  if (!GivesLogarithms)
    for (double &value : values)
      value = std::exp(value);
  return doubleResult(input.dtype(), input.shape(), values);
}

/// Gives the loss of each row, and its gradient.
static Result softmaxCrossEntropy(OpCall &call) {
  ANF_TRY(logits, floatOperand(call, 0));
  ANF_TRY(labels, doublesOfShape(call, 1, logits.shape()));
  if (logits.shape().size() != 2)
    return makeError("the logits must have rank 2");
  Doubles values = readDoubles(logits);
  Lanes rows(logits.shape(), 1);
  takeLogSoftmax(values, rows);
  Doubles losses(rows.count);
  for (size_t index = 0; index < values.size(); ++index) {
    losses[index / rows.length] -= labels[index] * values[index];
    values[index] = std::exp(values[index]) - labels[index];
  }
  return tupleResult({tensorOfDoubles(logits.dtype(), rows.count, losses),
                      tensorOfDoubles(logits.dtype(), logits.shape(), values)});
}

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

static Result topK(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(count, call.integer("k"));
  ANF_TRY(axis, resolveAxis(-1, input.shape().size()));
  ANF_TRY(found, findExtremes(input, axis, count, true));
  return tupleResult({found.values, castTensor(found.indices, DType::I32)});
}

static Table::Entry addReduction(Table &table, const char *name, Kernel kernel, unsigned traits) {
  return table.add(name, 1, kernel, traits)
      .operand("axis", Default::emptyTuple(), Encoding::Integers)
      .option("keep_dims", false);
}

static void addTypedReduction(Table &table, const char *name, Kernel kernel, Encoding axes) {
  table.add(name, 1, kernel, CannotFailOnFloats)
      .operand("dim", Default::none(), axes)
      .operand("keepdim", false)
      .operand("dtype", Default::none(), Encoding::DType);
}

static void addSearch(Table &table, const char *name, Kernel kernel) {
  table.add(name, 1, kernel).option("axis", -1).option("output_type", DType::I32, Encoding::DType);
}

void addReductionOps(Table &table) {
  addReduction(table, "ReduceSum", reduceSum, CannotFail).option("skip_mode", false);
  addReduction(table, "ReduceMean", reduce<Mean>, CannotFailOnFloats);
  addReduction(table, "ReduceProd", reduce<Multiplied>, CannotFail);
  addReduction(table, "ReduceMax", reduce<Greatest>, 0);
  addReduction(table, "ReduceMin", reduce<Least>, 0);
  addReduction(table, "ReduceAll", reduce<All>, CannotFail);
  addReduction(table, "ReduceAny", reduce<Any>, CannotFail);
  addTypedReduction(table, "SumExt", reduceToType<Total>, Encoding::Integers);
  addTypedReduction(table, "MeanExt", reduceToType<Mean>, Encoding::Integers);
  addTypedReduction(table, "ProdExt", reduceToType<Multiplied>, Encoding::Plain);
  table.add("Max", 1, reduceWhole<Greatest>);
  table.add("Min", 1, reduceWhole<Least>);
  table.add("BiasAddGrad", 1, biasAddGrad, CannotFail).dataFormat();

  table.add("CumSum", 1, runningTotal<Total>, CannotFail)
      .operand("axis")
      .option("exclusive", false)
      .option("reverse", false);
  table.add("CumProd", 1, runningTotal<Multiplied>, CannotFail)
      .operand("axis")
      .option("exclusive", false)
      .option("reverse", false);

  table.add("Softmax", 1, softmax<false>, CannotFail).option("axis", -1, Encoding::Integers);
  table.add("LogSoftmax", 1, softmax<true>, CannotFail).option("axis", -1);
  table.add("SoftmaxCrossEntropyWithLogits", 2, softmaxCrossEntropy, CannotFail);

  addSearch(table, "Argmax", argExtreme<true>);
  addSearch(table, "Argmin", argExtreme<false>);
  table.add("ArgMaxExt", 1, argExtremeExt<true>)
      .operand("dim", Default::none())
      .operand("keepdim", false);
  table.add("ArgMinExt", 1, argExtremeExt<false>)
      .operand("dim", Default::none())
      .operand("keepdim", false);
  table.add("ArgMaxWithValue", 1, argExtremeWithValue<true>)
      .option("axis", 0)
      .option("keep_dims", false);
  table.add("ArgMinWithValue", 1, argExtremeWithValue<false>)
      .option("axis", 0)
      .option("keep_dims", false);
  table.add("TopK", 1, topK).operand("k").attribute("sorted", true);
}

} // namespace anf::ops
