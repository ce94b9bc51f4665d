// The semi-NCA algorithm, over graphs numbered from 1 in depth-first order.
#include "anf/IR/Dominators.h"

namespace anf {

namespace {
struct Vertex {
  Graph *graph = nullptr;
  unsigned idom = 0;
  unsigned semi = 0;
  /// The compressed forest: an ancestor, and the vertex of least `semi` on the way to it.
  unsigned ancestor = 0;
  unsigned best = 0;
};
} // namespace

/// The vertex of least `semi` on the path up from `start` through vertices above `limit`.
static unsigned evaluate(std::vector<Vertex> &vertices, unsigned start, unsigned limit) {
  SmallVector<unsigned, 16> path;
  for (unsigned v = start; vertices[v].ancestor > limit; v = vertices[v].ancestor)
    path.push_back(v);
  for (unsigned v : llvm::reverse(path)) {
    Vertex &vertex = vertices[v];
    const Vertex &above = vertices[vertex.ancestor];
    if (vertices[above.best].semi < vertices[vertex.best].semi)
      vertex.best = above.best;
    vertex.ancestor = above.ancestor;
  }
  return vertices[start].best;
}

Dominators::Dominators(const Module &module) : Nodes(module) {
  std::vector<Vertex> vertices(1);
  GraphMap<unsigned> number(module);
  std::vector<std::pair<Graph *, unsigned>> stack{{&module.main(), 0}};
  while (!stack.empty()) {
    auto [graph, from] = stack.back();
    stack.pop_back();
    if (number[graph] != 0)
      continue;
    auto self = static_cast<unsigned>(vertices.size());
    number[graph] = self;
    vertices.push_back({graph, from, self, from, self});
    graph->forEachUse([&](Use &use) {
      if (auto *named = dyn_cast<Graph>(use.get()))
        stack.emplace_back(named, self);
    });
  }

  auto count = static_cast<unsigned>(vertices.size());
  for (unsigned v = count - 1; v > 1; --v)
    for (Use &use : vertices[v].graph->uses())
      if (unsigned from = number[&use.graph()])
        vertices[v].semi = std::min(vertices[v].semi, vertices[evaluate(vertices, from, v)].semi);

  std::vector<SmallVector<unsigned, 2>> children(count);
  for (unsigned v = 2; v < count; ++v) {
    while (vertices[v].idom > vertices[v].semi)
      vertices[v].idom = vertices[vertices[v].idom].idom;
    children[vertices[v].idom].push_back(v);
  }

  SmallVector<unsigned> pending{1};
  while (!pending.empty()) {
    unsigned v = pending.pop_back_val();
    Graph *above = vertices[vertices[v].idom].graph;
    Nodes[vertices[v].graph] = {above, above ? depth(above) + 1 : 0, true};
    Preorder.push_back(vertices[v].graph);
    llvm::append_range(pending, children[v]);
  }
}

Graph *Dominators::common(Graph *a, Graph *b) const {
  while (a != b) {
    Graph *&deeper = depth(a) > depth(b) ? a : b;
    deeper = parent(deeper);
  }
  return a;
}

} // namespace anf
