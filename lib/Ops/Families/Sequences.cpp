// Operators that build Python's tuples and lists from others.
#include "../OptionForms.h"
#include "Common.h"
#include "Gradients.h"

namespace anf::ops {

static Literal sequenceLike(const Literal &model, std::vector<Literal> elements) {
  return model.kind() == Literal::Kind::List ? Literal::list(std::move(elements))
                                             : Literal::tuple(std::move(elements));
}

static Result joinSequences(OpCall &call) {
  ANF_TRY(first, sequenceOperand(call, 0));
  ANF_TRY(second, sequenceOperand(call, 1));
  ANF_CHECK(checkLength(call, static_cast<int64_t>(first.size() + second.size())));
  std::vector<Literal> elements = first.vec();
  llvm::append_range(elements, second);
  return sequenceLike(call.operand(0), std::move(elements));
}

static Result repeatSequence(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  ANF_TRY(times, call.integer("times"));
  times = items.empty() ? 0 : std::max<int64_t>(times, 0);
  ANF_CHECK(checkLength(call, static_cast<int64_t>(items.size()), times));
  std::vector<Literal> elements;
  for (int64_t copy = 0; copy < times; ++copy)
    llvm::append_range(elements, items);
  return sequenceLike(call.operand(0), std::move(elements));
}

template <typename Item, typename Call>
static Expected<std::vector<Item>> sliceItems(const Call &call, ArrayRef<Item> items) {
  ANF_TRY(start, call.integer("start"));
  ANF_TRY(stop, call.integer("stop"));
  ANF_TRY(step, call.integer("step"));
  if (step == 0)
    return makeError("the step is zero");
  Span span = sliceSpan(static_cast<int64_t>(items.size()), start, stop, step);
  std::vector<Item> elements;
  for (int64_t index = 0; index < span.count; ++index)
    elements.push_back(items[span.start + index * span.step]);
  return elements;
}

static Result sliceSequence(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  ANF_TRY(elements, sliceItems(call, items));
  return sequenceLike(call.operand(0), std::move(elements));
}

static Result setItem(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  std::optional<Shape> given = integersIn(call.operand(1));
  if (!given || given->size() != 1)
    return makeError("the index must be an integer");
  ANF_TRY(index, resolveIndex(given->front(), static_cast<int64_t>(items.size())));
  std::vector<Literal> elements = items.vec();
  elements[index] = call.operand(2);
  return sequenceLike(call.operand(0), std::move(elements));
}

//===--- Shape rules --------------------------------------------------------------------===//

/// A sequence like the first operand, of unknown length, that may also hold `extra`'s elements.
static Inferred anyLengthLike(const ShapeCall &call, const Fact &extra) {
  const Fact &model = call.fact(0);
  if (!model.type().isSequence() || !extra.type().isSequence())
    return notKnown();
  return Fact::dynamicSequence(model.type().kind(), model.item().join(extra.item()));
}

static Inferred inferJoinedSequences(ShapeCall &call) {
  const Fact &first = call.fact(0), &second = call.fact(1);
  if (!first.hasLength() || !second.hasLength() ||
      !limits::SequenceLength.allows(first.elements().size() + second.elements().size()))
    return anyLengthLike(call, second);
  std::vector<Fact> elements = first.elements().vec();
  llvm::append_range(elements, second.elements());
  return Fact::sequence(first.type().kind(), std::move(elements));
}

static Inferred inferRepeatedSequence(ShapeCall &call) {
  const Fact &items = call.fact(0);
  ANF_TRY(given, call.optionFact("times"));
  std::optional<int64_t> times = given.asInteger();
  if (!items.hasLength() || !times ||
      !limits::SequenceLength.allows(llvm::SaturatingMultiply<uint64_t>(
          std::max<int64_t>(*times, 0), std::max<size_t>(items.elements().size(), 1))))
    return anyLengthLike(call, items);
  std::vector<Fact> elements;
  for (int64_t copy = 0; copy < *times; ++copy)
    llvm::append_range(elements, items.elements());
  return Fact::sequence(items.type().kind(), std::move(elements));
}

static Inferred inferSlicedSequence(ShapeCall &call) {
  ANF_TRY(anyLength, anyLengthLike(call, call.fact(0)));
  call.fallBackTo(anyLength);
  ANF_TRY(items, elementFacts(call, 0));
  ANF_TRY(elements, sliceItems(call, items));
  return Fact::sequence(anyLength.type().kind(), std::move(elements));
}

static Inferred inferSetItem(ShapeCall &call) {
  if (!call.fact(0).hasLength())
    return anyLengthLike(call, Fact::tuple({call.fact(2)}));
  std::vector<Fact> elements = call.fact(0).elements().vec();
  if (std::optional<int64_t> given = call.fact(1).asInteger()) {
    ANF_TRY(index, resolveIndex(*given, std::ssize(elements)));
    elements[index] = call.fact(2);
  } else {
    for (Fact &element : elements)
      element = element.join(call.fact(2));
  }
  return Fact::sequence(call.fact(0).type().kind(), std::move(elements));
}

//===--- Gradients ----------------------------------------------------------------------===//

namespace {
/// An operand, or an element of one.
struct Origin {
  unsigned operand;
  std::optional<unsigned> element;
};
} // namespace

static std::vector<Origin> elementsOf(GradientCall &call, unsigned operand) {
  std::vector<Origin> origins;
  for (unsigned index = 0; index < call.operand(operand).type().elements().size(); ++index)
    origins.push_back({operand, index});
  return origins;
}

/// `origins` says where the elements of the result came from, and repeats if they are more.
static Error giveToOrigins(GradientCall &call, ArrayRef<Origin> origins) {
  Type result = call.node().type();
  for (unsigned index = 0; index < result.elements().size(); ++index) {
    const Type &type = result.elements()[index];
    if (type.isSequence() || type.isFunction())
      return makeError("an element is a sequence or a function");
    if (!call.hasAdjoint(index))
      continue;
    if (auto [operand, element] = origins[index % origins.size()]; element)
      call.giveElement(operand, *element, call.adjoint(index));
    else
      call.give(operand, call.adjoint(index));
  }
  return Error::success();
}

static Error joinedGradient(GradientCall &call) {
  std::vector<Origin> origins = elementsOf(call, 0);
  llvm::append_range(origins, elementsOf(call, 1));
  return giveToOrigins(call, origins);
}

static Error repeatedSequenceGradient(GradientCall &call) {
  return giveToOrigins(call, elementsOf(call, 0));
}

static Error slicedGradient(GradientCall &call) {
  ANF_TRY(origins, sliceItems<Origin>(call, elementsOf(call, 0)));
  return giveToOrigins(call, origins);
}

static Error setItemGradient(GradientCall &call) {
  const Literal *literal = literalOf(call.operand(1).value());
  std::optional<Shape> given = literal ? integersIn(*literal) : std::nullopt;
  if (!given || given->size() != 1)
    return makeError("the index must be a constant");
  std::vector<Origin> origins = elementsOf(call, 0);
  ANF_TRY(index, resolveIndex(given->front(), std::ssize(origins)));
  origins[index] = {2, std::nullopt};
  return giveToOrigins(call, origins);
}

//===--- The table ----------------------------------------------------------------------===//

void addSequenceOps(Table &table) {
  table.add("SequenceAdd", 2, joinSequences, inferJoinedSequences, joinedGradient, CannotFail);
  table.add("SequenceMul", 1, repeatSequence, inferRepeatedSequence, repeatedSequenceGradient)
      .operand("times");
  table.add("SequenceSlice", 1, sliceSequence, inferSlicedSequence, slicedGradient)
      .operand("start")
      .operand("stop")
      .operand("step");
  table.add("tuple_setitem", 3, setItem, inferSetItem, setItemGradient);
  table.add("list_setitem", 3, setItem, inferSetItem, setItemGradient);
}

} // namespace anf::ops
