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

void registerFaultyPasses(PassRegistry &registry) {
  auto giveUp = [](PassContext &) { return makeError("gave up"); };
  auto crash = [](PassContext &) -> Error { std::abort(); };
  registry.addFunction("faulty-swap", "Changes the meaning", swapOperands);
  registry.addFunction("faulty-cycle", "Leaves an invalid model", makeCycle);
  registry.addFunction("faulty-halfway", "Is invalid between rewrites", makePassingCycle);
  registry.addFunction("faulty-nest", "Leaves what MindSpore cannot run", nestPartials);
  registry.addFunction("faulty-address", "Is not repeatable", leakAddress);
  registry.addFunction("faulty-restless", "Never settles", wrapAgain);
  registry.addFunction("faulty-claim", "Says that it settles", wrapAgain,
                       PassInfo::Settles | PassInfo::NeedsOptions);
  registry.addFunction("faulty-error", "Fails", giveUp);
  registry.addFunction("faulty-crash", "Crashes", crash, PassInfo::NeedsOptions);
  registry.addFunction("lowering-nest", "May nest, as it says so", nestPartials, PassInfo::Lowers);
  registry.addFunction("lowering-error", "May refuse, as it says so", giveUp, PassInfo::Lowers);
  registry.addFunction("interface-swap", "May change the meaning, as it says so", swapOperands,
                       PassInfo::ChangesInterface);
}

} // namespace anf::property
