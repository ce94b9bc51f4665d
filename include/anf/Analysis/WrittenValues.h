// An older name of MemoryAnalysis.
#ifndef ANF_ANALYSIS_WRITTENVALUES_H
#define ANF_ANALYSIS_WRITTENVALUES_H

#include "anf/Analysis/MemoryAnalysis.h"

namespace anf {

class WrittenValues : public MemoryAnalysis {
public:
  explicit WrittenValues(const Module &module, Doubt doubt = Doubt::Innocent)
      : MemoryAnalysis(module, doubt) {}
  WrittenValues(Module &, AnalysisCache &analyses)
      : MemoryAnalysis(analyses.get<MemoryAnalysis>()) {}
};

} // namespace anf

#endif // ANF_ANALYSIS_WRITTENVALUES_H
