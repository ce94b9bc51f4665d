// The operators that MindSpore has for gradients, which an exported training step holds. Those of
// convolutions, pools, resizes, paddings, normalizations and losses are with their families.
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

/// The gradient of a unary operator, with the options of the one that is being defined.
static Formula backThrough(Composition &c, StringRef opName, Formula x, Formula dy,
                           ArrayRef<Attribute> options = {}) {
  return c.pullBack(x.apply(opName, options), dy, x);
}

/// An operand that no other is, to take a gradient with respect to.
static Formula distinct(Formula x) { return x.apply("Identity"); }

template <bool IsMax> static Formula extremeGrad(Composition &c) {
  Formula a = distinct(c[0]), b = distinct(c[1]), y = applyTo(IsMax ? "Maximum" : "Minimum", a, b);
  return c.tuple({c.pullBack(y, c[2], a), c.pullBack(y, c[2], b)});
}

static void addSlopes(Table &table) {
  // From the input, and then the adjoint.
  table.define("AbsGrad", 2, [](Composition &c) { return backThrough(c, "Abs", c[0], c[1]); });
  table.define("ACosGrad", 2, [](Composition &c) { return backThrough(c, "ACos", c[0], c[1]); });
  table.define("AsinGrad", 2, [](Composition &c) { return backThrough(c, "Asin", c[0], c[1]); });
  table.define("AtanGrad", 2, [](Composition &c) { return backThrough(c, "Atan", c[0], c[1]); });
  // From the result, and then the adjoint.
  table.define("AcoshGrad", 2, [](Composition &c) { return c[1] / c[0].apply("Sinh"); });
  table.define("AsinhGrad", 2, [](Composition &c) { return c[1] / c[0].apply("Cosh"); });
  table.define("RsqrtGrad", 2, [](Composition &c) { return c[0] * c[0] * c[0] * c[1] * -0.5; });
  for (const char *name : {"ReciprocalGrad", "InvGrad"})
    table.define(name, 2, [](Composition &c) { return -squareOf(c[0]) * c[1]; });
  // From the adjoint, and then the input.
  table.define("HSigmoidGrad", 2,
               [](Composition &c) { return backThrough(c, "HSigmoid", c[1], c[0]); });
  table.define("HSwishGrad", 2,
               [](Composition &c) { return backThrough(c, "HSwish", c[1], c[0]); });
  table.define("ReLU6Grad", 2, [](Composition &c) { return backThrough(c, "ReLU6", c[1], c[0]); });
  table.define("SiLUGrad", 2, [](Composition &c) { return backThrough(c, "SiLU", c[1], c[0]); });
  table.define("SoftplusGrad", 2,
               [](Composition &c) { return backThrough(c, "Softplus", c[1], c[0]); });
  table
      .define("FastGeLUGrad", 2,
              [](Composition &c) { return backThrough(c, "FastGeLU", c[1], c[0]); })
      .alsoSpelled("FastGeluGrad");
  table.define("GeLUGrad", 3, [](Composition &c) { return backThrough(c, "GeLU", c[1], c[0]); })
      .alsoSpelled("GeluGrad");
  table
      .define("HShrinkGrad", 2,
              [](Composition &c) {
                return backThrough(c, "HShrink", c[1], c[0], {{"lambd", c.real("lambd")}});
              })
      .option("lambd", 0.5);
  table
      .define("SoftShrinkGrad", 2,
              [](Composition &c) {
                return backThrough(c, "SoftShrink", c[1], c[0], {{"lambd", c.real("lambd")}});
              })
      .option("lambd", 0.5);
  table
      .define("LogitGrad", 2,
              [](Composition &c) {
                return backThrough(c, "Logit", c[1], c[0], {{"eps", c.real("eps")}});
              })
      .option("eps", -1.0);
  table
      .define("GluGrad", 2,
              [](Composition &c) {
                return backThrough(c, "GLU", c[1], c[0], {{"axis", c.integer("axis")}});
              })
      .option("axis");
  // From the adjoint, and then the result.
  table.define("EluGrad", 2,
               [](Composition &c) { return c[0] * (applyTo("Minimum", c[1], 0) + 1); });
}

void addBackwardOps(Table &table) {
  addSlopes(table);
  table.define("MaximumGrad", 3, extremeGrad<true>).option("grad_x", true).option("grad_y", true);
  table.define("MinimumGrad", 3, extremeGrad<false>).option("grad_x", true).option("grad_y", true);
  table.define("PReLUGrad", 3, [](Composition &c) {
    Formula y = applyTo("PReLU", c[1], c[2]);
    return c.tuple({c.pullBack(y, c[0], c[1]), c.pullBack(y, c[0], c[2])});
  });
  table
      .define("LogSoftmaxGrad", 2,
              [](Composition &c) {
                Formula total = sumOf(c[1], c.integer("axis"), true);
                return c[1] - expOf(c[0]) * total;
              })
      .option("axis", -1);
  // From the input, the result and the adjoint.
  table
      .define("L2NormalizeGrad", 3,
              [](Composition &c) {
                Shape axis = c.integers("axis");
                Formula norm =
                    atLeast(sumOf(squareOf(c[0]), axis, true).apply("Sqrt"), c.real("epsilon"));
                return (c[2] - c[1] * sumOf(c[1] * c[2], axis, true)) / norm;
              })
      .attribute("axis", 0)
      .attribute("epsilon", 1e-4);
  table
      .define("DropoutGrad", 2,
              [](Composition &c) { return c[0] * c[1].castTo(c[0].dtype()) / c.real("keep_prob"); })
      .attribute("keep_prob", 0.5);
  table
      .define("FlattenGrad", 1,
              [](Composition &c) { return c.op("Reshape", {c[0]}, {}, c.value("shape")); })
      .operand("shape");
  table
      .define("SliceGrad", 2,
              [](Composition &c) {
                return backThrough(c, "Slice", c[1], c[0],
                                   {{"begin", c.literal("begin")}, {"size", c.literal("size")}});
              })
      .operand("begin")
      .operand("size");
  table
      .define("StridedSliceGrad", 1,
              [](Composition &c) {
                std::vector<Attribute> options;
                for (const OptionInfo &option : findOp("StridedSlice")->options)
                  options.emplace_back(option.name, c.literal(option.name));
                return backThrough(c, "StridedSlice", zerosOf(c, c.integers("shape"), c[0].dtype()),
                                   c[0], options);
              })
      .operand("shape")
      .operand("begin")
      .operand("end")
      .operand("strides")
      .attribute("begin_mask", 0)
      .attribute("end_mask", 0)
      .attribute("ellipsis_mask", 0)
      .attribute("new_axis_mask", 0)
      .attribute("shrink_axis_mask", 0);
  table
      .define("GatherDGradV2", 1,
              [](Composition &c) {
                return c.op("TensorScatterElements", {c[0].filled(0), c[2], c[3]},
                            {{"axis", c.integer("dim")}, {"reduce", 1}});
              })
      .operand("dim")
      .operand("index")
      .operand("adjoint");
  table
      .define("MaskedSelectGrad", 3,
              [](Composition &c) {
                return c.pullBack(applyTo("MaskedSelect", c[0], c[1]), c[2], c[0]);
              })
      .shapeRule(inferSame);
}

} // namespace anf::ops
