// Forms of the operators on each element, whose inputs the lowering has given one type.
#include "Forms.h"

namespace anf::onnx {

/// Each input is given to ONNX's operator.
static Form directly(StringRef type, std::vector<Setting> settings = {}, int64_t since = 0) {
  return [=](const Site &s) {
    s->needOpset(since);
    SmallVector<Wire *, 3> inputs;
    for (unsigned index = 0; index < s.call().info()->numInputs; ++index)
      inputs.push_back(s[index]);
    return s->op(type, inputs, settings);
  };
}

static Form logical(StringRef type) {
  return [=](const Site &s) {
    SmallVector<Wire *, 2> inputs;
    for (unsigned index = 0; index < s.node().numArgs(); ++index)
      inputs.push_back(s->cast(s[index], DType::Bool));
    return s->op(type, inputs);
  };
}

static Form bitwise(StringRef type) {
  return [=](const Site &s) {
    return s.dtype() == DType::Bool ? logical(type)(s) : directly(s.name(), {}, 18)(s);
  };
}

/// It leaves integers as they are.
static Form rounding(StringRef type) {
  return [=](const Site &s) { return isFloat(s.dtype()) ? s->op(type, s[0]) : s[0]; };
}

static Form withAlpha(StringRef type, StringRef option) {
  return [=](const Site &s) { return s->op(type, s[0], {{"alpha", s.real(option)}}); };
}

/// MindSpore gives the second operand if either is a NaN, and formulas such as Fmax's rely on that.
static Form extreme(StringRef type, StringRef comparison) {
  return [=](const Site &s) {
    return isFloat(s.dtype()) ? s->op("Where", {s->op(comparison, {s[0], s[1]}), s[0], s[1]})
                              : s->op(type, {s[0], s[1]});
  };
}

static Bundle clip(const Site &s) {
  auto bound = [&](StringRef name) {
    return s.isNone(name) ? nullptr : s->cast(s.value(name), s.dtype());
  };
  Wire *least = bound("min"), *most = bound("max"), *x = s.input(0);
  if (least && most && least->shape.empty() && most->shape.empty())
    return s->op("Clip", {x, least, most});
  x = least ? s->op("Max", {x, least}) : x;
  return most ? s->op("Min", {x, most}) : x;
}

/// Of a type that ONNX's random operators have.
static Wire *draw(const Site &s, StringRef type, Wire *sizes) {
  s->warn("the model draws random numbers, which will differ from MindSpore's");
  return s->op(type, s->step("ConstantOfShape", sizes, {}, DType::F32).outputs.front());
}

static void addSamplers(Forms &forms) {
  forms.add("StandardNormal",
            [](const Site &s) { return draw(s, "RandomNormalLike", s.sizes("shape")); });
  forms.add("UniformReal",
            [](const Site &s) { return draw(s, "RandomUniformLike", s.sizes("shape")); });
  forms.add("StandardLaplace", [](const Site &s) {
    auto exponential = [&] {
      Wire *uniform = draw(s, "RandomUniformLike", s.sizes("shape"));
      return s->op("Log", s->op("Sub", {s->number(1, uniform), uniform}));
    };
    return s->op("Sub", {exponential(), exponential()});
  });
  forms.add("UniformInt", [](const Site &s) {
    Wire *least = s->cast(s.value("minval"), DType::F64);
    Wire *range = s->op("Sub", {s->cast(s.value("maxval"), DType::F64), least});
    Wire *uniform = s->cast(draw(s, "RandomUniformLike", s.sizes("shape")), DType::F64);
    return s->cast(s->op("Add", {s->op("Floor", s->op("Mul", {uniform, range})), least}),
                   s.dtype());
  });
  forms.add("Dropout", [](const Site &s) {
    double keep = s.real("keep_prob");
    if (keep == 1)
      return Bundle::of({s[0], s->filled(s->number(1, s[0]), s->shapeOf(s[0]))});
    Wire *uniform = draw(s, "RandomUniformLike", s->shapeOf(s[0]));
    Wire *mask = s->cast(s->op("Less", {uniform, s->number(keep, uniform)}), s.dtype());
    return Bundle::of({s->op("Div", {s->op("Mul", {s[0], mask}), s->number(keep, mask)}), mask});
  });
}

void addElementwiseForms(Forms &forms) {
  for (StringRef name :
       {"Abs",      "Add",      "Acosh", "Asin", "Asinh",      "Atan",    "Atanh", "Cos",
        "Cosh",     "Div",      "Equal", "Erf",  "Exp",        "Greater", "IsInf", "Less",
        "Log",      "Mul",      "Neg",   "Pow",  "Reciprocal", "Sigmoid", "Sin",   "Sinh",
        "Softplus", "Softsign", "Sqrt",  "Sub",  "Tan",        "Tanh"})
    forms.add(name, directly(name));
  for (auto [name, type] : {std::pair("ACos", "Acos"),
                            {"GreaterEqual", "GreaterOrEqual"},
                            {"HSwish", "HardSwish"},
                            {"IsNan", "IsNaN"},
                            {"LessEqual", "LessOrEqual"},

                            {"RealDiv", "Div"},
                            {"SeLU", "Selu"},
                            {"Select", "Where"}})
    forms.add(name, directly(type));
  for (StringRef type : {"And", "Or", "Xor"}) {
    forms.add(("Logical" + type).str(), logical(type));
    forms.add(("Bitwise" + type).str(), bitwise(type));
  }
  forms.add("LogicalNot", logical("Not"));
  forms.add("Maximum", extreme("Max", "Greater"));
  forms.add("Minimum", extreme("Min", "Less"));
  forms.add("Sign", [](const Site &s) {
    Wire *sign = s->op("Sign", s[0]);
    return isFloat(s.dtype()) ? s->op("Where", {s->op("IsNaN", s[0]), s->number(0, sign), sign})
                              : sign;
  });
  forms.add("Floor", rounding("Floor"));
  forms.add("Ceil", rounding("Ceil"));
  forms.add("Rint", rounding("Round"));
  forms.add("Elu", withAlpha("Elu", "alpha"));
  forms.add("CeLU", withAlpha("Celu", "alpha"));
  forms.add("LeakyReLUExt", withAlpha("LeakyRelu", "negative_slope"));
  forms.add("HSigmoid", directly("HardSigmoid", {{"alpha", 1.0 / 6}, {"beta", 0.5}}));
  // For earlier opsets these have rules.
  forms.add("GeLU", directly("Gelu", {{"approximate", "tanh"}}, 20));
  forms.add("GeluExt", [](const Site &s) {
    return directly("Gelu", {{"approximate", s.flag("approximate") ? "tanh" : "none"}}, 20)(s);
  });
  forms.add("ReLU6", [](const Site &s) {
    return s->op("Clip", {s[0], s->number(0, s[0]), s->number(6, s[0])});
  });
  forms.add("ReLU", [](const Site &s) {
    return isFloat(s.dtype()) ? s->op("Relu", s[0]) : s->op("Max", {s[0], s->number(0, s[0])});
  });
  // ONNX's remainder has the divisor's sign for integers, and the dividend's for floats. Rules
  // give the other two.
  forms.add("FloorMod Mod", [](const Site &s) {
    require(isFloat(s.dtype()) == (s.name() == "Mod"), "no rule has lowered it");
    return s->op("Mod", {s[0], s[1]}, {{"fmod", isFloat(s.dtype())}});
  });
  forms.add("ClampScalar ClampTensor", clip);
  forms.add("Cast Identity StopGradient", [](const Site &s) { return s.input(0); });
  forms.add("ScalarCast ScalarToTensor TensorToScalar",
            [](const Site &s) { return s->reshape(s.input(0), Dims()); });
  addSamplers(forms);
}

} // namespace anf::onnx
