// Which storage each value may be, and who reads and writes it (docs/memory.md).
#ifndef ANF_ANALYSIS_MEMORYANALYSIS_H
#define ANF_ANALYSIS_MEMORYANALYSIS_H

#include "anf/Analysis/AnalysisCache.h"

namespace anf {

/// Follows each target of a write back to where its storage was made, and from there to wherever
/// the storage goes: through views, Loads, sequences, choices, arguments and results. It visits no
/// other value, so a model that writes little costs little more than a look at each operator.
///
/// Every answer errs towards sharing and writing. The one in an AnalysisCache follows edits.
class MemoryAnalysis {
public:
  static constexpr bool FollowsEdits = true;
  enum class Doubt : uint8_t {
    /// Goes by the effect model, in which an unknown operator without a token writes nothing.
    Innocent,
    /// An unknown operator may write any reference, and a value without a type may be a sequence.
    Suspect,
    /// Like Innocent, but Reshape and its like copy, as the program means, though a device may not.
    None,
  };
  /// Numbers a set of storage that may be written. Values in different sets share none. An edit may
  /// change the numbers.
  using Storage = uint32_t;
  struct Access {
    /// An operand of the node, or one that a Partial binds for it.
    Use *use;
    Storage storage;
    /// If not, it only reads.
    bool writes;
  };

  /// A snapshot.
  explicit MemoryAnalysis(const Module &module, Doubt doubt = Doubt::Innocent);
  MemoryAnalysis(Module &module, AnalysisCache &analyses, Doubt doubt = Doubt::Innocent);

  /// Whether any operator writes anything.
  bool any() const;
  /// Whether the value may be written in place, or share storage with one that is. A sequence
  /// counts as written if any element is.
  bool mayBeWritten(const Value *value) const;
  /// Whether a write may be given this very value, or one that is made from it.
  bool mayReachWrite(const Value *value) const;
  /// All that `mayBeWritten`. New ones are appended.
  ArrayRef<const Value *> writtenValues() const;
  /// The operators that write. Some may have been erased.
  ArrayRef<CNode *> writers() const;

  /// What the value, or any element of it, may be among the storage that is written.
  SmallVector<Storage, 1> storageOf(const Value *value) const;
  /// Likewise for one element of a sequence.
  SmallVector<Storage, 1> storageOf(const Value *sequence, unsigned position) const;
  /// Whether the model's caller may hold it, as a weight or an input, or it may pass through a call
  /// whose callee is not known.
  bool isVisibleOutside(Storage storage) const;
  /// What an operator does to written storage, or a call to that which it is passed. A view, a Load
  /// and the other Builtins only hand storage on.
  SmallVector<Access> accessesOf(const CNode &node) const;

  // These hold for any value, written or not. Each takes time linear in what it searches.

  /// Whether the value may be storage of its own: a weight, an input, a constant, a list, or what
  /// an operator gives that is neither a view nor its target.
  bool makesStorage(const Value *value) const;
  /// Those whose storage the value may be, or be a view of. Null stands for whatever an unknown
  /// callee is given.
  SmallVector<const Value *> originsOf(const Value *value) const;
  bool mayShareStorage(const Value *first, const Value *second) const;

  bool isExact() const { return !any(); }
  Error verify() const;

private:
  class Solver;
  Solver &current() const;
  std::shared_ptr<Solver> Impl;
};

} // namespace anf

#endif // ANF_ANALYSIS_MEMORYANALYSIS_H
