// Finds the seed that a random operator gives its generator.
#ifndef ANF_LIB_INTERPRETER_SEEDS_H
#define ANF_LIB_INTERPRETER_SEEDS_H

#include "Random.h"

#include "anf/Ops/Kernel.h"

namespace anf::eval {

/// None if the seeds are absent or zero, which leaves the choice to the run.
inline std::optional<uint64_t> seedOf(const OpCall &call) {
  uint64_t mixed = 0;
  bool isSeeded = false;
  for (const char *name : {"seed", "seed2", "Seed0", "Seed1"}) {
    Expected<int64_t> seed = call.integer(name);
    if (llvm::errorToBool(seed.takeError()))
      continue;
    mixed = Random(mixed, *seed).next();
    isSeeded |= *seed != 0;
  }
  return isSeeded ? std::optional(mixed) : std::nullopt;
}

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_SEEDS_H
