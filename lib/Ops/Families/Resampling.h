// Where a resize samples its input.
#ifndef ANF_LIB_OPS_FAMILIES_RESAMPLING_H
#define ANF_LIB_OPS_FAMILIES_RESAMPLING_H

#include "Common.h"

namespace anf::ops {

/// What one position of the output takes from the input.
using Samples = SmallVector<std::pair<int64_t, double>, 4>;

struct Resampling {
  enum Method : uint8_t {
    /// As TensorFlow rounds, and as PyTorch does.
    Nearest,
    Floor,
    Linear,
    /// TensorFlow's has a table of 1,024 weights, and another cubic for half pixels.
    TabledCubic,
    Cubic,
    Average,
  };
  /// `scale` is the input's positions for each of the output's.
  Samples samplesOf(int64_t index, int64_t from, int64_t to, double scale) const;

  Method method;
  bool alignsCorners = false;
  bool centresPixels = false;
};

/// By whichever of the options for the alignment the operator has.
Expected<Resampling> readResampling(const OpCall &call, Resampling::Method method);

/// For an Upsample: the size of a dimension once resized, and the scale to sample it with.
Expected<std::pair<int64_t, double>> resizedDim(const OpCall &call, int64_t size, unsigned axis,
                                                unsigned numAxes);

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_RESAMPLING_H
