// Norms, moments and running totals, and the normalizations that are formulas over them.
#include "Common.h"
#include "Formulas.h"
#include <cfloat>

namespace anf::ops {

static Formula normOf(Formula x, double order, Dims axes, bool keepDims) {
  Formula sizes = absOf(x);
  if (std::isinf(order))
    return reduced(order > 0 ? "ReduceMax" : "ReduceMin", sizes, axes, keepDims);
  if (order == 0 || order == 1)
    return sumOf(order == 0 ? x.mask("NotEqual", 0) : sizes, axes, keepDims);
  if (order == 2)
    return sumOf(squareOf(x), axes, keepDims).apply("Sqrt");
  return applyTo("Pow", sumOf(applyTo("Pow", sizes, order), axes, keepDims), 1 / order);
}

/// The variance, and the mean.
static std::pair<Formula, Formula> momentsOf(Formula x, Dims axes, bool keepDims,
                                             double correction = 0) {
  Formula squares = squareOf(x - meanOf(x, axes, true)), variance = meanOf(squares, axes, keepDims);
  if (correction != 0) {
    Formula count = sumOf(x.filled(1), axes, keepDims);
    variance = variance * count / atLeast(count - correction, 0);
  }
  return {variance, meanOf(x, axes, keepDims)};
}

template <bool TakesRoot, bool GivesMean> static Formula spreadOfMint(Composition &c) {
  auto [variance, mean] =
      momentsOf(c[0], c.integers("dim"), c.flag("keepdim"), c.real("correction"));
  Formula spread = TakesRoot ? variance.apply("Sqrt") : variance;
  return GivesMean ? c.tuple({spread, mean}) : spread;
}

/// An infinite maximum is left out, lest it be taken from itself.
static Formula logSumExp(Formula x, Dims axes, bool keepDims) {
  Formula greatest = reduced("ReduceMax", x, axes, true).apply("StopGradient");
  greatest = where(greatest.apply("IsFinite"), greatest, x.number(0));
  return sumOf(logOf(sumOf(expOf(x - greatest), axes, true)) + greatest, axes, keepDims);
}

static Result runningLogSumExp(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(isExclusive, call.flag("exclusive"));
  ANF_TRY(isReversed, call.flag("reverse"));
  Doubles values = readDoubles(input);
  Lanes lanes(input.shape(), axis);
  // MindSpore gives the lowest finite number for an empty sum.
  double lowest = input.dtype() == DType::F16   ? -65504
                  : input.dtype() == DType::F64 ? -DBL_MAX
                                                : -FLT_MAX;
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    double total = lowest;
    for (int64_t step = 0; step < lanes.length; ++step) {
      double &value = values[lanes.offset(lane, isReversed ? lanes.length - 1 - step : step)];
      double before =
          std::exchange(total, step == 0 ? value
                                         : std::max(total, value) +
                                               std::log1p(std::exp(-std::abs(total - value))));
      value = isExclusive ? before : total;
    }
  }
  return doubleResult(input.dtype(), input.shape(), values);
}

static void addNormsAndMoments(Table &table) {
  Literal none = Literal::none();
  table
      .define("LpNorm", 1,
              [](Composition &c) {
                return atLeast(normOf(c[0], c.real("p"), c.integers("axis"), c.flag("keep_dims")),
                               c.real("epsilon"));
              })
      .attribute("axis")
      .attribute("p", 2)
      .attribute("keep_dims", false)
      .attribute("epsilon", 1e-12);
  table
      .define("LinalgVectorNorm", 1,
              [](Composition &c) {
                return normOf(c[0].castTo(c.dtype("dtype", c[0].dtype())), c.real("ord"),
                              c.integers("dim"), c.flag("keepdim"));
              })
      .operand("ord", 2.0)
      .operand("dim", none)
      .operand("keepdim", false)
      .operand("dtype", none, Encoding::DType);
  table
      .define("ReduceStd", 1,
              [](Composition &c) {
                auto [variance, mean] =
                    momentsOf(c[0], c.integers("axis"), c.flag("keep_dims"), c.flag("unbiased"));
                return c.tuple({variance.apply("Sqrt"), mean});
              })
      .option("axis", Shape(), Encoding::Integers)
      .option("unbiased", true)
      .option("keep_dims", false);
  for (auto [name, definition] : {std::pair("Var", &spreadOfMint<false, false>),
                                  {"VarMean", &spreadOfMint<false, true>},
                                  {"Std", &spreadOfMint<true, false>},
                                  {"StdMean", &spreadOfMint<true, true>}})
    table.define(name, 1, definition)
        .operand("dim", none)
        .operand("correction", 1)
        .operand("keepdim", false);
  table
      .define("LogSumExp", 1,
              [](Composition &c) { return logSumExp(c[0], c.integers("dim"), c.flag("keepdim")); })
      .operand("dim")
      .operand("keepdim", false);
  table
      .define("Nansum", 1,
              [](Composition &c) {
                return where(applyTo("NotEqual", c[0], c[0]), 0, c[0])
                    .apply("SumExt", {{"dim", c.literal("dim")},
                                      {"keepdim", c.flag("keepdim")},
                                      {"dtype", c.literal("dtype")}});
              })
      .operand("dim", none)
      .operand("keepdim", false)
      .operand("dtype", none, Encoding::DType);
  table
      .define("CountNonZero", 1,
              [](Composition &c) {
                return sumOf(applyTo("NotEqual", c[0], 0).castTo(DType::I64), c.integers("dim"));
              })
      .operand("dim", none);
  table.define("EqualCount", 2,
               [](Composition &c) { return sumOf(c[0].mask("Equal", c[1])).reshape(1); });
  table.define("EqualExt", 2, [](Composition &c) {
    bool mayBeEqual = c.sizes(c[0]) == c.sizes(c[1]);
    return mayBeEqual ? reduced("ReduceAll", applyTo("Equal", c[0], c[1])).reshape(1)
                      : zerosOf(c, 1, DType::Bool);
  });
  table.define("SquareSumAll", 2, [](Composition &c) {
    return c.tuple({sumOf(squareOf(c[0])), sumOf(squareOf(c[1]))});
  });
  table
      .define("CumsumExt", 1,
              [](Composition &c) {
                DType dtype = c.dtype("dtype", isFloat(c[0].dtype()) ? c[0].dtype() : DType::I64);
                return c[0].castTo(dtype).apply("CumSum", {{"axis", c.integer("dim")}});
              })
      .operand("dim")
      .operand("dtype", none, Encoding::DType);
  table.add("CumulativeLogsumexp", 1, runningLogSumExp, inferSame)
      .operand("axis")
      .attribute("exclusive", false)
      .attribute("reverse", false);
}

//===--- Normalizations -----------------------------------------------------------------===//

/// Applies the options `weight` and `bias`, along an axis or, if that is negative, as they are.
static Formula scaledAndShifted(Composition &c, Formula x, int64_t axis) {
  auto spread = [&](StringRef name) {
    return axis < 0 ? c.value(name) : alongAxis(c.value(name), axis, x.rank());
  };
  x = c.has("weight") ? x * spread("weight") : x;
  return c.has("bias") ? x + spread("bias") : x;
}

/// `x` less its mean and over its deviation, the mean, and the inverse of the deviation.
static std::array<Formula, 3> standardizedAlong(Formula x, Dims axes, double epsilon) {
  Formula mean = meanOf(x, axes, true), centred = x - mean;
  Formula scale = (meanOf(squareOf(centred), axes, true) + epsilon).apply("Rsqrt");
  return {centred * scale, mean, scale};
}

/// As [batch, group, the rest].
static Formula inGroups(Composition &c, Formula x) {
  Formula shape = c.tuple(
      {x.dim(0), c.constant(Literal::of(c.integer("num_groups"))), c.constant(Literal::of(-1))});
  return c.op("Reshape", {x}, {}, shape);
}

static Formula groupNorm(Composition &c) {
  auto [standard, mean, scale] = standardizedAlong(inGroups(c, c[0]), 2, c.real("eps"));
  return c.tuple({scaledAndShifted(c, standard.reshapeLike(c[0]), 1), withoutAxis(mean, 2),
                  withoutAxis(scale, 2)});
}

/// The gradient of a standardization along some axes, from that of its result.
static Formula throughStatistics(Formula adjoint, Formula standard, Formula scale, Dims axes) {
  Formula shifted = adjoint - meanOf(adjoint, axes, true);
  return (shifted - standard * meanOf(adjoint * standard, axes, true)) * scale;
}

static Formula groupNormGrad(Composition &c) {
  Formula dy = c[0], scale = withNewAxis(c[3], 2), grouped = inGroups(c, c[1]);
  Formula standard = (grouped - withNewAxis(c[2], 2)) * scale;
  Shape others = axesExcept(1, dy.rank());
  Formula dx =
      throughStatistics(inGroups(c, dy * alongAxis(c[4], 1, dy.rank())), standard, scale, 2);
  return c.tuple(
      {dx.reshapeLike(dy), sumOf(dy * standard.reshapeLike(dy), others), sumOf(dy, others)});
}

static Formula batchNormGrad(Composition &c) {
  Formula dy = c[0];
  int64_t axis = c.literal("data_format").text() == "NHWC" ? dy.rank() - 1 : 1;
  auto spread = [&](Formula vector) {
    return alongAxis(vector, axis, dy.rank()).castTo(dy.dtype());
  };
  Shape others = axesExcept(axis, dy.rank());
  Formula scale = spread((c[4] + c.real("epsilon")).apply("Rsqrt")),
          standard = (c[1] - spread(c[3])) * scale;
  Formula gain = scale * spread(c[2]),
          dx = c.flag("is_training") ? throughStatistics(dy, standard, gain, others) : dy * gain;
  return c.tuple({dx, sumOf(dy * standard, others).castTo(c[2].dtype()),
                  sumOf(dy, others).castTo(c[2].dtype())});
}

static Formula layerNormGrad(Composition &c) {
  Formula x = c[0], dy = c[1];
  // The operator has no option for its epsilon.
  Formula scale = (c[2] + 1e-12).apply("Rsqrt").castTo(x.dtype()),
          standard = (x - c[3].castTo(x.dtype())) * scale;
  Shape outer = axesBetween(0, c.axis("begin_params_axis", x));
  Formula dx = throughStatistics(dy * c[4], standard, scale,
                                 axesBetween(c.axis("begin_norm_axis", x), x.rank()));
  return c.tuple({dx, (dy * standard).sum(outer, false), dy.sum(outer, false)});
}

/// Divides by the squares of nearby channels.
static Formula localResponse(Composition &c) {
  int64_t radius = c.integer("depth_radius");
  Formula squares = withNewAxis(squareOf(c[0]), 1);
  Formula sums = squares.apply("AvgPool3D", {{"kernel_size", Shape{2 * radius + 1, 1, 1}},
                                             {"pad_mode", "PAD"},
                                             {"pad_list", Shape{radius, radius, 0, 0, 0, 0}},
                                             {"divisor_override", 1}});
  return c[0] *
         applyTo("Pow", withoutAxis(sums, 1) * c.real("alpha") + c.real("bias"), -c.real("beta"));
}

void addStatisticOps(Table &table) {
  addNormsAndMoments(table);
  Literal none = Literal::none();
  table.define("GroupNorm", 1, groupNorm)
      .operand("num_groups")
      .operand("weight", none)
      .operand("bias", none)
      .operand("eps", 1e-5);
  table.define("GroupNormGrad", 5, groupNormGrad)
      .operand("num_groups")
      .operand("dx_is_require", true)
      .operand("dgamma_is_require", true)
      .operand("dbeta_is_require", true);
  table.define("BatchNormGrad", 6, batchNormGrad)
      .option("is_training", false)
      .option("epsilon", 1e-5)
      .dataFormat();
  table.define("LayerNormGrad", 5, layerNormGrad)
      .option("begin_norm_axis", 1)
      .option("begin_params_axis", 1);
  table
      .define("LayerNormExt", 1,
              [](Composition &c) {
                auto [standard, mean, scale] = standardizedAlong(
                    c[0], axesBetween(-std::ssize(c.integers("normalized_shape")), 0),
                    c.real("eps"));
                return c.tuple({scaledAndShifted(c, standard, -1), mean, scale});
              })
      .operand("normalized_shape")
      .operand("weight", none)
      .operand("bias", none)
      .operand("eps", 1e-5);
  table
      .define("RmsNorm", 2,
              [](Composition &c) {
                Formula scale =
                    (meanOf(squareOf(c[0].castTo(DType::F32)), axesBetween(-c[1].rank(), 0), true) +
                     c.real("epsilon"))
                        .apply("Rsqrt");
                return c.tuple({(c[0] * scale).castTo(c[0].dtype()) * c[1], scale});
              })
      .option("epsilon", 1e-6);
  table.define("LRN", 1, localResponse)
      .shapeRule(inferSame)
      .attribute("depth_radius", 5)
      .attribute("bias", 1.0)
      .attribute("alpha", 1.0)
      .attribute("beta", 0.5);
  table
      .define("ClipByNorm", 2,
              [](Composition &c) {
                Formula norm = normOf(c[0], 2, c.integers("axis"), true);
                return c[0] * (c[1] / applyTo("Maximum", norm, c[1]));
              })
      .attribute("axis", none);
  table
      .define("Renorm", 1,
              [](Composition &c) {
                Formula norms =
                    normOf(c[0], c.real("p"), axesExcept(c.axis("dim", c[0]), c[0].rank()), true);
                Formula isShort = applyTo("LessEqual", norms, c.real("maxnorm"));
                return c[0] * where(isShort, 1, c.real("maxnorm") / (norms + 1e-7));
              })
      .attribute("p")
      .attribute("dim")
      .attribute("maxnorm");
}

} // namespace anf::ops
