// The one table of names that a MindIR file has.
#ifndef ANF_LIB_MINDIR_NAMETABLE_H
#define ANF_LIB_MINDIR_NAMETABLE_H

#include "anf/IR/Value.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/Support/MathExtras.h"

namespace anf::mindir {

using HashedName = llvm::CachedHashStringRef;

/// An open-addressed table of eight-byte slots. Reading a large model is bound by cache misses
/// here, so the table is sized once, holds no keys, and can be prefetched.
class NameTable {
public:
  /// Makes room for `count` names in all.
  void reserve(size_t count) {
    assert(Values.empty() && "the table is sized once");
    Slots.resize(llvm::NextPowerOf2(count + count / 4));
    Values.reserve(count);
  }

  void prefetch(HashedName name) const { __builtin_prefetch(&Slots[name.hash() & mask()]); }

  Value *lookup(HashedName name) const {
    const Slot &slot = Slots[find(name)];
    return slot.position ? Values[slot.position - 1] : nullptr;
  }

  /// Names the value. Returns the value that already has the name, or null.
  Value *define(HashedName name, Value *value) {
    value->setExactName(name.val());
    Slot &slot = Slots[find(name)];
    if (slot.position)
      return Values[slot.position - 1];
    Values.push_back(value);
    assert(Values.size() < Slots.size() && "more names than were reserved");
    slot = {name.hash(), static_cast<uint32_t>(Values.size())};
    return nullptr;
  }

private:
  struct Slot {
    uint32_t hash = 0;
    /// In `Values`, from 1; 0 for a free slot.
    uint32_t position = 0;
  };

  size_t mask() const { return Slots.size() - 1; }
  size_t find(HashedName name) const {
    for (size_t index = name.hash() & mask();; index = (index + 1) & mask()) {
      const Slot &slot = Slots[index];
      if (!slot.position ||
          (slot.hash == name.hash() && Values[slot.position - 1]->name() == name.val()))
        return index;
    }
  }

  std::vector<Slot> Slots;
  std::vector<Value *> Values;
};

} // namespace anf::mindir

#endif // ANF_LIB_MINDIR_NAMETABLE_H
