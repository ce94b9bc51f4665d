// The loops that tail calls make. An export has no other kind: each graph is a basic block, and its
// tail call is a jump.
#ifndef ANF_ANALYSIS_LOOPS_H
#define ANF_ANALYSIS_LOOPS_H

#include "anf/IR/ValueMap.h"

#include <deque>

namespace anf {

/// A snapshot. It takes time linear in the module, times the depth to which loops nest.
class Loops {
public:
  /// Graphs that can each reach all the others by tail calls. Without the jumps to its headers,
  /// what remains of it is its inner loops.
  struct Loop {
    /// Null for an outermost loop.
    const Loop *parent;
    /// Where it is entered. A `while` or a `for` has one.
    SmallVector<Graph *, 1> headers;
  };

  explicit Loops(const Module &module);
  Loops(const Loops &) = delete;

  /// The call whose result the graph returns, if it does no more with it than wait for it, and
  /// what it calls can be seen. Otherwise null.
  CNode *tailCallOf(const Graph *graph) const { return Blocks.lookup(graph).tailCall; }
  /// The graphs that this call may run.
  ArrayRef<Graph *> successorsOf(const Graph *graph) const {
    return Blocks.lookup(graph).successors;
  }
  /// The number of jumps to the graph, less those that repeat a loop.
  unsigned numEntries(const Graph *graph) const { return Blocks.lookup(graph).numEntries; }
  /// Every other jump goes to a higher rank. The graphs of a loop have consecutive ranks.
  unsigned rankOf(const Graph *graph) const { return Blocks.lookup(graph).rank; }

  /// Outer loops come before their inner ones.
  const std::deque<Loop> &all() const { return Found; }
  /// The innermost loop that has the graph, or null.
  const Loop *loopOf(const Graph *graph) const { return Blocks.lookup(graph).loop; }
  /// The loop of which the graph is a header, or null.
  const Loop *loopHeadedBy(const Graph *graph) const {
    return Blocks.lookup(graph).isHeader ? loopOf(graph) : nullptr;
  }
  bool contains(const Loop &loop, const Graph *graph) const;

private:
  struct Block {
    CNode *tailCall = nullptr;
    SmallVector<Graph *, 2> successors;
    const Loop *loop = nullptr;
    unsigned rank = 0, numEntries = 0;
    bool isHeader = false;
  };

  /// Graphs, within a loop.
  struct Group {
    std::vector<Graph *> graphs;
    const Loop *parent;
    bool isCycle;
  };

  void pushComponents(ArrayRef<Graph *> graphs, const Loop *parent, std::vector<Group> &pending);
  const Loop &addLoop(const Group &cycle);

  GraphMap<Block> Blocks;
  std::deque<Loop> Found;
};

} // namespace anf

#endif // ANF_ANALYSIS_LOOPS_H
