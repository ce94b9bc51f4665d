// Free variables, and the nesting that follows from them.
//
// Naming a graph evaluates what it captures, just as a Partial evaluates what it binds.
#ifndef ANF_ANALYSIS_CAPTURES_H
#define ANF_ANALYSIS_CAPTURES_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// The graphs that need the values of `graph`, at any depth, and so are copied or erased with
/// it. Takes time linear in the size of those graphs and of `graph`.
SmallVector<Graph *> nestedGraphs(const Graph &graph);

/// The one in an AnalysisCache follows edits. Few of them open a closed graph, and one that does
/// has it start again.
class Captures {
public:
  static constexpr bool FollowsEdits = true;
  /// A snapshot.
  explicit Captures(const Module &module) : TheModule(&module) { compute(); }
  Captures(Module &module, AnalysisCache &analyses);

  /// Whether any graph may use a value of another.
  bool any() const {
    catchUp();
    return Any;
  }
  /// Whether the graph, or one that it names, needs a value from outside it. Exact for the
  /// reachable graphs at the start, and cautious for the rest.
  bool mayBeOpen(const Graph *graph) const { return any() && !Closed.lookup(graph); }
  /// Grows whenever a graph may have turned from closed to open.
  unsigned numRestarts() const {
    catchUp();
    return NumRestarts;
  }

  /// The values from outside that naming the graph evaluates, as the module stands now. Takes
  /// time linear in the size of the open graphs that it reaches.
  SmallVector<Value *> freeVariables(Graph &graph) const;

  bool isExact() const { return !any(); }
  Error verify() const;

private:
  void compute() const;
  void catchUp() const {
    if (Watch.hasEdits())
      checkNewUses();
  }
  void checkNewUses() const;
  bool mayOpenClosedGraph(const Use &use) const;

  const Module *TheModule;
  mutable EditWatch Watch;
  mutable bool Any = false;
  mutable unsigned NumRestarts = 0;
  mutable GraphMap<bool> Closed;
  /// For an open graph, one whose values are known to reach it through open graphs alone.
  mutable GraphMap<const Graph *> Owners;
};

} // namespace anf

#endif // ANF_ANALYSIS_CAPTURES_H
