// An anf-opt with passes that go wrong in each way, for the tests of the driver.
#include "anf/Driver/OptMain.h"
#include "anf/IR/Views.h"
#include "anf/Passes/Passes.h"

#include <cstdlib>

using namespace anf;

/// Right for Add and Mul, and wrong for Sub.
static Error swapOperands(PassContext &context) {
  Rewriter &rewriter = context.rewriter();
  for (CNode &node : context.module().main().nodes()) {
    if (node.numArgs() != 2) {
      (void)rewriter.decline(node, "it does not have two operands");
    } else if (rewriter.mayRewrite()) {
      node.setOperands(node.callee(), {node.arg(1), node.arg(0)});
      rewriter.applied(node, "swaps");
    }
  }
  return Error::success();
}

static Error makeCycle(PassContext &context) {
  CNode *node = context.module().main().lastNode();
  node->setArg(0, node);
  return Error::success();
}

static Error foldLoads(PassContext &context) {
  for (CNode &node : context.module().main().nodes())
    if (auto load = LoadView::match(&node))
      node.replaceAllUsesWith(context.module().constant(
          Literal::tensor(cast<Weight>(load->reference())->definition().data)));
  return Error::success();
}

static Error addWeight(PassContext &context) {
  context.module().addWeight("added", Tensor::fromBytes(DType::U8, {4096}, std::string(4096, 'x')));
  return Error::success();
}

static Error addParameter(PassContext &context) {
  for (Graph &graph : context.module().graphs())
    graph.addParameter();
  return Error::success();
}

int main(int argc, char **argv) {
  PassRegistry registry;
  registerBuiltinPasses(registry);
  registry.addFunction("swap", "Swap operands", swapOperands);
  registry.addFunction("swap-declared", "Swap operands", swapOperands, PassInfo::ChangesInterface);
  registry.addFunction("make-cycle", "Leave an invalid model", makeCycle);
  registry.addFunction("trusted-cycle", "Leave an invalid model", makeCycle, PassInfo::Trusted);
  registry.addFunction("fold-loads", "Fold weights unasked", foldLoads);
  registry.addFunction("fold-loads-declared", "Fold weights", foldLoads, PassInfo::FreezesWeights);
  registry.addFunction("add-weight", "Make the model longer", addWeight);
  registry.addFunction("add-parameter", "Forget the callers", addParameter);
  registry.addFunction("fail", "Fail", [](PassContext &) { return makeError("it gave up"); });
  registry.addFunction("crash", "Crash", [](PassContext &) -> Error { std::abort(); });
  registry.addPipeline("Z", "A pipeline with a short name", "inline-partials,fixpoint(cse,dce)");
  return optMain(argc, argv, registry);
}
