#include "anf/Ops/Gradient.h"

#include "anf/Ops/Shapes.h"

#include "anf/Ops/Elements.h"

namespace anf {

Error zeroGradient(GradientCall &) { return Error::success(); }

bool GradientCall::hasOperand(unsigned index) const {
  return index < countDataArgs(Node) && Node.arg(index)->type() != Type::none();
}

Formula GradientCall::operand(unsigned index) {
  if (index < Node.numArgs())
    return of(Node.arg(index));
  fail("it has too few operands");
  return of(&Node);
}

Formula GradientCall::result(unsigned element) {
  Formula whole = of(&Node);
  return Node.type().isSequence() ? whole.item(element) : whole.castTo(whole.dtype());
}

bool GradientCall::hasAdjoint(unsigned element) const {
  return element < Adjoints.size() && Adjoints[element] != nullptr;
}

Formula GradientCall::adjoint(unsigned element) {
  return hasAdjoint(element) ? of(Adjoints[element]) : result(element).filled(0);
}

void GradientCall::give(unsigned index, Formula part) {
  if (needs(index))
    Given.push_back({index, std::nullopt, part.castTo(operand(index).dtype()).value()});
}

void GradientCall::giveElement(unsigned index, unsigned element, Formula part) {
  if (DType dtype = operand(index).item(element).dtype(); needs(index) && isFloat(dtype))
    Given.push_back({index, element, part.castTo(dtype).value()});
}

/// Whether another operand may be larger than 1 in this dimension.
bool GradientCall::mayStretch(unsigned index, size_t axisFromEnd) const {
  return llvm::any_of(Node.args(), [&](const Value *other) {
    Type type = other->type();
    ArrayRef<int64_t> shape = type.shape();
    return other != Node.arg(index) && shape.size() >= axisFromEnd &&
           shape[shape.size() - axisFromEnd] != 1;
  });
}

/// Sums along an axis if, at run time, the operand's `size` there is 1.
static Formula sumIfStretched(Formula part, int64_t axis, Formula size) {
  FormulaBuilder &formulas = part.builder();
  SmallVector<Formula> dims;
  for (int64_t index = 0; index < part.rank(); ++index) {
    if (index == axis)
      dims.push_back(formulas.constant(Literal::integer(-1)));
    dims.push_back(index == axis ? size : part.dim(index));
  }
  Shape known = part.shape();
  known[axis] = UnknownDim;
  Formula sum = formulas.op("Reshape", {part}, {}, {formulas.tuple(dims)}).sum(axis, false);
  if (sum.value() != part.value())
    sum.value()->setType(Type::tensor(part.dtype(), known));
  return sum;
}

static Formula undoBroadcast(Formula target, Formula part, unsigned exactDims,
                             function_ref<bool(size_t axisFromEnd)> mayStretch) {
  Shape wanted = target.shape(), given = part.shape();
  if (given.size() < wanted.size()) {
    part.builder().fail("the gradient has a lower rank than its operand");
    return part;
  }
  size_t numLeading = given.size() - wanted.size();
  Shape leading, stretched;
  for (size_t axis = 0; axis < numLeading; ++axis)
    leading.push_back(static_cast<int64_t>(axis));
  part = part.sum(leading, false);
  for (int64_t axis = 0; axis + exactDims < std::ssize(wanted); ++axis) {
    if (given[numLeading + axis] == 1)
      continue;
    if (wanted[axis] == 1)
      stretched.push_back(axis);
    else if (wanted[axis] == UnknownDim && mayStretch(wanted.size() - axis))
      part = sumIfStretched(part, axis, target.dim(axis));
  }
  return part.sum(stretched, true);
}

Formula GradientCall::sumToShapeOf(Formula target, Formula part) {
  return undoBroadcast(target, part, 0, [](size_t) { return true; });
}

void GradientCall::giveBroadcast(unsigned index, Formula part, unsigned exactDims) {
  auto byOthers = [&](size_t axisFromEnd) { return mayStretch(index, axisFromEnd); };
  if (needs(index))
    give(index, undoBroadcast(operand(index), part, exactDims, byOthers));
}

} // namespace anf
