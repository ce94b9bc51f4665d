// Which weights keep their initial value, and which values are known to hold one.
#ifndef ANF_ANALYSIS_CONSTANTWEIGHTS_H
#define ANF_ANALYSIS_CONSTANTWEIGHTS_H

#include "anf/Analysis/WrittenValues.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// A pass that relies on this should have the trait `PassInfo::FreezesWeights`, since a checkpoint
/// can still change a weight from outside.
///
/// It follows edits. One that changes what a graph is passed costs a walk over all calls, at the
/// next question about a parameter.
class ConstantWeights {
public:
  static constexpr bool FollowsEdits = true;
  ConstantWeights(Module &module, AnalysisCache &analyses);

  /// False only if no operator can write the weight, whether directly, through a Load or a view,
  /// or after it has been passed around in calls, closures and tuples.
  bool mayBeWritten(const Weight &weight) const { return Written.mayBeWritten(&weight); }

  /// The Constant, or the Weight that is never written, that `value` always holds; or null. It
  /// sees through Load and Depend, and through parameters that every caller gives the same.
  Value *sourceOf(Value *value) const;
  /// The data of `sourceOf(value)`, if that is a numeric tensor which the file holds.
  std::optional<Tensor> tensorOf(Value *value) const;

  Error verify() const;

private:
  Value *passedTo(const Value *parameter) const;

  const Module *TheModule;
  MemoryAnalysis Written;
  mutable EditWatch Watch;
  /// For each parameter, its one source, or null. None while it is stale.
  mutable std::optional<ValueMap<Value *>> Passed;
  /// The calls and Partials that pass those sources, and the Loads and Depends on the way.
  mutable ValueMap<bool> Carries;
};

} // namespace anf

#endif // ANF_ANALYSIS_CONSTANTWEIGHTS_H
