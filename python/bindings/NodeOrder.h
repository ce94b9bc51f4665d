// Keeps each node after its operands, wherever Python builds them, and refuses cycles.
#ifndef ANF_PYTHON_BINDINGS_NODEORDER_H
#define ANF_PYTHON_BINDINGS_NODEORDER_H

#include "anf/IR/ValueMap.h"

namespace anf::python {

/// Nodes get increasing labels when they are first compared, so a comparison takes constant time.
class NodeOrder {
public:
  /// Both are in one graph.
  bool isBefore(CNode &a, CNode &b);

  /// `value` and what it needs, as far as those are `first` or come after it, in order.
  SmallVector<CNode *> neededSince(CNode &value, CNode &first);

  /// Moves what it must, so that `users` may have `value` as an operand. Raises, having moved
  /// nothing, if `value` needs one of them.
  void placeBefore(Value &value, ArrayRef<CNode *> users);

  /// For nodes that something else has moved.
  void forget(const CNode &node) { Labels[&node] = {}; }
  void forgetAll() { ++Epoch; }

private:
  struct Label {
    uint64_t place = 0;
    uint64_t epoch = 0;
  };

  bool hasLabel(const CNode &node) const { return Labels.lookup(&node).epoch == Epoch; }
  void label(CNode &node);

  ValueMap<Label> Labels;
  uint64_t Epoch = 1;
};

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_NODEORDER_H
