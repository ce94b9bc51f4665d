// Which graphs name which, and so which can reach themselves.
#ifndef ANF_ANALYSIS_CALLGRAPH_H
#define ANF_ANALYSIS_CALLGRAPH_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// Any mention of a graph counts as a call, since a function value may be called. The one in an
/// AnalysisCache follows edits: it sees each new cycle, and may keep one that has been broken.
class CallGraph {
public:
  static constexpr bool FollowsEdits = true;
  /// A snapshot.
  explicit CallGraph(const Module &module);
  CallGraph(Module &module, AnalysisCache &analyses);

  /// The reachable graphs, callers before their callees except within a cycle. After an edit, this
  /// and `isReachable` cost a walk over the uses of all graphs.
  ArrayRef<Graph *> topDown() const { return currentOrder().graphs; }
  bool isReachable(const Graph *graph) const { return currentOrder().reached.lookup(graph); }
  /// Whether the graph can reach itself. Loops are recursion too.
  bool isRecursive(const Graph *graph) const { return componentOf(graph).isRecursive; }
  bool hasRecursion() const {
    catchUp();
    return HasRecursion;
  }
  /// Whether each of the two can reach the other.
  bool inSameCycle(const Graph *a, const Graph *b) const {
    return isRecursive(a) && Numbers.lookup(a) == Numbers.lookup(b);
  }

  /// Gives a new graph the standing of the one that it copies or replaces.
  void inherit(const Graph *graph, const Graph *original);
  Error verify() const;

private:
  struct Order {
    std::vector<Graph *> graphs;
    GraphMap<bool> reached;
    uint64_t revision = 0;
  };
  /// A cycle, or one graph.
  struct Component {
    SmallVector<const Graph *, 1> members;
    /// No graph names one of a lower level, so a cycle lies within one level.
    uint32_t level = 0;
    bool isRecursive = false;
  };
  void findOrder() const;
  const Order &currentOrder() const;
  const Component &componentOf(const Graph *graph) const {
    catchUp();
    return Components[Numbers.lookup(graph)];
  }
  void catchUp() const {
    if (Watch.hasEdits())
      addNewCalls();
  }
  void addNewCalls() const;
  void addCall(const Graph &caller, const Graph &callee) const;
  uint32_t numberOrAdd(const Graph &graph, uint32_t level) const;

  const Module *TheModule;
  mutable EditWatch Watch;
  mutable Order Sorted;
  /// The first stands for every graph that has none.
  mutable std::vector<Component> Components;
  mutable GraphMap<uint32_t> Numbers;
  mutable bool HasRecursion = false;
};

/// Marks the graphs and nodes that the model's output reaches. The rest never run.
ValueMap<bool> findLive(const Module &module);

} // namespace anf

#endif // ANF_ANALYSIS_CALLGRAPH_H
