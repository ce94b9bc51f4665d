// When a constant that is written in place gets its value (docs/memory.md, "Constants").
#ifndef ANF_LIB_ANALYSIS_MEMORY_WRITTENCONSTANTS_H
#define ANF_LIB_ANALYSIS_MEMORY_WRITTENCONSTANTS_H

#include "anf/Analysis/MemoryAnalysis.h"

namespace anf::memory {

struct WrittenConstant {
  Constant *constant;
  /// Each call of this graph starts with the constant's own value. `uses` are inside such a call.
  Graph *home;
  SmallVector<Use *, 2> uses;
  /// Whether that may happen more than once in a run, as for the counter of an inner loop.
  bool isRenewed;
};

/// The tensors among the constants that `memory` finds written, in the module's order. One
/// comes once for each loop that renews it, since the exporter makes several versions of a loop.
std::vector<WrittenConstant> findWrittenConstants(const Module &module,
                                                  const MemoryAnalysis &memory);

} // namespace anf::memory

#endif // ANF_LIB_ANALYSIS_MEMORY_WRITTENCONSTANTS_H
