// Which values MindSpore's inference may know, and not just the types of.
#ifndef ANF_ANALYSIS_INFERREDVALUES_H
#define ANF_ANALYSIS_INFERREDVALUES_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"

namespace anf {

/// Inference carries constants through operators and into the graphs that they are passed to, and
/// may derive shapes from them. This is a snapshot, which errs towards knowing.
class InferredValues {
public:
  InferredValues(Module &module, AnalysisCache &analyses);

  /// False if the value rests on the data of an input or a weight, on every call.
  bool mayBeKnown(const Value *value) const { return Known.lookup(value); }

private:
  ValueMap<bool> Known;
};

} // namespace anf

#endif // ANF_ANALYSIS_INFERREDVALUES_H
