// Operators that make a tensor from a description: constants, ranges and random draws.
#include "Common.h"
#include "Gradients.h"

#include <numbers>

namespace anf::ops {

template <int Value> static Result constant(OpCall &call) {
  ANF_TRY(shape, call.integers("shape"));
  ANF_TRY(dtype, call.dtype("dtype", DType::F32));
  return tensorResult(filledTensor(call, dtype, shape, Literal::integer(Value)));
}

template <int Value, bool TakesType> static Result constantLike(OpCall &call) {
  ANF_TRY(model, call.tensor(0));
  ANF_TRY(dtype, TakesType ? call.dtype("dtype", model.dtype()) : model.dtype());
  return tensorResult(filledTensor(call, dtype, model.shape(), Literal::integer(Value)));
}

template <bool TakesType> static Result fill(OpCall &call) {
  ANF_TRY(shape, call.integers("shape"));
  ANF_TRY(value, call.option("value"));
  ANF_TRY(own, toTensor(value));
  ANF_TRY(dtype, TakesType ? call.dtype("dtype", own.dtype()) : own.dtype());
  return tensorResult(filledTensor(call, dtype, shape, value));
}

static Result eye(OpCall &call) {
  ANF_TRY(rows, call.integer("n"));
  ANF_TRY(columns, call.integer("m"));
  ANF_TRY(dtype, call.dtype("dtype", DType::F32));
  ANF_TRY(count, call.checkedCount({rows, columns}));
  Doubles values(count);
  for (int64_t index = 0; index < std::min(rows, columns); ++index)
    values[index * columns + index] = 1;
  return doubleResult(dtype, {rows, columns}, values);
}

/// The start, the end and the step, in one type.
static Expected<std::vector<Tensor>> rangeBounds(const OpCall &call) {
  for (unsigned index = 0; index < 3; ++index)
    ANF_CHECK(singleOperand(call, index).takeError());
  return promoteAll(call, call.operands().take_front(3));
}

static Expected<int64_t> countSteps(ArrayRef<Tensor> bounds) {
  // MindSpore counts in the precision of the bounds.
  auto rounded = [&](double value) {
    return bounds[0].dtype() == DType::F32 ? static_cast<float>(value) : value;
  };
  double distance = rounded(readDoubles(bounds[1])[0] - readDoubles(bounds[0])[0]);
  double length = std::ceil(rounded(distance / readDoubles(bounds[2])[0]));
  if (!(length >= 0 && length < 0x1p62))
    return makeError("the step does not lead from the start to the end");
  if (isFloat(bounds[0].dtype()))
    return static_cast<int64_t>(length);
  return static_cast<int64_t>(-FlooredQuotient.onIntegers(
      readWide(bounds[0])[0] - readWide(bounds[1])[0], readWide(bounds[2])[0]));
}

static Expected<Tensor> steps(const OpCall &call) {
  ANF_TRY(bounds, rangeBounds(call));
  ANF_TRY(length, countSteps(bounds));
  ANF_TRY(count, call.checkedCount(length));
  DType dtype = bounds[0].dtype();
  if (isFloat(dtype)) {
    double start = readDoubles(bounds[0])[0];
    double step = readDoubles(bounds[2])[0];
    Doubles values(count);
    for (int64_t index = 0; index < count; ++index)
      values[index] = start + static_cast<double>(index) * step;
    return tensorOfDoubles(dtype, count, values);
  }
  Wide first = readWide(bounds[0])[0];
  Wide stride = readWide(bounds[2])[0];
  std::vector<int64_t> values(count);
  for (int64_t index = 0; index < count; ++index)
    values[index] = static_cast<int64_t>(first + index * stride);
  return tensorOfIntegers(dtype, count, values);
}

static Result range(OpCall &call) {
  ANF_TRY(most, call.integer("maxlen"));
  ANF_TRY(values, steps(call));
  if (values.numElements() > most)
    return makeError("the range has more than 'maxlen' elements");
  return Literal::tensor(values);
}

static Result rangeOfType(OpCall &call) {
  ANF_TRY(values, steps(call));
  ANF_TRY(dtype, call.dtype("dtype", values.dtype()));
  return Literal::tensor(castTensor(values, dtype));
}

static Result oneHot(OpCall &call) {
  ANF_TRY(indices, integerOperand(call, 0));
  ANF_TRY(depth, call.integer("depth"));
  ANF_TRY(on, singleOperand(call, 2));
  ANF_TRY(off, call.option("off_value"));
  ANF_TRY(axis, axisOption(call, "axis", indices.shape().size() + 1));
  ANF_TRY(shape, insertDim(indices.shape(), axis, depth));
  ANF_TRY(cold, filledTensor(call, on.dtype(), shape, off));
  std::vector<int64_t> positions = readIntegers(indices);
  Lanes lanes(shape, axis);
  Offsets hot;
  for (int64_t lane = 0; lane < lanes.count; ++lane)
    if (positions[lane] >= 0 && positions[lane] < depth)
      hot.push_back(lanes.offset(lane, positions[lane]));
  return Literal::tensor(
      putElements(cold, hot, broadcastTensor(on, static_cast<int64_t>(hot.size()))));
}

// The standard library's distributions differ from one implementation to the next, and a seed
// must give the same draws everywhere.

/// In [0, 1), even once it is rounded to f32.
static double drawUniform(const OpCall &call) {
  return static_cast<double>(call.randomBits() >> 40) * 0x1p-24;
}

static double drawExponential(const OpCall &call) { return -std::log1p(-drawUniform(call)); }

static double drawNormal(const OpCall &call) {
  double radius = std::sqrt(2 * drawExponential(call));
  return radius * std::cos(2 * std::numbers::pi * drawUniform(call));
}

static double drawLaplace(const OpCall &call) {
  double magnitude = drawExponential(call);
  return drawUniform(call) < 0.5 ? magnitude : -magnitude;
}

template <double (*Draw)(const OpCall &)> static Result sample(OpCall &call) {
  ANF_TRY(shape, call.integers("shape"));
  ANF_TRY(count, call.checkedCount(shape));
  Doubles values(count);
  for (double &value : values)
    value = Draw(call);
  return doubleResult(DType::F32, shape, values);
}

static Result uniformInt(OpCall &call) {
  ANF_TRY(shape, call.integers("shape"));
  ANF_TRY(least, call.integer("minval"));
  ANF_TRY(limit, call.integer("maxval"));
  if (least >= limit || least < INT32_MIN || limit > INT32_MAX)
    return makeError("'minval' must be less than 'maxval', and both must fit i32");
  ANF_TRY(count, call.checkedCount(shape));
  std::vector<int64_t> values(count);
  for (int64_t &value : values)
    value = least + static_cast<int64_t>(call.randomBits() % (limit - least));
  return integerResult(DType::I32, shape, values);
}

/// Gives the output and the mask, which on a CPU has the input's type and shape.
static Result dropout(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(keep, call.real("keep_prob"));
  if (!(keep > 0 && keep <= 1))
    return makeError("'keep_prob' must be above 0 and at most 1");
  Doubles values = readDoubles(input);
  Doubles mask;
  for (double &value : values) {
    mask.push_back(drawUniform(call) < keep);
    value = value * mask.back() / keep;
  }
  return tupleResult({tensorOfDoubles(input.dtype(), input.shape(), values),
                      tensorOfDoubles(input.dtype(), input.shape(), mask)});
}

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferFromShape(ShapeCall &call, DType dtype) {
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(shape, shapeOption(call, "shape"));
  return Fact::tensor(dtype, shape);
}

template <DType Element> static Inferred inferSample(ShapeCall &call) {
  return inferFromShape(call, Element);
}

static Inferred inferConstant(ShapeCall &call) {
  ANF_TRY(dtype, call.dtype("dtype", DType::F32));
  return inferFromShape(call, dtype);
}

static Inferred inferConstantLike(ShapeCall &call) {
  ANF_TRY(model, call.tensorType(0));
  ANF_TRY(dtype, call.dtype("dtype", model.dtype()));
  return Fact::tensor(dtype, model.shape());
}

template <bool TakesType> static Inferred inferFill(ShapeCall &call) {
  ANF_TRY(value, call.optionFact("value"));
  ANF_TRY(own, ShapeCall::tensorTypeOf(value));
  ANF_TRY(dtype, TakesType ? call.dtype("dtype", own.dtype()) : own.dtype());
  return inferFromShape(call, dtype);
}

static Inferred inferEye(ShapeCall &call) {
  ANF_TRY(rows, dimOption(call, "n"));
  ANF_TRY(columns, dimOption(call, "m"));
  ANF_TRY(dtype, call.dtype("dtype", DType::F32));
  return Fact::tensor(dtype, {rows, columns});
}

template <bool TakesType> static Inferred inferRange(ShapeCall &call) {
  ArrayRef<Fact> bounds = call.facts().take_front(3);
  ANF_TRY(own, commonType(bounds));
  ANF_TRY(dtype, TakesType ? call.dtype("dtype", own) : own);
  if (!llvm::all_of(bounds, [](const Fact &bound) { return bound.value(); }))
    return Fact::tensor(dtype, UnknownDim);
  ANF_TRY(values, rangeBounds(call));
  ANF_TRY(length, countSteps(values));
  return Fact::tensor(dtype, length);
}

static Inferred inferOneHot(ShapeCall &call) {
  ANF_TRY(on, call.tensorType(2));
  call.fallBackTo(anyShape(on.dtype()));
  ANF_TRY(indices, call.tensorType(0));
  ANF_TRY(depth, dimOption(call, "depth"));
  ANF_TRY(axis, call.integer("axis"));
  ANF_TRY(shape, insertDim(indices.shape(), axis, depth));
  return Fact::tensor(on.dtype(), shape);
}

static Inferred inferDropout(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tuple({input, input});
}

//===--- Gradients ----------------------------------------------------------------------===//

template <unsigned Operand> static Error fillGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  call.give(Operand, dy.sum(axesExcept(-1, dy.rank()), false).reshapeLike(call.operand(Operand)));
  return Error::success();
}

static Error oneHotGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  Formula on =
      dy * call.repeat(call.node(), {call.operand(0), call.operand(1), dy.number(1), dy.number(0)});
  call.giveBroadcast(2, on);
  call.giveBroadcast(3, dy - on);
  return Error::success();
}

static Error dropoutGradient(GradientCall &call) {
  ANF_TRY(keep, call.real("keep_prob"));
  Formula mask = call.result(1);
  if (mask.type() != call.result().type())
    return makeError("its mask is packed");
  call.give(0, call.adjoint() * mask / keep);
  return Error::success();
}

static Error rangeGradient(GradientCall &call) {
  Formula dy = call.adjoint(), steps = positionsOf(dy).castTo(dy.dtype());
  call.give(0, dy.sum(0, false).reshapeLike(call.operand(0)));
  call.give(2, (dy * steps).sum(0, false).reshapeLike(call.operand(2)));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

static OpDeclaration &addSampler(Table &table, const char *name, Kernel kernel,
                                 ShapeRule rule = inferSample<DType::F32>) {
  return table.add(name, 0, kernel, rule)
      .effects(Effects::Random)
      .operand("shape", {}, Encoding::Integers);
}

void addCreationOps(Table &table) {
  constexpr Encoding integers = Encoding::Integers;
  for (OpDeclaration *op : {&table.add("Zeros", 0, constant<0>, inferConstant, CannotFail),
                            &table.add("Ones", 0, constant<1>, inferConstant, CannotFail)})
    op->operand("shape", {}, integers).operand("dtype", Literal::none(), Encoding::DType);
  table.add("ZerosLike", 1, constantLike<0, false>, inferSame, zeroGradient, CannotFail);
  table.add("OnesLike", 1, constantLike<1, false>, inferSame, zeroGradient, CannotFail);
  for (OpDeclaration *op : {&table.add("ZerosLikeExt", 1, constantLike<0, true>, inferConstantLike,
                                       zeroGradient, CannotFail),
                            &table.add("OnesLikeExt", 1, constantLike<1, true>, inferConstantLike,
                                       zeroGradient, CannotFail)})
    op->operand("dtype", Literal::none(), Encoding::DType);
  table.add("InplaceZero", 1, inPlace<constantLike<0, false>>, inferTarget).inPlace();
  table.add("FillV2", 0, fill<false>, inferFill<false>, fillGradient<1>, CannotFail)
      .operand("shape", {}, integers)
      .operand("value");
  for (OpDeclaration *op :
       {&table.add("FillScalar", 0, fill<true>, inferFill<true>, fillGradient<1>, CannotFail),
        &table.add("FillTensor", 0, fill<true>, inferFill<true>, fillGradient<1>, CannotFail)})
    op->operand("shape", {}, integers)
        .operand("value")
        .operand("dtype", Literal::none(), Encoding::DType);
  table.add("Eye", 0, eye, inferEye, CannotFail)
      .operand("n")
      .operand("m")
      .operand("dtype", {}, Encoding::DType);
  table.add("Range", 3, range, inferRange<false>, rangeGradient).option("maxlen", 1000000);
  table.add("Arange", 3, rangeOfType, inferRange<true>, rangeGradient)
      .operand("dtype", Literal::none(), Encoding::DType);
  table.add("OneHot", 1, oneHot, inferOneHot, oneHotGradient, CannotFail)
      .operand("depth")
      .operand("on_value")
      .operand("off_value")
      .option("axis", -1);

  for (OpDeclaration *op : {&addSampler(table, "StandardNormal", sample<drawNormal>),
                            &addSampler(table, "StandardLaplace", sample<drawLaplace>),
                            &addSampler(table, "UniformReal", sample<drawUniform>),
                            &addSampler(table, "UniformInt", uniformInt, inferSample<DType::I32>)
                                 .operand("minval")
                                 .operand("maxval")})
    op->attribute("seed", 0).attribute("seed2", 0);
  table.add("Dropout", 1, dropout, inferDropout, dropoutGradient)
      .effects(Effects::Random)
      .option("keep_prob", 0.5)
      .option("Seed0", 0)
      .option("Seed1", 0);
}

} // namespace anf::ops
