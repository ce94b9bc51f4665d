// Value numbering over the whole module.
#ifndef ANF_LIB_ANALYSIS_EQUALVALUES_H
#define ANF_LIB_ANALYSIS_EQUALVALUES_H

#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/EffectAnalysis.h"
#include "anf/Analysis/EqualLeaves.h"
#include "anf/Analysis/TwinTable.h"

namespace anf {

/// Gives each value a leader. Two values with one leader are equal within one call of any graph
/// that dominates both. A leader is only a name: it need not be in scope where its followers are.
class EqualValues {
public:
  explicit EqualValues(AnalysisCache &analyses);

  /// Null for a value of an unreachable graph.
  Value *leaderOf(Value *value);

private:
  Value *findLeader(CNode &node);
  Value *findLeader(const ParameterSlot &slot);
  bool isCarriedAround(Value *argument, const ParameterSlot &slot) const;
  bool isStable(Value *value) const;

  const CallSites &Sites;
  const Captures &TheCaptures;
  const MemoryAnalysis &Written;
  EffectAnalysis &TheEffects;

  EqualLeaves Leaves;
  ValueMap<Value *> Leaders;
  TwinTable Twins;
  llvm::DenseMap<uint32_t, Value *> LeafLeaders;
};

} // namespace anf

#endif // ANF_LIB_ANALYSIS_EQUALVALUES_H
