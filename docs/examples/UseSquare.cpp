// use-square: Mul(x, x) => Square(x)
#include "anf/Pass/Plugin.h"
#include "anf/Rewrite/Matchers.h"

using namespace anf;
using namespace anf::match;

static Outcome useSquare(CNode &node, Rewriter &rewriter) {
  Value *x = nullptr;
  if (!op("Mul", any(x), same(x)).matches(&node))
    return Outcome::noMatch();
  if (!x->type().isTensor() || !isFloat(x->type().dtype()))
    return rewriter.decline(node, "the operand may not be a tensor of floats");
  rewriter.retarget(node, rewriter.module().primitive("Square"), {x});
  return Outcome::changed("squares");
}

ANF_PLUGIN(registry) {
  registry.addRewrite("use-square", "Turn x * x into Square(x)", "Mul", useSquare);
}
