// The gradients of the operators in Reductions.cpp and Normalization.cpp.
#include "Gradients.h"

namespace anf::ops {

/// The number of elements that a reduction along these axes combines.
static Formula countAlong(Formula x, Dims axes) {
  Shape shape = x.shape(), reduced;
  for (int64_t axis : axes)
    reduced.push_back(shape[axis]);
  if (std::optional<int64_t> count = countElements(reduced))
    return x.number(static_cast<double>(*count));
  return x.filled(1).sum(axes, true);
}

static Formula meanAlong(Formula x, Dims axes) {
  Formula total = x.sum(axes, true);
  return total / countAlong(x, axes);
}

/// The input's adjoint. `y` and `dy` keep the axes that were reduced.
using Spread = Formula (*)(Formula x, Formula y, Formula dy, Dims axes);

template <Spread Of> static Error bySpread(GradientCall &call) {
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

static Formula spreadSum(Formula x, Formula, Formula dy, Dims) { return dy.broadcastLike(x); }
static Formula spreadMean(Formula x, Formula, Formula dy, Dims axes) {
  return (dy / countAlong(x, axes)).broadcastLike(x);
}
/// A tie is shared evenly.
static Formula spreadExtreme(Formula x, Formula y, Formula dy, Dims axes) {
  Formula isChosen = x.mask("Equal", y);
  return isChosen * (dy / isChosen.sum(axes, true));
}
/// The product of the other elements, without dividing by zero.
static Formula spreadProduct(Formula x, Formula, Formula dy, Dims axes) {
  Formula isZero = x.mask("Equal", 0), nonzero = x + isZero;
  Formula others = nonzero.apply("ReduceProd", {{"axis", Literal::integers(axes)},
                                                {"keep_dims", Literal::boolean(true)}}) /
                   nonzero;
  Formula hasNoOtherZero = isZero.mask("Equal", isZero.sum(axes, true));
  return dy * others * hasNoOtherZero;
}

static Error biasAddGradGradient(GradientCall &call) {
  Formula x = call.input(0);
  ANF_TRY(channel, channelAxisOf(call, x.rank()));
  call.give(0, alongAxis(call.adjoint(), channel, x.rank()).broadcastLike(x));
  return Error::success();
}

template <bool Multiplies> static Error runningTotalGradient(GradientCall &call) {
  Formula x = call.input(0), dy = call.adjoint();
  ANF_TRY(axis, call.axis("axis", x.rank()));
  ANF_TRY(isExclusive, call.flag("exclusive"));
  ANF_TRY(isReversed, call.flag("reverse"));
  auto total = [&](Formula terms, bool reverses) {
    return terms.apply("CumSum", {{"axis", Literal::integer(axis)},
                                  {"exclusive", Literal::boolean(isExclusive)},
                                  {"reverse", Literal::boolean(reverses)}});
  };
  if (!Multiplies) {
    call.give(0, total(dy, !isReversed));
    return Error::success();
  }
  // A product counts for an element if it holds no zero but that element.
  Formula isZero = x.mask("Equal", 0), nonzero = x + isZero, zeros = total(isZero, isReversed);
  Formula weighted = dy * call.repeat(call.node(), {nonzero});
  Formula withNone = total(weighted * zeros.mask("Equal", 0), !isReversed) / nonzero;
  Formula withOne = total(weighted * zeros.mask("Equal", 1), !isReversed);
  call.give(0, withNone + isZero * withOne);
  return Error::success();
}

template <bool IsLogarithm> static Error softmaxGradient(GradientCall &call) {
  Formula y = call.result(), dy = call.adjoint();
  ANF_TRY(axis, call.axis("axis", y.rank()));
  Formula total = (IsLogarithm ? dy : dy * y).sum(axis, true);
  call.give(0, IsLogarithm ? dy - y.apply("Exp") * total : y * (dy - total));
  return Error::success();
}

/// The second result is the softmax less the labels.
static Error crossEntropyGradient(GradientCall &call) {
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

namespace {
/// A tensor, less its mean and over its deviation along some axes.
struct Standardized {
  Standardized(Formula x, Dims axes, double epsilon)
      : axes(axes), centred(x - meanAlong(x, axes)),
        scale((meanAlong(centred * centred, axes) + epsilon).apply("Rsqrt")),
        value(centred * scale) {}

  Formula inputAdjoint(Formula adjoint) const {
    Formula shifted = adjoint - meanAlong(adjoint, axes);
    return scale * (shifted - value * meanAlong(adjoint * value, axes));
  }
  Formula fromMean(Formula adjoint) const { return spreadMean(centred, centred, adjoint, axes); }
  Formula fromVariance(Formula adjoint) const { return fromMean(adjoint * 2) * centred; }

  Dims axes;
  Formula centred, scale, value;
};
} // namespace

static Error layerNormGradient(GradientCall &call) {
  Formula x = call.input(0), dy = call.adjoint();
  ANF_TRY(first, call.axis("begin_norm_axis", x.rank()));
  ANF_TRY(epsilon, call.real("epsilon"));
  Shape axes = axesBetween(first, x.rank());
  Standardized standard(x, axes, epsilon);
  call.give(0, standard.inputAdjoint(dy * call.input(1)));
  if (call.hasAdjoint(1))
    call.give(0, standard.fromMean(call.adjoint(1).castTo(x.dtype())));
  if (call.hasAdjoint(2))
    call.give(0, standard.fromVariance(call.adjoint(2).castTo(x.dtype())));
  call.giveBroadcast(1, dy * standard.value);
  call.giveBroadcast(2, dy);
  return Error::success();
}

static Error batchNormGradient(GradientCall &call) {
  for (unsigned element = 1; element < 5; ++element)
    if (call.hasAdjoint(element))
      return makeError("only its first result has a gradient");
  Formula x = call.input(0), dy = call.adjoint();
  ANF_TRY(channel, channelAxisOf(call, x.rank()));
  ANF_TRY(isTraining, call.flag("is_training"));
  ANF_TRY(epsilon, call.real("epsilon"));
  Shape axes = axesExcept(channel, x.rank());
  auto spread = [&](Formula vector) { return alongAxis(vector, channel, x.rank()); };
  Formula gain = call.input(1), total = dy.sum(axes, false);
  call.give(2, total);
  if (isTraining) {
    Standardized standard(x, axes, epsilon);
    call.give(0, standard.inputAdjoint(dy * spread(gain)));
    call.give(1, (dy * standard.value).sum(axes, false));
    return Error::success();
  }
  Formula scale = (call.input(4) + epsilon).apply("Rsqrt"), slope = gain * scale;
  Formula ofGain = (dy * (x - spread(call.input(3)))).sum(axes, false) * scale;
  call.give(0, dy * spread(slope));
  call.give(1, ofGain);
  call.give(3, -(total * slope));
  call.give(4, ofGain * slope * scale * -0.5);
  return Error::success();
}

static Error l2NormalizeGradient(GradientCall &call) {
  Formula x = call.input(0), y = call.result(), dy = call.adjoint();
  ANF_TRY(axis, call.axis("axis", x.rank()));
  ANF_TRY(epsilon, call.real("epsilon"));
  Formula squares = (x * x).sum(axis, true), along = (dy * y).sum(axis, true);
  Formula scale = call.op("Maximum", {squares, x.number(epsilon)}).apply("Rsqrt");
  call.give(0, scale * (dy - y * (along * squares.mask("Greater", epsilon))));
  return Error::success();
}

void addReductionGradients(Table &table) {
  table.setGradients({
      {"ReduceSum SumExt", bySpread<spreadSum>},
      {"ReduceMean MeanExt", bySpread<spreadMean>},
      {"ReduceProd ProdExt", bySpread<spreadProduct>},
      {"ReduceMax ReduceMin Max Min", bySpread<spreadExtreme>},
      {"BiasAddGrad", biasAddGradGradient},
      {"CumSum", runningTotalGradient<false>},
      {"CumProd", runningTotalGradient<true>},
      {"Softmax", softmaxGradient<false>},
      {"LogSoftmax", softmaxGradient<true>},
      {"SoftmaxCrossEntropyWithLogits", crossEntropyGradient},
      {"LayerNorm", layerNormGradient},
      {"BatchNorm", batchNormGradient},
      {"L2Normalize", l2NormalizeGradient},
  });
}

} // namespace anf::ops
