#include "anf/Rewrite/Matchers.h"

#include "anf/Ops/Elements.h"

namespace anf::match {

bool appliesOp(const CNode &node, StringRef opName) {
  if (!node.primitive())
    return false;
  if (stripSignaturePrefix(node.opName()) == opName || node.opName() == opName)
    return true;
  if (node.builtin() != Builtin::None)
    return node.builtin() == classifyBuiltin(opName);
  const OpInfo *info = findOp(node);
  return info && (info->name == opName || llvm::is_contained(info->spellings, opName));
}

bool detail::hasInputs(const CNode &node, size_t count) {
  // To a Builtin, a token is an operand like any other.
  if (node.builtin() != Builtin::None)
    return node.numArgs() == count;
  if (node.numArgs() < count || isMonad(node.args().back()))
    return false;
  const OpInfo *info = findOp(node);
  if (!info || info->numInputs == OpInfo::AnyNumber)
    return count == node.numArgs();
  // A rewrite would overlook an operand that is neither input nor option, such as a fused bias.
  size_t mostOptions = llvm::count_if(info->options, [](const OptionInfo &option) {
    return option.operandSince != OptionInfo::Never;
  });
  return count == info->numInputs && node.numArgs() <= count + mostOptions;
}

bool detail::isCommutative(const CNode &node) {
  const OpInfo *info = findOp(node);
  return info && info->has(OpInfo::Commutative);
}

bool detail::hasOption(const Value &value, StringRef name, const Literal &wanted) {
  const auto *node = dyn_cast<CNode>(&value);
  std::optional<Literal> found = node ? readOption(*node, name) : std::nullopt;
  if (!found)
    return false;
  // Files differ in how they spell a flag, and in the width of a number.
  if (wanted.asBool() && found->asInteger())
    return found->isSet() == wanted.isSet();
  if (wanted.asInteger())
    return found->asInteger() == wanted.asInteger();
  if (wanted.asFloat() && found->asFloat())
    return static_cast<float>(*found->asFloat()) == static_cast<float>(*wanted.asFloat());
  return *found == wanted;
}

bool detail::isNumber(const Value &value, double wanted) {
  const Literal *literal = literalOf(&value);
  if (!literal)
    return false;
  Expected<Tensor> tensor = toTensor(*literal);
  if (llvm::errorToBool(tensor.takeError()) || tensor->numElements() == 0)
    return false;
  // 0.1 means the nearest float of the tensor's width, but 0.5 is no integer.
  if (isFloat(tensor->dtype()))
    wanted = readDoubles(tensorOfDoubles(tensor->dtype(), {}, wanted)).front();
  for (int64_t index = 0, count = tensor->numElements(); index < count; ++index) {
    Literal element = scalarAt(*tensor, index);
    double found = element.asFloat().value_or(
        static_cast<double>(element.asInteger().value_or(element.isSet())));
    if (found != wanted)
      return false;
  }
  return true;
}

Value *detail::indexedSequence(Value *value, size_t index) {
  std::optional<GetItemView> item = GetItemView::match(value);
  if (!item)
    return nullptr;
  // A negative index needs the length, which only the type gives.
  Type type = item->sequence()->type();
  if (type.isSequence() && !type.hasDynamicLength())
    return item->position(type.elements().size()) == index ? item->sequence() : nullptr;
  const Literal *position = literalOf(item->index());
  return position && position->asInteger() == static_cast<int64_t>(index) ? item->sequence()
                                                                          : nullptr;
}

} // namespace anf::match
