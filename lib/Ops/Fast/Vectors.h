// Kernels for large f32 tensors that compute in f32, in Eigen's vectors and on several threads.
#ifndef ANF_LIB_OPS_FAST_VECTORS_H
#define ANF_LIB_OPS_FAST_VECTORS_H

#include "../Indexing.h"
#include "anf/Ops/Kernel.h"

namespace anf::ops::fast {

/// Whether the tensor is worth it. Only `combine` gives the bits that the plain kernels do.
inline bool isLarge(DType dtype, int64_t count) { return dtype == DType::F32 && count >= 4096; }
inline bool suits(const OpCall &call, const Tensor &tensor) {
  return !call.isRepeatable() && isLarge(tensor.dtype(), tensor.numElements());
}

enum class Arithmetic : uint8_t {
  None,
  Add,
  Subtract,
  Multiply,
  Divide,
  Larger,
  Smaller,
  IfPositive
};
/// Both broadcast to `shape`.
Tensor combine(Arithmetic arithmetic, const Tensor &a, const Tensor &b, Dims shape);

enum class Function : uint8_t {
  Neg,
  Sqrt,
  Rsqrt,
  Exp,
  Erf,
  Tanh,
  Sigmoid,
  Relu,
  Relu6,
  HardSigmoid,
  HardSwish,
  Silu,
  TanhGelu,
  ExactGelu
};
Tensor map(Function function, const Tensor &input);

/// `input * scale + shift`, with one of each for every index along the axis.
Tensor scaleAndShift(const Tensor &input, unsigned axis, ArrayRef<double> scale,
                     ArrayRef<double> shift);

/// The sums over the axes at which `kept`, of the same rank, has a 1. With a `centre` for each sum,
/// they are of the squared distances from it.
std::vector<double> sum(const Tensor &input, Dims kept, ArrayRef<double> centres = {});

/// Along the last axis.
Tensor softmax(const Tensor &input, bool givesLogarithms);

/// Standardizes each row, as long as `scale` and `shift`, and gives its mean and variance too.
Tensor layerNorm(const Tensor &input, const Tensor &scale, const Tensor &shift, double epsilon,
                 std::vector<double> &means, std::vector<double> &variances);

} // namespace anf::ops::fast

#endif // ANF_LIB_OPS_FAST_VECTORS_H
