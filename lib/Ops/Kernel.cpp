// What every kernel needs: checked access to its operands and options.
#include "anf/Ops/Kernel.h"

#include "OptionForms.h"
#include "Try.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/ShapeRule.h"

namespace anf {

Expected<Tensor> OpCall::checkedTensor(const Literal &value) const {
  ANF_TRY(tensor, toTensor(value));
  // The data bounds the dimensions of any other tensor.
  if (tensor.bytes().empty() || tensor.shape().size() > RankLimit)
    ANF_CHECK(checkedCount(tensor.shape()).takeError());
  return std::move(tensor);
}

Expected<Tensor> OpCall::tensor(unsigned index) const {
  if (index >= Operands.size())
    return makeError("operand " + Twine(index) + " is missing");
  Expected<Tensor> result = checkedTensor(Operands[index]);
  if (!result)
    return makeError("operand " + Twine(index) + ": " + toString(result.takeError()));
  return result;
}

Expected<Literal> OpCall::option(StringRef name) const {
  const OptionInfo *option = Info ? Info->findOption(name) : nullptr;
  const Literal *value = nullptr;
  if (!option)
    value = Node.attribute(name);
  else if (std::optional<unsigned> index = ops::operandOf(*Info, *option, Operands.size()))
    value = &Operands[*index];
  else
    value = ops::attributeOrDefault(Node, *option);
  if (!value)
    return makeError("'" + name + "' is missing");
  // A shape rule sees this in place of each operand whose value is not known.
  if (value->kind() == Literal::Kind::Opaque)
    return notKnown();
  if (!option)
    return *value;
  return ops::decodeOption(*option, *value);
}

/// The number that an option holds, perhaps inside a tensor or a sequence of one element.
static Expected<Literal> numberOption(const OpCall &call, StringRef name) {
  ANF_TRY(value, call.option(name));
  Expected<Tensor> tensor = toTensor(value.elements().size() == 1 ? value.elements()[0] : value);
  if (llvm::errorToBool(tensor.takeError()) || tensor->numElements() != 1)
    return makeError("'" + name + "' must be one number");
  return scalarAt(*tensor, 0);
}

Expected<bool> OpCall::flag(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  if (value.asFloat())
    return makeError("'" + name + "' must be a boolean");
  return value.isSet();
}

Expected<int64_t> OpCall::integer(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  if (std::optional<int64_t> integer = value.asInteger())
    return *integer;
  return makeError("'" + name + "' must be an integer");
}

Expected<double> OpCall::real(StringRef name) const {
  ANF_TRY(value, numberOption(*this, name));
  return value.asFloat().value_or(static_cast<double>(value.asInteger().value_or(value.isSet())));
}

Expected<Shape> OpCall::integers(StringRef name) const {
  ANF_TRY(value, option(name));
  if (value.isNone())
    return Shape();
  if (std::optional<Shape> values = ops::integersIn(value))
    return *values;
  return makeError("'" + name + "' must be an integer or a sequence of integers");
}

Expected<DType> OpCall::dtype(StringRef name, DType fallback) const {
  ANF_TRY(value, option(name));
  if (value.isNone())
    return fallback;
  if (value.kind() != Literal::Kind::DType || !isNumeric(value.dtype()))
    return makeError("'" + name + "' must be a boolean, integer or real element type");
  return value.dtype();
}

Expected<int64_t> OpCall::checkedCount(ArrayRef<int64_t> shape) const {
  if (shape.size() > RankLimit)
    return makeError("rank " + Twine(shape.size()) + " is over the limit of " + Twine(RankLimit));
  // An empty tensor counts as if it were not, so that no stride or loop of a kernel can overflow.
  Shape nonEmpty;
  for (int64_t dim : shape) {
    if (dim < 0)
      return makeError("a dimension cannot be " + Twine(dim));
    nonEmpty.push_back(std::max<int64_t>(dim, 1));
  }
  std::optional<int64_t> count = countElements(nonEmpty);
  if (!count || *count > ElementLimit)
    return makeError("a value of shape " + shapeToString(shape) + " is over the limit of " +
                     Twine(ElementLimit) + " elements");
  return *countElements(shape);
}

Error ops::checkOperandCount(const OpInfo &info, size_t count) {
  if (info.numInputs == OpInfo::AnyNumber)
    return Error::success();
  size_t most = info.numInputs + llvm::count_if(info.options, [](const OptionInfo &option) {
                  return option.operandSince != OptionInfo::Never;
                });
  if (count >= info.numInputs && count <= most)
    return Error::success();
  std::string range = std::to_string(info.numInputs);
  if (most != info.numInputs)
    range += " to " + std::to_string(most);
  return makeError("takes " + range + (most == 1 ? " operand, not " : " operands, not ") +
                   Twine(count));
}

Expected<Literal> runKernel(OpCall &call) {
  const OpInfo *info = call.info();
  if (!info || !info->kernel)
    return makeError("operator '" + call.node().opName() + "' has no kernel");
  auto run = [&]() -> Expected<Literal> {
    ANF_CHECK(ops::checkOperandCount(*info, call.operands().size()));
    if (info->effects.has(Effects::Random) && !call.RandomSource)
      return makeError("there is no source of random numbers");
    return info->kernel(call);
  };
  Expected<Literal> result = run();
  if (result)
    return result;
  call.Writes.clear();
  return makeError(call.node().opName() + ": " + toString(result.takeError()));
}

} // namespace anf
