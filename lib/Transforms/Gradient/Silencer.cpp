#include "Silencer.h"

#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"

namespace anf::gradient {

/// Whether the node is a Print that is only waited for.
static bool isRemovable(const CNode &node) {
  auto isWait = [](const Use &use) {
    return isWaitOf<Builtin::UpdateState>(use) || isWaitOf<Builtin::Depend>(use);
  };
  return node.opName() == "Print" && llvm::all_of(node.uses(), isWait);
}

/// Only such a call can be pointed at silent copies.
static bool callsNamedGraphs(const CNode &node) {
  SmallVector<Value *> callees;
  return calledValue(node) && possibleCallees(calledValue(node), callees) &&
         llvm::all_of(callees, [](Value *callee) { return isa<Graph>(callee); });
}

Silencer::Silencer(Rewriter &rewriter, EffectAnalysis &effects) : TheRewriter(rewriter) {
  constexpr Effects allowed = Effects::Reads | Effects::IO;
  SmallVector<Graph *> loud;
  for (Graph &graph : llvm::drop_begin(rewriter.module().graphs())) {
    Effects own = effects.ofGraph(graph);
    MayRunAgain[&graph] = (own | allowed) == allowed;
    Prints[&graph] = own.has(Effects::IO);
    auto staysLoud = [&](CNode &node) {
      return effects.ofNode(node).has(Effects::IO) && !isRemovable(node) && !callsNamedGraphs(node);
    };
    if (Prints[&graph] && llvm::any_of(graph.nodes(), staysLoud))
      loud.push_back(&graph);
  }
  GraphMap<bool> isLoud;
  while (!loud.empty()) {
    Graph *graph = loud.pop_back_val();
    MayRunAgain[graph] = false;
    if (!std::exchange(isLoud[graph], true))
      for (Use &use : graph->uses())
        loud.push_back(&use.graph());
  }
}

void Silencer::silence(Graph &graph) {
  SmallVector<Graph *> pending{&graph};
  while (!pending.empty()) {
    Graph &current = *pending.pop_back_val();
    for (CNode &node : llvm::make_early_inc_range(current.nodes())) {
      if (isRemovable(node)) {
        node.replaceAllUsesWith(TheRewriter.constant(Literal::ioMonad()));
        node.erase();
      }
    }
    current.forEachUse([&](Use &use) {
      auto *named = dyn_cast<Graph>(use.get());
      if (!named || !Prints.lookup(named))
        return;
      if (!Copies.lookup(named)) {
        pending.push_back(cloneGraphAlone(TheRewriter, *named));
        Copies[named] = pending.back();
      }
      use.set(Copies[named]);
    });
  }
}

} // namespace anf::gradient
