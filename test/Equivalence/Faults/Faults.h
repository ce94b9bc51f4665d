// The mistakes that a pass might make, for measuring whether the equivalence check catches them.
#ifndef ANF_TEST_EQUIVALENCE_FAULTS_H
#define ANF_TEST_EQUIVALENCE_FAULTS_H

#include "anf/IR/Module.h"

#include <random>

namespace anf {

struct Fault {
  const char *name;
  /// Makes the mistake in one place. Returns false if there is no place for it. The module may
  /// come out invalid, or behave as before.
  bool (*seed)(Module &module, std::mt19937_64 &random);
};

ArrayRef<Fault> allFaults();
/// Those among them that concern writes in place.
ArrayRef<Fault> writeFaults();

} // namespace anf

#endif // ANF_TEST_EQUIVALENCE_FAULTS_H
