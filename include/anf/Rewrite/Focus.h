// The part of a model that a pass needs to look at again (docs/passes.md).
#ifndef ANF_REWRITE_FOCUS_H
#define ANF_REWRITE_FOCUS_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// Covers the whole model, except in an incremental fixpoint. There it covers what lies near an
/// edit that the pass has not yet seen. The pattern driver goes by it, and a pass with a loop of
/// its own may.
class Focus {
public:
  /// Counts the runs of passes. Time 0 is before any edit.
  using Time = uint32_t;

  explicit Focus(Module &module) : TheModule(module) {}
  /// The one for this pipeline, with the edits so far.
  static Focus &of(AnalysisCache &analyses);

  bool covers(const Graph &graph) const { return isWhole() || OfGraphs.lookup(&graph) >= Since; }
  /// For a node of a graph that is covered.
  bool covers(const CNode &node) const {
    return isWhole() || node.graph()->numNodes() <= SmallGraph ||
           OfNodes.lookup(&node).time >= Since;
  }
  /// Whether it covers any graph but the main one.
  bool coversFunctions() const { return isWhole() || OfFunctions >= Since; }

  /// Starts or stops following edits. While it does not, it covers everything.
  void follow(bool isOn);
  /// Starts a new time, which it returns.
  Time tick();
  /// Covers only what was edited at or after that time.
  void narrowTo(Time since) { Since = since; }

private:
  /// Such a graph is covered as a whole, or not at all.
  static constexpr size_t SmallGraph = 256;
  /// How many users deep an edit may give a pattern something new to match.
  static constexpr uint32_t Depth = 3;
  struct Stamp {
    Time time : 30;
    uint32_t depth : 2;
  };
  bool isWhole() const { return !Watch.isStarted() || OfAll >= Since; }
  void catchUp();
  void stamp(const Graph &graph);
  void stamp(const CNode &node, uint32_t depth);
  void stampUsers(const Value &value, uint32_t depth);
  void stampEdited(const Graph &graph);

  Module &TheModule;
  EditWatch Watch;
  uint64_t Revision = 0;
  Time Now = 0;
  Time Since = 0;
  // When each was last near an edit.
  Time OfAll = 0;
  Time OfFunctions = 0;
  GraphMap<Time> OfGraphs;
  ValueMap<Stamp> OfNodes;
  /// When each graph was itself edited.
  GraphMap<Time> Edited;
};

} // namespace anf

#endif // ANF_REWRITE_FOCUS_H
