#include "Gradients.h"

namespace anf::ops {

Error passGradient(GradientCall &call) {
  call.give(0, call.adjoint());
  return Error::success();
}

Error negGradient(GradientCall &call) {
  call.give(0, -call.adjoint());
  return Error::success();
}

Error reshapeGradient(GradientCall &call) {
  call.give(0, call.adjoint().reshapeLike(call.operand(0)));
  return Error::success();
}

Error repeatedGradient(GradientCall &call) {
  call.give(0, call.repeat(call.node(), {call.adjoint()}));
  return Error::success();
}

std::vector<Attribute> sharedAttributes(const CNode &node) {
  std::vector<Attribute> attributes;
  for (const Attribute &attribute : node.primitive()->attributes())
    if (attribute.name != "input_names" && attribute.name != "output_names")
      attributes.push_back(attribute);
  return attributes;
}

Formula countUpTo(Formula end) {
  FormulaBuilder &formulas = end.builder();
  const Literal *known = literalOf(end.value());
  auto integer = [&](int64_t value) { return formulas.constant(Literal::integer(value)); };
  return formulas.op("Range", {integer(0), end, integer(1)},
                     {{"maxlen", known ? *known : Literal::integer(INT32_MAX)}});
}

Formula positionsOf(Formula tensor) {
  std::optional<int64_t> count = countElements(tensor.shape());
  Formula end = count ? tensor.builder().constant(Literal::integer(*count)) : tensor.apply("Size");
  return countUpTo(end).reshapeLike(tensor);
}

Formula scatterBack(Formula adjoint, Formula positions, Formula source) {
  FormulaBuilder &formulas = source.builder();
  Formula zeros = source.filled(0).reshape(UnknownDim);
  Formula indices = positions.reshape({UnknownDim, 1});
  return formulas.op("TensorScatterAdd", {zeros, indices, adjoint.reshape(UnknownDim)})
      .reshapeLike(source);
}

Error movedGradient(GradientCall &call) {
  Formula x = call.operand(0);
  call.give(0, scatterBack(call.adjoint(), call.repeat(call.node(), {positionsOf(x)}), x));
  return Error::success();
}

Error giveUnstacked(GradientCall &call, Formula stacked, int64_t axis) {
  size_t count = call.operand(0).type().elements().size();
  Formula pieces = stacked.apply(
      "Unstack", {{"axis", axis}, {"num", Literal::integer(static_cast<int64_t>(count))}});
  for (unsigned index = 0; index < count; ++index)
    call.giveElement(0, index, pieces.item(index));
  return Error::success();
}

} // namespace anf::ops
