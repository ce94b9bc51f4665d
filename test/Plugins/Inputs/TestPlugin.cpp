// A plugin that shows what it shares with the tool, and makes the mistake that $MISTAKE names.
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

} // namespace

ANF_PLUGIN(registry) {
  registry.add<Describe>("describe", "Say how many nodes there are");
  registry.addRewrite("use-identical", "Rename Identity", "Identity", useIdentical);
  registry.addOperator({.name = "Identical", .numInputs = 1, .kernel = runIdentical});

  const char *variable = std::getenv("MISTAKE");
  auto [kind, name] = StringRef(variable ? variable : "").split(':');
  if (kind == "pass")
    registry.add<Describe>(name, "");
  else if (kind == "operator")
    registry.addOperator({.name = name.str()});
}
