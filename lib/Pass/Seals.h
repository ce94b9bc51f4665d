// Finds out whether a pass has changed the body of a fused kernel.
#ifndef ANF_LIB_PASS_SEALS_H
#define ANF_LIB_PASS_SEALS_H

#include "anf/IR/Module.h"

namespace anf {

/// A body is its parameters and its live nodes. Types, names and values from outside are no part.
class Seals {
public:
  /// Notes each sealed graph as it is now.
  void record(const Module &module);
  Error check() const;

private:
  struct Seal {
    const Graph *graph;
    std::vector<const void *> body;
    const CNode *anyNode;
  };
  std::vector<Seal> Recorded;
};

} // namespace anf

#endif // ANF_LIB_PASS_SEALS_H
