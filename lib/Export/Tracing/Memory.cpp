#include "Memory.h"
#include "Ops/Families/Gradients.h"

#include "anf/Ops/PureForms.h"

namespace anf::tracing {

Cell &Cell::root() {
  Cell *cell = this;
  while (cell->source)
    cell = cell->source;
  return *cell;
}

Cell &Memory::create(Value *value, const Type &type, ArrayRef<Cell *> others) {
  Cells.push_back({numCells(), value, type});
  Cell &cell = Cells.back();
  cell.origins.push_back(&cell);
  for (Cell *other : others)
    if (other)
      llvm::append_range(cell.origins, other->root().origins);
  llvm::sort(cell.origins, [](Cell *a, Cell *b) { return a->id < b->id; });
  cell.origins.erase(std::unique(cell.origins.begin(), cell.origins.end()), cell.origins.end());
  for (Cell *origin : cell.origins)
    origin->aliases.push_back(&cell);
  return cell;
}

Cell &Memory::createView(Value *value, Cell &source, std::optional<Cell::View> view) {
  Cells.push_back({numCells(), value, value->type(), &source, std::move(view)});
  return Cells.back();
}

Value *Memory::show(const Cell::View &view, Value *source) {
  SmallVector<Value *> operands{source};
  llvm::append_range(operands, view.options);
  Value *result = Built.infer(Built.add(*view.primitive, operands));
  return view.part ? Built.item(result, *view.part) : result;
}

Value *Memory::read(Cell &cell, const Changes &changes) {
  SmallVector<Cell *> views;
  Cell *held = &cell;
  for (; held->view; held = held->source)
    views.push_back(held);
  Value *value = changes.count(held) ? changes.lookup(held) : held->current;
  for (Cell *link : llvm::reverse(views))
    if (value != Built.unclear && value != Built.lost)
      value = value == link->view->firstSource ? link->current : show(*link->view, value);
  return value;
}

Value *Memory::writeBack(const Cell::View &view, Value *source, Value *shown) {
  if (source == Built.unclear || source == Built.lost)
    return source;
  SmallVector<Literal> options;
  for (Value *option : view.options)
    if (std::optional<Literal> literal = spelledLiteral(option))
      options.push_back(*literal);
  if (options.size() == view.options.size()) {
    auto forms = ops::pureFormsOfView(*findOp(view.primitive->opName()), source->type(), options);
    if (forms && (*forms)[view.part.value_or(0)].writeBack)
      return (*forms)[view.part.value_or(0)].writeBack->build<Value *>(
          {source, shown}, [&](const Literal &literal) { return Built.constant(literal); },
          [&](StringRef name, ArrayRef<Value *> operands) { return Built.apply(name, operands); });
  }
  // The same view of the positions says where each element goes.
  FormulaBuilder &formulas = Built.formulas();
  Formula old = formulas.of(source);
  Formula places = formulas.of(show(view, Built.checked(ops::positionsOf(old))));
  return Built.checked(formulas
                           .op("TensorScatterUpdate", {old.reshape(-1), places.reshape({-1, 1}),
                                                       formulas.of(shown).reshape(-1)})
                           .reshapeLike(old));
}

void Memory::write(Cell &cell, Value *value) {
  Cell *link = &cell;
  for (; link->source; link = link->source) {
    if (link->view)
      value = writeBack(*link->view, read(*link->source), value);
    else
      set(*link, value);
  }
  for (Cell *origin : link->origins)
    for (Cell *alias : origin->aliases)
      if (alias != link && alias->current != Built.unclear)
        set(*alias, Built.unclear);
  set(*link, value);
}

void Memory::set(Cell &cell, Value *value) {
  Log.emplace_back(&cell, std::exchange(cell.current, value));
}

Changes Memory::undo(size_t mark) {
  Changes changes;
  for (auto [cell, before] : llvm::drop_begin(Log, mark))
    changes.insert({cell, cell->current});
  for (; Log.size() > mark; Log.pop_back())
    Log.back().first->current = Log.back().second;
  return changes;
}

} // namespace anf::tracing
