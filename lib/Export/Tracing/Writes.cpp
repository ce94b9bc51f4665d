// What the operators that write compute, as formulas.
#include "Ops/Families/Formulas.h"
#include "Tracer.h"

#include "anf/Ops/PureForms.h"

#include "llvm/ADT/StringMap.h"

namespace anf::tracing {

using namespace ops;

namespace {

/// The operands of an optimizer, which a step changes as its kernel would.
struct Step {
  Formula &operator[](size_t index) { return operands[index]; }

  Composition &options;
  std::vector<Formula> operands;
  /// Unless it is what was written.
  std::optional<Formula> result = std::nullopt;
};

} // namespace

static Formula rootOf(Formula x) { return x.apply("Sqrt"); }
static Formula decayed(Formula old, Formula fresh, Formula keep) {
  return fresh + (old - fresh) * keep;
}

/// Moves `value` towards zero by `amount`, and no further.
static Formula shrunk(Formula value, Formula amount) {
  return value.apply("Sign") * atLeast(absOf(value) - atLeast(amount, 0), 0);
}

/// Updates Adam's two moments, which are at `m` and after it.
static void updateMoments(Step &x, size_t m, size_t beta1, size_t gradient) {
  x[m] = decayed(x[m], x[gradient], x[beta1]);
  x[m + 1] = decayed(x[m + 1], x[gradient] * x[gradient], x[beta1 + 1]);
}

/// Adam's operands from the first moment on.
static Formula adamChange(Step &x, size_t m) {
  enum { V = 1, Beta1Power, Beta2Power, Rate, Beta1, Beta2, Epsilon, Gradient };
  updateMoments(x, m, m + Beta1, m + Gradient);
  Formula rate = x[m + Rate] * rootOf(1 - x[m + Beta2Power]) / (1 - x[m + Beta1Power]);
  Formula direction =
      x.options.flag("use_nesterov") ? decayed(x[m], x[m + Gradient], x[m + Beta1]) : x[m];
  return rate * direction / (rootOf(x[m + V]) + x[m + Epsilon]);
}

static void stepBySign(Step &x, bool isPower) {
  enum { Variable, M, Rate, Base, SignDecay, Beta, Gradient };
  x[M] = decayed(x[M], x[Gradient], x[Beta]);
  Formula agreement = x[SignDecay] * x[Gradient].apply("Sign") * x[M].apply("Sign");
  x[Variable] = x[Variable] - x[Rate] *
                                  (isPower ? expOf(x[Base] * agreement) : x[Base] + agreement) *
                                  x[Gradient];
}

static void stepAdagrad(Step &x, double epsilon) {
  enum { Variable, Squares, Rate, Gradient };
  if (x.options.flag("update_slots"))
    x[Squares] = x[Squares] + x[Gradient] * x[Gradient];
  x[Variable] = x[Variable] - x[Rate] * x[Gradient] / (rootOf(x[Squares]) + epsilon);
}

static void stepSGD(Step &x) {
  enum { Variable, Gradient, Rate, Velocity, Momentum, IsFirstStep };
  Formula change = x[Gradient] + x[Variable] * x.options.real("weight_decay");
  Formula hasMomentum = applyTo("Greater", x[Momentum], 0);
  Formula velocity = where(applyTo("Greater", x[IsFirstStep], 0), change,
                           x[Velocity] * x[Momentum] + change * (1 - x.options.real("dampening")));
  x[Velocity] = where(hasMomentum, velocity, x[Velocity]);
  x[IsFirstStep] = where(hasMomentum, applyTo("Minimum", x[IsFirstStep], 0), x[IsFirstStep]);
  Formula eased = x.options.flag("nesterov") ? change + velocity * x[Momentum] : velocity;
  x[Variable] = x[Variable] - x[Rate] * where(hasMomentum, eased, change);
}

/// The statistics are the fourth and the fifth operand.
static void stepBatchNorm(Step &x, bool isOfMint) {
  Composition &c = x.options;
  int64_t rank = std::ssize(c.dims(c[0], 2));
  int64_t channel = c.literal("data_format").text() == "NHWC" ? rank - 1 : 1;
  Shape axes = axesExcept(channel, rank);
  auto spread = [&](Formula vector) { return alongAxis(vector, channel, rank); };
  Formula input = c[0].castTo(c[3].dtype()), mean = meanOf(input, axes);
  Formula centred = input - spread(mean), variance = meanOf(centred * centred, axes);
  Formula y = centred / spread(rootOf(variance + c.real("epsilon")));
  y = c[1].type().isTensor() ? y * spread(c[1].castTo(y.dtype())) : y;
  y = c[2].type().isTensor() ? y + spread(c[2].castTo(y.dtype())) : y;
  y = y.castTo(c[0].dtype());
  x.result = isOfMint ? c.tuple({y, mean, variance}) : c.tuple({y, c[1], c[2], mean, variance});

  Formula count = input.apply("Size").castTo(DType::F64) / mean.apply("Size").castTo(DType::F64);
  Formula unbias = (count / atLeast(count - 1, 1)).castTo(mean.dtype());
  Formula keep = mean.number(1 - c.real("momentum"));
  x[3] = decayed(c[3], mean, keep);
  x[4] = decayed(c[4], variance * unbias, keep);
}

/// Each names its operands as its kernel does, in Ops/Families/Updates.cpp.
static const llvm::StringMap<void (*)(Step &)> &steps() {
  static const llvm::StringMap<void (*)(Step &)> table = {
      {"BatchNorm", [](Step &x) { stepBatchNorm(x, false); }},
      {"BatchNormExt", [](Step &x) { stepBatchNorm(x, true); }},
      {"SGD", stepSGD},
      {"Adam", [](Step &x) { x[0] = x[0] - adamChange(x, 1); }},
      {"AdamNoUpdateParam", [](Step &x) { x.result = -adamChange(x, 0); }},
      {"ApplyAdagrad", [](Step &x) { stepAdagrad(x, 0); }},
      {"ApplyAdagradV2", [](Step &x) { stepAdagrad(x, x.options.real("epsilon")); }},
      {"ApplyAddSign", [](Step &x) { stepBySign(x, false); }},
      {"ApplyPowerSign", [](Step &x) { stepBySign(x, true); }},
      {"ApplyGradientDescent", [](Step &x) { x[0] = x[0] - x[1] * x[2]; }},
      {"ApplyMomentum",
       [](Step &x) {
         enum { Variable, Velocity, Rate, Gradient, Momentum };
         x[Velocity] = x[Velocity] * x[Momentum] + x[Gradient];
         x[Variable] = x[Variable] - x[Rate] * (x.options.flag("use_nesterov")
                                                    ? x[Gradient] + x[Velocity] * x[Momentum]
                                                    : x[Velocity]);
       }},
      {"AdamWeightDecay",
       [](Step &x) {
         enum { Variable, M, V, Rate, Beta1, Beta2, Epsilon, Decay, Gradient };
         updateMoments(x, M, Beta1, Gradient);
         x[Variable] =
             x[Variable] - x[Rate] * (x[M] / (rootOf(x[V]) + x[Epsilon]) + x[Decay] * x[Variable]);
       }},
      {"ApplyAdamWithAmsgradV2",
       [](Step &x) {
         enum {
           Variable,
           M,
           V,
           Largest,
           Beta1Power,
           Beta2Power,
           Rate,
           Beta1,
           Beta2,
           Epsilon,
           Gradient
         };
         updateMoments(x, M, Beta1, Gradient);
         x[Largest] = applyTo("Maximum", x[Largest], x[V]);
         Formula rate = x[Rate] * rootOf(1 - x[Beta2Power]) / (1 - x[Beta1Power]);
         x[Variable] = x[Variable] - rate * x[M] / (rootOf(x[Largest]) + x[Epsilon]);
       }},
      {"ApplyAdaMax",
       [](Step &x) {
         enum { Variable, M, V, Beta1Power, Rate, Beta1, Beta2, Epsilon, Gradient };
         x[M] = decayed(x[M], x[Gradient], x[Beta1]);
         x[V] = applyTo("Maximum", x[Beta2] * x[V], absOf(x[Gradient]));
         x[Variable] = x[Variable] - x[Rate] / (1 - x[Beta1Power]) * x[M] / (x[V] + x[Epsilon]);
       }},
      {"ApplyAdadelta",
       [](Step &x) {
         enum { Variable, Squares, Changes, Rate, Decay, Epsilon, Gradient };
         x[Squares] = decayed(x[Squares], x[Gradient] * x[Gradient], x[Decay]);
         Formula change =
             rootOf((x[Changes] + x[Epsilon]) / (x[Squares] + x[Epsilon])) * x[Gradient];
         x[Changes] = decayed(x[Changes], change * change, x[Decay]);
         x[Variable] = x[Variable] - x[Rate] * change;
       }},
      {"ApplyAdagradDA",
       [](Step &x) {
         enum { Variable, Sum, Squares, Gradient, Rate, L1, L2, Count };
         x[Sum] = x[Sum] + x[Gradient];
         x[Squares] = x[Squares] + x[Gradient] * x[Gradient];
         Formula pull = x[Sum].apply("Sign") * absOf(x[Sum] - atLeast(x[L1], 0) * x[Count]);
         x[Variable] = -x[Rate] * pull / (x[L2] * x[Count] * x[Rate] + rootOf(x[Squares]));
       }},
      {"ApplyProximalGradientDescent",
       [](Step &x) {
         enum { Variable, Rate, L1, L2, Gradient };
         x[Variable] =
             shrunk(x[Variable] - x[Rate] * x[Gradient], x[Rate] * x[L1]) / (x[Rate] * x[L2] + 1);
       }},
      {"ApplyProximalAdagrad",
       [](Step &x) {
         enum { Variable, Squares, Rate, L1, L2, Gradient };
         x[Squares] = x[Squares] + x[Gradient] * x[Gradient];
         Formula rate = x[Rate] / rootOf(x[Squares]);
         x[Variable] = shrunk(x[Variable] - rate * x[Gradient], rate * x[L1]) / (rate * x[L2] + 1);
       }},
      {"ApplyFtrl",
       [](Step &x) {
         enum { Variable, Squares, Linear, Gradient, Rate, L1, L2, RatePower };
         Formula before = applyTo("Pow", x[Squares], -x[RatePower]);
         x[Squares] = x[Squares] + x[Gradient] * x[Gradient];
         Formula after = applyTo("Pow", x[Squares], -x[RatePower]);
         x[Linear] = x[Linear] + x[Gradient] - (after - before) / x[Rate] * x[Variable];
         x[Variable] = -shrunk(x[Linear], x[L1]) / (after / x[Rate] + x[L2] * 2);
       }},
      {"ApplyRMSProp",
       [](Step &x) {
         enum { Variable, Squares, Velocity, Rate, Gradient, Decay, Momentum, Epsilon };
         x[Squares] = decayed(x[Squares], x[Gradient] * x[Gradient], x[Decay]);
         x[Velocity] =
             x[Velocity] * x[Momentum] + x[Rate] * x[Gradient] / rootOf(x[Squares] + x[Epsilon]);
         x[Variable] = x[Variable] - x[Velocity];
         x.result = x[Variable].filled(0);
       }},
      {"ApplyCenteredRMSProp",
       [](Step &x) {
         enum { Variable, Mean, Squares, Velocity, Gradient, Rate, Decay, Momentum, Epsilon };
         x[Mean] = decayed(x[Mean], x[Gradient], x[Decay]);
         x[Squares] = decayed(x[Squares], x[Gradient] * x[Gradient], x[Decay]);
         Formula variance = x[Squares] - x[Mean] * x[Mean] + x[Epsilon];
         Formula moves = applyTo("Greater", variance, 0);
         x[Velocity] =
             where(moves, x[Velocity] * x[Momentum] + x[Rate] * x[Gradient] / rootOf(variance),
                   x[Velocity]);
         x[Variable] = where(moves, x[Variable] - x[Velocity], x[Variable]);
         x.result = x[Variable].filled(0);
       }},
  };
  return table;
}

/// Gives a tuple of the result and of all that is written.
static Formula takeStep(Composition &c, const OpInfo &info) {
  Step step{c};
  for (unsigned index = 0; index < info.numInputs; ++index) {
    Formula operand = c[index];
    if (isCarried(operand.type()) && !llvm::is_contained(info.writtenOperands, index)) {
      operand = operand.castTo(c[0].dtype());
      operand = countElements(operand.type().shape()) == 1 ? operand.reshape({}) : operand;
    }
    step.operands.push_back(operand);
  }
  steps().lookup(info.name)(step);
  SmallVector<Formula> parts;
  for (unsigned index : info.writtenOperands)
    parts.push_back(step[index]);
  parts.insert(parts.begin(), step.result ? *step.result : c.tuple(parts));
  return c.tuple(parts);
}

/// The new value of the first operand, for an operator that writes no other.
static Formula newTarget(Composition &c, const OpInfo &info) {
  StringRef name = info.name;
  if (name == "InplaceCopy" || startsWith(name, "InplaceFill"))
    return c[1].castTo(c[0].dtype()).broadcastLike(c[0]);
  if (info.definition)
    return info.definition(c);
  bool isByRows = !name.consume_front("ScatterNd");
  c.require(info.kernel && (!isByRows || name.consume_front("Scatter")),
            "no pure operators are known to do what it does");
  return c.op(("TensorScatter" + name).str(),
              {c[0], isByRows ? withNewAxis(c[1], -1) : c[1], c[2]});
}

PureWrite makeWritePure(CNode &node, Program &program) {
  const OpInfo &info = *findOp(node);
  SmallVector<Value *> operands = node.args().vector();
  auto compose = [&](Formula (*formula)(Composition &, const OpInfo &)) {
    return take(Composition::build(program.nodes(), OptionReader(node), operands,
                                   [&](Composition &c) { return formula(c, info); }));
  };
  if (steps().count(info.name)) {
    Value *parts = compose(takeStep);
    PureWrite write{program.item(parts, 0)};
    for (unsigned index : info.writtenOperands)
      write.stored.emplace_back(index, program.item(parts, write.stored.size() + 1));
    return write;
  }

  SmallVector<Type> types(llvm::map_range(operands, std::mem_fn(&Value::type)));
  std::optional<PureForm> form = pureFormOfWrite(info, types);
  Value *value =
      form ? form->build<Value *>(
                 operands, [&](const Literal &literal) { return program.constant(literal); },
                 [&](StringRef name, ArrayRef<Value *> args) { return program.apply(name, args); })
           : compose(newTarget);
  FormulaBuilder &formulas = program.formulas();
  value = program.checked(formulas.of(value).castTo(formulas.of(operands.front()).dtype()));
  return {value, {{0, value}}};
}

} // namespace anf::tracing
