// The invariants that the lowerings establish (docs/lowering.md), for a backend to rely on.
#ifndef ANF_IR_FORMS_H
#define ANF_IR_FORMS_H

#include "anf/IR/Module.h"

namespace anf {

enum class LoweredForm : uint8_t {
  /// A graph is named only as the target of a Partial.
  Partials,
  /// Every callee is a primitive.
  Calls,
  /// Every arm of a Switch or switch_layer is a Partial of a graph with all its arguments bound.
  BoundArms,
  /// Outside the model's interface, no graph takes a tuple or returns a tuple of tuples, and no
  /// constant index picks from a MakeTuple.
  FlatTuples,
};

/// Checks every node of a valid module, dead ones too. The error has one line for each of the
/// first problems, naming the graph and the node. Takes linear time.
Error verifyForm(const Module &module, LoweredForm form);

/// Whether the value is a Partial that names a graph and binds all its parameters.
bool isFullyBound(Value *value);

/// Whether this is a tuple whose length is known.
inline bool isFixedTuple(const Type &type) {
  return type.kind() == Type::Kind::Tuple && !type.hasDynamicLength();
}

} // namespace anf

#endif // ANF_IR_FORMS_H
