// The twin of docs/examples/transpose_into_matmul.py.
#include "anf/Pass/Plugin.h"
#include "anf/Rewrite/Matchers.h"

using namespace anf;
using namespace anf::match;

static Outcome absorbTransposes(CNode &node, Rewriter &rewriter) {
  bool changed = false;
  for (unsigned index : {0U, 1U}) {
    StringRef flag = index == 0 ? "transpose_a" : "transpose_b";
    Value *source = nullptr;
    if (!op("Transpose", any(source)).with("perm", Shape{1, 0}).matches(node.arg(index)))
      continue;
    ANF_TRY(isSet, OptionReader(node).flag(flag));
    ANF_CHECK(setOption(node, flag, Literal::boolean(!isSet)));
    SmallVector<Value *> args = node.args().vector();
    args[index] = source;
    rewriter.retarget(node, node.callee(), args);
    changed = true;
  }
  return changed ? Outcome::changed() : Outcome::noMatch();
}

ANF_PLUGIN(registry) {
  registry.addRewrite("transposes-in-cpp", "Read a transposed operand through MatMul's flag",
                      "MatMul", absorbTransposes);
}
