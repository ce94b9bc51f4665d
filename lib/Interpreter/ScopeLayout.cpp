// Works out the scopes that ScopeLayout.h describes.
#include "ScopeLayout.h"

#include "llvm/ADT/SCCIterator.h"

namespace {
struct Vertex {
  const anf::Graph *graph = nullptr;
  llvm::SmallVector<Vertex *, 2> successors;
};
} // namespace

template <> struct llvm::GraphTraits<Vertex *> {
  using NodeRef = Vertex *;
  using ChildIteratorType = Vertex **;
  static NodeRef getEntryNode(Vertex *vertex) { return vertex; }
  static ChildIteratorType child_begin(NodeRef vertex) { return vertex->successors.begin(); }
  static ChildIteratorType child_end(NodeRef vertex) { return vertex->successors.end(); }
};

namespace anf::eval {

bool ScopeLayout::isNeeded(const Module &module) {
  bool found = false;
  for (Graph &graph : module.graphs())
    graph.forEachUse([&](Use &use) { found |= use.isCapture() && !isa<Weight>(use.get()); });
  return found;
}

static ValueMap<bool> findLiveValues(const Module &module) {
  ValueMap<bool> live(module);
  std::vector<const Value *> pending;
  auto reach = [&](const Value *value) {
    if (!std::exchange(live[value], true))
      pending.push_back(value);
  };
  reach(&module.main());
  while (!pending.empty()) {
    const Value *value = pending.back();
    pending.pop_back();
    if (const auto *node = dyn_cast<CNode>(value))
      llvm::for_each(node->operands(), reach);
    else if (const auto *graph = dyn_cast<Graph>(value))
      reach(graph->output());
  }
  return live;
}

/// Only live uses count: a dead node in a nested graph must not make an effect of its parent run.
std::vector<ScopeLayout::Need> ScopeLayout::findNeeds() const {
  std::vector<Need> needs;
  std::vector<const Graph *> path;
  for (const Graph *graph : Nesting.preorder()) {
    path.resize(Nesting.depth(graph));
    path.push_back(graph);
    graph->forEachUse([&](Use &use) {
      const Value *value = use.get();
      if (!(use.user() ? Live.lookup(use.user()) : isLive(graph)) || isa<Weight>(value))
        return;
      const auto *named = dyn_cast<Graph>(value);
      const Graph *owner = named ? Nesting.parent(named) : value->graph();
      if (owner && owner != graph)
        needs.push_back({path[Nesting.depth(owner) + 1], value});
    });
  }
  return needs;
}

void ScopeLayout::findLeaders(const Module &module, ArrayRef<Need> needs) {
  GraphMap<Vertex> vertices(module);
  for (const Graph *graph : Nesting.preorder()) {
    vertices[graph].graph = graph;
    if (const Graph *parent = Nesting.parent(graph))
      vertices[parent].successors.push_back(&vertices[graph]);
  }
  for (const Need &need : needs)
    if (const auto *sibling = dyn_cast<Graph>(need.value))
      vertices[need.child].successors.push_back(&vertices[sibling]);
  for (auto cycle = llvm::scc_begin(&vertices[&module.main()]); !cycle.isAtEnd(); ++cycle)
    for (const Vertex *member : *cycle)
      Leaders[member->graph] = (*cycle).front()->graph;
}

ScopeLayout::ScopeLayout(const Module &module)
    : Nesting(module), Live(findLiveValues(module)), Leaders(module), Contents(module) {
  std::vector<Need> needs = findNeeds();
  findLeaders(module, needs);
  for (const Need &need : needs) {
    const Graph *scope = leader(need.child);
    const auto *sibling = dyn_cast<Graph>(need.value);
    const Value *held = sibling ? leader(sibling) : need.value;
    if (held != scope && Positions.try_emplace({scope, held}, Contents[scope].size()).second)
      Contents[scope].push_back(held);
  }
}

} // namespace anf::eval
