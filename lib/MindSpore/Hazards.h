// The orders between accesses to memory that a graph needs, and MindSpore's CPU does not keep.
#ifndef ANF_LIB_MINDSPORE_HAZARDS_H
#define ANF_LIB_MINDSPORE_HAZARDS_H

#include "anf/Analysis/Schedule.h"

namespace anf::mindspore {

/// Whether MindSpore's CPU splits the operator into a pure one and an Assign. Only the Assign gets
/// the token, so the operands may be read before it is ready.
bool readsAheadOfToken(const CNode &node);

/// Whether it is such an operator on an input or a weight, and no UpdateState waits for it. Then
/// MindSpore leaves out the Assign.
bool isNeverStored(const CNode &writer);

/// Whether the node gives the storage itself, where the model means what it holds at that moment.
bool isLoadOfStorage(const CNode &node);

/// Whether MindSpore gives the model the caller's own tensor for this input. It does if the main
/// graph returns it or has an operator read it, and otherwise a callee writes to a copy.
bool isSharedWithCaller(const Parameter &input);

/// The uses of each call that only Depends wait for, where those come ahead of a write.
/// MindSpore then lets the write overtake even the reads that its token waits for.
SmallVector<Use *> findLooseCalls(const Graph &graph);

/// False for the many models that write nothing, or only weights and only with kernels of their
/// own, return none, and have no dependency that MindSpore ignores.
bool mayHaveHazards(const Module &module, const MemoryAnalysis &memory);

struct Hazard {
  enum Kind : uint8_t {
    /// The model orders the two, by an edge that MindSpore ignores.
    IgnoredOrder,
    /// Nothing orders them, so the schedule decides.
    Race,
    /// `later` uses a Load from before the write `earlier`, and so sees that write.
    LateRead,
  };
  Kind kind;
  CNode *earlier;
  /// An operand or an output. A Depend on `earlier` here ends a hazard of the first two kinds.
  Use *later;
  /// Whether the two surely touch one storage, and do not just may.
  bool isCertain;
};

/// `memory` should have no doubt. A graph whose nodes others capture does not run, and has none.
std::vector<Hazard> findHazards(const Graph &graph, const MemoryAnalysis &memory,
                                const memory::Schedule &schedule);

} // namespace anf::mindspore

#endif // ANF_LIB_MINDSPORE_HAZARDS_H
