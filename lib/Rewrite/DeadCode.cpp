#include "anf/Rewrite/DeadCode.h"

#include "anf/Analysis/CallGraph.h"

#include "anf/Rewrite/Rounds.h"

namespace anf {

/// Erases all that is dead, however it is tangled.
static void eraseUnmarked(Module &module) {
  ValueMap<bool> live = findLive(module);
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

/// Erases the nodes without uses, and the operands that this leaves without. It goes through memory
/// in order and looks at no live node's operands, so it takes a fraction of the time of marking.
static void eraseUnusedNodes(Module &module) {
  SmallVector<CNode *> unused;
  for (Graph &graph : module.graphs()) {
    for (CNode &node : graph.nodes()) {
      if (!node.hasUses())
        unused.push_back(&node);
    }
    while (!unused.empty()) {
      CNode *node = unused.pop_back_val();
      for (Use &use : node->operandUses()) {
        if (auto *operand = dyn_cast<CNode>(use.get()); operand && operand->hasOneUse())
          unused.push_back(operand);
        use.set(nullptr);
      }
      node->erase();
    }
  }
}

void removeDeadCode(Rewriter &rewriter) {
  if (rewriter.analyses().knowsNoDeadCode() || !rewriter.mayRewrite())
    return;
  Module &module = rewriter.module();
  uint64_t revision = module.revision();
  size_t numNodes = module.numNodes();
  size_t numGraphs = module.numGraphs();
  eraseUnusedNodes(module);
  // No value of a valid module needs itself, so anything still dead hangs on a dead graph.
  if (CallGraph(module).topDown().size() != numGraphs)
    eraseUnmarked(module);
  rewriter.count("dead nodes", numNodes - module.numNodes());
  rewriter.count("unreachable graphs", numGraphs - module.numGraphs());
  rewriter.count("unused constants", module.eraseUnusedConstants());
  rewriter.count("unused primitives", module.eraseUnusedPrimitives());
  if (module.revision() != revision)
    rewriter.applied(module.main(), "sweeps for dead code");
  rewriter.analyses().noteNoDeadCode();
}

void repeatOnLiveCode(Rewriter &rewriter, function_ref<bool()> sweep) {
  repeatWhileChanging(rewriter, [&] {
    removeDeadCode(rewriter);
    rewriter.analyses().clearIfStale();
    return sweep();
  });
}

} // namespace anf
