// What the families of gradient rules share.
#ifndef ANF_LIB_OPS_FAMILIES_GRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_GRADIENTS_H

#include "../Table.h"
#include "anf/Ops/Shapes.h"

#include "anf/Ops/Gradient.h"

namespace anf::ops {

/// The axes from `first` up to `end`.
inline Shape axesBetween(int64_t first, int64_t end) {
  Shape axes;
  for (int64_t axis = first; axis < end; ++axis)
    axes.push_back(axis);
  return axes;
}

/// A negative `kept` leaves none out.
inline Shape axesExcept(int64_t kept, int64_t rank) {
  Shape axes = axesBetween(0, rank);
  if (kept >= 0 && kept < rank)
    axes.erase(axes.begin() + kept);
  return axes;
}

/// A vector, shaped to broadcast along one axis. A negative `axis` is for one element.
inline Formula alongAxis(Formula vector, int64_t axis, int64_t rank) {
  Shape shape(rank, 1);
  if (axis >= 0 && axis < rank)
    shape[axis] = UnknownDim;
  return vector.reshape(shape);
}

inline Formula withNewAxis(Formula tensor, int64_t axis) {
  return tensor.apply("ExpandDims", {{"axis", axis}});
}

/// By the option `data_format`.
inline Expected<int64_t> channelAxisOf(const GradientCall &call, int64_t rank) {
  ANF_TRY(format, call.option("data_format"));
  return format.text() == "NHWC" ? rank - 1 : 1;
}

/// For a related operator, which has other operands.
std::vector<Attribute> sharedAttributes(const CNode &node);
/// 0, 1, ... up to the scalar `end`.
Formula countUpTo(Formula end);
/// The position of each element, in the tensor's shape.
Formula positionsOf(Formula tensor);
/// Adds each element of `adjoint` at its position in zeros like `source`.
Formula scatterBack(Formula adjoint, Formula positions, Formula source);
/// Gives each element of the first operand its slice of `stacked`.
Error giveUnstacked(GradientCall &call, Formula stacked, int64_t axis);

Error passGradient(GradientCall &call);
Error negGradient(GradientCall &call);
Error reshapeGradient(GradientCall &call);
/// For an operator that is its own transpose.
Error repeatedGradient(GradientCall &call);
/// For an operator that only moves the elements of its first operand. Applied to positions, it
/// says where each element of its result came from.
Error movedGradient(GradientCall &call);

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_GRADIENTS_H
