// Which graphs can be reached only through which others. A graph may capture the values of
// exactly the graphs that dominate it.
#ifndef ANF_IR_DOMINATORS_H
#define ANF_IR_DOMINATORS_H

#include "anf/IR/ValueMap.h"

namespace anf {

/// The dominator tree of the graphs, where a graph leads to each graph that it names, and the
/// main graph is the root. Takes nearly linear time.
class Dominators {
public:
  explicit Dominators(const Module &module);

  bool isReachable(const Graph *graph) const { return Nodes.lookup(graph).reachable; }
  /// The nearest other dominator. Null for the main graph and for unreachable ones.
  Graph *parent(const Graph *graph) const { return Nodes.lookup(graph).parent; }
  /// 0 for the main graph.
  unsigned depth(const Graph *graph) const { return Nodes.lookup(graph).depth; }
  /// The nearest graph that dominates both, which must be reachable.
  Graph *common(Graph *a, Graph *b) const;
  /// The reachable graphs, each directly followed by all those that it dominates.
  ArrayRef<Graph *> preorder() const { return Preorder; }

private:
  struct Node {
    Graph *parent = nullptr;
    unsigned depth = 0;
    bool reachable = false;
  };
  GraphMap<Node> Nodes;
  std::vector<Graph *> Preorder;
};

} // namespace anf

#endif // ANF_IR_DOMINATORS_H
