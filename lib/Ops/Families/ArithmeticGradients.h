// The gradients of the operators in Arithmetic.cpp, which Scalars.cpp shares.
#ifndef ANF_LIB_OPS_FAMILIES_ARITHMETICGRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_ARITHMETICGRADIENTS_H

#include "UnaryGradients.h"

namespace anf::ops {

/// The adjoints of both inputs, before broadcasting is undone.
using Shares = std::pair<Formula, Formula>;

template <Shares (*Of)(Formula a, Formula b, Formula y, Formula dy)>
Error byShares(GradientCall &call) {
  Formula a = call.input(0), b = call.input(1);
  auto [left, right] = Of(a, b, call.result(), call.adjoint());
  call.giveBroadcast(0, left);
  call.giveBroadcast(1, right);
  return Error::success();
}

inline Shares addShares(Formula, Formula, Formula, Formula dy) { return {dy, dy}; }
inline Shares subShares(Formula, Formula, Formula, Formula dy) { return {dy, -dy}; }
inline Shares mulShares(Formula a, Formula b, Formula, Formula dy) { return {dy * b, dy * a}; }
inline Shares divShares(Formula, Formula b, Formula y, Formula dy) {
  Formula share = dy / b;
  return {share, -(share * y)};
}
inline Shares safeDivShares(Formula, Formula b, Formula y, Formula dy) {
  Formula share = dy.builder().op("DivNoNan", {dy, b});
  return {share, -(share * y)};
}
inline Shares remainderShares(Formula a, Formula b, Formula y, Formula dy) {
  return {dy, dy * ((y - a) / b)};
}
inline Shares squaredDifferenceShares(Formula a, Formula b, Formula, Formula dy) {
  Formula share = dy * (a - b) * 2;
  return {share, -share};
}
/// The masks keep a zero base or exponent from giving NaN. That of the exponent would spoil a
/// further derivative by it, so unless it is constant it applies only where it must.
inline Shares powShares(Formula a, Formula b, Formula y, Formula dy) {
  Formula stays = b.mask("Equal", 0);
  if (!literalOf(b.value()))
    stays = stays * (1 / a).apply("IsInf").castTo(b.dtype());
  Formula lowered = a.builder().op("Pow", {a, b - (1 - stays)});
  Formula logarithm = (a + a.mask("Equal", 0)).apply("Log");
  return {dy * b * lowered, dy * y * logarithm};
}
inline Shares atan2Shares(Formula a, Formula b, Formula, Formula dy) {
  Formula square = a * a;
  Formula share = dy / (square + b * b);
  return {share * b, -(share * a)};
}
/// A tie is shared evenly.
inline Shares extremeShares(Formula a, Formula b, Formula y, Formula dy) {
  Formula isLeft = a.mask("Equal", y);
  Formula share = dy * (isLeft - a.mask("Equal", b) * 0.5);
  return {share, dy - share};
}
inline Shares reluGradShares(Formula, Formula y, Formula, Formula dy) {
  return {dy * y.mask("Greater", 0), dy.filled(0)};
}
inline Shares sigmoidGradShares(Formula y, Formula given, Formula, Formula dy) {
  return {dy * ((1 - y * 2) * given), dy * sigmoidSlope(y, y)};
}
inline Shares tanhGradShares(Formula y, Formula given, Formula, Formula dy) {
  return {dy * given * y * -2, dy * tanhSlope(y, y)};
}
inline Shares sqrtGradShares(Formula y, Formula, Formula result, Formula dy) {
  return {-(dy * result / y), dy * sqrtSlope(y, y)};
}

template <int Sign> Error scaledGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  Formula signedAdjoint = Sign < 0 ? -dy : dy;
  call.giveBroadcast(0, dy);
  call.giveBroadcast(1, call.hasOperand(2) ? signedAdjoint * call.input(2) : signedAdjoint);
  if (call.needs(2))
    call.giveBroadcast(2, signedAdjoint * call.input(1));
  return Error::success();
}

inline Error roundedDivGradient(GradientCall &call) {
  ANF_TRY(mode, call.option("rounding_mode"));
  return mode.isNone() ? byShares<divShares>(call) : Error::success();
}

inline Error addNGradient(GradientCall &call) {
  Formula terms = call.operand(0);
  for (unsigned index = 0; index < terms.type().elements().size(); ++index)
    call.giveElement(0, index, call.sumToShapeOf(terms.item(index), call.adjoint()));
  return Error::success();
}

/// The upper bound is applied last.
inline Error clampGradient(GradientCall &call) {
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
Error selectGradient(GradientCall &call) {
  Formula dy = call.adjoint(), zeros = dy.filled(0), condition = call.operand(Condition);
  call.giveBroadcast(WhenTrue, call.op("Select", {condition, dy, zeros}));
  call.giveBroadcast(WhenFalse, call.op("Select", {condition, zeros, dy}));
  return Error::success();
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_ARITHMETICGRADIENTS_H
