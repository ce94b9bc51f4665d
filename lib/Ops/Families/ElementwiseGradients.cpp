// The gradients of the operators in Unary.cpp, Arithmetic.cpp and Scalars.cpp.
#include "Gradients.h"

#include <numbers>

namespace anf::ops {

/// The derivative, from the input and the result.
using Slope = Formula (*)(Formula x, Formula y);

template <Slope Of> static Error bySlope(GradientCall &call) {
  call.give(0, call.adjoint() * Of(call.input(0), call.result()));
  return Error::success();
}

static Formula between(Formula x, double low, double high) {
  return x.mask("Greater", low) * x.mask("Less", high);
}
static Formula rootOfInverse(Formula x) { return x.apply("Rsqrt"); }
static Formula gaussian(Formula x) { return (-(x * x)).apply("Exp") * std::numbers::inv_sqrtpi; }

static Formula absSlope(Formula x, Formula) { return x.apply("Sign"); }
static Formula squareSlope(Formula x, Formula) { return x * 2; }
static Formula reciprocalSlope(Formula, Formula y) { return -(y * y); }
static Formula sqrtSlope(Formula, Formula y) { return 0.5 / y; }
static Formula rsqrtSlope(Formula, Formula y) { return y * y * y * -0.5; }
static Formula expSlope(Formula, Formula y) { return y; }
static Formula expm1Slope(Formula, Formula y) { return y + 1; }
static Formula logSlope(Formula x, Formula) { return 1 / x; }
static Formula log1pSlope(Formula x, Formula) { return 1 / (x + 1); }
static Formula erfSlope(Formula x, Formula) { return gaussian(x) * 2; }
static Formula erfcSlope(Formula x, Formula) { return gaussian(x) * -2; }
static Formula sinSlope(Formula x, Formula) { return x.apply("Cos"); }
static Formula cosSlope(Formula x, Formula) { return -x.apply("Sin"); }
static Formula tanSlope(Formula, Formula y) { return y * y + 1; }
static Formula sinhSlope(Formula x, Formula) { return x.apply("Cosh"); }
static Formula coshSlope(Formula x, Formula) { return x.apply("Sinh"); }
static Formula tanhSlope(Formula, Formula y) { return 1 - y * y; }
static Formula asinSlope(Formula x, Formula) { return rootOfInverse(1 - x * x); }
static Formula acosSlope(Formula x, Formula y) { return -asinSlope(x, y); }
static Formula atanSlope(Formula x, Formula) { return 1 / (x * x + 1); }
static Formula asinhSlope(Formula x, Formula) { return rootOfInverse(x * x + 1); }
static Formula acoshSlope(Formula x, Formula) { return rootOfInverse(x * x - 1); }
static Formula atanhSlope(Formula x, Formula) { return 1 / (1 - x * x); }

static Formula relu6Slope(Formula x, Formula) { return between(x, 0, 6); }
static Formula sigmoidSlope(Formula, Formula y) { return y * (1 - y); }
static Formula hardSigmoidSlope(Formula x, Formula) { return between(x, -3, 3) / 6; }
static Formula hardSwishSlope(Formula x, Formula y) {
  return x.apply("HSigmoid") + x * hardSigmoidSlope(x, y);
}
static Formula siluSlope(Formula x, Formula) {
  Formula gate = x.apply("Sigmoid");
  return gate * (x * (1 - gate) + 1);
}
static Formula fastGeluSlope(Formula x, Formula y) { return siluSlope(x * 1.702, y); }
static Formula softplusSlope(Formula x, Formula) { return x.apply("Sigmoid"); }
static Formula softsignSlope(Formula x, Formula) {
  return 1 / (x.apply("Abs") + 1).apply("Square");
}
static Formula mishSlope(Formula x, Formula) {
  Formula gate = x.apply("Softplus").apply("Tanh");
  Formula inner = x * x.apply("Sigmoid");
  return gate + inner * (1 - gate * gate);
}
static Formula exactGeluSlope(Formula x, Formula) {
  Formula scaled = x / std::numbers::sqrt2;
  Formula share = (scaled.apply("Erf") + 1) * 0.5;
  return share + scaled * gaussian(scaled);
}
static Formula tanhGeluSlope(Formula x, Formula) {
  constexpr double cubic = 0.044715, scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Formula square = x * x;
  Formula gate = (x * (square * (cubic * scale) + scale)).apply("Tanh");
  Formula inner = x * (square * (3 * cubic * scale) + scale);
  return (gate + inner * (1 - gate * gate) + 1) * 0.5;
}

/// `above` where x is positive, and `below` elsewhere.
static Formula twoSlopes(Formula x, double above, Formula below) {
  return below + x.mask("Greater", 0) * (above - below);
}
static Formula seluSlope(Formula x, Formula y) {
  constexpr double scale = 1.0507009873554805, alpha = 1.6732632423543772;
  Formula negative = y * x.mask("LessEqual", 0);
  return twoSlopes(x, scale, negative + scale * alpha);
}

template <bool IsContinuous> static Error eluGradient(GradientCall &call) {
  ANF_TRY(alpha, call.real("alpha"));
  Formula x = call.input(0);
  Formula shifted = call.result() * x.mask("LessEqual", 0) + alpha;
  call.give(0, call.adjoint() * twoSlopes(x, 1, IsContinuous ? shifted / alpha : shifted));
  return Error::success();
}

static Error leakyReluGradient(GradientCall &call) {
  ANF_TRY(slope, call.real("negative_slope"));
  Formula x = call.input(0);
  call.give(0, call.adjoint() * twoSlopes(x, 1, x.number(slope)));
  return Error::success();
}

static Error preluGradient(GradientCall &call) {
  Formula x = call.input(0), slopes = call.input(1), dy = call.adjoint();
  int64_t channel = x.rank() > 1 && countElements(slopes.shape()) != 1 ? 1 : -1;
  call.give(0, dy * twoSlopes(x, 1, alongAxis(slopes, channel, x.rank())));
  Formula negative = x * x.mask("Less", 0);
  Formula total = (dy * negative).sum(axesExcept(channel, x.rank()), false);
  // Slopes of an unknown number may turn out to be one for all channels.
  if (total.rank() == 1 && slopes.rank() == 1)
    total = call.sumToShapeOf(slopes, total);
  call.give(1, total.reshapeLike(slopes));
  return Error::success();
}

static Error geluGradient(GradientCall &call) {
  ANF_TRY(usesTanh, call.flag("approximate"));
  return usesTanh ? bySlope<tanhGeluSlope>(call) : bySlope<exactGeluSlope>(call);
}

static Error reluGradient(GradientCall &call) {
  call.give(0, call.op("ReluGrad", {call.adjoint(), call.result()}));
  return Error::success();
}

static Error passGradient(GradientCall &call) {
  call.give(0, call.adjoint());
  return Error::success();
}

static Error negGradient(GradientCall &call) {
  call.give(0, -call.adjoint());
  return Error::success();
}

//===--- Operators that broadcast -------------------------------------------------------===//

/// The adjoints of both inputs, before broadcasting is undone.
using Shares = std::pair<Formula, Formula>;

template <Shares (*Of)(Formula a, Formula b, Formula y, Formula dy)>
static Error byShares(GradientCall &call) {
  Formula a = call.input(0), b = call.input(1);
  auto [left, right] = Of(a, b, call.result(), call.adjoint());
  call.giveBroadcast(0, left);
  call.giveBroadcast(1, right);
  return Error::success();
}

static Shares addShares(Formula, Formula, Formula, Formula dy) { return {dy, dy}; }
static Shares subShares(Formula, Formula, Formula, Formula dy) { return {dy, -dy}; }
static Shares mulShares(Formula a, Formula b, Formula, Formula dy) { return {dy * b, dy * a}; }
static Shares divShares(Formula, Formula b, Formula y, Formula dy) {
  Formula share = dy / b;
  return {share, -(share * y)};
}
static Shares safeDivShares(Formula, Formula b, Formula y, Formula dy) {
  Formula share = dy.builder().op("DivNoNan", {dy, b});
  return {share, -(share * y)};
}
static Shares remainderShares(Formula a, Formula b, Formula y, Formula dy) {
  return {dy, dy * ((y - a) / b)};
}
static Shares squaredDifferenceShares(Formula a, Formula b, Formula, Formula dy) {
  Formula share = dy * (a - b) * 2;
  return {share, -share};
}
/// The masks keep a zero base or exponent from giving NaN.
static Shares powShares(Formula a, Formula b, Formula y, Formula dy) {
  Formula lowered = a.builder().op("Pow", {a, b - b.mask("NotEqual", 0)});
  Formula logarithm = (a + a.mask("Equal", 0)).apply("Log");
  return {dy * b * lowered, dy * y * logarithm};
}
static Shares atan2Shares(Formula a, Formula b, Formula, Formula dy) {
  Formula square = a * a;
  Formula share = dy / (square + b * b);
  return {share * b, -(share * a)};
}
/// A tie is shared evenly.
static Shares extremeShares(Formula a, Formula b, Formula y, Formula dy) {
  Formula isLeft = a.mask("Equal", y);
  Formula share = dy * (isLeft - a.mask("Equal", b) * 0.5);
  return {share, dy - share};
}
static Shares reluGradShares(Formula, Formula y, Formula, Formula dy) {
  return {dy * y.mask("Greater", 0), dy.filled(0)};
}
static Shares sigmoidGradShares(Formula y, Formula given, Formula, Formula dy) {
  return {dy * ((1 - y * 2) * given), dy * sigmoidSlope(y, y)};
}
static Shares tanhGradShares(Formula y, Formula given, Formula, Formula dy) {
  return {dy * given * y * -2, dy * tanhSlope(y, y)};
}
static Shares sqrtGradShares(Formula y, Formula, Formula result, Formula dy) {
  return {-(dy * result / y), dy * sqrtSlope(y, y)};
}

template <int Sign> static Error scaledGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  Formula signedAdjoint = Sign < 0 ? -dy : dy;
  call.giveBroadcast(0, dy);
  call.giveBroadcast(1, call.hasOperand(2) ? signedAdjoint * call.input(2) : signedAdjoint);
  if (call.needs(2))
    call.giveBroadcast(2, signedAdjoint * call.input(1));
  return Error::success();
}

static Error roundedDivGradient(GradientCall &call) {
  ANF_TRY(mode, call.option("rounding_mode"));
  return mode.isNone() ? byShares<divShares>(call) : Error::success();
}

static Error addNGradient(GradientCall &call) {
  Formula terms = call.operand(0);
  for (unsigned index = 0; index < terms.type().elements().size(); ++index)
    call.giveElement(0, index, call.sumToShapeOf(terms.item(index), call.adjoint()));
  return Error::success();
}

/// The upper bound is applied last.
static Error clampGradient(GradientCall &call) {
  Formula rest = call.adjoint(), y = call.result(), x = call.input(0);
  Formula clamped = rest * y.mask("NotEqual", x);
  call.giveBroadcast(0, rest - clamped);
  for (unsigned bound : {2, 1}) {
    if (!call.needs(bound))
      continue;
    Formula share = clamped * y.mask("Equal", call.input(bound));
    call.giveBroadcast(bound, share);
    clamped = clamped - share;
  }
  return Error::success();
}

template <unsigned Condition, unsigned WhenTrue, unsigned WhenFalse>
static Error selectGradient(GradientCall &call) {
  Formula dy = call.adjoint(), zeros = dy.filled(0), condition = call.operand(Condition);
  call.giveBroadcast(WhenTrue, call.op("Select", {condition, dy, zeros}));
  call.giveBroadcast(WhenFalse, call.op("Select", {condition, zeros, dy}));
  return Error::success();
}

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

void addElementwiseGradients(Table &table) {
  table.setGradients({
      {"StopGradient Sign Floor Ceil Trunc Rint Round FloorDiv FloorDivScalar TruncateDiv "
       "ScalarFloorDiv ZerosLike OnesLike ZerosLikeExt OnesLikeExt",
       zeroGradient},
      {"Cast Contiguous Identity TensorMove Clone ScalarCast ScalarToTensor ScalarUadd",
       passGradient},
      {"Neg ScalarUsub", negGradient},
      {"Abs", bySlope<absSlope>},
      {"Square", bySlope<squareSlope>},
      {"Reciprocal", bySlope<reciprocalSlope>},
      {"Sqrt", bySlope<sqrtSlope>},
      {"Rsqrt", bySlope<rsqrtSlope>},
      {"Exp", bySlope<expSlope>},
      {"Expm1", bySlope<expm1Slope>},
      {"Log", bySlope<logSlope>},
      {"Log1p", bySlope<log1pSlope>},
      {"Erf", bySlope<erfSlope>},
      {"Erfc", bySlope<erfcSlope>},
      {"Sin", bySlope<sinSlope>},
      {"Cos", bySlope<cosSlope>},
      {"Tan", bySlope<tanSlope>},
      {"Sinh", bySlope<sinhSlope>},
      {"Cosh", bySlope<coshSlope>},
      {"Tanh", bySlope<tanhSlope>},
      {"Asin", bySlope<asinSlope>},
      {"ACos", bySlope<acosSlope>},
      {"Atan", bySlope<atanSlope>},
      {"Asinh", bySlope<asinhSlope>},
      {"Acosh", bySlope<acoshSlope>},
      {"Atanh", bySlope<atanhSlope>},
      {"ReLU", reluGradient},
      {"ReLU6", bySlope<relu6Slope>},
      {"LeakyReLUExt", leakyReluGradient},
      {"PReLU", preluGradient},
      {"Sigmoid", bySlope<sigmoidSlope>},
      {"HSigmoid", bySlope<hardSigmoidSlope>},
      {"HSwish", bySlope<hardSwishSlope>},
      {"SiLU", bySlope<siluSlope>},
      {"GeLU", bySlope<tanhGeluSlope>},
      {"GeluExt", geluGradient},
      {"FastGeLU", bySlope<fastGeluSlope>},
      {"Elu", eluGradient<false>},
      {"CeLU", eluGradient<true>},
      {"SeLU", bySlope<seluSlope>},
      {"Softplus", bySlope<softplusSlope>},
      {"Softsign", bySlope<softsignSlope>},
      {"Mish", bySlope<mishSlope>},
      {"Add ScalarAdd add", byShares<addShares>},
      {"Sub ScalarSub sub", byShares<subShares>},
      {"Mul Muls ScalarMul mul", byShares<mulShares>},
      {"Div Divs RealDiv ScalarDiv", byShares<divShares>},
      {"DivNoNan", byShares<safeDivShares>},
      {"DivMod DivMods", roundedDivGradient},
      {"FloorMod Mod RemainderTensorTensor RemainderTensorScalar RemainderScalarTensor ScalarMod",
       byShares<remainderShares>},
      {"AddExt AddScalar", scaledGradient<1>},
      {"SubExt SubScalar", scaledGradient<-1>},
      {"AddN", addNGradient},
      {"SquaredDifference", byShares<squaredDifferenceShares>},
      {"Pow PowTensorScalar PowScalarTensor ScalarPow", byShares<powShares>},
      {"Atan2", byShares<atan2Shares>},
      {"Maximum Minimum ScalarMax ScalarMin", byShares<extremeShares>},
      {"ReluGrad", byShares<reluGradShares>},
      {"SigmoidGrad", byShares<sigmoidGradShares>},
      {"TanhGrad", byShares<tanhGradShares>},
      {"SqrtGrad", byShares<sqrtGradShares>},
      {"ClampScalar ClampTensor", clampGradient},
      {"Select", selectGradient<0, 1, 2>},
      {"MaskedFill", selectGradient<1, 2, 0>},
      {"FillV2 FillScalar FillTensor", fillGradient<1>},
      {"OneHot", oneHotGradient},
      {"Dropout", dropoutGradient},
  });
}

} // namespace anf::ops
