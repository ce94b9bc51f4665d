// Which parameters and results are always tuples, and of what.
#ifndef ANF_LIB_TRANSFORMS_LOWERING_TUPLESHAPES_H
#define ANF_LIB_TRANSFORMS_LOWERING_TUPLESHAPES_H

#include "anf/Analysis/CallSites.h"

#include "llvm/ADT/IntEqClasses.h"

namespace anf {

/// A shape is a type that holds for every value that arrives, with Unknown wherever they differ or
/// are lists. It comes from recorded types. Where there are none, it comes from how the tuples are
/// made, however many graphs hand them on.
class TupleShapes {
public:
  TupleShapes(const Module &module, const CallSites &sites);

  Type of(const ParameterSlot &slot) const { return shapeAt(slot.parameters.front()); }
  Type ofResult(const CallGroup &group) const { return shapeAt(group.graphs.front()); }

private:
  /// A place is the first parameter of a slot, or the first graph of a group, for its result.
  Type shapeAt(const Value *place) const;
  void addSource(const Value *place, Value *value);

  const CallSites &Sites;
  /// By id: the places that hand untyped values to each other.
  llvm::IntEqClasses Linked;
  std::vector<std::pair<const Value *, Type>> Sources;
  /// By class of places. None where nothing arrives.
  std::vector<std::optional<Type>> Shapes;
};

} // namespace anf

#endif // ANF_LIB_TRANSFORMS_LOWERING_TUPLESHAPES_H
