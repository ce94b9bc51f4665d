// The gradients of the operators in Linear.cpp.
#ifndef ANF_LIB_OPS_FAMILIES_LINEARGRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_LINEARGRADIENTS_H

#include "Gradients.h"

namespace anf::ops {

inline Formula transposedIf(bool transposes, Formula matrices) {
  if (!transposes)
    return matrices;
  Shape axes = axesBetween(0, matrices.rank());
  std::reverse(axes.end() - 2, axes.end());
  return matrices.apply("Transpose", {{"perm", Literal::integers(axes)}});
}

inline Formula matrixProduct(Formula a, Formula b, bool transposeA, bool transposeB) {
  Shape left = a.shape(), right = b.shape();
  if (left.size() < 2 || right.size() < 2) {
    a.builder().fail("a factor is not a matrix");
    return a;
  }
  // MindSpore's BatchMatMul does not broadcast correctly on the CPU.
  if (Dims(left).drop_back(2) != Dims(right).drop_back(2)) {
    Formula first = transposedIf(transposeA, a);
    return a.builder().op("MatMulExt", {first, transposedIf(transposeB, b)});
  }
  return a.builder().op(left.size() == 2 ? "MatMul" : "BatchMatMul", {a, b},
                        {{"transpose_a", Literal::boolean(transposeA)},
                         {"transpose_b", Literal::boolean(transposeB)}});
}

/// A vector takes part as a matrix of one row on the left, or of one column on the right.
inline Error giveFactors(GradientCall &call, bool transposeA, bool transposeB) {
  Formula a = call.input(0), b = call.input(1), dy = call.adjoint();
  bool isRow = a.rank() == 1, isColumn = b.rank() == 1;
  if (isColumn) {
    b = withNewAxis(b, 1);
    dy = withNewAxis(dy, dy.rank());
    transposeB = false;
  }
  if (isRow) {
    a = withNewAxis(a, 0);
    dy = withNewAxis(dy, dy.rank() - 1);
  }
  Formula left = transposeA ? matrixProduct(b, dy, transposeB, true)
                            : matrixProduct(dy, b, false, !transposeB);
  Formula right = transposeB ? matrixProduct(dy, a, true, transposeA)
                             : matrixProduct(a, dy, !transposeA, false);
  call.giveBroadcast(0, left, 2);
  call.giveBroadcast(1, isColumn ? right.sum(right.rank() - 1, false) : right, 2);
  return Error::success();
}

inline Error matMulGradient(GradientCall &call) {
  ANF_TRY(transposeA, call.flag("transpose_a"));
  ANF_TRY(transposeB, call.flag("transpose_b"));
  return giveFactors(call, transposeA, transposeB);
}

inline Error matMulAnyRankGradient(GradientCall &call) { return giveFactors(call, false, false); }

inline Error denseGradient(GradientCall &call) {
  if (call.needs(2))
    call.giveBroadcast(2, call.adjoint());
  return giveFactors(call, false, true);
}

inline Error biasAddGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  ANF_TRY(channel, channelAxisOf(call, dy.rank()));
  call.give(0, dy);
  call.give(1, dy.sum(axesExcept(channel, dy.rank()), false));
  return Error::success();
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_LINEARGRADIENTS_H
