// The random choices behind one instance. Changing a few gives a near neighbour, which is how the
// checker climbs towards a rule's conditions, and how it shrinks a counterexample.
#ifndef ANF_LIB_RULES_CHECK_GENES_H
#define ANF_LIB_RULES_CHECK_GENES_H

#include "Interpreter/Random.h"
#include "anf/Support/LLVM.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::rules {

class Genes {
public:
  explicit Genes(uint64_t seed) : Source(seed) {}

  /// A number below `count`, the same for the same key until it is changed. 0 is the plainest.
  uint32_t pick(uint32_t key, uint32_t count) {
    auto [entry, isNew] = Choices.try_emplace(key);
    entry->second = isNew ? Source.below(count) : entry->second % count;
    Read.push_back(key);
    return entry->second;
  }

  /// The keys that were picked since the last change, in order.
  ArrayRef<uint32_t> keysRead() const { return Read; }
  uint32_t valueOf(uint32_t key) const { return Choices.lookup(key); }

  Genes with(uint32_t key, uint32_t value) const {
    Genes changed = *this;
    changed.Choices[key] = value;
    changed.Read.clear();
    return changed;
  }

  /// Forgets about `count` of the last `among` choices.
  Genes mutated(uint64_t seed, size_t count, size_t among) const {
    Genes changed(seed);
    changed.Choices = Choices;
    ArrayRef<uint32_t> keys = ArrayRef<uint32_t>(Read).take_back(among);
    for (size_t step = 0; step < count && !keys.empty(); ++step)
      changed.Choices.erase(keys[changed.Source.below(keys.size())]);
    return changed;
  }

private:
  eval::Random Source;
  llvm::DenseMap<uint32_t, uint32_t> Choices;
  std::vector<uint32_t> Read;
};

/// The choices for one part of a pattern, so that they do not shift when another part's change.
class Picker {
public:
  Picker(Genes &genes, unsigned part, unsigned purpose)
      : All(genes), NextKey((part << 14) + (purpose << 8)) {}

  int64_t below(int64_t count) { return All.pick(NextKey++, std::max<int64_t>(count, 1)); }
  /// True once in so many times.
  bool rarely(int64_t times) { return below(times) == times - 1; }
  template <typename T> T oneOf(ArrayRef<T> choices) { return choices[below(std::ssize(choices))]; }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return oneOf(ArrayRef<T>(choices));
  }

private:
  Genes &All;
  uint32_t NextKey;
};

} // namespace anf::rules

#endif // ANF_LIB_RULES_CHECK_GENES_H
