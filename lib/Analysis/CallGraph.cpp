// Kosaraju's algorithm: a depth-first order along the references, then components against them.
// A new call is checked for a cycle by a search among the levels that it spans.
#include "anf/Analysis/CallGraph.h"

#include "anf/IR/Layout.h"

#include "llvm/ADT/MapVector.h"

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

void CallGraph::findOrder() const {
  NamedGraphs namedBy(*TheModule);
  Sorted = {{}, GraphMap<bool>(*TheModule), TheModule->revision()};
  // The flag marks a graph whose callees are all finished.
  std::vector<std::pair<Graph *, bool>> stack{{&TheModule->main(), false}};
  while (!stack.empty()) {
    auto [graph, isFinished] = stack.back();
    stack.pop_back();
    if (isFinished)
      Sorted.graphs.push_back(graph);
    if (std::exchange(Sorted.reached[graph], true))
      continue;
    stack.emplace_back(graph, true);
    size_t first = stack.size();
    namedBy.forEach(graph, [&](Graph *named) { stack.emplace_back(named, false); });
    std::reverse(stack.begin() + static_cast<ptrdiff_t>(first), stack.end());
  }
  std::reverse(Sorted.graphs.begin(), Sorted.graphs.end());
}

const CallGraph::Order &CallGraph::currentOrder() const {
  if (Watch.isStarted() && Sorted.revision != TheModule->revision())
    findOrder();
  return Sorted;
}

CallGraph::CallGraph(const Module &module) : TheModule(&module), Components(1), Numbers(module) {
  findOrder();
  Components.reserve(Sorted.graphs.size() + 1);
  for (Graph *root : Sorted.graphs) {
    if (Numbers[root] != 0)
      continue;
    uint32_t number = numberOrAdd(*root, Components.size());
    Component &component = Components[number];
    for (size_t i = 0; i < component.members.size(); ++i) {
      for (Use &use : component.members[i]->uses()) {
        Graph *caller = &use.graph();
        if (Sorted.reached[caller] && Numbers[caller] == 0) {
          Numbers[caller] = number;
          component.members.push_back(caller);
        }
        if (Numbers[caller] == number)
          component.isRecursive = HasRecursion = true;
      }
    }
  }
}

CallGraph::CallGraph(Module &module, AnalysisCache &) : CallGraph(module) {
  Watch.start(module, EditWatch::GraphUses);
  if (Sorted.graphs.size() == module.numGraphs())
    return;
  // An edit may bring a dead graph to life.
  for (Graph &graph : module.graphs())
    for (Use &use : graph.uses())
      if (!Sorted.reached[&use.graph()])
        addCall(use.graph(), graph);
}

uint32_t CallGraph::numberOrAdd(const Graph &graph, uint32_t level) const {
  if (Numbers[&graph] == 0) {
    Numbers[&graph] = Components.size();
    Components.push_back({{&graph}, level});
  }
  return Numbers[&graph];
}

void CallGraph::inherit(const Graph *graph, const Graph *original) {
  if (!isRecursive(original) || Numbers[graph] != 0)
    return (void)numberOrAdd(*graph, componentOf(original).level);
  Numbers[graph] = Numbers.lookup(original);
  Components[Numbers[graph]].members.push_back(graph);
}

void CallGraph::addNewCalls() const {
  Watch.drain([&](Use &use) {
    // A graph whose body has moved away returns itself, until it is erased.
    auto *callee = dyn_cast<Graph>(use.get());
    if (callee && (use.user() || callee != &use.graph() || callee->hasOneUse()))
      addCall(use.graph(), *callee);
  });
}

void CallGraph::addCall(const Graph &caller, const Graph &callee) const {
  uint32_t from = numberOrAdd(caller, Components[Numbers[&callee]].level);
  uint32_t to = numberOrAdd(callee, Components[from].level + 1);
  uint32_t level = Components[to].level;
  if (Components[from].level < level || (from == to && Components[to].isRecursive))
    return;

  // What reaches the caller sinks to the callee's level. Each is listed with those that it names.
  llvm::SmallMapVector<uint32_t, SmallVector<uint32_t, 1>, 4> callers;
  callers[from];
  for (size_t index = 0; index < callers.size(); ++index) {
    uint32_t number = callers.begin()[index].first;
    Components[number].level = level;
    for (const Graph *member : Components[number].members)
      for (Use &use : member->uses())
        if (uint32_t above = Numbers[&use.graph()]; above != 0 && Components[above].level >= level)
          callers[above].push_back(number);
  }
  if (!callers.count(to))
    return;

  SmallVector<uint32_t> cycle{to};
  llvm::SmallDenseSet<uint32_t, 8> isInCycle{to};
  for (size_t index = 0; index < cycle.size(); ++index)
    for (uint32_t named : callers[cycle[index]])
      if (isInCycle.insert(named).second)
        cycle.push_back(named);
  uint32_t largest = *std::max_element(cycle.begin(), cycle.end(), [&](uint32_t a, uint32_t b) {
    return Components[a].members.size() < Components[b].members.size();
  });
  Components[largest].isRecursive = HasRecursion = true;
  for (uint32_t number : cycle) {
    if (number == largest)
      continue;
    for (const Graph *member : std::exchange(Components[number].members, {})) {
      Numbers[member] = largest;
      Components[largest].members.push_back(member);
    }
  }
}

Error CallGraph::verify() const {
  CallGraph fresh(*TheModule);
  for (const Component &component : fresh.Components)
    for (const Graph *member : component.members)
      if (component.isRecursive && !inSameCycle(member, component.members.front()))
        return makeError("the call graph has missed a cycle through " + describe(*member));
  return Error::success();
}

ValueMap<bool> findLive(const Module &module) {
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
    if (auto *node = dyn_cast<CNode>(value))
      llvm::for_each(node->operands(), mark);
    else
      mark(cast<Graph>(value)->output());
  }
  return live;
}

} // namespace anf
