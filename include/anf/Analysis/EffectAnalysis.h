// The effects of nodes, of graphs, and of everything that a value needs.
#ifndef ANF_ANALYSIS_EFFECTANALYSIS_H
#define ANF_ANALYSIS_EFFECTANALYSIS_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"
#include "anf/Ops/Effects.h"

namespace anf {

class Captures;
class MemoryAnalysis;

/// Answers are worked out on demand, in linear time over all questions, and err towards more
/// effects. They follow edits by growing.
class EffectAnalysis {
public:
  static constexpr bool FollowsEdits = true;
  EffectAnalysis(Module &module, AnalysisCache &analyses)
      : TheModule(module), Analyses(analyses), Watch(module, EditWatch::Everything), Known(module),
        OfGraphs(module) {}

  /// What the node itself does once its operands are ready. For a call, that is whatever any of
  /// its possible callees does.
  Effects ofNode(const CNode &node);
  /// Whether the node may own a generator: it applies a random operator, rather than calling a
  /// graph that does. A copy of such a node is a different program.
  bool drawsItself(const CNode &node);
  /// What a call of the graph may do, in any graph that it reaches.
  Effects ofGraph(Graph &graph);
  /// What is done to evaluate `value` in one call of its graph: by its node and by all that the
  /// node needs. A parameter is ready beforehand, so it reaches nothing.
  Effects reachedBy(Value *value);

  /// Does nothing: edits are followed without it.
  void forget(const CNode &) {}
  Error verify();

private:
  struct Entry {
    Effects effects;
    bool isSet = false;
  };
  void catchUp();
  /// Whether any answer so far rests on the node.
  bool hasAnswerOn(const CNode &node) const;
  void recheck(Use &use, std::vector<Use *> &pending);
  void restart();
  Effects findOfNode(const CNode &node);
  Effects findOfGraph(Graph &graph);
  Effects findReachedBy(Value *value);
  Effects ofOperator(const CNode &node);
  Effects ofPrimitive(const Primitive &primitive);
  Effects ofUseInModule(const Use &use);
  Effects ofWholeModule();

  Module &TheModule;
  AnalysisCache &Analyses;
  EditWatch Watch;
  /// Null until they are needed. The counts say how much of them the answers rest on.
  const MemoryAnalysis *Memory = nullptr;
  const Captures *Openness = nullptr;
  size_t NumWritten = 0;
  unsigned NumRestarts = 0;
  /// For a node, what it reaches. For a primitive, its own effects.
  ValueMap<Entry> Known;
  GraphMap<Entry> OfGraphs;
  Entry WholeModule;
  /// Of the primitives that are passed around as functions. Set with WholeModule.
  Effects OfPrimitiveValues;
};

} // namespace anf

#endif // ANF_ANALYSIS_EFFECTANALYSIS_H
