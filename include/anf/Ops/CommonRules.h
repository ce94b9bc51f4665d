// Shape rules that many operators share, and the parts to make others from.
#ifndef ANF_OPS_COMMONRULES_H
#define ANF_OPS_COMMONRULES_H

#include "anf/Ops/ShapeRule.h"
#include "anf/Ops/Shapes.h"

namespace anf::ops {

using Inferred = Expected<Fact>;
/// The shape of a result, from that of the first operand.
using Reshaper = Expected<Shape> (*)(ShapeCall &call, Dims input);

inline Fact anyShape(DType dtype) { return Fact::tensor(dtype, UnknownRank); }
/// Like `OptionReader::axis`, for a shape whose rank may be unknown.
Expected<unsigned> axisIn(const ShapeCall &call, StringRef name, Dims shape);
/// An option that holds a shape, in which dimensions may be unknown.
Expected<Shape> shapeOption(const ShapeCall &call, StringRef name);
/// An integer option that is the size of a dimension, or UnknownDim.
Expected<int64_t> dimOption(const ShapeCall &call, StringRef name);
/// The shape that these tensors and numbers broadcast to.
Expected<Shape> broadcastAll(ArrayRef<Fact> facts);
/// The elements of an operand that is a sequence of known length.
Expected<ArrayRef<Fact>> elementFacts(const ShapeCall &call, unsigned index);

/// The element type and shape of the first operand.
Inferred inferSame(ShapeCall &call);
/// The first operand itself, which keeps the key of its weight.
Inferred inferTarget(ShapeCall &call);
/// Likewise, where what `Compute` gives is stored in it.
Inferred inferStored(ShapeCall &call, Inferred value);
template <ShapeRule Compute> Inferred inferInPlace(ShapeCall &call) {
  return inferStored(call, Compute(call));
}

/// The element type of the first operand, in another shape.
Inferred inferShapedBy(ShapeCall &call, Reshaper reshaper);
template <Reshaper Function> Inferred inferShaped(ShapeCall &call) {
  return inferShapedBy(call, Function);
}
/// By the two options that give the axes, which may be unknown, and say whether they are kept.
Expected<Shape> reducedByOptions(const ShapeCall &call, Dims input, StringRef axisOption,
                                 StringRef keepOption);
Inferred inferReductionTo(ShapeCall &call, DType dtype, StringRef axisOption, StringRef keepOption);
/// For an operator that only copies the elements of its first operand about.
Inferred inferCopiedBy(ShapeCall &call, ShapeRule rule);
template <ShapeRule Rule> Inferred inferCopied(ShapeCall &call) {
  return inferCopiedBy(call, Rule);
}
template <Reshaper Function> Inferred inferMoved(ShapeCall &call) {
  return inferCopiedBy(call, inferShaped<Function>);
}

} // namespace anf::ops

#endif // ANF_OPS_COMMONRULES_H
