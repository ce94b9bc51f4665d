// Random edits that keep enough of an input's structure to get past a reader's first checks.
#ifndef ANF_TEST_FUZZ_MUTATOR_H
#define ANF_TEST_FUZZ_MUTATOR_H

#include "anf/Support/LLVM.h"

#include <random>

namespace anf::fuzz {

class Mutator {
public:
  explicit Mutator(uint64_t seed) : Engine(seed) {}

  /// One of the seeds, with a few edits.
  std::string mutant(ArrayRef<std::string> seeds);

private:
  size_t below(size_t limit) { return Engine() % limit; }
  template <typename Range> auto &pick(Range &range) { return range[below(std::size(range))]; }

  void editBytes(std::string &bytes);
  void editText(std::string &text, StringRef donor);
  /// False if the bytes are no protobuf message.
  bool editMessage(std::string &bytes, unsigned depth);

  std::mt19937_64 Engine;
};

} // namespace anf::fuzz

#endif // ANF_TEST_FUZZ_MUTATOR_H
