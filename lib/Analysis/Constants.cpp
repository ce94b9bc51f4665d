#include "anf/Analysis/Constants.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"

namespace anf {

std::optional<ValueRange> evaluatedOperands(CNode &node) {
  if (DependView::match(&node) || LoadView::match(&node))
    return node.args().take_front();
  if (SequenceView::match(&node) || GetItemView::match(&node))
    return node.args();
  const OpInfo *info = findOp(node);
  if (!info || !info->kernel || !operatorEffects(node).isPure())
    return std::nullopt;
  return node.args();
}

int64_t literalSize(const Literal &literal) {
  if (const Tensor *tensor = literal.asTensor())
    return tensor->numElements();
  int64_t size = 1;
  for (const Literal &element : literal.elements())
    size += std::max<int64_t>(1, literalSize(element));
  return size;
}

/// Whether the value could have the type. Old files record a number as a tensor.
static bool fitsRecordedType(const Literal &value, const Type &type, bool isLegacy) {
  if (type.isSequence() && value.isSequence()) {
    if (type.hasDynamicLength())
      return true;
    return std::equal(value.elements().begin(), value.elements().end(), type.elements().begin(),
                      type.elements().end(), [&](const Literal &element, const Type &its) {
                        return fitsRecordedType(element, its, isLegacy);
                      });
  }
  const Tensor *tensor = value.asTensor();
  if (!tensor)
    return isLegacy || !type.isTensor();
  if (!type.isTensor())
    return !type.isKnown();
  return type.dtype() == tensor->dtype() &&
         (!type.hasStaticShape() || type.shape() == tensor->shape());
}

Expected<Literal> evaluateNode(CNode &node, ArrayRef<Literal> operands, int64_t elementLimit) {
  if (DependView::match(&node) || LoadView::match(&node))
    return operands.front();
  if (GetItemView::match(&node)) {
    std::optional<size_t> index = pickedBy(operands[1].asInteger(), operands[0].elements().size());
    if (!operands[0].isSequence() || !index)
      return makeError("the sequence has no such element");
    return operands[0].elements()[*index];
  }

  Literal value;
  if (auto sequence = SequenceView::match(&node)) {
    value = sequence->isList() ? Literal::list(operands.vec()) : Literal::tuple(operands.vec());
  } else {
    OpCall call(node, operands);
    call.setElementLimit(elementLimit);
    ANF_CHECK(runKernelAheadOfTime(call).moveInto(value));
    if (!call.writes().empty())
      return makeError("it writes in place");
    if (!fitsRecordedType(value, node.type(), node.module().info().isLegacy()))
      return makeError("it gives " + value.type().str() + ", but is recorded as " +
                       node.type().str());
  }
  if (literalSize(value) > elementLimit)
    return makeError("the result is over the limit of " + Twine(elementLimit) + " elements");
  return value;
}

std::optional<size_t> selectedArm(const ChoiceView &choice, const Literal &selector) {
  Expected<Tensor> tensor = toTensor(selector);
  if (llvm::errorToBool(tensor.takeError()) || tensor->numElements() != 1)
    return std::nullopt;
  DType dtype = tensor->dtype();
  if (choice.isSwitch() ? dtype != DType::Bool : !isInteger(dtype) || isUnsigned(dtype))
    return std::nullopt;
  int64_t number = readIntegers(*tensor).front();
  if (choice.isSwitch())
    return number != 0 ? 0 : 1;
  return pickedBy(number, choice.arms().size());
}

} // namespace anf
