// Random choices that are the same on every platform.
#ifndef ANF_GENERATE_RANDOM_DICE_H
#define ANF_GENERATE_RANDOM_DICE_H

#include "anf/Support/LLVM.h"

#include <random>

namespace anf::generate {

/// The standard fixes the output of its engines, but not of its distributions, so none is used.
///
/// Nor does it fix the order in which a call's arguments are evaluated. So at most one argument
/// of a call may roll the dice or make a node. The elements of a braced list go left to right.
class Dice {
public:
  explicit Dice(uint64_t seed) : Engine(seed) {}

  size_t below(size_t limit) { return Engine() % limit; }
  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T> const T &oneOf(const std::vector<T> &choices) {
    return choices[below(choices.size())];
  }

  /// An index, with a chance in proportion to its weight. Some weight must be positive.
  size_t weighted(ArrayRef<unsigned> weights) {
    size_t total = 0;
    for (unsigned weight : weights)
      total += weight;
    size_t index = 0;
    for (size_t roll = below(total); roll >= weights[index]; ++index)
      roll -= weights[index];
    return index;
  }

private:
  std::mt19937_64 Engine;
};

} // namespace anf::generate

#endif // ANF_GENERATE_RANDOM_DICE_H
