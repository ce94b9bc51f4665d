// The activations that are formulas. Unary.cpp has those with kernels of their own.
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

static Formula gated(Composition &c, StringRef axisOption) {
  return c[0].apply("Split", {{"axis", c.integer(axisOption)}, {"output_num", 2}});
}

void addActivationOps(Table &table) {
  table.define("ReLUV3", 1, [](Composition &c) { return c[0].apply("ReLU"); });
  table.define("SeLUExt", 1, [](Composition &c) { return c[0].apply("SeLU"); });
  table.define("MishExt", 1, [](Composition &c) { return c[0].apply("Mish"); });
  table
      .define("EluExt", 1,
              [](Composition &c) { return c[0].apply("Elu", {{"alpha", c.real("alpha")}}); })
      .option("alpha", 1.0);
  table
      .define("HShrink", 1,
              [](Composition &c) {
                return where(applyTo("LessEqual", absOf(c[0]), c.real("lambd")), 0, c[0]);
              })
      .option("lambd", 0.5);
  table
      .define("SoftShrink", 1,
              [](Composition &c) {
                Formula shrunk = c[0] - c[0].apply("Sign") * c.real("lambd");
                return where(applyTo("Greater", absOf(c[0]), c.real("lambd")), shrunk,
                             shrunk.number(0));
              })
      .option("lambd", 0.5);
  table
      .define("Hardtanh", 1,
              [](Composition &c) {
                return c.op("ClampScalar", {c[0]}, {}, {c.value("min_val"), c.value("max_val")});
              })
      .operand("min_val", -1)
      .operand("max_val", 1);
  table
      .define("Threshold", 1,
              [](Composition &c) {
                return where(applyTo("LessEqual", c[0], c.real("threshold")), c.real("value"),
                             c[0]);
              })
      .operand("threshold")
      .operand("value");
  table
      .define("SoftplusExt", 1,
              [](Composition &c) {
                Formula scaled = c[0] * c.real("beta"),
                        isLinear = applyTo("Greater", scaled, c.real("threshold"));
                return where(isLinear, c[0], softplusOf(scaled) / c.real("beta"));
              })
      .operand("beta", 1)
      .operand("threshold", 20);
  // The second result is scratch space for the gradient.
  table.define("LogSigmoid", 1,
               [](Composition &c) { return c.tuple({-softplusOf(-c[0]), expOf(-absOf(c[0]))}); });
  table
      .define("LogSoftmaxExt", 1,
              [](Composition &c) {
                size_t rank = c.dims(c[0]).size();
                int64_t axis = c.has("dim") ? c.integer("dim") : rank == 1 || rank == 3 ? 0 : 1;
                return c[0]
                    .castTo(c.dtype("dtype", c[0].dtype()))
                    .apply("LogSoftmax", {{"axis", axis}});
              })
      .operand("dim", Literal::none())
      .operand("dtype", Literal::none(), Encoding::DType);
  table
      .define("GLU", 1,
              [](Composition &c) {
                Formula halves = gated(c, "axis"), gate = halves.item(1).apply("Sigmoid");
                return halves.item(0) * gate;
              })
      .option("axis", -1);
  table
      .define("Swiglu", 1,
              [](Composition &c) {
                Formula halves = gated(c, "dim"), gate = halves.item(0).apply("SiLU");
                return gate * halves.item(1);
              })
      .operand("dim", -1);
}

} // namespace anf::ops
