// A seeded generator that gives the same numbers with every standard library.
#ifndef ANF_LIB_INTERPRETER_RANDOM_H
#define ANF_LIB_INTERPRETER_RANDOM_H

#include <cstdint>

namespace anf::eval {

/// SplitMix64, whose state is one word: a run may make one for each node or path.
class Random {
public:
  explicit Random(uint64_t seed = 0) : State(seed) {}
  /// One of the many independent streams of `seed`.
  Random(uint64_t seed, uint64_t stream) : State(Random(seed).next() ^ stream) { State = next(); }

  uint64_t next() {
    uint64_t bits = State += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  uint64_t below(uint64_t limit) { return next() % limit; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

private:
  uint64_t State;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_RANDOM_H
