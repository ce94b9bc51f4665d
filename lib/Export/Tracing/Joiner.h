// Makes one state of two, where the arms of an If meet, and at the start and the end of a Loop.
#ifndef ANF_LIB_EXPORT_TRACING_JOINER_H
#define ANF_LIB_EXPORT_TRACING_JOINER_H

#include "Memory.h"

namespace anf::tracing {

/// Where one path has led.
struct State {
  Cases cases;
  Changes changes;
  /// The graph of the program in which the path ends.
  Graph *graph = nullptr;
};

class Joiner {
public:
  /// Gives the value that is the first on one path and the second on the other. They differ, and
  /// one is null if that path has no use for the value.
  using Merge = function_ref<Value *(Value *, Value *)>;

  /// The cells from `firstInnerCell` on were made along the paths, and do not outlive them.
  Joiner(Program &program, Memory &memory, unsigned firstInnerCell, Merge merge)
      : Built(program), Cells(memory), FirstInnerCell(firstInnerCell), Merged(merge) {}

  /// Without `second`, it hands on what the one path made.
  State join(const State &first, const State *second);

  /// Two joins with the same outline, whose values were merged alike, have the same result.
  const std::vector<uintptr_t> &outline() const { return Outline; }

private:
  bool fit(const Object &first, const Object &second);
  bool fit(ArrayRef<Object> first, ArrayRef<Object> second);
  Cases joinCases(const Cases *first, const Cases *second);
  std::vector<Object> joinAll(const std::vector<Object> *first, const std::vector<Object> *second);
  Object joinObjects(const Object *first, const Object *second);
  Object joinCells(const Object *first, const Object *second);
  Value *joinValues(Value *first, Value *second);
  Value *read(const Object *object, const State *state);
  void note(const void *part) { Outline.push_back(reinterpret_cast<uintptr_t>(part)); }
  void countStep();

  Program &Built;
  Memory &Cells;
  unsigned FirstInnerCell;
  Merge Merged;
  const State *First = nullptr, *Second = nullptr;
  llvm::MapVector<std::pair<Cell *, Cell *>, Cell *> NewCells;
  /// For each origin of the new cells, the order in which it came up.
  llvm::DenseMap<Cell *, size_t> Origins;
  std::vector<uintptr_t> Outline;
  size_t Steps = 0;
};

} // namespace anf::tracing

#endif // ANF_LIB_EXPORT_TRACING_JOINER_H
