#include "anf/Rewrite/DeadCode.h"

#include "anf/Rewrite/Rounds.h"

namespace anf {

static ValueMap<bool> findLive(Module &module, size_t &numNodes, size_t &numGraphs) {
  ValueMap<bool> live(module);
  std::vector<Value *> pending;
  auto mark = [&](Value *value) {
    if (isa<CNode, Graph>(value) && !std::exchange(live[value], true))
      pending.push_back(value);
  };
  mark(&module.main());
  while (!pending.empty()) {
    Value *value = pending.back();
    pending.pop_back();
    if (auto *node = dyn_cast<CNode>(value)) {
      llvm::for_each(node->operands(), mark);
      ++numNodes;
    } else {
      mark(cast<Graph>(value)->output());
      ++numGraphs;
    }
  }
  return live;
}

void removeDeadCode(Rewriter &rewriter) {
  if (rewriter.analyses().knowsNoDeadCode() || !rewriter.mayRewrite())
    return;
  Module &module = rewriter.module();
  uint64_t revision = module.revision();
  size_t liveNodes = 0;
  size_t liveGraphs = 0;
  ValueMap<bool> live = findLive(module, liveNodes, liveGraphs);
  rewriter.count("dead nodes", module.numNodes() - liveNodes);
  rewriter.count("unreachable graphs", module.numGraphs() - liveGraphs);

  if (liveNodes != module.numNodes() || liveGraphs != module.numGraphs()) {
    // Dead values may use each other in any order, so those still used wait for a second round.
    std::vector<CNode *> stillUsed;
    std::vector<Graph *> deadGraphs;
    for (Graph &graph : module.graphs()) {
      if (!live[&graph]) {
        graph.dropOperands();
        deadGraphs.push_back(&graph);
        continue;
      }
      for (CNode &node : llvm::make_early_inc_range(graph.nodes())) {
        if (live[&node])
          continue;
        node.dropOperands();
        node.hasUses() ? stillUsed.push_back(&node) : node.erase();
      }
    }
    for (CNode *node : stillUsed)
      node->erase();
    for (Graph *graph : deadGraphs)
      graph->erase();
  }
  rewriter.count("unused constants", module.eraseUnusedConstants());
  rewriter.count("unused primitives", module.eraseUnusedPrimitives());
  if (module.revision() != revision)
    rewriter.applied(module.main(), "sweeps for dead code");
  rewriter.analyses().noteNoDeadCode();
}

void repeatOnLiveCode(Rewriter &rewriter, function_ref<bool()> sweep) {
  repeatWhileChanging(rewriter, [&] {
    uint64_t revision = rewriter.module().revision();
    removeDeadCode(rewriter);
    if (rewriter.module().revision() != revision)
      rewriter.analyses().clear();
    return sweep();
  });
}

} // namespace anf
