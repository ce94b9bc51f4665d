// Follows the batch through a graph, by inferring each node at its own batch size and at another.
#ifndef ANF_PASSES_INFERSHAPES_BATCHTRACE_H
#define ANF_PASSES_INFERSHAPES_BATCHTRACE_H

#include "anf/IR/Module.h"
#include "anf/IR/ValueMap.h"
#include "anf/Ops/Fact.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

/// Where a tensor has the batch.
struct BatchPlace {
  int64_t axis;
  /// How many times the axis runs through the batch, as T for a sequence of T * B rows. 0 if that
  /// is not known.
  int64_t laps = 1;
};

class BatchTrace {
public:
  /// `inputs` have the batch as their first dimension, which is `size`.
  BatchTrace(Graph &graph, ArrayRef<Parameter *> inputs, int64_t size);

  /// Infers a node whose operands have been inferred.
  void visit(CNode &node);
  /// For a node that regroups the batch, ahead of its `visit`.
  void setLaps(const CNode &node, int64_t laps) { GivenLaps[&node] = laps; }

  int64_t size() const { return Size; }
  /// At the model's own batch size.
  Type typeOf(const Value *value) const { return entryOf(value).own.type(); }
  /// None if its shape does not follow the batch, or does along several axes.
  std::optional<BatchPlace> placeIn(const Value *value) const;
  /// Whether its shape is known, and is the same at every batch size.
  bool isFixed(const Value *value) const;

private:
  struct Entry {
    Fact own, other;
    int64_t laps = 1;
  };
  Entry entryOf(const Value *value) const;
  Fact infer(CNode &node, Fact Entry::*size) const;

  int64_t Size;
  ValueMap<Entry> Entries;
  llvm::DenseMap<const CNode *, int64_t> GivenLaps;
};

} // namespace anf

#endif // ANF_PASSES_INFERSHAPES_BATCHTRACE_H
