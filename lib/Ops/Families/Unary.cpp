// Elementwise operators of one tensor: mathematical functions, activations, casts and copies.
#include "Common.h"
#include "UnaryGradients.h"

#include <numbers>

namespace anf::ops {

/// Keeps the element type.
static Result mapNumbers(const OpCall &call, function_ref<double(double)> onFloats,
                         Wide (*onIntegers)(Wide)) {
  ANF_TRY(input, call.tensor(0));
  if (isFloat(input.dtype()))
    return mapFloats(call, onFloats);
  std::vector<int64_t> values;
  for (Wide value : readWide(input))
    values.push_back(static_cast<int64_t>(onIntegers(value)));
  return integerResult(input.dtype(), input.shape(), values);
}

static Result mapToBool(const OpCall &call, bool (*predicate)(double)) {
  ANF_TRY(input, call.tensor(0));
  Doubles values = readDoubles(input);
  for (double &value : values)
    value = predicate(value);
  return doubleResult(DType::Bool, input.shape(), values);
}

/// For a function whose result is truncated to the type of an integer operand.
template <double (*Function)(double)> static Result inOwnType(OpCall &call) {
  return mapNumbers(call, Function,
                    [](Wide x) { return static_cast<Wide>(Function(static_cast<double>(x))); });
}
/// For a function that leaves integers as they are.
template <double (*Function)(double)> static Result rounding(OpCall &call) {
  return mapNumbers(call, Function, [](Wide x) { return x; });
}
/// For a generic lambda.
template <const auto &Function> static Result onNumbers(OpCall &call) {
  return mapNumbers(call, Function, [](Wide x) -> Wide { return Function(x); });
}
template <bool (*Predicate)(double)> static Result test(OpCall &call) {
  return mapToBool(call, Predicate);
}

template <fast::Function Function, Kernel Plain> static Result inVectors(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return fast::suits(call, input) ? Literal::tensor(fast::map(Function, input)) : Plain(call);
}

static constexpr auto Negate = [](auto x) { return -x; };
static constexpr auto Magnitude = [](auto x) { return x <= 0 ? 0 - x : x; };
static constexpr auto Signum = [](auto x) { return x > 0 ? 1 : x < 0 ? -1 : 0; };
static constexpr auto Rectify = [](auto x) { return x > 0 ? x : 0; };

static bool isZero(double x) { return x == 0; }
static bool isNan(double x) { return std::isnan(x); }
static bool isInfinite(double x) { return std::isinf(x); }
static bool isFinite(double x) { return std::isfinite(x); }

static double reciprocal(double x) { return 1 / x; }
static double reciprocalRoot(double x) { return 1 / std::sqrt(x); }
static double relu6(double x) { return std::clamp(x, 0.0, 6.0); }
static double hardSigmoid(double x) { return relu6(x + 3) / 6; }
static double hardSwish(double x) { return x * hardSigmoid(x); }
static double silu(double x) { return x * sigmoid(x); }
static double fastGelu(double x) { return x * sigmoid(1.702 * x); }
static double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
static double softsign(double x) { return x / (1 + std::abs(x)); }
static double mish(double x) { return x * std::tanh(softplus(x)); }
static double selu(double x) {
  return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * std::expm1(x));
}
static double exactGelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
static double tanhGelu(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

static Result square(OpCall &call) {
  return tensorResult(combine(call, Product, call.operand(0), call.operand(0)));
}

static Result round(OpCall &call) {
  ANF_TRY(decimals, call.integer("decimals"));
  if (decimals == 0)
    return rounding<std::nearbyint>(call);
  ANF_CHECK(floatOperand(call, 0).takeError());
  double scale = std::pow(10.0, static_cast<double>(decimals));
  return mapFloats(call, [&](double x) { return std::nearbyint(x * scale) / scale; });
}

static Result gelu(OpCall &call) {
  ANF_TRY(usesTanh, call.flag("approximate"));
  return usesTanh ? inVectors<fast::Function::TanhGelu, onFloats<tanhGelu>>(call)
                  : inVectors<fast::Function::ExactGelu, onFloats<exactGelu>>(call);
}

static Result elu(OpCall &call) {
  ANF_TRY(alpha, call.real("alpha"));
  return mapFloats(call, [&](double x) { return x > 0 ? x : alpha * std::expm1(x); });
}

static Result celu(OpCall &call) {
  ANF_TRY(alpha, call.real("alpha"));
  return mapFloats(call, [&](double x) { return x > 0 ? x : alpha * std::expm1(x / alpha); });
}

static Result leakyRelu(OpCall &call) {
  ANF_TRY(slope, call.real("negative_slope"));
  return mapFloats(call, [&](double x) { return x < 0 ? slope * x : x; });
}

static Result prelu(OpCall &call) {
  static constexpr BinaryRule leak = {[](double x, double slope) { return x < 0 ? slope * x : x; }};
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(slopes, floatOperand(call, 1));
  Shape perChannel(input.shape().size(), 1);
  if (perChannel.size() > 1 && slopes.numElements() != 1)
    perChannel[1] = input.shape()[1];
  if (slopes.numElements() != product(perChannel))
    return makeError("there must be one weight, or one for each channel");
  return tensorResult(
      combine(call, leak, call.operand(0), Literal::tensor(slopes.reshaped(perChannel))));
}

static Result cast(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(dtype, call.dtype("dtype", input.dtype()));
  return Literal::tensor(castTensor(input, dtype));
}

static Result identity(OpCall &call) { return call.operand(0); }

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferTest(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tensor(DType::Bool, input.shape());
}

static Inferred inferSquare(ShapeCall &call) {
  return inferCombined(Product, call.fact(0), call.fact(0));
}

static Inferred inferPrelu(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dtype, commonType(call.facts()));
  return Fact::tensor(dtype, input.shape());
}

static Inferred inferCast(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dtype, call.dtype("dtype", input.dtype()));
  return Fact::tensor(dtype, input.shape());
}

static Inferred inferIdentity(ShapeCall &call) {
  return call.fact(0).type().refKey() ? call.fact(0).type().withoutRefKey() : call.fact(0);
}

//===--- The table ----------------------------------------------------------------------===//

static void addMathFunctions(Table &table) {
  table.add("Neg", 1, inVectors<fast::Function::Neg, onNumbers<Negate>>, inferSame, negGradient,
            Pointwise);
  table.add("Abs", 1, onNumbers<Magnitude>, inferSame, bySlope<absSlope>, Pointwise);
  table.add("Sign", 1, onNumbers<Signum>, inferSame, zeroGradient, Pointwise);
  table.add("Square", 1, square, inferSquare, bySlope<squareSlope>, Pointwise);
  table.add("Floor", 1, rounding<std::floor>, inferSame, zeroGradient, Pointwise);
  table.add("Ceil", 1, rounding<std::ceil>, inferSame, zeroGradient, Pointwise);
  table.add("Trunc", 1, rounding<std::trunc>, inferSame, zeroGradient, Pointwise);
  table.add("Rint", 1, rounding<std::nearbyint>, inferSame, zeroGradient, Pointwise);
  table.add("Round", 1, round, inferSame, zeroGradient, Pointwise).option("decimals", 0);
  table.add("Reciprocal", 1, onFloats<reciprocal>, inferFloats, bySlope<reciprocalSlope>,
            Pointwise);
  table.add("Sqrt", 1, inVectors<fast::Function::Sqrt, onFloats<std::sqrt>>, inferFloats,
            bySlope<sqrtSlope>, Pointwise);
  table.add("Rsqrt", 1, inVectors<fast::Function::Rsqrt, onFloats<reciprocalRoot>>, inferFloats,
            bySlope<rsqrtSlope>, Pointwise);
  table.add("Exp", 1, inVectors<fast::Function::Exp, onFloats<std::exp>>, inferFloats,
            bySlope<expSlope>, Pointwise);
  table.add("Expm1", 1, onFloats<std::expm1>, inferFloats, bySlope<expm1Slope>, Pointwise);
  table.add("Log", 1, onFloats<std::log>, inferFloats, bySlope<logSlope>, Pointwise);
  table.add("Log1p", 1, onFloats<std::log1p>, inferFloats, bySlope<log1pSlope>, Pointwise);
  table.add("Erf", 1, inVectors<fast::Function::Erf, onFloats<std::erf>>, inferFloats,
            bySlope<erfSlope>, Pointwise);
  table.add("Erfc", 1, onFloats<std::erfc>, inferFloats, bySlope<erfcSlope>, Pointwise);
  table.add("Sin", 1, onFloats<std::sin>, inferFloats, bySlope<sinSlope>, Pointwise);
  table.add("Cos", 1, onFloats<std::cos>, inferFloats, bySlope<cosSlope>, Pointwise);
  table.add("Tan", 1, onFloats<std::tan>, inferFloats, bySlope<tanSlope>, Pointwise);
  table.add("Sinh", 1, onFloats<std::sinh>, inferFloats, bySlope<sinhSlope>, Pointwise);
  table.add("Cosh", 1, onFloats<std::cosh>, inferFloats, bySlope<coshSlope>, Pointwise);
  table.add("Tanh", 1, inVectors<fast::Function::Tanh, onFloats<std::tanh>>, inferFloats,
            bySlope<tanhSlope>, Pointwise);
  table.add("Asin", 1, onFloats<std::asin>, inferFloats, bySlope<asinSlope>, Pointwise)
      .alsoSpelled("AsinExt");
  table.add("ACos", 1, onFloats<std::acos>, inferFloats, bySlope<acosSlope>, Pointwise)
      .alsoSpelled("AcosExt");
  table.add("Atan", 1, onFloats<std::atan>, inferFloats, bySlope<atanSlope>, Pointwise)
      .alsoSpelled("AtanExt");
  table.add("Asinh", 1, onFloats<std::asinh>, inferFloats, bySlope<asinhSlope>, Pointwise)
      .alsoSpelled("AsinhExt");
  table.add("Acosh", 1, onFloats<std::acosh>, inferFloats, bySlope<acoshSlope>, Pointwise)
      .alsoSpelled("AcoshExt");
  table.add("Atanh", 1, onFloats<std::atanh>, inferFloats, bySlope<atanhSlope>, Pointwise);
  table.add("LogicalNot", 1, test<isZero>, inferTest, Pointwise);
  table.add("IsNan", 1, test<isNan>, inferTest, Pointwise);
  table.add("IsInf", 1, test<isInfinite>, inferTest, Pointwise);
  table.add("IsFinite", 1, test<isFinite>, inferTest, Pointwise);
}

static void addSimpleActivations(Table &table) {
  table.add("ReLU", 1, inVectors<fast::Function::Relu, onNumbers<Rectify>>, inferSame, reluGradient,
            Pointwise);
  table.add("InplaceReLU", 1, inPlace<onNumbers<Rectify>>, inferTarget).inPlace();
  table.add("ReLU6", 1, inVectors<fast::Function::Relu6, onFloats<relu6>>, inferFloats,
            bySlope<relu6Slope>, Pointwise);
  table.add("LeakyReLUExt", 1, leakyRelu, inferFloats, leakyReluGradient, Pointwise)
      .operand("negative_slope", 0.01);
  table.add("PReLU", 2, prelu, inferPrelu, preluGradient, CannotFail);
  table.add("Sigmoid", 1, inVectors<fast::Function::Sigmoid, onFloats<sigmoid>>, inferFloats,
            bySlope<sigmoidSlope>, Pointwise);
  table.add("HSigmoid", 1, inVectors<fast::Function::HardSigmoid, inOwnType<hardSigmoid>>,
            inferSame, bySlope<hardSigmoidSlope>, Pointwise);
  table.add("HSwish", 1, inVectors<fast::Function::HardSwish, inOwnType<hardSwish>>, inferSame,
            bySlope<hardSwishSlope>, Pointwise);
  table.add("SiLU", 1, inVectors<fast::Function::Silu, onFloats<silu>>, inferFloats,
            bySlope<siluSlope>, Pointwise);
  table
      .add("GeLU", 1, inVectors<fast::Function::TanhGelu, onFloats<tanhGelu>>, inferFloats,
           bySlope<tanhGeluSlope>, Pointwise)
      .alsoSpelled("Gelu");
  table.add("GeluExt", 1, gelu, inferFloats, geluGradient, Pointwise).operand("approximate", 0);
  table.add("FastGeLU", 1, onFloats<fastGelu>, inferFloats, bySlope<fastGeluSlope>, Pointwise)
      .alsoSpelled("FastGelu");
  table.add("Elu", 1, elu, inferFloats, eluGradient<false>, Pointwise).option("alpha", 1.0);
  table.add("CeLU", 1, celu, inferFloats, eluGradient<true>, Pointwise).option("alpha", 1.0);
  table.add("SeLU", 1, inOwnType<selu>, inferSame, bySlope<seluSlope>, Pointwise);
  table.add("Softplus", 1, onFloats<softplus>, inferFloats, bySlope<softplusSlope>, Pointwise);
  table.add("Softsign", 1, onFloats<softsign>, inferFloats, bySlope<softsignSlope>, Pointwise);
  table.add("Mish", 1, onFloats<mish>, inferFloats, bySlope<mishSlope>, Pointwise);
}

void addUnaryOps(Table &table) {
  addMathFunctions(table);
  addSimpleActivations(table);
  table.add("Cast", 1, cast, inferCopied<inferCast>, passGradient, Pointwise)
      .operand("dtype", {}, Encoding::DType);
  table.add("StopGradient", 1, identity, inferIdentity, zeroGradient, MayAlias | CannotFail)
      .alsoSpelled("stop_gradient");
  table.add("Contiguous", 1, identity, inferIdentity, passGradient, MayAlias | CannotFail);
  table.add("Identity", 1, identity, inferIdentity, passGradient, MayAlias | CannotFail);
  table.add("TensorMove", 1, identity, inferIdentity, passGradient, Snapshot)
      .effects(Effects::Reads);
  table.add("Clone", 1, identity, inferIdentity, passGradient, Snapshot).effects(Effects::Reads);
}

} // namespace anf::ops
