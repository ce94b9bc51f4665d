// Kosaraju's algorithm: a depth-first order along the references, then components against them.
#include "anf/Analysis/CallGraph.h"

namespace anf {

CallGraph::CallGraph(const Module &module) : Cycles(module) {
  GraphMap<bool> entered(module);
  // The flag marks a graph whose callees are all finished.
  std::vector<std::pair<Graph *, bool>> stack{{&module.main(), false}};
  while (!stack.empty()) {
    auto [graph, isFinished] = stack.back();
    stack.pop_back();
    if (isFinished)
      Order.push_back(graph);
    if (std::exchange(entered[graph], true))
      continue;
    stack.emplace_back(graph, true);
    graph->forEachUse([&](Use &use) {
      if (auto *named = dyn_cast<Graph>(use.get()))
        stack.emplace_back(named, false);
    });
  }
  std::reverse(Order.begin(), Order.end());

  unsigned component = 0;
  SmallVector<Graph *> members;
  for (Graph *root : Order) {
    if (isReachable(root))
      continue;
    Cycles[root].component = ++component;
    members.assign({root});
    for (size_t i = 0; i < members.size(); ++i) {
      for (Use &use : members[i]->uses()) {
        Graph *caller = &use.graph();
        if (entered[caller] && !isReachable(caller)) {
          Cycles[caller].component = component;
          members.push_back(caller);
        }
        if (Cycles[caller].component == component)
          Cycles[members[i]].recursive = true;
      }
    }
  }
}

} // namespace anf
