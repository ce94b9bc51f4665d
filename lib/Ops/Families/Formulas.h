// What the definitions of operators are written in.
#ifndef ANF_LIB_OPS_FAMILIES_FORMULAS_H
#define ANF_LIB_OPS_FAMILIES_FORMULAS_H

#include "Gradients.h"
#include "anf/Ops/Composition.h"
#include "anf/Ops/Elements.h"

namespace anf::ops {

inline Formula applyTo(StringRef opName, Formula a, Formula b) {
  return a.builder().op(opName, {a, b});
}
inline Formula applyTo(StringRef opName, Formula a, double b) {
  return applyTo(opName, a, a.number(b));
}
inline Formula where(Formula holds, Formula a, Formula b) {
  return a.builder().op("Select", {holds, a, b});
}
inline Formula where(Formula holds, double a, Formula b) { return where(holds, b.number(a), b); }
inline Formula atLeast(Formula x, double least) { return applyTo("Maximum", x, least); }
inline Formula logOf(Formula x) { return x.apply("Log"); }
inline Formula expOf(Formula x) { return x.apply("Exp"); }
inline Formula absOf(Formula x) { return x.apply("Abs"); }
inline Formula squareOf(Formula x) { return x.apply("Square"); }
/// log(1 + exp(x)), without overflow.
inline Formula softplusOf(Formula x) { return x.apply("Softplus"); }

/// A reduction such as ReduceSum. No axes means all of them.
inline Formula reduced(StringRef opName, Formula x, Dims axes = {}, bool keepDims = false) {
  return x.apply(opName, {{"axis", axes}, {"keep_dims", keepDims}});
}
inline Formula sumOf(Formula x, Dims axes = {}, bool keepDims = false) {
  return reduced("ReduceSum", x, axes, keepDims);
}
inline Formula meanOf(Formula x, Dims axes = {}, bool keepDims = false) {
  return reduced("ReduceMean", x, axes, keepDims);
}

inline Formula permuted(Formula x, Dims axes) { return x.apply("Transpose", {{"perm", axes}}); }
inline Formula swapped(Formula x, int64_t first, int64_t second) {
  Shape axes = axesBetween(0, x.rank());
  if (x.rank() > 1)
    std::swap(axes[(first + x.rank()) % x.rank()], axes[(second + x.rank()) % x.rank()]);
  return permuted(x, axes);
}
inline Formula withoutAxis(Formula x, int64_t axis) { return x.apply("Squeeze", {{"axis", axis}}); }
inline Formula flattened(Formula x) { return x.reshape(-1); }
inline Formula joined(ArrayRef<Formula> parts, int64_t axis) {
  return parts[0].builder().tuple(parts).apply("Concat", {{"axis", axis}});
}
/// The indices from `start` up to `end` along an axis, as Python slices them.
inline Formula sliced(Formula x, int64_t axis, int64_t start, int64_t end = INT64_MAX) {
  axis += axis < 0 ? x.rank() : 0;
  Shape begins(std::max<int64_t>(axis, 0), 0), ends(begins.size(), INT64_MAX),
      strides(begins.size() + 1, 1);
  begins.push_back(start);
  ends.push_back(end);
  return x.apply("StridedSlice", {{"begin", begins}, {"end", ends}, {"strides", strides}});
}
inline Formula gathered(Formula x, Formula indices, int64_t axis) {
  return x.builder().op("Gather", {x, indices}, {{"axis", axis}});
}
/// Each index picks along the axis, at its own position.
inline Formula picked(Formula x, int64_t axis, Formula indices) {
  return x.builder().op("GatherD", {x}, {}, {x.builder().constant(Literal::of(axis)), indices});
}
inline Formula indicesUpTo(Composition &c, int64_t end) {
  return countUpTo(c.constant(Literal::of(end)));
}
/// Each index along one axis, shaped to broadcast against `x`.
inline Formula coordinates(Composition &c, Formula x, int64_t axis) {
  Shape shape = c.sizes(x, axis < 0 ? -axis : axis + 1);
  axis += axis < 0 ? std::ssize(shape) : 0;
  return alongAxis(indicesUpTo(c, shape[axis]), axis, std::ssize(shape));
}
inline Formula zerosOf(Composition &c, Dims shape, DType dtype) {
  return c.op("Zeros", {}, {{"shape", shape}, {"dtype", dtype}});
}

/// By the option `reduction`.
inline Formula asLoss(Composition &c, Formula losses) {
  Literal mode = c.literal("reduction");
  return mode.text() == "none" ? losses : mode.text() == "sum" ? sumOf(losses) : meanOf(losses);
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_FORMULAS_H
