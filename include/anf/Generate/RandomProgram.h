// Random programs to test passes on (docs/testing-tools.md).
#ifndef ANF_GENERATE_RANDOMPROGRAM_H
#define ANF_GENERATE_RANDOMPROGRAM_H

#include "anf/IR/Module.h"

namespace anf {

struct RandomProgramOptions {
  uint64_t seed = 0;
  /// Roughly how many nodes to make. With 0 the seed decides, mostly between 20 and 150.
  size_t nodes = 0;
  /// Keeps to the forms that MindSpore runs correctly.
  bool runnable = false;
  /// Allows operators such as Dropout, with and without seeds.
  bool randomOperators = true;
  /// Allows tokens, Load, Assign and Print. Without it there are no random operators either.
  bool effects = true;
  /// Allows views, writes to tensors other than weights, and graphs flagged `graph_kernel`.
  bool writesInPlace = true;
};

/// A valid, fully typed program that ends on every input, has no race, and keeps small inputs
/// from growing large. The same options give the same program on every platform.
std::unique_ptr<Module> generateRandomProgram(const RandomProgramOptions &options);

} // namespace anf

#endif // ANF_GENERATE_RANDOMPROGRAM_H
