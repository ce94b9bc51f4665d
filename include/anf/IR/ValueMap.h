// Side tables: vectors indexed by the dense ids of values or graphs.
#ifndef ANF_IR_VALUEMAP_H
#define ANF_IR_VALUEMAP_H

#include "anf/IR/Module.h"

namespace anf {

/// Gives every key a `T`, which starts value-initialised. It grows to fit keys made later, and
/// growing invalidates references. Making one costs time linear in the size of the module, so
/// use a DenseMap for work on one graph.
template <typename Key, typename T, uint32_t (Key::*Index)() const,
          uint32_t (Module::*Limit)() const>
class SideTable {
  // Wrapped so that `bool` gets real references.
  struct Slot {
    T value{};
  };

public:
  SideTable() = default;
  explicit SideTable(const Module &module) : Slots((module.*Limit)()) {}

  T &operator[](const Key *key) {
    size_t index = (key->*Index)();
    if (LLVM_UNLIKELY(index >= Slots.size()))
      growToHold(index);
    return Slots[index].value;
  }
  const T &lookup(const Key *key) const {
    static const T absent{};
    size_t index = (key->*Index)();
    return index < Slots.size() ? Slots[index].value : absent;
  }

private:
  LLVM_ATTRIBUTE_NOINLINE void growToHold(size_t index) {
    constexpr size_t spare = 256;
    Slots.resize(index + spare);
  }

  std::vector<Slot> Slots;
};

template <typename T> using ValueMap = SideTable<Value, T, &Value::id, &Module::idLimit>;
template <typename T> using GraphMap = SideTable<Graph, T, &Graph::graphId, &Module::graphIdLimit>;

} // namespace anf

#endif // ANF_IR_VALUEMAP_H
