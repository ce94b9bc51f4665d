// fuse-swish: Mul(x, Sigmoid(x)) => MySwish(x), an operator of our own.
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Pass/Plugin.h"
#include "anf/Rewrite/Matchers.h"

#include <cmath>

using namespace anf;
using namespace anf::match;

static Outcome fuseSwish(CNode &node, Rewriter &rewriter) {
  Value *x = nullptr;
  if (!op("Mul", op("Sigmoid", any(x)).oneUse(), same(x)).matches(&node))
    return Outcome::noMatch();
  rewriter.retarget(node, rewriter.module().primitive("MySwish"), {x});
  return Outcome::changed("fusions");
}

static Expected<Literal> runSwish(OpCall &call) {
  Expected<Tensor> input = call.tensor(0);
  if (!input)
    return input.takeError();
  std::vector<double> values = readDoubles(*input);
  for (double &value : values)
    value /= 1 + std::exp(-value);
  DType dtype = isFloat(input->dtype()) ? input->dtype() : DType::F32;
  return Literal::tensor(tensorOfDoubles(dtype, input->shape(), values));
}

ANF_PLUGIN(registry) {
  registry.addOperator({.name = "MySwish",
                        .effects = Effects(), // None, so that equal nodes may be merged.
                        .traits = OpInfo::Elementwise | OpInfo::CannotFail,
                        .numInputs = 1,
                        .kernel = runSwish});
  registry.addRewrite("fuse-swish", "Fuse x * Sigmoid(x) into MySwish", "Mul", fuseSwish);
}
