
#include "anf/Ops/CommonRules.h"

namespace anf::ops {

Expected<unsigned> axisIn(const ShapeCall &call, StringRef name, Dims shape) {
  if (!hasRank(shape))
    return notKnown();
  return call.axis(name, std::ssize(shape));
}

static Expected<int64_t> checkedDim(std::optional<int64_t> size) {
  if (size && *size < 0)
    return makeError("a dimension cannot be " + Twine(*size));
  return size.value_or(UnknownDim);
}

Expected<Shape> shapeOption(const ShapeCall &call, StringRef name) {
  ANF_TRY(sizes, call.sizes(name));
  Shape shape;
  for (std::optional<int64_t> size : sizes) {
    ANF_TRY(dim, checkedDim(size));
    shape.push_back(dim);
  }
  return shape;
}

Expected<int64_t> dimOption(const ShapeCall &call, StringRef name) {
  ANF_TRY(given, call.optionFact(name));
  return checkedDim(given.asInteger());
}

Expected<Shape> broadcastAll(ArrayRef<Fact> facts) {
  Shape shape;
  for (const Fact &fact : facts) {
    ANF_TRY(type, ShapeCall::tensorTypeOf(fact));
    ANF_CHECK(broadcastShapes(shape, type.shape()).moveInto(shape));
  }
  return shape;
}

Expected<ArrayRef<Fact>> elementFacts(const ShapeCall &call, unsigned index) {
  if (!call.fact(index).hasLength())
    return notKnown();
  return call.fact(index).elements();
}

Inferred inferSame(ShapeCall &call) { return call.tensorType(0); }

Inferred inferTarget(ShapeCall &call) { return call.fact(0).type(); }

Inferred inferStored(ShapeCall &call, Inferred value) {
  call.fallBackTo(call.fact(0).type());
  if (!value)
    return value;
  ANF_TRY(target, call.tensorType(0));
  ANF_TRY(stored, ShapeCall::tensorTypeOf(*value));
  ANF_CHECK(mergeShapes(target.shape(), stored.shape()).takeError());
  return inferTarget(call);
}

Inferred inferShapedBy(ShapeCall &call, Reshaper reshaper) {
  ANF_TRY(input, call.tensorType(0));
  call.fallBackTo(anyShape(input.dtype()));
  ANF_TRY(shape, reshaper(call, input.shape()));
  return Fact::tensor(input.dtype(), shape);
}

Expected<Shape> reducedByOptions(const ShapeCall &call, Dims input, StringRef axisOption,
                                 StringRef keepOption) {
  ANF_TRY(keepDims, call.flag(keepOption));
  ANF_TRY(given, call.optionFact(axisOption));
  if (given.value()) {
    ANF_TRY(axes, call.integers(axisOption));
    return reducedShape(input, axes, keepDims);
  }
  if (keepDims || !hasRank(input))
    return withUnknownDims(input);
  ANF_TRY(axes, call.sizes(axisOption));
  return Shape(axes.empty() ? 0 : input.size() - std::min(axes.size(), input.size()), UnknownDim);
}

Inferred inferReductionTo(ShapeCall &call, DType dtype, StringRef axisOption,
                          StringRef keepOption) {
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(shape, reducedByOptions(call, input.shape(), axisOption, keepOption));
  return Fact::tensor(dtype, shape);
}

Inferred inferCopiedBy(ShapeCall &call, ShapeRule rule) {
  ANF_TRY(result, rule(call));
  return call.withCopiedElements(result);
}

} // namespace anf::ops
