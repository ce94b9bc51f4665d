// What evaluating an operator does besides giving its value: the project's one effect model.
#ifndef ANF_OPS_EFFECTS_H
#define ANF_OPS_EFFECTS_H

#include "anf/IR/Module.h"

namespace anf {

/// A set of effects. The default is the empty set: pure.
class Effects {
public:
  enum Flag : uint8_t {
    /// Reads mutable memory, as Load does.
    Reads = 1,
    /// Writes a weight, or a tensor in place.
    Writes = 2,
    /// Input or output, such as Print.
    IO = 4,
    /// Draws from a generator that belongs to the node, with no token to show it.
    Random = 8,
    /// A collective, which every rank must run in the same sequence.
    Communicates = 16,
    /// An operator that we know nothing of. It is kept, and never merged or speculated, but it
    /// is ordered only by its operands.
    Unknown = 32,
    /// Its purpose is to stop the run when its operand is amiss, as that of CheckNumerics is.
    Checks = 64,
  };

  constexpr Effects() = default;
  constexpr Effects(unsigned flags) : Flags(static_cast<uint8_t>(flags)) {}
  static constexpr Effects all() {
    return Reads | Writes | IO | Random | Communicates | Unknown | Checks;
  }

  constexpr bool isPure() const { return Flags == 0; }
  /// Whether any of `other` is among these.
  constexpr bool has(Effects other) const { return (Flags & other.Flags) != 0; }
  /// Whether it can matter which of the two happens first.
  constexpr bool conflictsWith(Effects other) const {
    return (has(Writes) && other.has(Reads | Writes)) || (has(Reads) && other.has(Writes)) ||
           (has(IO) && other.has(IO)) || (has(Communicates) && other.has(Communicates));
  }

  constexpr Effects operator|(Effects other) const { return Flags | other.Flags; }
  constexpr Effects operator&(Effects other) const { return Flags & other.Flags; }
  constexpr Effects &operator|=(Effects other) { return *this = *this | other; }
  constexpr bool operator==(const Effects &) const = default;

private:
  uint8_t Flags = 0;
};

/// What the operator's name and attributes say. It looks the name up, so cache it by primitive.
Effects primitiveEffects(const Primitive &primitive);

/// The effects of one application of an operator: `ofPrimitive`, and what the node's own
/// attributes and trailing tokens add, less a write that its options turn off, as in BatchNorm
/// outside training. Cheap.
Effects operatorEffects(const CNode &node, Effects ofPrimitive);

inline Effects operatorEffects(const CNode &node) {
  return operatorEffects(node, primitiveEffects(*node.primitive()));
}

} // namespace anf

#endif // ANF_OPS_EFFECTS_H
