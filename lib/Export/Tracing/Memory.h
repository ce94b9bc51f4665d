// Follows writes in place and views (docs/memory.md), so that the program has neither.
#ifndef ANF_LIB_EXPORT_TRACING_MEMORY_H
#define ANF_LIB_EXPORT_TRACING_MEMORY_H

#include "Objects.h"
#include "Program.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

namespace anf::tracing {

/// Storage, a view of some, or what a Load found there.
struct Cell {
  struct View {
    Primitive *primitive;
    SmallVector<Value *> options;
    /// Which result, if the operator gives several.
    std::optional<size_t> part;
    /// What the source held when the view was made.
    Value *firstSource;
  };

  Cell &root();

  unsigned id;
  /// For a view, what it showed at first.
  Value *current;
  Type type;
  /// Where a write goes on to.
  Cell *source = nullptr;
  std::optional<View> view;
  /// The storage that this may be, itself included. It has several where paths have met.
  SmallVector<Cell *, 1> origins;
  /// The cells that have this among their origins.
  SmallVector<Cell *, 1> aliases;
};

/// What some cells hold at the end of one path.
using Changes = llvm::MapVector<Cell *, Value *>;

class Memory {
public:
  explicit Memory(Program &program) : Built(program) {}

  /// New storage, which may be that of any of `others`.
  Cell &create(Value *value, const Type &type, ArrayRef<Cell *> others = {});
  Cell &createView(Value *value, Cell &source, std::optional<Cell::View> view);
  unsigned numCells() const { return Cells.size(); }

  /// It may be `Program::unclear`.
  Value *read(Cell &cell, const Changes &changes = {});
  void write(Cell &cell, Value *value);
  /// Changes one cell, and none that shares its storage.
  void set(Cell &cell, Value *value);

  size_t mark() const { return Log.size(); }
  /// Takes back what was set since the mark, and returns it.
  Changes undo(size_t mark);

private:
  Value *show(const Cell::View &view, Value *source);
  Value *writeBack(const Cell::View &view, Value *source, Value *shown);

  Program &Built;
  std::deque<Cell> Cells;
  std::vector<std::pair<Cell *, Value *>> Log;
};

} // namespace anf::tracing

#endif // ANF_LIB_EXPORT_TRACING_MEMORY_H
