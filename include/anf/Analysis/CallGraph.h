// Which graphs name which, and so which can reach themselves.
#ifndef ANF_ANALYSIS_CALLGRAPH_H
#define ANF_ANALYSIS_CALLGRAPH_H

#include "anf/IR/ValueMap.h"

namespace anf {

/// Any mention of a graph counts as a call, since a function value may be called. This is a
/// snapshot: a graph made later is in no order, and is not recursive unless it inherits.
class CallGraph {
public:
  explicit CallGraph(const Module &module);

  /// The reachable graphs, callers before their callees except within a cycle.
  ArrayRef<Graph *> topDown() const { return Order; }
  bool isReachable(const Graph *graph) const { return Cycles.lookup(graph).component != 0; }
  /// Whether the graph can reach itself. Loops are recursion too.
  bool isRecursive(const Graph *graph) const { return Cycles.lookup(graph).recursive; }
  bool hasRecursion() const { return HasRecursion; }
  /// Whether each of the two can reach the other.
  bool inSameCycle(const Graph *a, const Graph *b) const {
    return isRecursive(a) && Cycles.lookup(a).component == Cycles.lookup(b).component;
  }

  /// Gives a new graph the standing of the one that it copies or replaces.
  void inherit(const Graph *graph, const Graph *original) {
    Cycle cycle = Cycles.lookup(original);
    Cycles[graph] = cycle;
  }

private:
  struct Cycle {
    unsigned component = 0;
    bool recursive = false;
  };
  GraphMap<Cycle> Cycles;
  std::vector<Graph *> Order;
  bool HasRecursion = false;
};

} // namespace anf

#endif // ANF_ANALYSIS_CALLGRAPH_H
