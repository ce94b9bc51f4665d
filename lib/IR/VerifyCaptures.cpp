// The rules for free variables:
//  - A graph captures only from graphs that every path from the main graph to it passes through.
//  - No value depends on itself by way of a graph that captures it.
//  - Unreachable graphs, which have no scope, at least do not capture from each other in a cycle.
#include "Problems.h"
#include "anf/IR/Dominators.h"

namespace anf {

namespace {

/// Edges between values, and a search for the cycles that they form.
class CycleFinder {
public:
  explicit CycleFinder(const Module &module) : Edges(module), States(module) {}
  void addEdge(const Value *from, const Value *to) {
    if (Edges[from].empty())
      Sources.push_back(from);
    Edges[from].push_back(to);
  }
  /// A value that is on a cycle and that `counts` accepts, or null. Tarjan's algorithm.
  const Value *find(function_ref<bool(const Value *)> counts);

private:
  struct State {
    unsigned index = 0;
    unsigned low = 0;
    unsigned nextEdge = 0;
    bool finished = false;
  };
  ValueMap<SmallVector<const Value *, 1>> Edges;
  ValueMap<State> States;
  std::vector<const Value *> Sources;
};

} // namespace

const Value *CycleFinder::find(function_ref<bool(const Value *)> counts) {
  unsigned clock = 0;
  std::vector<const Value *> path;
  std::vector<const Value *> unfinished;
  auto enter = [&](const Value *value) {
    States[value].index = States[value].low = ++clock;
    path.push_back(value);
    unfinished.push_back(value);
  };
  for (const Value *source : Sources) {
    if (States[source].index == 0)
      enter(source);
    while (!path.empty()) {
      const Value *value = path.back();
      State &state = States[value];
      if (state.nextEdge < Edges[value].size()) {
        const Value *next = Edges[value][state.nextEdge];
        if (States[next].index == 0) {
          enter(next);
          continue;
        }
        if (!States[next].finished)
          state.low = std::min(state.low, States[next].low);
        ++state.nextEdge;
        continue;
      }
      path.pop_back();
      if (state.low != state.index)
        continue;
      bool isCycle = unfinished.back() != value;
      while (!state.finished) {
        if (isCycle && counts(unfinished.back()))
          return unfinished.back();
        States[unfinished.back()].finished = true;
        unfinished.pop_back();
      }
    }
  }
  return nullptr;
}

void verifyCaptures(const Module &module, Problems &problems) {
  Dominators dominators(module);
  // Every dependency is an edge within one family: a graph's nodes and its children in the
  // dominator tree, where a child stands for all that it dominates. Recursion then makes cycles
  // of graphs alone, and a cycle through a node is a value that needs itself.
  CycleFinder dependencies(module);
  std::vector<Graph *> path;
  for (Graph *graph : dominators.preorder()) {
    path.resize(dominators.depth(graph));
    path.push_back(graph);
    graph->forEachUse([&](Use &use) {
      Value *value = use.get();
      auto *named = dyn_cast<Graph>(value);
      Graph *family = named ? dominators.parent(named) : value->graph();
      if (!family)
        return;
      unsigned depth = dominators.depth(family);
      const Value &user = use.user() ? *use.user() : *static_cast<Value *>(graph);
      if (depth >= path.size() || path[depth] != family)
        problems.add(user, "it captures " + describe(*value) +
                               ", but can be reached without passing through that graph");
      else if (family != graph)
        dependencies.addEdge(path[depth + 1], value);
      else if (use.user())
        dependencies.addEdge(use.user(), value);
    });
  }
  for (Graph &graph : module.graphs())
    if (!dominators.isReachable(&graph))
      graph.forEachUse([&](Use &use) {
        if (use.isCapture())
          dependencies.addEdge(&graph, use.get()->graph());
      });

  const Value *circular = dependencies.find([&](const Value *value) {
    return !isa<Graph>(value) || !dominators.isReachable(cast<Graph>(value));
  });
  if (circular)
    problems.add(*circular, "it depends on itself, through a capture");
}

} // namespace anf
