// Finds, for each node in turn, an earlier one that computes the same.
#ifndef ANF_ANALYSIS_TWINTABLE_H
#define ANF_ANALYSIS_TWINTABLE_H

#include "anf/IR/ValueMap.h"

#include "llvm/ADT/DenseMap.h"

#include <bit>

namespace anf {

/// A hash table over all nodes would miss the cache on every lookup. So a node is filed under its
/// newest operand, which was mostly visited just before it, and only the later users of a much-used
/// value are filed by hash.
class TwinTable {
public:
  /// Twins must be given equal keys.
  class Key {
  public:
    void add(uint32_t number) {
      constexpr uint64_t goldenRatio = 0x9e3779b97f4a7c15;
      Mixed = (std::rotl(Mixed, 26) + number) * goldenRatio;
    }
    /// For an operand that twins share, rather than one that is merely equal in them.
    void addShared(const Value *operand) {
      add(operand->id());
      if (isa<CNode, Parameter>(operand) && (!Newest || operand->id() > Newest->id()))
        Newest = operand;
    }

  private:
    friend class TwinTable;
    uint64_t Mixed = 0;
    const Value *Newest = nullptr;
  };

  explicit TwinTable(const Module &module) : ByOperand(module) {
    Entries.reserve(module.numNodes());
  }

  /// Returns where the first node that `isTwin` accepts is kept, until the next call. If there is
  /// none, it keeps `node` and returns null.
  template <typename IsTwin> CNode **findOrInsert(CNode &node, const Key &key, IsTwin isTwin) {
    constexpr unsigned mostByOperand = 4;
    // Without its top bit, a hash is none of DenseMap's reserved keys.
    auto hash = static_cast<uint32_t>(key.Mixed >> 33);
    uint32_t *link = key.Newest ? &ByOperand[key.Newest] : &ByHash[hash];
    for (unsigned visited = 1; *link != 0; ++visited) {
      Entry &entry = Entries[*link - 1];
      if (entry.hash == hash && isTwin(*entry.node))
        return &entry.node;
      link = key.Newest && visited == mostByOperand ? &ByHash[hash] : &entry.next;
    }
    *link = static_cast<uint32_t>(Entries.size() + 1);
    Entries.push_back({&node, hash, 0});
    return nullptr;
  }

private:
  struct Entry {
    CNode *node;
    uint32_t hash;
    uint32_t next;
  };

  /// A link is an index into this plus one, and 0 ends a list.
  std::vector<Entry> Entries;
  ValueMap<uint32_t> ByOperand;
  llvm::DenseMap<uint32_t, uint32_t> ByHash;
};

} // namespace anf

#endif // ANF_ANALYSIS_TWINTABLE_H
