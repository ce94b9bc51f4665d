// Where the copies of graphs came from, over a whole pipeline. It finds a graph whose copies keep
// asking for more copies of it, by whatever path.
#ifndef ANF_LIB_REWRITE_COPYHISTORY_H
#define ANF_LIB_REWRITE_COPYHISTORY_H

#include "anf/IR/Limits.h"
#include "anf/IR/ValueMap.h"

namespace anf {

class CopyHistory {
public:
  explicit CopyHistory(const Module &module) : Entries(module) {}

  /// `copy` was made of `original`, for the sake of a node in `maker` if that is not null.
  void add(const Graph &copy, const Graph &original, const Graph *maker) {
    const Graph *origin = originOf(original);
    ++Entries[origin].numCopies;
    Entries[&copy] = {.origin = origin, .maker = maker};
  }

  /// Whether `maker` ends a long line of copies of `graph`, each made for the one before. Once it
  /// is true of a graph it stays so, since inlining may hide the line, and let it start again.
  bool breedsCopies(const Graph &graph, const Graph &maker) {
    const Graph *origin = originOf(graph);
    if (Entries[origin].breeds || Entries[origin].numCopies < limits::CopyLine.most)
      return Entries[origin].breeds;
    unsigned length = 0;
    const Graph *ancestor = &maker;
    for (unsigned step = 0; ancestor && limits::CopyAncestors.allowsAnother(step); ++step) {
      length += Entries.lookup(ancestor).origin == origin;
      ancestor = Entries.lookup(ancestor).maker;
    }
    return Entries[origin].breeds = !limits::CopyLine.allowsAnother(length);
  }

private:
  struct Entry {
    /// The graph that is no copy, and that this copies at any remove.
    const Graph *origin = nullptr;
    const Graph *maker = nullptr;
    // These two are kept for an origin.
    unsigned numCopies = 0;
    bool breeds = false;
  };
  const Graph *originOf(const Graph &graph) const {
    const Graph *origin = Entries.lookup(&graph).origin;
    return origin ? origin : &graph;
  }

  GraphMap<Entry> Entries;
};

} // namespace anf

#endif // ANF_LIB_REWRITE_COPYHISTORY_H
