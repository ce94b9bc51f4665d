#include "OptionForms.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"
#include "anf/Support/Suggest.h"

namespace anf {

char NotKnown::ID = 0;

Expected<Literal> OptionReader::option(StringRef name) const {
  const OptionInfo *option = Info ? Info->findOption(name) : nullptr;
  const Literal *value = nullptr;
  std::optional<unsigned> index;
  if (option)
    index = ops::operandOf(*Info, *option, Values ? Values->size() : countDataArgs(Node));
  std::optional<Literal> spelled =
      index && !Values ? spelledLiteral(Node.arg(*index)) : std::nullopt;
  if (index)
    value = Values ? &(*Values)[*index] : spelled ? &*spelled : nullptr;
  else
    value = option ? ops::attributeOrDefault(Node, *option) : Node.attribute(name);
  if (!value && !index) {
    SmallVector<StringRef> names;
    for (const OptionInfo &known :
         Info && !option ? ArrayRef<OptionInfo>(Info->options) : ArrayRef<OptionInfo>())
      names.push_back(known.name);
    return makeError("'" + name + "' is missing" + suggest(name, names));
  }
  if (!value || (Values && value->kind() == Literal::Kind::Opaque))
    return llvm::make_error<NotKnown>(("'" + name + "' must be a constant").str());
  if (!option)
    return *value;
  return ops::decodeOption(*option, *value);
}

/// The number that an option holds, perhaps inside a tensor or a sequence of one element.
static Expected<Literal> numberOption(const OptionReader &call, StringRef name) {
  ANF_TRY(value, call.option(name));
  Expected<Tensor> tensor = toTensor(value.elements().size() == 1 ? value.elements()[0] : value);
  if (llvm::errorToBool(tensor.takeError()) || tensor->numElements() != 1)
    return makeError("'" + name + "' must be one number");
  return scalarAt(*tensor, 0);
}

Expected<bool> OptionReader::flag(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  if (value.asFloat())
    return makeError("'" + name + "' must be a boolean");
  return value.isSet();
}

Expected<int64_t> OptionReader::integer(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  if (std::optional<int64_t> integer = value.asInteger())
    return *integer;
  return makeError("'" + name + "' must be an integer");
}

Expected<double> OptionReader::real(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  return value.asFloat().value_or(static_cast<double>(value.asInteger().value_or(value.isSet())));
}

Expected<Shape> OptionReader::integers(StringRef name) const {
  ANF_TRY(value, option(name));
  if (value.isNone())
    return Shape();
  if (std::optional<Shape> values = ops::integersIn(value))
    return *values;
  return makeError("'" + name + "' must be an integer or a sequence of integers");
}

Expected<DType> OptionReader::dtype(StringRef name, DType fallback) const {
  ANF_TRY(value, option(name));
  if (value.isNone())
    return fallback;
  if (value.kind() != Literal::Kind::DType || !isNumeric(value.dtype()))
    return makeError("'" + name + "' must be a boolean, integer or real element type");
  return value.dtype();
}

Expected<int64_t> OptionReader::axis(StringRef name, int64_t rank) const {
  ANF_TRY(given, integer(name));
  return ops::resolveAxis(given, rank);
}

std::optional<Literal> readOption(const CNode &node, StringRef name) {
  Expected<Literal> value = OptionReader(node).option(name);
  return llvm::errorToBool(value.takeError()) ? std::nullopt : std::optional(*value);
}

} // namespace anf
