#include "Vectors.h"

#include "Products.h"

#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace anf::ops::fast {

using Source = Eigen::Map<const Eigen::ArrayXf>;
using Target = Eigen::Map<Eigen::ArrayXf>;

template <typename Operation>
static Tensor combineBy(const Tensor &a, const Tensor &b, Dims shape, Operation operation) {
  AlignedFloats left(a), right(b);
  Buffer result(DType::F32, shape);
  forEachRun(
      shape,
      {stridesOf(shape), broadcastStrides(a.shape(), shape), broadcastStrides(b.shape(), shape)},
      [&](const Run &run) {
        float *__restrict out = result.floats() + run.start[0];
        const float *x = left.data() + run.start[1], *y = right.data() + run.start[2];
        // A step is 1, or 0 where the operand is broadcast.
        if (run.step[1] == run.step[2])
          for (int64_t index = 0; index < run.length; ++index)
            out[index] = operation(x[index], y[index]);
        else if (run.step[1] == 1)
          for (int64_t index = 0; index < run.length; ++index)
            out[index] = operation(x[index], *y);
        else
          for (int64_t index = 0; index < run.length; ++index)
            out[index] = operation(*x, y[index]);
      });
  return result.tensor();
}

Tensor combine(Arithmetic arithmetic, const Tensor &a, const Tensor &b, Dims shape) {
  switch (arithmetic) {
  case Arithmetic::Add:
    return combineBy(a, b, shape, std::plus());
  case Arithmetic::Subtract:
    return combineBy(a, b, shape, std::minus());
  case Arithmetic::Multiply:
    return combineBy(a, b, shape, std::multiplies());
  case Arithmetic::Divide:
    return combineBy(a, b, shape, std::divides());
  case Arithmetic::Larger:
    return combineBy(a, b, shape, [](float x, float y) { return x > y ? x : y; });
  case Arithmetic::Smaller:
    return combineBy(a, b, shape, [](float x, float y) { return x < y ? x : y; });
  case Arithmetic::IfPositive:
    return combineBy(a, b, shape, [](float x, float y) { return y > 0 ? x : 0; });
  case Arithmetic::None:
    break;
  }
  llvm_unreachable("no arithmetic was named");
}

static void mapRun(Function function, const Source &x, Target y) {
  constexpr auto root = static_cast<float>(std::numbers::sqrt2);
  auto gate = [&] { y = 1 / (1 + (-y).exp()); };
  auto clamp = [&](float shift) {
    for (Eigen::Index index = 0; index < x.size(); ++index)
      y[index] = std::clamp(x[index] + shift, 0.0F, 6.0F);
  };
  switch (function) {
  case Function::Neg:
    y = -x;
    break;
  // Eigen's own root is an estimate, which fails on subnormal numbers and on infinity.
  case Function::Sqrt:
    y = x.unaryExpr([](float value) { return std::sqrt(value); });
    break;
  case Function::Rsqrt:
    y = x.unaryExpr([](float value) { return 1 / std::sqrt(value); });
    break;
  case Function::Exp:
    y = x.exp();
    break;
  case Function::Erf:
    y = x.erf();
    break;
  case Function::Tanh:
    y = x.tanh();
    break;
  case Function::Sigmoid:
    y = x;
    gate();
    break;
  case Function::Relu:
    y = x.unaryExpr([](float value) { return value > 0 ? value : 0; });
    break;
  case Function::Relu6:
    clamp(0);
    break;
  case Function::HardSigmoid:
    clamp(3);
    y /= 6;
    break;
  case Function::HardSwish:
    clamp(3);
    y *= x / 6;
    break;
  case Function::Silu:
    y = x;
    gate();
    y *= x;
    break;
  case Function::TanhGelu:
    y = 2 * root * std::numbers::inv_sqrtpi_v<float> * (x + 0.044715F * x.cube());
    gate();
    y *= x;
    break;
  case Function::ExactGelu:
    y = x * (1 + (x / root).erf()) / 2;
    break;
  }
}

Tensor map(Function function, const Tensor &input) {
  // Blocks stay in the cache between steps. They also fix which elements share a vector, so the
  // number of threads changes no bit.
  constexpr int64_t block = 2048;
  AlignedFloats values(input);
  Buffer result(DType::F32, input.shape());
  int64_t count = input.numElements();
  inParallel((count + block - 1) / block, count, [&](int64_t first, int64_t end) {
    for (int64_t start = first * block; start < end * block; start += block) {
      int64_t length = std::min(block, count - start);
      mapRun(function, Source(values.data() + start, length),
             Target(result.floats() + start, length));
    }
  });
  return result.tensor();
}

/// Calls `compute(row, source, target)` for each row of this length.
template <typename Compute>
static Tensor mapRows(const Tensor &input, int64_t length, Compute compute) {
  AlignedFloats values(input);
  Buffer result(DType::F32, input.shape());
  inParallel(input.numElements() / length, input.numElements(), [&](int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row)
      compute(row, Source(values.data() + row * length, length),
              Target(result.floats() + row * length, length));
  });
  return result.tensor();
}

Tensor scaleAndShift(const Tensor &input, unsigned axis, ArrayRef<double> scale,
                     ArrayRef<double> shift) {
  return mapRows(input, product(input.shape().drop_front(axis + 1)),
                 [&](int64_t row, const Source &x, Target y) {
                   size_t index = row % scale.size();
                   y = x * static_cast<float>(scale[index]) + static_cast<float>(shift[index]);
                 });
}

std::vector<double> sum(const Tensor &input, Dims kept, ArrayRef<double> centres) {
  AlignedFloats values(input);
  std::vector<double> totals(product(kept));
  Dims shape = input.shape();
  auto add = [&](const Run &run) {
    // Short enough for a sum in f32 to lose little.
    constexpr int64_t block = 1024;
    for (int64_t done = 0; done < run.length; done += block) {
      Source x(values.data() + run.start[0] + done, std::min(block, run.length - done));
      int64_t first = run.start[1] + done * run.step[1];
      if (run.step[1] == 0) {
        totals[first] +=
            centres.empty() ? x.sum() : (x - static_cast<float>(centres[first])).square().sum();
        continue;
      }
      for (int64_t index = 0; index < x.size(); ++index)
        totals[first + index] +=
            centres.empty() ? x[index] : std::pow(x[index] - centres[first + index], 2);
    }
  };
  forEachRun(shape, {stridesOf(shape), broadcastStrides(kept, shape)}, add, /*mayShare=*/false);
  return totals;
}

Tensor softmax(const Tensor &input, bool givesLogarithms) {
  return mapRows(input, input.shape().back(), [&](int64_t, const Source &x, Target y) {
    float greatest = x.maxCoeff();
    y = (x - greatest).exp();
    if (givesLogarithms)
      y = x - greatest - std::log(y.sum());
    else
      y /= y.sum();
  });
}

Tensor layerNorm(const Tensor &input, const Tensor &scale, const Tensor &shift, double epsilon,
                 std::vector<double> &means, std::vector<double> &variances) {
  int64_t length = scale.numElements();
  AlignedFloats gain(scale), bias(shift);
  means.resize(input.numElements() / length);
  variances.resize(means.size());
  return mapRows(input, length, [&](int64_t row, const Source &x, Target y) {
    means[row] = x.mean();
    y = x - static_cast<float>(means[row]);
    variances[row] = y.square().mean();
    y = y * static_cast<float>(1 / std::sqrt(variances[row] + epsilon)) *
            Source(gain.data(), length) +
        Source(bias.data(), length);
  });
}

} // namespace anf::ops::fast
