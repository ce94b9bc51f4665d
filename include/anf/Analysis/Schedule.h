// The one order in which the interpreter, --functionalize and the search for hazards take a graph's
// accesses to memory. Where nothing orders a read and a write, the read goes first.
#ifndef ANF_ANALYSIS_SCHEDULE_H
#define ANF_ANALYSIS_SCHEDULE_H

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/ValueMap.h"

namespace anf::memory {

/// A snapshot.
class Schedule {
public:
  Schedule(const Module &module, const MemoryAnalysis &memory);

  /// Whether the node is an operator that writes, or a call that may reach one.
  bool mayWrite(const CNode &node) const;

  /// Reorders values that each follow their operands. The writes keep their order, and all else
  /// comes as early as it can among them. `forEachOperand` gives what a value waits for.
  void
  sort(MutableArrayRef<const Value *> values,
       function_ref<void(const Value *, function_ref<void(const Value *)>)> forEachOperand) const;
  /// The nodes that the output reaches, in that order. What other graphs capture is not seen.
  std::vector<CNode *> of(const Graph &graph) const;

private:
  ValueMap<bool> IsWriter;
  GraphMap<bool> ReachesWriter;
  bool Any;
};

} // namespace anf::memory

#endif // ANF_ANALYSIS_SCHEDULE_H
