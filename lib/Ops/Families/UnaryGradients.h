// The gradients of the operators in Unary.cpp.
#ifndef ANF_LIB_OPS_FAMILIES_UNARYGRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_UNARYGRADIENTS_H

#include "Gradients.h"

#include <numbers>

namespace anf::ops {

/// The derivative, from the input and the result.
using Slope = Formula (*)(Formula x, Formula y);

template <Slope Of> Error bySlope(GradientCall &call) {
  call.give(0, call.adjoint() * Of(call.input(0), call.result()));
  return Error::success();
}

inline Formula between(Formula x, double low, double high) {
  return x.mask("Greater", low) * x.mask("Less", high);
}
inline Formula rootOfInverse(Formula x) { return x.apply("Rsqrt"); }
inline Formula gaussian(Formula x) { return (-(x * x)).apply("Exp") * std::numbers::inv_sqrtpi; }

inline Formula absSlope(Formula x, Formula) { return x.apply("Sign"); }
inline Formula squareSlope(Formula x, Formula) { return x * 2; }
inline Formula reciprocalSlope(Formula, Formula y) { return -(y * y); }
inline Formula sqrtSlope(Formula, Formula y) { return 0.5 / y; }
inline Formula rsqrtSlope(Formula, Formula y) { return y * y * y * -0.5; }
inline Formula expSlope(Formula, Formula y) { return y; }
inline Formula expm1Slope(Formula, Formula y) { return y + 1; }
inline Formula logSlope(Formula x, Formula) { return 1 / x; }
inline Formula log1pSlope(Formula x, Formula) { return 1 / (x + 1); }
inline Formula erfSlope(Formula x, Formula) { return gaussian(x) * 2; }
inline Formula erfcSlope(Formula x, Formula) { return gaussian(x) * -2; }
inline Formula sinSlope(Formula x, Formula) { return x.apply("Cos"); }
inline Formula cosSlope(Formula x, Formula) { return -x.apply("Sin"); }
inline Formula tanSlope(Formula, Formula y) { return y * y + 1; }
inline Formula sinhSlope(Formula x, Formula) { return x.apply("Cosh"); }
inline Formula coshSlope(Formula x, Formula) { return x.apply("Sinh"); }
inline Formula tanhSlope(Formula, Formula y) { return 1 - y * y; }
inline Formula asinSlope(Formula x, Formula) { return rootOfInverse(1 - x * x); }
inline Formula acosSlope(Formula x, Formula y) { return -asinSlope(x, y); }
inline Formula atanSlope(Formula x, Formula) { return 1 / (x * x + 1); }
inline Formula asinhSlope(Formula x, Formula) { return rootOfInverse(x * x + 1); }
inline Formula acoshSlope(Formula x, Formula) { return rootOfInverse(x * x - 1); }
inline Formula atanhSlope(Formula x, Formula) { return 1 / (1 - x * x); }

inline Formula relu6Slope(Formula x, Formula) {
  return x.mask("Greater", 0) * x.mask("LessEqual", 6);
}
inline Formula sigmoidSlope(Formula, Formula y) { return y * (1 - y); }
inline Formula hardSigmoidSlope(Formula x, Formula) { return between(x, -3, 3) / 6; }
/// Unlike HSigmoid's, it takes the inner side at both kinks.
inline Formula hardSwishSlope(Formula x, Formula) {
  return x.apply("HSigmoid") + x * x.apply("Abs").mask("LessEqual", 3) / 6;
}
inline Formula siluSlope(Formula x, Formula) {
  Formula gate = x.apply("Sigmoid");
  return gate * (x * (1 - gate) + 1);
}
inline Formula fastGeluSlope(Formula x, Formula y) { return siluSlope(x * 1.702, y); }
inline Formula softplusSlope(Formula x, Formula) { return x.apply("Sigmoid"); }
inline Formula softsignSlope(Formula x, Formula) {
  return 1 / (x.apply("Abs") + 1).apply("Square");
}
inline Formula mishSlope(Formula x, Formula) {
  Formula gate = x.apply("Softplus").apply("Tanh");
  Formula inner = x * x.apply("Sigmoid");
  return gate + inner * (1 - gate * gate);
}
inline Formula exactGeluSlope(Formula x, Formula) {
  Formula scaled = x / std::numbers::sqrt2;
  Formula share = (scaled.apply("Erf") + 1) * 0.5;
  return share + scaled * gaussian(scaled);
}
inline Formula tanhGeluSlope(Formula x, Formula) {
  constexpr double cubic = 0.044715, scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Formula square = x * x;
  Formula gate = (x * (square * (cubic * scale) + scale)).apply("Tanh");
  Formula inner = x * (square * (3 * cubic * scale) + scale);
  return (gate + inner * (1 - gate * gate) + 1) * 0.5;
}

/// `above` where x is positive, and `below` elsewhere.
inline Formula twoSlopes(Formula x, double above, Formula below) {
  return below + x.mask("Greater", 0) * (above - below);
}
inline Formula seluSlope(Formula x, Formula y) {
  constexpr double scale = 1.0507009873554805, alpha = 1.6732632423543772;
  Formula negative = y * x.mask("LessEqual", 0);
  return twoSlopes(x, scale, negative + scale * alpha);
}

template <bool IsContinuous> Error eluGradient(GradientCall &call) {
  ANF_TRY(alpha, call.real("alpha"));
  Formula x = call.input(0);
  Formula shifted = call.result() * x.mask("LessEqual", 0) + alpha;
  call.give(0, call.adjoint() * twoSlopes(x, 1, IsContinuous ? shifted / alpha : shifted));
  return Error::success();
}

inline Error leakyReluGradient(GradientCall &call) {
  ANF_TRY(slope, call.real("negative_slope"));
  Formula x = call.input(0);
  call.give(0, call.adjoint() * twoSlopes(x, 1, x.number(slope)));
  return Error::success();
}

inline Error preluGradient(GradientCall &call) {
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

inline Error geluGradient(GradientCall &call) {
  ANF_TRY(usesTanh, call.flag("approximate"));
  return usesTanh ? bySlope<tanhGeluSlope>(call) : bySlope<exactGeluSlope>(call);
}

inline Error reluGradient(GradientCall &call) {
  call.give(0, call.op("ReluGrad", {call.adjoint(), call.result()}));
  return Error::success();
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_UNARYGRADIENTS_H
