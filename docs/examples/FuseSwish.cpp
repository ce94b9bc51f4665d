// fuse-swish: Mul(x, Sigmoid(x)) => MySwish(x), an operator of our own.
#include "anf/Ops/CommonRules.h"
#include "anf/Ops/Elements.h"
#include "anf/Pass/Plugin.h"
#include "anf/Rewrite/Matchers.h"

#include <cmath>

using namespace anf;
using namespace anf::match;

static Outcome fuseSwish(CNode &node, Rewriter &rewriter) {
  Value *x = nullptr;
  if (!op("Mul", op("Sigmoid", any(x)).oneUse(), same(x)).matches(&node))
    return Outcome::noMatch();
  if (!x->type().isTensor() || !isFloat(x->type().dtype()))
    return rewriter.decline(node, "the operand may not be a tensor of floats");
  rewriter.retarget(node, rewriter.module().primitive("MySwish"), {x});
  return Outcome::changed("fusions");
}

static Expected<Literal> runSwish(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  std::vector<double> values = readDoubles(input);
  for (double &value : values)
    value /= 1 + std::exp(-value);

  return Literal::tensor(tensorOfDoubles(input.dtype(), input.shape(), values));
}

ANF_PLUGIN(registry) {
  registry.addOperator(OpDeclaration("MySwish", 1)
                           .kernel(runSwish)
                           .shapeRule(ops::inferSame)
                           .traits(OpInfo::Elementwise | OpInfo::CannotFail));
  registry.addRewrite("fuse-swish", "Fuse x * Sigmoid(x) into MySwish", "Mul", fuseSwish);
}
