// The names of a model's outputs are part of its interface, so they outlast the nodes that had
// them.
#ifndef ANF_LIB_PASS_OUTPUTNAMES_H
#define ANF_LIB_PASS_OUTPUTNAMES_H

#include "anf/IR/Module.h"

namespace anf {

class OutputNames {
public:
  /// Notes the name of the result, and those of its elements if it is a tuple.
  explicit OutputNames(const Graph &main);
  /// Gives each name to the node that now stands in its place. An input, a weight or a constant
  /// that has come to stand there keeps its own, and a node in two places takes one of theirs.
  void restore(Graph &main) const;

private:
  struct Output {
    Value *original;
    /// Empty unless it was a node with an exact name.
    StringRef name;
    /// Where its elements are in `Outputs`.
    size_t firstElement = 0;
    size_t numElements = 0;
  };
  /// A tuple comes before its elements.
  SmallVector<Output, 4> Outputs;
};

} // namespace anf

#endif // ANF_LIB_PASS_OUTPUTNAMES_H
