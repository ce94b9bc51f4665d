// Which values may be written in place, or share storage with one that is.
#ifndef ANF_ANALYSIS_WRITTENVALUES_H
#define ANF_ANALYSIS_WRITTENVALUES_H

#include "anf/IR/Module.h"

namespace anf {

/// Follows each target of a write back to where its storage was made, and from there to wherever
/// the storage goes: through views, Loads, sequences, arguments and results. A sequence counts as
/// written if any element is. This is a snapshot, in which a value made later is not written.
class WrittenValues {
public:
  enum class Doubt : uint8_t {
    /// Goes by the effect model, in which an unknown operator without a token writes nothing.
    Innocent,
    /// An unknown operator may write any reference, and a value without a type may be a sequence.
    Suspect,
  };
  explicit WrittenValues(const Module &module, Doubt doubt = Doubt::Innocent);

  /// Whether any operator writes anything.
  bool any() const { return Any; }
  bool mayBeWritten(const Value *value) const {
    return value->id() < Written.size() && Written[value->id()];
  }

private:
  bool Any = false;
  /// By id.
  std::vector<bool> Written;
};

} // namespace anf

#endif // ANF_ANALYSIS_WRITTENVALUES_H
