// Free variables, and the nesting that follows from them.
//
// Naming a graph evaluates what it captures, just as a Partial evaluates what it binds.
#ifndef ANF_ANALYSIS_CAPTURES_H
#define ANF_ANALYSIS_CAPTURES_H

#include "anf/IR/ValueMap.h"

namespace anf {

/// The graphs that need the values of `graph`, at any depth, and so are copied or erased with
/// it. Takes time linear in the size of those graphs and of `graph`.
SmallVector<Graph *> nestedGraphs(const Graph &graph);

/// Rewrites never open a closed graph, so the answers stay safe under edits.
class Captures {
public:
  explicit Captures(const Module &module);

  /// Whether any graph uses a value of another.
  bool any() const { return Any; }
  /// Whether the graph, or one that it names, needs a value from outside it. Exact for the
  /// reachable graphs that existed at the start, and cautious for the rest.
  bool mayBeOpen(const Graph *graph) const { return Any && !Closed.lookup(graph); }

  /// The values from outside that naming the graph evaluates, as the module stands now. Takes
  /// time linear in the size of the open graphs that it reaches.
  SmallVector<Value *> freeVariables(Graph &graph) const;

private:
  bool Any = false;
  GraphMap<bool> Closed;
};

} // namespace anf

#endif // ANF_ANALYSIS_CAPTURES_H
