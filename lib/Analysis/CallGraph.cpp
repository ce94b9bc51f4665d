// Kosaraju's algorithm: a depth-first order along the references, then components against them.
#include "anf/Analysis/CallGraph.h"

namespace anf {

namespace {
/// What each graph names. It is gathered from the graphs' uses, which are far fewer than the nodes.
class NamedGraphs {
public:
  explicit NamedGraphs(const Module &module) : Last(module) {
    for (Graph &named : module.graphs())
      for (Use &use : named.uses()) {
        Links.push_back({&named, Last[&use.graph()]});
        Last[&use.graph()] = static_cast<uint32_t>(Links.size());
      }
  }
  /// In the reverse of the module's order.
  template <typename Visit> void forEach(const Graph *caller, Visit visit) const {
    for (uint32_t link = Last.lookup(caller); link != 0; link = Links[link - 1].previous)
      visit(Links[link - 1].named);
  }

private:
  struct Link {
    Graph *named;
    /// An index plus one; 0 ends the list.
    uint32_t previous;
  };
  GraphMap<uint32_t> Last;
  std::vector<Link> Links;
};
} // namespace

CallGraph::CallGraph(const Module &module) : Cycles(module) {
  NamedGraphs namedBy(module);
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
    size_t first = stack.size();
    namedBy.forEach(graph, [&](Graph *named) { stack.emplace_back(named, false); });
    std::reverse(stack.begin() + static_cast<ptrdiff_t>(first), stack.end());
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
          Cycles[members[i]].recursive = HasRecursion = true;
      }
    }
  }
}

} // namespace anf
