// A plugin that shows what it shares with the tool, and makes the mistake that $MISTAKE names.
#include "anf/Formats/ONNX/Operators.h"
#include "anf/Ops/CommonRules.h"
#include "anf/Ops/Gradient.h"
#include "anf/Ops/Kernel.h"
#include "anf/Pass/Plugin.h"

#include <cstdlib>

using namespace anf;

namespace {

struct NodeCount {
  NodeCount(Module &module) : value(module.numNodes()) { llvm::errs() << "counting\n"; }
  size_t value;
};

struct Describe : Pass {
  Option<std::string> label{*this, "label", "nodes", "What to call them"};
  Option<bool> fails{*this, "fail", false, "End with an error"};

  Error run(PassContext &context) override {
    size_t count = context.analysis<NodeCount>().value;
    context.report() << count << " " << *label << "\n";
    return *fails ? makeError("failed as asked") : Error::success();
  }
};

Outcome useIdentical(CNode &node, Rewriter &rewriter) {
  if (!isa<Parameter>(node.arg(0)))
    return rewriter.decline(node, "its operand is no parameter");
  rewriter.retarget(node, rewriter.module().primitive("Identical"), {node.arg(0)});
  return Outcome::changed("identities renamed");
}

Expected<Literal> runIdentical(OpCall &call) { return call.operand(0); }

Outcome makeMistake(StringRef kind, CNode &node, Rewriter &rewriter) {
  Value *x = node.arg(0);
  Value *result = x;
  if (kind == "argument") {
    result = node.arg(5);
  } else if (kind == "count") {
    result = rewriter.op("MatMul", {x});
  } else if (kind == "inputs") {
    ANF_TRY(product, buildOp(rewriter, "MatMul", {x, x, x}));
    result = product;
  } else if (kind == "shapes") {
    ANF_TRY(product, buildOp(rewriter, "MatMul", {x, x}));
    result = product;
  } else if (kind == "case") {
    result = rewriter.op("Matmul", {x, x});
  } else if (kind == "null") {
    result = rewriter.op("Neg", {nullptr});
  } else if (kind == "erased") {
    rewriter.replace(node, x);
    result = node.arg(0);
  } else if (kind == "erased-operand") {
    rewriter.replace(node, x);
    result = rewriter.op("Abs", {&node});
  } else if (kind == "self") {
    result = rewriter.op("Abs", {&node});
  } else if (kind == "cycle" || kind == "quiet-cycle") {
    result = rewriter.op("Abs", {rewriter.op("Abs", {&node})});
    if (kind == "quiet-cycle") {
      node.replaceAllUsesWith(result);
      return Outcome::changed();
    }
  } else if (kind == "unknown") {
    ANF_CHECK(OptionReader(*cast<CNode>(x)).integers("shape").takeError());
  }
  rewriter.replace(node, result);
  return Outcome::changed();
}

Error passStraightThrough(GradientCall &call) {
  call.give(0, call.adjoint());
  return Error::success();
}

} // namespace

ANF_PLUGIN(registry) {
  registry.add<Describe>("describe", "Say how many nodes there are");
  registry.addRewrite("use-identical", "Rename Identity", "Identity", useIdentical);
  registry.addOperator({.name = "Identical", .numInputs = 1, .kernel = runIdentical});
  // A second copy of the plugin fails here, and the registry reports that by itself.
  llvm::consumeError(onnx::registerOperator("Identical", {"Same", "org.example", 1}));

  const char *variable = std::getenv("MISTAKE");
  auto [kind, name] = StringRef(variable ? variable : "").split(':');
  registry.addRewrite(
      "mistake", "Go wrong at each Neg", "Neg",
      [kind = kind](CNode &node, Rewriter &rewriter) { return makeMistake(kind, node, rewriter); });
  if (kind == "pass")
    registry.add<Describe>(name, "");
  else if (kind == "operator")
    registry.addOperator({.name = name.str()});
  else if (kind == "gradient")
    registry.addOperator(OpDeclaration(name).gradient(passStraightThrough));
  else if (kind == "kernel")
    registry.addOperator(OpDeclaration(name).kernel(runIdentical).shapeRule(ops::inferSame));
}
