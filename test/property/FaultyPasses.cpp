#include "Properties.h"

namespace anf::property {

static Error swapOperands(PassContext &context) {
  for (Graph &graph : context.module().graphs())
    for (CNode &node : graph.nodes())
      if (node.opName() == "Sub")
        node.setOperands(node.callee(), {node.arg(1), node.arg(0)});
  return Error::success();
}

static Error nestPartials(PassContext &context) {
  for (Graph &graph : context.module().graphs())
    for (CNode &node : graph.nodes())
      if (auto partial = PartialView::match(&node))
        node.setArg(0, Builder(node).partial(partial->target(), {}));
  return Error::success();
}

static CNode *wrapOutput(Graph &graph) {
  CNode *wrapper = Builder(graph).depend(graph.output(), graph.output());
  graph.setOutput(wrapper);
  return wrapper;
}

static Error makeCycle(PassContext &context) {
  CNode *wrapper = wrapOutput(context.module().main());
  wrapper->setArg(1, wrapper);
  return Error::success();
}

/// The first of its two rewrites leaves a cycle, which the second removes.
static Error makePassingCycle(PassContext &context) {
  CNode *wrapper = wrapOutput(context.module().main());
  for (Value *dependency : {static_cast<Value *>(wrapper), wrapper->arg(0)}) {
    if (!context.rewriter().mayRewrite())
      break;
    wrapper->setArg(1, dependency);
    context.rewriter().applied(*wrapper, "rewrites");
  }
  return Error::success();
}

static Error wrapAgain(PassContext &context) {
  wrapOutput(context.module().main());
  return Error::success();
}

static Error leakAddress(PassContext &context) {
  Graph &main = context.module().main();
  wrapOutput(main)->setScope(context.module().save(Twine(reinterpret_cast<uintptr_t>(&main))));
  return Error::success();
}

/// Adds one to the tensor once the result is ready.
static void incrementAtEnd(Graph &main, Value *tensor) {
  Builder build(main);
  Value *one = build.constant(Literal::integer(1));
  Value *token = build.updateState(build.constant(Literal::uMonad()), main.output());
  Value *write = build.op("InplaceAddsExt", {tensor, one, one, token}, tensor->type());
  main.setOutput(build.depend(main.output(), build.updateState(token, write)));
}

static Error writeInput(PassContext &context) {
  Graph &main = context.module().main();
  incrementAtEnd(main, main.parameter(0));
  return Error::success();
}

static Error writeConstant(PassContext &context) {
  Module &module = context.module();
  Literal zero = Literal::tensor(Tensor::fromElements<float>(DType::F32, {}, {0.0F}));
  incrementAtEnd(module.main(), module.createConstant(*module.record(zero)));
  return Error::success();
}

namespace {

/// Claims to follow edits, and does not.
struct StaleCount {
  static constexpr bool FollowsEdits = true;
  explicit StaleCount(Module &module) : module(module), count(module.numNodes()) {}
  bool isExact() const { return false; }
  Error verify() const {
    return count == module.numNodes() ? Error::success() : makeError("the count is stale");
  }

  const Module &module;
  size_t count;
};

} // namespace

static Error outdateAnalysis(PassContext &context) {
  context.rewriter().analysis<StaleCount>();
  if (context.rewriter().mayRewrite())
    context.rewriter().applied(*wrapOutput(context.module().main()), "rewrites");
  return Error::success();
}

void registerFaultyPasses(PassRegistry &registry) {
  auto giveUp = [](PassContext &) { return makeError("gave up"); };
  auto crash = [](PassContext &) -> Error { std::abort(); };
  registry.addFunction("faulty-swap", "Changes the meaning", swapOperands);
  registry.addFunction("faulty-cycle", "Leaves an invalid model", makeCycle);
  registry.addFunction("faulty-halfway", "Is invalid between rewrites", makePassingCycle);
  registry.addFunction("faulty-nest", "Leaves what MindSpore cannot run", nestPartials);
  registry.addFunction("faulty-constant", "Writes what MindSpore would not reset", writeConstant,
                       PassInfo::NeedsOptions);
  registry.addFunction("faulty-input", "Changes an input", writeInput, PassInfo::NeedsOptions);
  registry.addFunction("faulty-stale", "Leaves an analysis out of date", outdateAnalysis,
                       PassInfo::NeedsOptions);
  registry.addFunction("faulty-address", "Is not repeatable", leakAddress);
  registry.addFunction("faulty-restless", "Never settles", wrapAgain);
  registry.addFunction("faulty-claim", "Says that it settles", wrapAgain,
                       PassInfo::Settles | PassInfo::NeedsOptions);
  registry.addFunction("faulty-error", "Fails", giveUp);
  registry.addFunction("faulty-crash", "Crashes", crash, PassInfo::NeedsOptions);
  registry.addFunction("lowering-nest", "May nest, as it says so", nestPartials, PassInfo::Lowers);
  registry.addFunction("lowering-error", "Refuses for no listed reason", giveUp, PassInfo::Lowers);
  registry.addFunction("interface-swap", "May change the meaning, as it says so", swapOperands,
                       PassInfo::ChangesInterface);
}

} // namespace anf::property
