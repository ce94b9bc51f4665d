// What it takes to run an arm that the program may have skipped.
#ifndef ANF_PASSES_FLATTENSWITCH_SPECULATION_H
#define ANF_PASSES_FLATTENSWITCH_SPECULATION_H

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Views.h"

namespace anf {

/// Judges the arms of one choice in turn, against one limit on their cost.
class Speculation {
public:
  Speculation(Value *selector, uint64_t maxCost, const MemoryAnalysis &written);

  /// Why the graph cannot be run on `args` whatever the choice; null if it can.
  const char *addArm(Graph &graph, ArrayRef<Value *> args);
  /// Likewise for all of the graph but `tail`, a call that gives its result. Select is to pick
  /// among `results`. The graph is null for an arm that has no code of its own.
  const char *addArmUpTo(Graph *graph, const CNode *tail, ArrayRef<Value *> args,
                         ArrayRef<Value *> results);
  /// What every arm gives: a tensor of static shape, or sequences of them.
  const Type &resultType() const { return Result; }

private:
  const char *addBody(Graph &graph, const CNode *tail, ArrayRef<Value *> args);
  const char *addResult(const Type &result);
  const char *addNode(CNode &node);
  Type selectableType(Value *value, const Type &recorded, bool charges);
  void charge(uint64_t work);

  uint64_t CostLeft;
  bool IsTooCostly = false;
  bool MayGuardNonFinite;
  const MemoryAnalysis &Written;
  Type Result;
};

/// The CPU's BroadcastTo takes 8 dimensions, and some of its other kernels one fewer.
bool hasOrdinaryRank(const Type &type);

/// Whether the definition of a switch_layer's index shows that it picks one of `numArms`.
bool isIndexInRange(Value *index, size_t numArms);

} // namespace anf

#endif // ANF_PASSES_FLATTENSWITCH_SPECULATION_H
