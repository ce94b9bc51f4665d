// Losses, and the operators that MindSpore has for their gradients.
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

static Formula weighted(Composition &c, Formula losses) {
  return c.has("weight") ? losses * c.value("weight") : losses;
}

/// `x` where `labels` picks it, along the second axis.
static Formula atLabels(Formula x, Formula labels) {
  return withoutAxis(picked(x, 1, withNewAxis(labels, 1)), 1);
}

static Formula smoothL1(Composition &c) {
  double beta = c.real("beta");
  Formula gap = absOf(c[0] - c[1]), linear = gap - beta / 2, isNear = applyTo("Less", gap, beta);
  return asLoss(c, beta == 0 ? gap : where(isNear, squareOf(gap) / (2 * beta), linear));
}

static Formula entropyOfLogits(Formula x, Formula target) {
  Formula ofZeros = (1 - target) * x;
  return ofZeros + softplusOf(-x);
}

static Formula entropyWithLogits(Composition &c) {
  Formula x = c[0], target = c[1], losses = entropyOfLogits(x, target);
  if (c.has("posWeight")) {
    Formula extra = (c.value("posWeight") - 1) * target;
    losses = losses + extra * softplusOf(-x);
  }
  return asLoss(c, weighted(c, losses));
}

/// MindSpore adds this to what it takes logarithms of, and to a divisor.
static constexpr double EntropyMargin = 1e-12;

static Formula binaryEntropy(Composition &c) {
  Formula ofOnes = c[1] * logOf(c[0] + EntropyMargin), ofZeros = logOf(1 - c[0] + EntropyMargin);
  return asLoss(c, weighted(c, (c[1] - 1) * ofZeros - ofOnes));
}

static Formula divergence(Composition &c, Formula x, Formula target) {
  Formula entropy = applyTo("Xlogy", atLeast(target, 0), absOf(target));
  return asLoss(c, entropy - atLeast(target, 0) * x);
}

/// The weight of each label, which is 0 for an ignored one, and a label that can be looked up.
static std::pair<Formula, Formula> weighLabels(Composition &c, Formula labels, Formula weights) {
  Formula isIgnored = applyTo("Equal", labels, static_cast<double>(c.integer("ignore_index")));
  Formula safe = where(isIgnored, 0, labels);
  return {where(isIgnored, 0, gathered(weights, safe, 0)), safe};
}

static Formula likelihoodLoss(Composition &c) {
  auto [weights, labels] = weighLabels(c, c[1], c[2]);
  Formula losses = -atLabels(c[0], labels) * weights, total = sumOf(weights);
  Literal mode = c.literal("reduction");
  return c.tuple({mode.text() == "none"  ? losses
                  : mode.text() == "sum" ? sumOf(losses)
                                         : sumOf(losses) / total,
                  total});
}

static Formula likelihoodGrad(Composition &c) {
  auto [weights, labels] = weighLabels(c, c[2], c[3]);
  Formula shares = c.literal("reduction").text() == "mean" ? c[1] / c[4] : c[1];
  return c.pullBack(atLabels(c[0], labels), -weights * shares, c[0]);
}

/// With `is_grad`, it gives its own gradient.
static Formula sparseEntropy(Composition &c) {
  Formula loss = -meanOf(atLabels(c[0].apply("LogSoftmax", {{"axis", 1}}), c[1]));
  return c.flag("is_grad") ? c.pullBack(loss, loss.number(1), c[0]) : loss;
}

static Formula multiMargin(Composition &c) {
  Formula x = c[0], labels = withNewAxis(c[1], 1);
  Formula margins = atLeast(x - picked(x, 1, labels) + c.real("margin"), 0);
  margins = where(applyTo("Equal", coordinates(c, x, 1), labels), 0,
                  c.integer("p") == 2 ? squareOf(margins) : margins);
  Formula losses = meanOf(margins, 1);
  return asLoss(c, c.has("weight") ? losses * gathered(c.value("weight"), c[1], 0) : losses);
}

static double logOfSum(double logOfA, double logOfB) {
  auto [low, high] = std::minmax(logOfA, logOfB);
  return std::isinf(low) ? high : high + std::log1p(std::exp(low - high));
}

/// The loss of each sample, and the forward variables by sample, step and state. A state is a
/// label, or a blank before, between or after the labels.
static Inferred inferAlignmentLoss(ShapeCall &call) {
  ANF_TRY(scores, call.rankedType(0));
  ANF_TRY(labels, call.rankedType(1));
  if (scores.shape().size() != 3 || labels.shape().size() != 2)
    return makeError("the scores must have rank 3, and the labels rank 2");
  int64_t batch = scores.shape()[1], longest = labels.shape()[1];
  Shape states = {batch, scores.shape()[0], longest == UnknownDim ? longest : 2 * longest + 1};
  return Fact::tuple({Fact::tensor(scores.dtype(), batch), Fact::tensor(scores.dtype(), states)});
}

static Result alignmentLoss(OpCall &call) {
  ANF_TRY(scores, floatOperand(call, 0));
  ANF_TRY(targets, integerOperand(call, 1));
  ANF_TRY(inputLengths, call.integers("input_lengths"));
  ANF_TRY(targetLengths, call.integers("target_lengths"));
  ANF_TRY(blank, call.integer("blank"));
  ANF_TRY(forgives, call.flag("zero_infinity"));
  if (scores.shape().size() != 3 || targets.shape().size() != 2)
    return makeError("the scores must have rank 3, and the labels rank 2");
  int64_t steps = scores.shape()[0], batch = scores.shape()[1], classes = scores.shape()[2];
  int64_t longest = targets.shape()[1];
  std::vector<int64_t> labels = readIntegers(targets);
  auto fit = [&](Dims lengths, int64_t least, int64_t most) {
    return std::ssize(lengths) == batch &&
           llvm::all_of(lengths, [&](int64_t length) { return length >= least && length <= most; });
  };
  if (targets.shape()[0] != batch || !fit(inputLengths, 1, steps) ||
      !fit(targetLengths, 0, longest))
    return makeError("each sample needs labels and two lengths that are in range");
  Shape states = {batch, steps, 2 * longest + 1};
  ANF_TRY(count, call.checkedCount(states));

  Doubles logs = readDoubles(scores), alpha(count, -HUGE_VAL), losses(batch);
  for (int64_t sample = 0; sample < batch; ++sample) {
    auto labelAt = [&](int64_t state) {
      return state % 2 == 0 ? blank : labels[sample * longest + state / 2];
    };
    auto at = [&](int64_t step, int64_t state) -> double & {
      return alpha[(sample * steps + step) * states[2] + state];
    };
    int64_t lastState = 2 * targetLengths[sample], lastStep = inputLengths[sample] - 1;
    for (int64_t step = 0; step <= lastStep; ++step)
      for (int64_t state = 0; state <= lastState; ++state) {
        if (labelAt(state) < 0 || labelAt(state) >= classes)
          return makeError("a label is out of range");
        double reached = step == 0 && state < 2 ? 0 : -HUGE_VAL;
        int64_t farthest = state >= 2 && labelAt(state) != labelAt(state - 2) ? 2 : 1;
        for (int64_t from = std::max<int64_t>(state - farthest, 0); step > 0 && from <= state;
             ++from)
          reached = logOfSum(reached, at(step - 1, from));
        at(step, state) = reached + logs[(step * batch + sample) * classes + labelAt(state)];
      }
    double loss = -logOfSum(at(lastStep, lastState),
                            lastState == 0 ? -HUGE_VAL : at(lastStep, lastState - 1));
    losses[sample] = forgives && std::isinf(loss) ? 0 : loss;
  }
  return tupleResult({tensorOfDoubles(scores.dtype(), batch, losses),
                      tensorOfDoubles(scores.dtype(), states, alpha)});
}

static Formula tripletMargin(Composition &c) {
  auto distance = [&](unsigned a, unsigned b) {
    return (c[a] - c[b] + c.real("eps"))
        .apply("LinalgVectorNorm", {{"ord", c.real("p")}, {"dim", 1}});
  };
  Formula near = distance(0, 1), far = distance(0, 2);
  return asLoss(
      c,
      atLeast(near - (c.flag("swap") ? applyTo("Minimum", far, distance(1, 2)) : far) + c[3], 0));
}

void addLossOps(Table &table) {
  auto reduces = [](OpDeclaration &op, int64_t since = 2) -> OpDeclaration & {
    return op.option("reduction", "mean", Encoding::Reduction, since);
  };
  constexpr int64_t never = OptionInfo::Never;
  Literal none = Literal::none();
  reduces(
      table.define("L1LossExt", 2, [](Composition &c) { return asLoss(c, absOf(c[0] - c[1])); }));
  reduces(table.define("MSELossExt", 2,
                       [](Composition &c) { return asLoss(c, squareOf(c[0] - c[1])); }));
  reduces(table.define("SoftMarginLoss", 2,
                       [](Composition &c) { return asLoss(c, softplusOf(-c[0] * c[1])); }));
  for (OpDeclaration *op : {&table.define("SmoothL1Loss", 2, smoothL1),
                            &table.define("SmoothL1LossGrad", 3, [](Composition &c) {
                              return c.pullBack(smoothL1(c), c[2], c[0]);
                            })})
    op->option("beta", 1.0).option("reduction", "none", Encoding::Reduction);

  reduces(table.define("BinaryCrossEntropy", 2, binaryEntropy).operand("weight", none));
  reduces(table
              .define("BinaryCrossEntropyGrad", 3,
                      [](Composition &c) {
                        Formula spread = atLeast(c[0] * (1 - c[0]), EntropyMargin);
                        return weighted(c, (c[0] - c[1]) / spread) *
                               c.pullBack(asLoss(c, c[0]), c[2], c[0]);
                      })
              .operand("weight", none));
  reduces(table.define("BCEWithLogitsLoss", 2, entropyWithLogits)
              .operand("weight", none)
              .operand("posWeight", none));
  table.define("SigmoidCrossEntropyWithLogits", 2,
               [](Composition &c) { return entropyOfLogits(c[0], c[1]); });
  table.define("SigmoidCrossEntropyWithLogitsGrad", 3,
               [](Composition &c) { return (c[0].apply("Sigmoid") - c[1]) * c[2]; });
  table.define("SparseSoftmaxCrossEntropyWithLogits", 2, sparseEntropy).attribute("is_grad", false);

  reduces(table.define("KLDivLoss", 2, [](Composition &c) { return divergence(c, c[0], c[1]); }),
          never);
  reduces(table.define(
              "KLDivLossGrad", 3,
              [](Composition &c) { return c.pullBack(divergence(c, c[1], c[2]), c[0], c[1]); }),
          never);
  reduces(table.define("KLDiv", 2,
                       [](Composition &c) {
                         return divergence(c, c[0], c.flag("log_target") ? expOf(c[1]) : c[1]);
                       }),
          0)
      .operand("log_target", false);
  for (const char *name : {"NLLLoss", "NLLLoss2d"})
    reduces(table.define(name, 3, likelihoodLoss)).option("ignore_index", -100);
  reduces(table.define("NLLLossGrad", 5, likelihoodGrad)).option("ignore_index", -100);
  reduces(table.define("MultiMarginLoss", 2, multiMargin).operand("weight", none), never)
      .attribute("p", 1)
      .attribute("margin", 1.0);
  reduces(table.define("TripletMarginLoss", 4, tripletMargin), never)
      .attribute("p", 2)
      .attribute("swap", false)
      .attribute("eps", 1e-6);
  table.add("CTCLossV2", 2, alignmentLoss, inferAlignmentLoss)
      .operand("input_lengths")
      .operand("target_lengths")
      .attribute("blank", 0)
      .attribute("zero_infinity", false);
  table.define("L2Loss", 1, [](Composition &c) { return sumOf(squareOf(c[0])) / 2; });
}

} // namespace anf::ops
