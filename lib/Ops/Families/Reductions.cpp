// Operators that run along axes: reductions, running totals and softmax.
#include "Common.h"
#include "ReductionGradients.h"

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

  if (&reduction.rule == &Sum && fast::suits(call, input)) {
    ANF_TRY(kept, reducedShape(input.shape(), axes, true));
    Doubles totals = fast::sum(input, kept);
    int64_t length = reduction.averages ? input.numElements() / numRows : 1;
    for (double &total : totals)
      total /= static_cast<double>(length);
    return doubleResult(DType::F32, shape, totals);
  }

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

static DType widened(DType dtype) {
  return isFloat(dtype) || (isUnsigned(dtype) && dtype != DType::U8) ? dtype : DType::I64;
}

/// The input in the type that the option `dtype` asks for, which by default widens integers.
static Expected<Tensor> accumulatorInput(const OpCall &call, bool widens) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(dtype, call.dtype("dtype", widens ? widened(input.dtype()) : input.dtype()));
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
  if (fast::suits(call, input) && axis + 1 == input.shape().size())
    return Literal::tensor(fast::softmax(input, GivesLogarithms));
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

//===--- Shape rules --------------------------------------------------------------------===//

static Expected<Shape> reductionShape(ShapeCall &call, Dims input) {
  return reducedByOptions(call, input, "axis", "keep_dims");
}

static Expected<Shape> reduceSumShape(ShapeCall &call, Dims input) {
  ANF_TRY(skips, call.flag("skip_mode"));
  if (skips) {
    ANF_TRY(axes, call.sizes("axis"));
    if (axes.empty())
      return shapeOf(input);
  }
  return reductionShape(call, input);
}

static Inferred inferLogicalReduction(ShapeCall &call) {
  return inferReductionTo(call, DType::Bool, "axis", "keep_dims");
}

template <bool Widens> static Inferred inferTypedReduction(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dtype, call.dtype("dtype", Widens ? widened(input.dtype()) : input.dtype()));
  return inferReductionTo(call, dtype, "dim", "keepdim");
}

static Expected<Shape> noDims(ShapeCall &, Dims) { return Shape(); }

static Expected<Shape> biasShape(ShapeCall &call, Dims input) {
  if (!hasRank(input))
    return Shape{UnknownDim};
  ANF_TRY(axis, channelAxis(call, input));
  return Shape{input[axis]};
}

static Inferred inferAlongAxis(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(input);
  ANF_TRY(axes, hasRank(input.shape()) ? call.integers("axis") : notKnown());
  ANF_CHECK(resolveAxes(axes, std::max<size_t>(input.shape().size(), 1)).takeError());
  return input;
}

static Inferred inferCrossEntropy(ShapeCall &call) {
  ANF_TRY(logits, call.tensorType(0));
  ANF_TRY(labels, call.tensorType(1));
  ANF_TRY(both, mergeShapes(logits.shape(), labels.shape()));
  ANF_TRY(shape, mergeShapes(both, {UnknownDim, UnknownDim}));
  return Fact::tuple({Fact::tensor(logits.dtype(), shape[0]), Fact::tensor(logits.dtype(), shape)});
}

//===--- The table ----------------------------------------------------------------------===//

static OpDeclaration &addReduction(Table &table, const char *name, Kernel kernel, ShapeRule rule,
                                   Gradient gradient, unsigned traits) {
  return table.add(name, 1, kernel, rule, gradient, traits)
      .operand("axis", Literal::tuple({}), Encoding::Integers)
      .option("keep_dims", false);
}

static void addTypedReduction(Table &table, const char *name, Kernel kernel, ShapeRule rule,
                              Gradient gradient, Encoding axes) {
  table.add(name, 1, kernel, rule, gradient, CannotFailOnFloats)
      .operand("dim", Literal::none(), axes)
      .operand("keepdim", false)
      .operand("dtype", Literal::none(), Encoding::DType);
}

void addReductionOps(Table &table) {
  addReduction(table, "ReduceSum", reduceSum, inferShaped<reduceSumShape>, bySpread<spreadSum>,
               CannotFail)
      .option("skip_mode", false);
  addReduction(table, "ReduceMean", reduce<Mean>, inferShaped<reductionShape>, bySpread<spreadMean>,
               CannotFailOnFloats);
  addReduction(table, "ReduceProd", reduce<Multiplied>, inferShaped<reductionShape>,
               bySpread<spreadProduct>, CannotFail);
  addReduction(table, "ReduceMax", reduce<Greatest>, inferShaped<reductionShape>,
               bySpread<spreadExtreme>, 0);
  addReduction(table, "ReduceMin", reduce<Least>, inferShaped<reductionShape>,
               bySpread<spreadExtreme>, 0);
  addReduction(table, "ReduceAll", reduce<All>, inferLogicalReduction, nullptr, CannotFail);
  addReduction(table, "ReduceAny", reduce<Any>, inferLogicalReduction, nullptr, CannotFail);
  addTypedReduction(table, "SumExt", reduceToType<Total>, inferTypedReduction<true>,
                    bySpread<spreadSum>, Encoding::Integers);
  addTypedReduction(table, "MeanExt", reduceToType<Mean>, inferTypedReduction<false>,
                    bySpread<spreadMean>, Encoding::Integers);
  addTypedReduction(table, "ProdExt", reduceToType<Multiplied>, inferTypedReduction<true>,
                    bySpread<spreadProduct>, Encoding::Plain);
  table.add("Max", 1, reduceWhole<Greatest>, inferShaped<noDims>, bySpread<spreadExtreme>);
  table.add("Min", 1, reduceWhole<Least>, inferShaped<noDims>, bySpread<spreadExtreme>);
  table.add("BiasAddGrad", 1, biasAddGrad, inferShaped<biasShape>, biasAddGradGradient, CannotFail)
      .dataFormat();

  table.add("CumSum", 1, runningTotal<Total>, inferAlongAxis, runningSumGradient, CannotFail)
      .operand("axis")
      .option("exclusive", false)
      .option("reverse", false);
  table
      .add("CumProd", 1, runningTotal<Multiplied>, inferAlongAxis, runningProductGradient,
           CannotFail)
      .operand("axis")
      .option("exclusive", false)
      .option("reverse", false);

  table.add("Softmax", 1, softmax<false>, inferAlongAxis, softmaxGradient<false>, CannotFail)
      .option("axis", -1, Encoding::Integers);
  table.add("LogSoftmax", 1, softmax<true>, inferAlongAxis, softmaxGradient<true>, CannotFail)
      .option("axis", -1);
  table.add("SoftmaxCrossEntropyWithLogits", 2, softmaxCrossEntropy, inferCrossEntropy,
            crossEntropyGradient, CannotFail);
}

} // namespace anf::ops
