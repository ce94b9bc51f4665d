#include "Joiner.h"

#include "anf/Rewrite/Rewriter.h"

#include <set>

namespace anf::tracing {

/// Tuples that share their parts can be exponentially larger than the model.
void Joiner::countStep() {
  constexpr size_t mostSteps = 1'000'000;
  if (++Steps > mostSteps)
    refuse("a branch or a loop hands on over " + Twine(mostSteps) + " values");
}

bool Joiner::fit(ArrayRef<Object> first, ArrayRef<Object> second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [&](const Object &a, const Object &b) { return fit(a, b); });
}

bool Joiner::fit(const Object &first, const Object &second) {
  countStep();
  if (first.value == Built.lost || second.value == Built.lost)
    return true;
  if (first.cases || second.cases)
    return first.cases && second.cases;
  if (first.elements || second.elements)
    return first.elements && second.elements && fit(*first.elements, *second.elements);
  auto typeOf = [](const Object &data) { return data.cell ? data.cell->type : data.value->type(); };
  return (first.value && first.value == second.value) ||
         isCarried(joinTypes(typeOf(first), typeOf(second)));
}

Value *Joiner::joinValues(Value *first, Value *second) {
  for (Value *mark : {Built.lost, Built.unclear})
    if (first == mark || second == mark)
      first = second = mark;
  if (first != second && first && second && !isCarried(joinTypes(first->type(), second->type())))
    refuse("a tensor is " + first->type().str() + " on one path, and " + second->type().str() +
           " on another");
  note(first == second ? first : nullptr);
  return first == second ? first : Merged(first, second);
}

Value *Joiner::read(const Object *object, const State *state) {
  if (!object || !object->cell)
    return object ? object->value : nullptr;
  InsertionGuard guard(Built.nodes());
  Built.nodes().insertAtEnd(*state->graph);
  return Cells.read(*object->cell, state->changes);
}

Object Joiner::joinCells(const Object *first, const Object *second) {
  Cell *a = first ? first->cell : nullptr, *b = second ? second->cell : nullptr;
  Cell *any = a ? a : b;
  if ((a == b || !first || !second) && any->id < FirstInnerCell) {
    note(any);
    return Object::in(*any);
  }
  // A side without a cell is never written, and so is not known by one.
  bool isKnownByCells = (a || !first) && (b || !second);
  if (auto known = NewCells.find({a, b}); isKnownByCells && known != NewCells.end()) {
    Outline.push_back(known - NewCells.begin());
    return Object::in(*known->second);
  }
  Value *ofFirst = read(first, First);
  Value *value = joinValues(ofFirst, read(second, Second));
  Cell &cell = Cells.create(value, isCarried(value->type()) ? value->type() : any->type, {a, b});
  if (isKnownByCells)
    NewCells[{a, b}] = &cell;

  // What matters is which old cells it may be, and which of the new ones.
  std::set<size_t> sharers;
  for (Cell *origin : cell.origins) {
    if (origin->id < FirstInnerCell)
      note(origin);
    else if (auto [place, isNew] = Origins.try_emplace(origin, Steps); !isNew)
      sharers.insert(place->second);
  }
  llvm::append_range(Outline, sharers);
  return Object::in(cell);
}

Object Joiner::joinObjects(const Object *first, const Object *second) {
  countStep();
  if ((first && first->value == Built.lost) || (second && second->value == Built.lost))
    return Object::of(joinValues(Built.lost, Built.lost));
  const Object &any = first ? *first : *second;
  if (any.cases)
    return Object::function(
        joinCases(first ? first->cases.get() : nullptr, second ? second->cases.get() : nullptr));
  if (any.elements)
    return Object::sequence(joinAll(first ? first->elements.get() : nullptr,
                                    second ? second->elements.get() : nullptr));
  if (any.cell || (second && second->cell))
    return joinCells(first, second);
  return Object::of(joinValues(read(first, First), read(second, Second)));
}

std::vector<Object> Joiner::joinAll(const std::vector<Object> *first,
                                    const std::vector<Object> *second) {
  std::vector<Object> joined((first ? first : second)->size());
  Outline.push_back(joined.size());
  for (size_t index = 0; index < joined.size(); ++index)
    joined[index] =
        joinObjects(first ? &(*first)[index] : nullptr, second ? &(*second)[index] : nullptr);
  return joined;
}

Cases Joiner::joinCases(const Cases *first, const Cases *second) {
  SmallVector<std::pair<const Case *, const Case *>> pairs;
  for (const Case &each : first ? ArrayRef<Case>(*first) : ArrayRef<Case>())
    pairs.emplace_back(&each, nullptr);
  for (const Case &each : second ? ArrayRef<Case>(*second) : ArrayRef<Case>()) {
    auto *twin = llvm::find_if(pairs, [&](const auto &pair) {
      return !pair.second && pair.first->target == each.target && fit(pair.first->args, each.args);
    });
    if (twin != pairs.end())
      twin->second = &each;
    else
      pairs.emplace_back(nullptr, &each);
  }

  Outline.push_back(pairs.size());
  Cases joined;
  for (auto [a, b] : pairs) {
    auto holdsOn = [&](const Cases *side, const Case *each) {
      return !side ? nullptr : each ? each->holds : Built.truth(false);
    };
    Value *target = (a ? a : b)->target;
    note(target);
    joined.push_back({target, joinAll(a ? &a->args : nullptr, b ? &b->args : nullptr),
                      pairs.size() == 1 ? Built.truth(true)
                                        : joinValues(holdsOn(first, a), holdsOn(second, b))});
  }
  return joined;
}

State Joiner::join(const State &first, const State *second) {
  First = &first;
  Second = second;
  std::vector<Cell *> changed;
  for (const State *state : {First, Second})
    if (state)
      for (auto [cell, value] : state->changes)
        if (cell->id < FirstInnerCell && (state == First || !first.changes.count(cell)))
          changed.push_back(cell);
  llvm::sort(changed, [](Cell *a, Cell *b) { return a->id < b->id; });

  State joined{joinCases(&first.cases, second ? &second->cases : nullptr)};
  for (Cell *cell : changed) {
    note(cell);
    joined.changes[cell] = joinValues(Cells.read(*cell, first.changes),
                                      second ? Cells.read(*cell, second->changes) : nullptr);
  }
  return joined;
}

} // namespace anf::tracing
