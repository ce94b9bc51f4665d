#include "TupleShapes.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Forms.h"

namespace anf {

static Type commonShape(const Type &first, const Type &second) {
  if (!isFixedTuple(first) || !isFixedTuple(second))
    return first == second && first.kind() != Type::Kind::List ? first : Type();
  if (first.elements().size() != second.elements().size())
    return {};
  std::vector<Type> elements;
  for (auto [left, right] : llvm::zip(first.elements(), second.elements()))
    elements.push_back(commonShape(left, right));
  return Type::tuple(std::move(elements));
}

static Value *behindUntypedDepends(Value *value) {
  auto isUntyped = [](CNode &depend) { return !depend.typeRecord(); };
  return lookThrough(value, {.limit = limits::SharedChain, .mayEnter = isUntyped}).target;
}

/// Tuples may share their elements, so `fuel` bounds how many are opened.
static Type evidentShape(Value *value, Fuel &fuel) {
  value = behindUntypedDepends(value);
  CNode *tuple = asBuiltin(value, Builtin::MakeTuple);
  if (!tuple || !fuel.spend())
    return value->type();
  Type recorded = value->type();
  if (recorded.isKnown() && !isFixedTuple(recorded))
    return recorded;
  std::vector<Type> elements;
  for (Value *element : tuple->args())
    elements.push_back(evidentShape(element, fuel));
  return Type::tuple(std::move(elements));
}

void TupleShapes::addSource(const Value *place, Value *value) {
  value = behindUntypedDepends(value);
  const Value *origin = nullptr;
  if (auto *parameter = dyn_cast<Parameter>(value))
    origin = Sites.slotOf(parameter).parameters.front();
  else if (isa<CNode>(value) && !PartialView::match(value) && Sites.groupOf(value))
    origin = Sites.groupOf(value)->graphs.front();
  Fuel fuel(limits::ClosureParts);
  if (origin && !value->typeRecord())
    Linked.join(place->id(), origin->id());
  else
    Sources.emplace_back(place, evidentShape(value, fuel));
}

TupleShapes::TupleShapes(const Module &module, const CallSites &sites)
    : Sites(sites), Linked(module.idLimit()) {
  for (const CallGroup &group : sites.groups()) {
    for (Graph *graph : group.graphs)
      addSource(group.graphs.front(), graph->output());
    if (group.escapes())
      Sources.emplace_back(group.graphs.front(), Type());
    for (const ParameterSlot &slot : group.slots) {
      const Value *place = slot.parameters.front();
      bool isTyped = false;
      for (Parameter *parameter : slot.parameters) {
        isTyped |= parameter->typeRecord() != nullptr;
        if (parameter->typeRecord() || group.escapes())
          Sources.emplace_back(place, parameter->type());
      }
      if (!isTyped)
        for (Use *argument : slot.arguments)
          addSource(place, argument->get());
    }
  }
  Linked.compress();
  Shapes.resize(Linked.getNumClasses());
  for (const auto &[place, type] : Sources) {
    std::optional<Type> &shape = Shapes[Linked[place->id()]];
    shape = commonShape(shape.value_or(type), type);
  }
}

Type TupleShapes::shapeAt(const Value *place) const {
  return Shapes[Linked[place->id()]].value_or(Type());
}

} // namespace anf
