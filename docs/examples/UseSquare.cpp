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
  ANF_TRY(square, buildOp(rewriter, "Square", {x}));
  square->takeName(node);
  rewriter.replace(node, square);
  return Outcome::changed("squares");
}

ANF_PLUGIN(registry) {
  registry.addRewrite("use-square", "Turn x * x into Square(x)", "Mul", useSquare);
}
