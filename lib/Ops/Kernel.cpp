// What every kernel needs: checked access to its operands.
#include "anf/Ops/Kernel.h"

#include "OptionForms.h"

#include "anf/Ops/Elements.h"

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
