// Windows that slide over any number of dimensions, for convolutions and poolings.
#ifndef ANF_LIB_OPS_FAMILIES_SLIDING_H
#define ANF_LIB_OPS_FAMILIES_SLIDING_H

#include "Common.h"

namespace anf::ops {

/// The options that they share. The kernels compute with the channels first.
struct Sliding {
  explicit Sliding(size_t numAxes) : windows(numAxes) {}
  /// With `pad_mode`, and `data_format` if the operator has that.
  static Expected<Sliding> read(const OpCall &call, size_t numAxes, StringRef strideOption);

  /// The option has one integer for all windows, or ends with one for each.
  Error readWindows(const OpCall &call, StringRef option, int64_t Window::*field);
  /// The option has one integer, or a pair for each window.
  Error readPadding(const OpCall &call, StringRef option);

  Tensor toChannelsFirst(const Tensor &image) const;
  Expected<Shape> toChannelsFirst(Dims shape) const;
  Expected<Shape> fromChannelsFirst(Dims shape) const;
  Literal result(const Tensor &image) const;
  /// The operand that is the adjoint of a result of this shape.
  Expected<Tensor> adjoint(const OpCall &call, unsigned index, Dims shape) const;

  SmallVector<Window, 3> windows;
  bool channelsLast = false;
  bool padsExplicitly = false;
};

struct Pooling : Sliding {
  /// What each average of a plane is divided by. The shapes are those of whole tensors.
  Doubles divisors(Dims input, Dims output) const;

  bool countsPadding = false;
  /// Of every average, unless it is 0.
  int64_t divisor = 0;
};

/// For any of the convolutions that have kernels, and their gradients. It leaves out the sizes.
Expected<Sliding> readConvolution(const OpCall &call, size_t numAxes);
/// Likewise for the poolings.
Expected<Pooling> readPooling(const OpCall &call);

/// Where each tap of the windows falls in one plane of the input, for each row of the output.
class Footprint {
public:
  /// The outputs from `first` up to `end` take inputs from `input` on, `step` apart. The rest of
  /// the row falls on padding.
  struct Stretch {
    int64_t first, end, input;
  };

  /// The shapes are those of whole tensors, which `pooledShape` has accepted.
  static Expected<Footprint> of(const OpCall &call, ArrayRef<Window> windows, Dims input,
                                Dims output);

  const Stretch &at(int64_t tap, int64_t row) const { return Stretches[tap * numRows + row]; }
  /// Calls `visit(output, input)` wherever the tap falls on the input.
  template <typename Visit> void forEachPair(int64_t tap, Visit visit) const {
    for (int64_t row = 0; row < numRows; ++row) {
      auto [first, end, input] = at(tap, row);
      if (step == 1)
        for (int64_t output = first; output < end; ++output)
          visit(output, input + output - first);
      else
        for (int64_t output = first; output < end; ++output)
          visit(output, input + (output - first) * step);
    }
  }

  int64_t numTaps, numRows, rowLength, step, inputSize, outputSize;

private:
  Footprint() = default;
  std::vector<Stretch> Stretches;
};

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_SLIDING_H
