// The one table of names that a MindIR file has.
#ifndef ANF_LIB_FORMATS_MINDIR_NAMETABLE_H
#define ANF_LIB_FORMATS_MINDIR_NAMETABLE_H

#include "Support/HugePages.h"
#include "anf/Support/LLVM.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/Support/MathExtras.h"

namespace anf::mindir {

/// A name where the file defines or uses it.
struct Mention {
  Mention() = default;
  explicit Mention(StringRef name) : name(name), hash(llvm::hash_value(name)) {}

  StringRef name;
  uint32_t hash = 0;
  /// Which of the definitions so far has this name, counting from 1; 0 if none has.
  uint32_t definition = 0;
};

/// An open-addressed table of eight-byte slots. Reading a large model is bound by cache misses
/// here, so the table is sized once, holds no keys, and can be prefetched.
class NameTable {
public:
  /// Makes room for `count` names in all.
  void reserve(size_t count) {
    assert(Names.empty() && "the table is sized once");
    Slots.resize(llvm::NextPowerOf2(count + count / 4));
    Names.reserve(count);
  }

  void prefetch(const Mention &mention) const { __builtin_prefetch(&Slots[mention.hash & mask()]); }

  void lookUp(Mention &mention) { mention.definition = find(mention).definition; }

  /// Looks the name up, and numbers it if it is new.
  void define(Mention &mention) {
    Slot &slot = find(mention);
    mention.definition = slot.definition;
    if (slot.definition != 0)
      return;
    Names.push_back(mention.name);
    assert(Names.size() < Slots.size() && "more names than were reserved");
    slot = {mention.hash, static_cast<uint32_t>(Names.size())};
  }

private:
  struct Slot {
    uint32_t hash = 0;
    /// 0 for a free slot.
    uint32_t definition = 0;
  };

  size_t mask() const { return Slots.size() - 1; }
  Slot &find(const Mention &mention) {
    for (size_t index = mention.hash & mask();; index = (index + 1) & mask()) {
      Slot &slot = Slots[index];
      if (slot.definition == 0 ||
          (slot.hash == mention.hash && Names[slot.definition - 1] == mention.name))
        return slot;
    }
  }

  LargeVector<Slot> Slots;
  LargeVector<StringRef> Names;
};

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_NAMETABLE_H
