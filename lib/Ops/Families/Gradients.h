// What the families of gradient rules share.
#ifndef ANF_LIB_OPS_FAMILIES_GRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_GRADIENTS_H

#include "../Shapes.h"
#include "../Table.h"
#include "../Try.h"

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
  return tensor.apply("ExpandDims", {{"axis", Literal::integer(axis)}});
}

/// By the option `data_format`.
inline Expected<int64_t> channelAxisOf(const GradientCall &call, int64_t rank) {
  ANF_TRY(format, call.option("data_format"));
  return format.text() == "NHWC" ? rank - 1 : 1;
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_GRADIENTS_H
