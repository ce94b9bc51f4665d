// Reads the arguments of a function in a rule.
#include "Functions.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"

namespace anf::rules {

static Error isNot(const Literal &value, const Twine &wanted) {
  return makeError(holdsSymbol(value) ? Twine("a size is not known")
                                      : toString(value) + " is not " + wanted);
}

Expected<Literal> Arguments::literal(size_t index) const {
  const Term &term = terms[index];
  if (std::optional<Literal> value =
          term.literal || !term.value ? term.literal : constantIn(term.value))
    return *value;
  return makeError("a value is not a constant");
}

Expected<bool> Arguments::flag(size_t index) const {
  ANF_TRY(value, literal(index));
  // Files spell flags both ways.
  if (!value.asBool() && value.asInteger() != 0 && value.asInteger() != 1)
    return isNot(value, "true or false");
  return value.isSet();
}

Expected<int64_t> Arguments::integer(size_t index) const {
  ANF_TRY(value, literal(index));
  if (!value.asInteger())
    return isNot(value, "an integer");
  return *value.asInteger();
}

Expected<Shape> Arguments::integers(size_t index) const {
  ANF_TRY(value, literal(index));
  if (!value.asIntegers())
    return isNot(value, "a tuple of integers");
  return *value.asIntegers();
}

Expected<std::vector<Literal>> Arguments::elements(size_t index) const {
  ANF_TRY(value, literal(index));
  if (!value.isSequence())
    return isNot(value, "a tuple");
  return value.elements().vec();
}

Expected<Tensor> Arguments::tensor(size_t index) const {
  ANF_TRY(value, literal(index));
  ANF_TRY(data, toTensor(value));
  if (!data.extra().empty())
    return makeError("a constant has quantisation parameters");
  return data;
}

static Expected<Type> tensorTypeOf(const Term &term) {
  Type type = term.literal ? term.literal->type() : term.value ? term.value->type() : Type();
  if (!type.isKnown())
    return makeError("a type is not recorded, which --infer-shapes mends");
  if (!type.isTensor() && !type.isScalar())
    return makeError(type.str() + " is not a tensor");
  return type;
}

Expected<DType> Arguments::dtype(size_t index) const {
  if (const auto &value = terms[index].literal; value && value->kind() == Literal::Kind::DType)
    return value->dtype();
  ANF_TRY(type, tensorTypeOf(terms[index]));
  return type.dtype();
}

Expected<Shape> Arguments::shape(size_t index) const {
  ANF_TRY(type, tensorTypeOf(terms[index]));
  if (!ops::hasRank(type.shape()))
    return makeError("a rank is not known");
  return ops::shapeOf(type.shape());
}

Expected<CNode *> Arguments::node(size_t index, StringRef opName) const {
  auto *found = dyn_cast_or_null<CNode>(terms[index].value);
  if (!found || findOp(*found) != findOp(opName))
    return makeError("a value is not a " + opName);
  return found;
}

} // namespace anf::rules
