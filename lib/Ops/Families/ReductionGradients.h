// The gradients of the operators in Reductions.cpp.
#ifndef ANF_LIB_OPS_FAMILIES_REDUCTIONGRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_REDUCTIONGRADIENTS_H

#include "Gradients.h"

namespace anf::ops {

/// The number of elements that a reduction along these axes combines.
inline Formula countAlong(Formula x, Dims axes) {
  Shape shape = x.shape(), reduced;
  for (int64_t axis : axes)
    reduced.push_back(shape[axis]);
  if (std::optional<int64_t> count = countElements(reduced))
    return x.number(static_cast<double>(*count));
  return x.filled(1).sum(axes, true);
}

inline Formula meanAlong(Formula x, Dims axes) {
  Formula total = x.sum(axes, true);
  return total / countAlong(x, axes);
}

/// The input's adjoint. `y` and `dy` keep the axes that were reduced.
using Spread = Formula (*)(Formula x, Formula y, Formula dy, Dims axes);

template <Spread Of> Error bySpread(GradientCall &call) {
  Formula x = call.input(0), y = call.result(), dy = call.adjoint();
  const OpInfo &info = *findOp(call.node());
  Shape given;
  if (!info.options.empty())
    ANF_CHECK(call.integers(info.options.front().name).moveInto(given));
  bool skips = false;
  if (info.findOption("skip_mode"))
    ANF_CHECK(call.flag("skip_mode").moveInto(skips));
  if (x.rank() == 0 || (given.empty() && !skips))
    given = axesBetween(0, x.rank());
  ANF_TRY(axes, resolveAxes(given, x.rank()));
  llvm::sort(axes);
  if (y.rank() != 0 && y.rank() < x.rank())
    for (int64_t axis : axes) {
      y = withNewAxis(y, axis);
      dy = withNewAxis(dy, axis);
    }
  call.give(0, Of(x, y, dy, axes));
  return Error::success();
}

inline Formula spreadSum(Formula x, Formula, Formula dy, Dims) { return dy.broadcastLike(x); }
inline Formula spreadMean(Formula x, Formula, Formula dy, Dims axes) {
  return (dy / countAlong(x, axes)).broadcastLike(x);
}
/// A tie is shared evenly.
inline Formula spreadExtreme(Formula x, Formula y, Formula dy, Dims axes) {
  Formula isChosen = x.mask("Equal", y);
  return isChosen * (dy / isChosen.sum(axes, true));
}

inline Formula runningTotalOf(StringRef opName, Formula terms, int64_t axis, bool isExclusive,
                              bool isReversed) {
  return terms.apply(opName, {{"axis", axis},
                              {"exclusive", Literal::boolean(isExclusive)},
                              {"reverse", Literal::boolean(isReversed)}});
}

/// The product of the other elements. With no division, it is right at zeros to any order.
inline Formula spreadProduct(Formula x, Formula, Formula dy, Dims axes) {
  for (int64_t axis : axes) {
    dy = dy * runningTotalOf("CumProd", x, axis, true, false);
    dy = dy * runningTotalOf("CumProd", x, axis, true, true);
    x = x.apply("ReduceProd", {{"axis", Literal::integers(axis)}, {"keep_dims", true}});
  }
  return dy;
}

inline Error biasAddGradGradient(GradientCall &call) {
  Formula x = call.input(0);
  ANF_TRY(channel, channelAxisOf(call, x.rank()));
  call.give(0, alongAxis(call.adjoint(), channel, x.rank()).broadcastLike(x));
  return Error::success();
}

inline Error runningSumGradient(GradientCall &call) {
  ANF_TRY(axis, call.axis("axis", call.input(0).rank()));
  ANF_TRY(isExclusive, call.flag("exclusive"));
  ANF_TRY(isReversed, call.flag("reverse"));
  call.give(0, runningTotalOf("CumSum", call.adjoint(), axis, isExclusive, !isReversed));
  return Error::success();
}

/// An element's adjoint is the product of those before it, times `sum[i] = dy[i] + x[i + 1] *
/// sum[i + 1]`. Each step doubles the terms that the sums hold. Nothing divides, as in
/// `spreadProduct`.
inline Error runningProductGradient(GradientCall &call) {
  Formula x = call.input(0);
  ANF_TRY(axis, call.axis("axis", x.rank()));
  ANF_TRY(isExclusive, call.flag("exclusive"));
  ANF_TRY(isReversed, call.flag("reverse"));
  int64_t length = x.rank() == 0 ? 0 : x.shape()[axis];
  if (length == 0)
    return passGradient(call);
  auto take = [&](Formula from, Formula positions, int64_t along) {
    return call.op("Gather", {from, positions}, {{"axis", Literal::integer(along)}});
  };
  Formula positions = countUpTo(x.dim(axis));
  Formula last = isReversed ? positions.number(0) : countAlong(positions, {0}) - 1;
  Formula hasNext = positions.mask("NotEqual", last);
  Formula next = isReversed ? positions - hasNext : positions + hasNext;
  Formula isInside = alongAxis(hasNext.castTo(x.dtype()), axis, x.rank());
  Formula factors = take(x, next, axis) * isInside;
  Formula sums = isExclusive ? take(call.adjoint(), next, axis) * isInside : call.adjoint();
  for (int64_t left = length == UnknownDim ? INT32_MAX : length - 1; left > 0; left /= 2) {
    sums = sums + factors * take(sums, next, axis);
    factors = factors * take(factors, next, axis);
    next = take(next, next, 0);
  }
  call.give(0, sums * runningTotalOf("CumProd", x, axis, true, isReversed));
  return Error::success();
}

template <bool IsLogarithm> Error softmaxGradient(GradientCall &call) {
  Formula y = call.result(), dy = call.adjoint();
  ANF_TRY(axis, call.axis("axis", y.rank()));
  Formula total = (IsLogarithm ? dy : dy * y).sum(axis, true);
  call.give(0, IsLogarithm ? dy - y.apply("Exp") * total : y * (dy - total));
  return Error::success();
}

/// The second result is the softmax less the labels.
inline Error crossEntropyGradient(GradientCall &call) {
  Formula labels = call.input(1), dy = withNewAxis(call.adjoint(0), 1);
  Formula logarithms = call.input(0).apply("LogSoftmax"), shares = logarithms.apply("Exp");
  call.give(0, dy * (shares * labels.sum(1, true) - labels));
  call.give(1, -(dy * logarithms));
  if (call.hasAdjoint(1)) {
    Formula second = call.adjoint(1);
    call.give(0, shares * (second - (second * shares).sum(1, true)));
    call.give(1, -second);
  }
  return Error::success();
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_REDUCTIONGRADIENTS_H
