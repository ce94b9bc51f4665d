#include "anf/Analysis/Captures.h"

#include "anf/IR/Dominators.h"
#include "anf/IR/Layout.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

/// Calls `visit` on the graph of each use that captures a value of `owner`.
template <typename Visit> static void forEachCapturer(const Graph &owner, Visit visit) {
  auto visitUses = [&](const Value *value) {
    for (Use &use : value->uses())
      if (&use.graph() != &owner)
        visit(&use.graph());
  };
  llvm::for_each(owner.parameters(), visitUses);
  if (owner.isMain())
    llvm::for_each(owner.module().weights(), visitUses);
  for (CNode &node : owner.nodes())
    visitUses(&node);
}

SmallVector<Graph *> nestedGraphs(const Graph &graph) {
  llvm::SmallSetVector<Graph *, 4> nested;
  auto add = [&](Graph *found) {
    if (found != &graph)
      nested.insert(found);
  };
  forEachCapturer(graph, add);
  for (size_t i = 0; i < nested.size(); ++i) {
    forEachCapturer(*nested[i], add);
    for (Use &use : nested[i]->uses())
      add(&use.graph());
  }
  return {nested.begin(), nested.end()};
}

Captures::Captures(Module &module, AnalysisCache &) : Captures(module) {
  Watch.start(module, EditWatch::Captures | (Any ? EditWatch::GraphUses : 0));
}

void Captures::compute() const {
  const Module &module = *TheModule;
  Any = false;
  Closed = {};
  Owners = {};
  for (Graph &graph : module.graphs())
    if (!Any && module.numGraphs() > 1)
      graph.forEachUse([&](Use &use) { Any |= use.isCapture(); });
  if (!Any)
    return;

  Dominators dominators(module);
  for (Graph *graph : dominators.preorder())
    Closed[graph] = true;
  // Outer owners go first, so that a graph found open has had its callers marked as far out as
  // any later owner needs.
  SmallVector<Graph *> pending;
  for (Graph *owner : dominators.preorder()) {
    auto open = [&](Graph *graph) {
      if (graph != owner && std::exchange(Closed[graph], false)) {
        Owners[graph] = owner;
        pending.push_back(graph);
      }
    };
    forEachCapturer(*owner, open);
    while (!pending.empty())
      for (Use &use : pending.pop_back_val()->uses())
        open(&use.graph());
  }
}

/// Looks at the graphs between a capture and the owner of its value.
bool Captures::mayOpenClosedGraph(const Use &use) const {
  // A longer way lies in a deep nest, where a walk for each edit would be quadratic.
  constexpr size_t mostGraphs = 64;
  const Graph *owner = use.get()->graph();
  SmallVector<const Graph *> between;
  auto add = [&](const Graph &graph) {
    if (&graph != owner && std::exchange(Owners[&graph], owner) != owner)
      between.push_back(&graph);
  };
  add(use.graph());
  for (size_t index = 0; index < between.size(); ++index) {
    if (Closed.lookup(between[index]))
      return true;
    if (index == mostGraphs) {
      Closed = {};
      ++NumRestarts;
      Watch.setInterests(0);
      return false;
    }
    for (Use &mention : between[index]->uses())
      add(mention.graph());
  }
  return false;
}

void Captures::checkNewUses() const {
  bool mustRestart = false;
  Watch.drain([&](Use &use) {
    if (mustRestart)
      return;
    if (auto *named = dyn_cast<Graph>(use.get())) {
      // An owner whose body has moved away has handed its values on.
      const Graph *owner = Owners.lookup(named);
      mustRestart = owner && owner != &use.graph() && Closed.lookup(&use.graph()) &&
                    !owner->isErased() && owner->output() != owner;
    } else {
      mustRestart = use.isCapture() && (!Any || mayOpenClosedGraph(use));
    }
  });
  if (!mustRestart)
    return;
  compute();
  ++NumRestarts;
  Watch.setInterests(EditWatch::Captures | EditWatch::GraphUses);
}

Error Captures::verify() const {
  Captures fresh(*TheModule);
  if (fresh.any() && !any())
    return makeError("the analysis of captures has missed that there are some");
  Dominators dominators(*TheModule);
  for (Graph *graph : dominators.preorder())
    if (fresh.mayBeOpen(graph) && !mayBeOpen(graph))
      return makeError("the analysis of captures takes " + describe(*graph) + " for closed");
  return Error::success();
}

SmallVector<Value *> Captures::freeVariables(Graph &graph) const {
  llvm::SmallSetVector<Value *, 8> free;
  // The graph, and the open graphs that it reaches but that are not nested in it.
  llvm::SmallSetVector<Graph *, 4> roots;
  if (mayBeOpen(&graph))
    roots.insert(&graph);
  for (size_t i = 0; i < roots.size(); ++i) {
    SmallVector<Graph *> nested = nestedGraphs(*roots[i]);
    llvm::DenseSet<Graph *> scope(nested.begin(), nested.end());
    scope.insert(roots[i]);
    // From the output, since what only dead nodes capture is never evaluated.
    llvm::SetVector<Value *> live;
    live.insert(roots[i]);
    for (size_t next = 0; next < live.size(); ++next) {
      Value *value = live[next];
      if (auto *named = dyn_cast<Graph>(value)) {
        if (scope.contains(named))
          live.insert(named->output());
        else if (mayBeOpen(named))
          roots.insert(named);
      } else if (value->graph() && !scope.contains(value->graph())) {
        free.insert(value);
      } else if (auto *node = dyn_cast<CNode>(value)) {
        live.insert(node->operands().begin(), node->operands().end());
      }
    }
  }
  return {free.begin(), free.end()};
}

} // namespace anf
