// Operators that scale groups of elements by their statistics.
#include "Common.h"
#include "ReductionGradients.h"

namespace anf::ops {

namespace {
/// The mean and the variance of each group of elements.
struct Moments {
  /// `groups` says which of `numGroups`, all of one size, each value belongs to.
  Moments(const Doubles &values, const Offsets &groups, int64_t numGroups)
      : mean(numGroups), variance(numGroups),
        groupSize(static_cast<double>(values.size()) / static_cast<double>(numGroups)) {
    for (auto [value, group] : llvm::zip(values, groups))
      mean[group] += value;
    for (double &total : mean)
      total /= groupSize;
    for (auto [value, group] : llvm::zip(values, groups))
      variance[group] += (value - mean[group]) * (value - mean[group]) / groupSize;
  }

  /// Of a large tensor, over the axes at which `kept` has a 1.
  Moments(const Tensor &input, Dims kept)
      : mean(fast::sum(input, kept)),
        groupSize(static_cast<double>(input.numElements()) / static_cast<double>(mean.size())) {
    for (double &total : mean)
      total /= groupSize;
    variance = fast::sum(input, kept, mean);
    for (double &total : variance)
      total /= groupSize;
  }

  Doubles mean, variance;
  double groupSize;
};
} // namespace

static void standardize(Doubles &values, const Offsets &groups, const Doubles &mean,
                        const Doubles &variance, double epsilon) {
  for (auto [value, group] : llvm::zip(values, groups))
    value = (value - mean[group]) / std::sqrt(variance[group] + epsilon);
}

/// Applies operands 1 and 2, a scale and a shift of this shape, by each value's position in them.
static Error scaleAndShift(const OpCall &call, Doubles &values, const Offsets &positions,
                           Dims shape) {
  ANF_TRY(scale, doublesOfShape(call, 1, shape));
  ANF_TRY(shift, doublesOfShape(call, 2, shape));
  for (auto [value, position] : llvm::zip(values, positions))
    value = value * scale[position] + shift[position];
  return Error::success();
}

/// Gives the output, the scale, the shift, and the mean and variance that were used.
static Result batchNorm(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(axis, channelAxis(call, input.shape()));
  ANF_TRY(isTraining, call.flag(call.info()->writesOnlyIf));
  ANF_TRY(epsilon, call.real("epsilon"));
  ANF_TRY(momentum, call.real("momentum"));
  int64_t numChannels = input.shape()[axis];
  ANF_TRY(mean, doublesOfShape(call, 3, numChannels));
  ANF_TRY(variance, doublesOfShape(call, 4, numChannels));
  Shape perChannel(input.shape().size(), 1);
  perChannel[axis] = numChannels;
  bool isFast = fast::suits(call, input);
  Offsets channels = isFast ? Offsets() : broadcastOffsets(perChannel, input.shape());
  Doubles values = isFast ? Doubles() : readDoubles(input);
  auto likeOperand = [&](unsigned index, const Doubles &statistic) {
    return tensorOfDoubles(call.operand(index).dtype(), numChannels, statistic);
  };

  if (isTraining) {
    Moments batch = isFast ? Moments(input, perChannel) : Moments(values, channels, numChannels);
    double unbias = batch.groupSize > 1 ? batch.groupSize / (batch.groupSize - 1) : 1;
    for (int64_t channel = 0; channel < numChannels; ++channel) {
      mean[channel] = std::lerp(mean[channel], batch.mean[channel], momentum);
      variance[channel] = std::lerp(variance[channel], batch.variance[channel] * unbias, momentum);
    }
    call.write(3, likeOperand(3, mean));
    call.write(4, likeOperand(4, variance));
    mean = batch.mean;
    variance = batch.variance;
  }
  Tensor output;
  if (isFast) {
    ANF_TRY(scale, doublesOfShape(call, 1, numChannels));
    ANF_TRY(shift, doublesOfShape(call, 2, numChannels));
    for (int64_t channel = 0; channel < numChannels; ++channel) {
      scale[channel] /= std::sqrt(variance[channel] + epsilon);
      shift[channel] -= mean[channel] * scale[channel];
    }
    output = fast::scaleAndShift(input, axis, scale, shift);
  } else {
    standardize(values, channels, mean, variance, epsilon);
    ANF_CHECK(scaleAndShift(call, values, channels, numChannels));
    output = tensorOfDoubles(input.dtype(), input.shape(), values);
  }
  return Literal::tuple({Literal::tensor(output), call.operand(1), call.operand(2),
                         Literal::tensor(likeOperand(3, mean)),
                         Literal::tensor(likeOperand(4, variance))});
}

/// The scale and the shift may be None, and are not among the results.
static Result batchNormOfMint(OpCall &call) {
  ANF_TRY(mean, floatOperand(call, 3));
  std::vector<Literal> operands = call.operands().vec();
  for (unsigned index : {1, 2})
    if (operands[index].isNone())
      ANF_CHECK(
          tensorResult(filledTensor(call, mean.dtype(), mean.shape(), Literal::of(index == 1)))
              .moveInto(operands[index]));
  OpCall whole(call.node(), operands, call.info());
  whole.takeSettingsOf(call);
  ANF_TRY(results, batchNorm(whole));
  for (const OpCall::Write &write : whole.writes())
    call.write(write.operand, write.value);
  return Literal::tuple({results.elements()[0], results.elements()[3], results.elements()[4]});
}

/// `shape` with ones from `axis` on.
static Shape groupsBefore(Dims shape, unsigned axis) {
  Shape groups = shapeOf(shape.take_front(axis));
  groups.resize(shape.size(), 1);
  return groups;
}

/// Gives the output, and the mean and variance of each group.
static Result layerNorm(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  Dims shape = input.shape();
  ANF_TRY(normAxis, axisOption(call, "begin_norm_axis", shape.size()));
  ANF_TRY(paramsAxis, axisOption(call, "begin_params_axis", shape.size()));
  ANF_TRY(epsilon, call.real("epsilon"));
  Shape groupShape = groupsBefore(shape, normAxis);
  ANF_TRY(scale, floatOperand(call, 1));
  ANF_TRY(shift, floatOperand(call, 2));
  auto fitsRow = [&](const Tensor &row) {
    return row.dtype() == DType::F32 && row.shape() == shape.drop_front(normAxis);
  };
  if (fast::suits(call, input) && normAxis == paramsAxis && fitsRow(scale) && fitsRow(shift)) {
    Doubles mean, variance;
    Tensor output = fast::layerNorm(input, scale, shift, epsilon, mean, variance);
    return tupleResult({output, tensorOfDoubles(DType::F32, groupShape, mean),
                        tensorOfDoubles(DType::F32, groupShape, variance)});
  }
  Offsets groups = broadcastOffsets(groupShape, shape);
  Doubles values = readDoubles(input);
  Moments moments(values, groups, product(groupShape));
  standardize(values, groups, moments.mean, moments.variance, epsilon);
  Dims params = shape.drop_front(paramsAxis);
  ANF_CHECK(scaleAndShift(call, values, broadcastOffsets(params, shape), params));
  return tupleResult({tensorOfDoubles(input.dtype(), shape, values),
                      tensorOfDoubles(DType::F32, groupShape, moments.mean),
                      tensorOfDoubles(DType::F32, groupShape, moments.variance)});
}

static Result l2Normalize(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  ANF_TRY(epsilon, call.real("epsilon"));
  Doubles values = readDoubles(input);
  Lanes lanes(input.shape(), axis);
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    Offsets members = walk(lanes.length, lanes.stride, lanes.offset(lane, 0));
    double squares = 0;
    for (int64_t member : members)
      squares += values[member] * values[member];
    for (int64_t member : members)
      values[member] /= std::sqrt(std::max(squares, epsilon));
  }
  return doubleResult(input.dtype(), input.shape(), values);
}

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferBatchNorm(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  Shape channels = {UnknownDim};
  if (hasRank(input.shape())) {
    ANF_TRY(axis, channelAxis(call, input.shape()));
    channels[0] = input.shape()[axis];
  }
  std::vector<Fact> results = {input};
  for (unsigned index = 1; index < 5; ++index) {
    ANF_TRY(statistic, call.tensorType(index));
    // Outside training, older networks may pass empty statistics.
    if (index < 3)
      ANF_CHECK(mergeShapes(channels, statistic.shape()).moveInto(channels));
    results.push_back(Fact::tensor(statistic.dtype(), channels));
  }
  return Fact::tuple(std::move(results));
}

static Inferred inferBatchNormOfMint(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(mean, call.tensorType(3));
  return Fact::tuple({input, mean, mean});
}

static Inferred inferLayerNorm(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  Fact moment = Fact::tensor(DType::F32, withUnknownDims(input.shape()));
  call.fallBackTo(Fact::tuple({input, moment, moment}));
  ANF_TRY(normAxis, axisIn(call, "begin_norm_axis", input.shape()));
  ANF_TRY(paramsAxis, axisIn(call, "begin_params_axis", input.shape()));
  for (unsigned index : {1, 2}) {
    ANF_TRY(params, call.tensorType(index));
    ANF_CHECK(mergeShapes(input.shape().drop_front(paramsAxis), params.shape()).takeError());
  }
  moment = Fact::tensor(DType::F32, groupsBefore(input.shape(), normAxis));
  return Fact::tuple({input, moment, moment});
}

//===--- Gradients ----------------------------------------------------------------------===//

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
  ANF_TRY(isTraining, call.flag(call.info()->writesOnlyIf));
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

//===--- The table ----------------------------------------------------------------------===//

void addNormalizationOps(Table &table) {
  table.add("BatchNorm", 5, batchNorm, inferBatchNorm, batchNormGradient, CannotFail)
      .writes({3, 4}, "is_training")
      .option("is_training", false)
      .option("epsilon", 1e-5)
      .option("momentum", 0.1)
      .dataFormat();
  table.add("BatchNormExt", 5, batchNormOfMint, inferBatchNormOfMint, batchNormGradient)
      .writes({3, 4}, "training")
      .operand("training", false)
      .operand("momentum", 0.1)
      .operand("epsilon", 1e-5)
      .dataFormat(OptionInfo::Never);
  table.add("LayerNorm", 3, layerNorm, inferLayerNorm, layerNormGradient, CannotFail)
      .option("begin_norm_axis", 1)
      .option("begin_params_axis", 1)
      .option("epsilon", 1e-7);
  table.add("L2Normalize", 1, l2Normalize, inferSame, l2NormalizeGradient, CannotFail)
      .attribute("axis", 0, Encoding::Integers)
      .attribute("epsilon", 1e-4);
}

} // namespace anf::ops
