// Tells the code that an edit left dead from the code that was dead before.
#include "Candidate.h"

namespace anf::reduction {

Candidate::Candidate(Module &module, size_t first, size_t last)
    : TheModule(module), First(first), Last(last) {
  ValueMap<bool> live = findLive({});
  for (Graph &graph : module.graphs()) {
    if (!live[&graph])
      KeptDead.push_back(&graph);
    for (CNode &node : graph.nodes()) {
      Nodes.push_back(&node);
      NumTypedNodes += node.type().isKnown();
      if (!node.hasUses())
        KeptDead.push_back(&node);
    }
  }
}

Type Candidate::typeOf(const Value &value) const {
  Type type = value.type().withoutRefKey();
  return !type.isKnown() && 2 * NumTypedNodes > Nodes.size() ? Type::function() : type;
}

ValueMap<bool> Candidate::findLive(ArrayRef<Value *> otherRoots) const {
  ValueMap<bool> live(TheModule);
  std::vector<Value *> pending = otherRoots.vec();
  pending.push_back(&TheModule.main());
  while (!pending.empty()) {
    Value *value = pending.back();
    pending.pop_back();
    if (value->isErased() || std::exchange(live[value], true))
      continue;
    if (value->graph())
      pending.push_back(value->graph());
    if (auto *node = dyn_cast<CNode>(value))
      llvm::append_range(pending, node->operands());
    else if (auto *graph = dyn_cast<Graph>(value))
      pending.push_back(graph->output());
  }
  return live;
}

void Candidate::sweep() {
  ValueMap<bool> live = findLive(KeptDead);
  for (Graph &graph : TheModule.graphs()) {
    if (!live[&graph])
      graph.dropOperands();
    for (CNode &node : graph.nodes())
      if (!live[&node])
        node.dropOperands();
  }
  for (Graph &graph : llvm::make_early_inc_range(TheModule.graphs())) {
    for (CNode &node : llvm::make_early_inc_range(graph.nodes()))
      if (!live[&node])
        node.erase();
    if (!live[&graph])
      graph.erase();
  }
  TheModule.eraseUnusedConstants();
  TheModule.eraseUnusedPrimitives();
}

} // namespace anf::reduction
