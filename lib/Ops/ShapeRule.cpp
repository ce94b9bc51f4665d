// What every shape rule needs: access to operands that are partly known, and constant values.
#include "anf/Ops/ShapeRule.h"

#include "OptionForms.h"
#include "anf/Ops/Shapes.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"

namespace anf {

Expected<Type> ShapeCall::tensorTypeOf(const Fact &fact) {
  const Type &type = fact.type();
  if (!type.isKnown() || type.kind() == Type::Kind::Opaque)
    return notKnown();
  if (!type.isTensor() && !type.isScalar())
    return makeError("expected a tensor or a number, not " + type.str());
  bool isMalformed = ops::hasRank(type.shape()) &&
                     llvm::any_of(type.shape(), [](int64_t dim) { return dim < UnknownDim; });
  if (!isNumeric(type.dtype()) || isMalformed)
    return notKnown();
  return type.isScalar() ? Type::tensor(type.dtype(), {}) : type.withoutRefKey();
}

Expected<Type> ShapeCall::tensorType(unsigned index) const {
  if (index >= Facts.size())
    return notKnown();
  return tensorTypeOf(Facts[index]);
}

Expected<Type> ShapeCall::rankedType(unsigned index) const {
  ANF_TRY(type, tensorType(index));
  if (!ops::hasRank(type.shape()))
    return notKnown();
  return std::move(type);
}

Expected<Fact> ShapeCall::optionFact(StringRef name) const {
  if (const OptionInfo *described = info()->findOption(name))
    if (std::optional<unsigned> index = ops::operandOf(*info(), *described, Facts.size()))
      return Facts[*index];
  ANF_TRY(value, option(name));
  return Fact::of(value);
}

Expected<DType> ShapeCall::dtype(StringRef name, DType fallback) const {
  ANF_TRY(given, optionFact(name));
  // MindSpore has types that we lack, such as the 8-bit floats.
  if (std::optional<int64_t> id = given.asInteger(); id && !dtypeOfTypeId(*id))
    return notKnown();
  ANF_TRY(value, option(name));
  return value.kind() == Literal::Kind::DType ? value.dtype() : OpCall::dtype(name, fallback);
}

Expected<ShapeCall::Sizes> ShapeCall::sizes(StringRef name) const {
  ANF_TRY(given, optionFact(name));
  if (given.value()) {
    ANF_TRY(values, integers(name));
    return Sizes(values.begin(), values.end());
  }
  Sizes result;
  for (const Fact &element : given.elements())
    result.push_back(element.asInteger());
  if (!result.empty())
    return result;
  ANF_TRY(type, given.type().isSequence() ? notKnown() : tensorTypeOf(given));
  std::optional<int64_t> length = countElements(type.shape());
  if (!length || *length > Fact::MostElements)
    return notKnown();
  return Sizes(*length);
}

/// What the kernel gives, unless it fails, depends on the device, or would take long.
static std::optional<Literal> computeIfSmall(const CNode &node, ArrayRef<Literal> operands,
                                             const OpInfo &info) {
  if (!info.kernel || !info.effects.isPure())
    return std::nullopt;
  OpCall call(node, operands, &info);
  // Enough for a sequence of `MostElements`, whose elements count for more than a tensor's.
  call.setElementLimit(32 * Fact::MostElements);
  Expected<Literal> value = runKernelAheadOfTime(call);
  if (llvm::errorToBool(value.takeError()))
    return std::nullopt;
  return *value;
}

/// A value that `fact` describes, with `filler` for each unknown integer; none if it has others.
static std::optional<Literal> exampleOf(const Fact &fact, int64_t filler) {
  const Type &type = fact.type();
  if (fact.value())
    return *fact.value();
  if (fact.hasLength() && std::ssize(fact.elements()) <= Fact::MostElements) {
    std::vector<Literal> elements;
    for (const Fact &element : fact.elements()) {
      std::optional<Literal> example = exampleOf(element, filler);
      if (!example)
        return std::nullopt;
      elements.push_back(*example);
    }
    return Literal::tuple(std::move(elements));
  }
  std::optional<int64_t> count = countElements(type.shape());
  if ((!type.isTensor() && !type.isScalar()) || !isInteger(type.dtype()) || !count ||
      *count > Fact::MostElements)
    return std::nullopt;
  if (type.isScalar())
    return Literal::integer(filler, type.dtype());
  std::vector<int64_t> values(*count, filler);
  for (auto [value, element] : llvm::zip(values, fact.elements()))
    value = element.asInteger().value_or(filler);
  return Literal::tensor(tensorOfIntegers(type.dtype(), type.shape(), values));
}

Fact ShapeCall::withCopiedElements(const Fact &result) const {
  auto isKnown = [](const Fact &operand) { return operand.value() != nullptr; };
  if (Facts[0].elements().empty() || isKnown(Facts[0]) ||
      !llvm::all_of(Facts.drop_front(), isKnown))
    return result;
  // The elements on which two different examples agree are copies of known ones.
  std::vector<Literal> examples = operands().vec();
  std::optional<Fact> agreed;
  for (int64_t filler : {0, 1}) {
    std::optional<Literal> value = exampleOf(Facts[0], filler);
    if (value) {
      examples[0] = *value;
      value = computeIfSmall(node(), examples, *info());
    }
    if (!value)
      return result;
    agreed = agreed ? agreed->join(Fact::of(*value)) : Fact::of(*value);
  }
  return *agreed;
}

Expected<Fact> inferOperator(const CNode &node, ArrayRef<Fact> operands, const OpInfo &info) {
  // Another release may give the operator operands that the table does not describe.
  if (!info.shapeRule || llvm::errorToBool(ops::checkOperandCount(info, operands.size())))
    return Fact();
  static const Literal unknown = Literal::opaque({});
  SmallVector<Literal> values;
  bool allKnown = true;
  for (const Fact &operand : operands) {
    values.push_back(operand.value() ? *operand.value() : unknown);
    allKnown &= operand.value() != nullptr;
  }

  ShapeCall call(node, operands, values, info);
  Expected<Fact> result = info.shapeRule(call);
  if (result.errorIsA<NotKnown>()) {
    llvm::consumeError(result.takeError());
    return call.Fallback;
  }
  if (!result)
    return makeError(node.opName() + ": " + toString(result.takeError()));
  if (allKnown && !result->value() &&
      countElements(result->type().shape()).value_or(0) <= Fact::MostElements)
    if (std::optional<Literal> value = computeIfSmall(node, values, info))
      return Fact::of(*value);
  return result;
}

/// Sees the constants in a tuple, such as the known sizes in a shape.
static Fact evidentFact(Value *value) {
  auto ofLeaf = [](Value *leaf) {
    return literalOf(leaf) ? Fact::of(*literalOf(leaf)) : Fact(leaf->type());
  };
  CNode *tuple = asBuiltin(value, Builtin::MakeTuple);
  if (!tuple)
    return ofLeaf(value);
  auto elements = llvm::map_range(tuple->args(), ofLeaf);
  return Fact::tuple({elements.begin(), elements.end()});
}

Expected<Type> inferType(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info)
    return Type();
  SmallVector<Fact> facts;
  for (Value *arg : node.args().take_front(countDataArgs(node)))
    facts.push_back(evidentFact(arg));
  ANF_TRY(result, inferOperator(node, facts, *info));
  return result.type().withoutRefKey();
}

} // namespace anf
