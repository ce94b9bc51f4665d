// Operators that slide over an image: convolution, pooling and resizing.
#include "Common.h"
#include "ImageGradients.h"

namespace anf::ops {

namespace {
/// The options that convolutions and poolings share. The kernels compute in NCHW.
struct Sliding {
  Window rows, columns;
  bool channelsLast = false;
  bool padsExplicitly = false;

  Tensor toChannelsFirst(const Tensor &image) const {
    return channelsLast && image.shape().size() == 4 ? transposeTensor(image, {0, 3, 1, 2}) : image;
  }
  Expected<Shape> toChannelsFirst(Dims shape) const {
    return channelsLast ? transposedShape(shape, {0, 3, 1, 2}) : shapeOf(shape);
  }
  Expected<Shape> fromChannelsFirst(Dims shape) const {
    return channelsLast ? transposedShape(shape, {0, 2, 3, 1}) : shapeOf(shape);
  }
  Literal result(DType dtype, Dims shape, const Doubles &values) const {
    Tensor image = tensorOfDoubles(dtype, shape, values);
    return Literal::tensor(channelsLast ? transposeTensor(image, {0, 2, 3, 1}) : image);
  }
  Error readWindows(const OpCall &call, StringRef option, int64_t Window::*field) {
    ANF_TRY(pair, call.integers(option));
    rows.*field = pair[0];
    columns.*field = pair[1];
    return Error::success();
  }
};

/// The taps of a window, from `first` up to `end`, that fall on the input and not on its padding.
struct Taps {
  Taps(const Window &window, int64_t output, int64_t inputSize)
      : origin(output * window.stride - window.padBefore), dilation(window.dilation),
        first(firstAtOrAfter(0)), end(std::min(firstAtOrAfter(inputSize), window.size)) {}
  int64_t position(int64_t tap) const { return origin + tap * dilation; }
  int64_t firstAtOrAfter(int64_t place) const {
    return place <= origin ? 0 : (place - origin + dilation - 1) / dilation;
  }

  int64_t origin, dilation, first, end;
};
} // namespace

static Expected<Sliding> readSliding(const OpCall &call, StringRef strideOption) {
  ANF_TRY(format, call.option("data_format"));
  ANF_TRY(mode, call.option("pad_mode"));
  Sliding sliding;
  sliding.channelsLast = format.text() == "NHWC";
  sliding.padsExplicitly = mode.text() == "pad";
  sliding.rows.padsToSame = sliding.columns.padsToSame = mode.text() == "same";
  ANF_CHECK(sliding.readWindows(call, strideOption, &Window::stride));
  return sliding;
}

static Error readPadding(const OpCall &call, Sliding &sliding) {
  ANF_TRY(pad, call.integers("pad"));
  if (pad.size() == 1)
    pad.assign(4, int64_t(pad[0]));
  if (pad.size() != 4)
    return makeError("'pad' must be one integer or four");
  sliding.rows.padBefore = pad[0];
  sliding.rows.padAfter = pad[1];
  sliding.columns.padBefore = pad[2];
  sliding.columns.padAfter = pad[3];
  return Error::success();
}

/// Calls `compute(image, channel, rows, columns)` for each element of `shape`.
template <typename Compute>
static Doubles slide(const Sliding &sliding, Dims input, Dims shape, Compute compute) {
  Doubles values;
  for (int64_t image = 0; image < shape[0]; ++image)
    for (int64_t channel = 0; channel < shape[1]; ++channel)
      for (int64_t row = 0; row < shape[2]; ++row)
        for (int64_t column = 0; column < shape[3]; ++column)
          values.push_back(compute(image, channel, Taps(sliding.rows, row, input[2]),
                                   Taps(sliding.columns, column, input[3])));
  return values;
}

static Expected<Sliding> readConvolution(const OpCall &call) {
  ANF_TRY(sliding, readSliding(call, "stride"));
  ANF_CHECK(sliding.readWindows(call, "dilation", &Window::dilation));
  if (sliding.padsExplicitly)
    ANF_CHECK(readPadding(call, sliding));
  return sliding;
}

static Result conv2D(OpCall &call) {
  ANF_TRY(sliding, readConvolution(call));
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(givenInput, floatOperand(call, 0));
  ANF_TRY(givenWeight, floatOperand(call, 1));
  Tensor input = sliding.toChannelsFirst(givenInput);
  Tensor weight = sliding.toChannelsFirst(givenWeight);
  Dims in = input.shape(), filter = weight.shape();
  ANF_TRY(shape, convolvedShape(in, filter, groups, sliding.rows, sliding.columns));
  ANF_CHECK(call.checkedCount(shape).takeError());

  Doubles pixels = readDoubles(input), weights = readDoubles(weight);
  auto convolve = [&](int64_t image, int64_t channel, Taps rows, Taps columns) {
    int64_t firstPlane = image * in[1] + channel / (filter[0] / groups) * filter[1];
    double total = 0;
    for (int64_t plane = 0; plane < filter[1]; ++plane) {
      for (int64_t y = rows.first; y < rows.end; ++y) {
        int64_t line = ((firstPlane + plane) * in[2] + rows.position(y)) * in[3];
        int64_t taps = ((channel * filter[1] + plane) * filter[2] + y) * filter[3];
        for (int64_t x = columns.first; x < columns.end; ++x)
          total += pixels[line + columns.position(x)] * weights[taps + x];
      }
    }
    return total;
  };
  return sliding.result(input.dtype(), shape, slide(sliding, in, shape, convolve));
}

static Expected<Sliding> readPooling(const OpCall &call) {
  ANF_TRY(sliding, readSliding(call, "strides"));
  ANF_CHECK(sliding.readWindows(call, "kernel_size", &Window::size));
  if (sliding.padsExplicitly)
    return makeError("'pad_mode' must be same or valid");
  return sliding;
}

/// Padding counts neither towards a maximum nor towards an average.
static Result pool(const OpCall &call, bool averages) {
  ANF_TRY(sliding, readPooling(call));
  ANF_TRY(given, floatOperand(call, 0));
  Tensor input = sliding.toChannelsFirst(given);
  Dims in = input.shape();
  ANF_TRY(shape, pooledShape(in, sliding.rows, sliding.columns));

  Doubles pixels = readDoubles(input);
  auto reduce = [&](int64_t image, int64_t channel, Taps rows, Taps columns) {
    double result = averages ? 0 : -HUGE_VAL;
    for (int64_t y = rows.first; y < rows.end; ++y) {
      int64_t line = ((image * in[1] + channel) * in[2] + rows.position(y)) * in[3];
      for (int64_t x = columns.first; x < columns.end; ++x)
        result = (averages ? Sum : Larger).onFloats(result, pixels[line + columns.position(x)]);
    }
    int64_t count = (rows.end - rows.first) * (columns.end - columns.first);
    return averages ? result / static_cast<double>(count) : result;
  };
  return sliding.result(input.dtype(), shape, slide(sliding, in, shape, reduce));
}

static Result maxPool(OpCall &call) { return pool(call, false); }
static Result avgPool(OpCall &call) { return pool(call, true); }

//===--- The kernels that gradients need ------------------------------------------------===//

/// Calls `visit(offset, row, column)` for each tap that falls on this plane of the input.
template <typename Visit>
static void forEachTap(Dims input, int64_t plane, Taps rows, Taps columns, Visit visit) {
  for (int64_t y = rows.first; y < rows.end; ++y)
    for (int64_t x = columns.first; x < columns.end; ++x)
      visit((plane * input[2] + rows.position(y)) * input[3] + columns.position(x), y, x);
}

/// The elements of the operand that is the adjoint of a result of this shape, in NCHW.
static Expected<Doubles> imageAdjoint(const OpCall &call, unsigned index, const Sliding &sliding,
                                      Dims shape) {
  ANF_TRY(given, floatOperand(call, index));
  Tensor adjoint = sliding.toChannelsFirst(given);
  ANF_CHECK(mergeShapes(adjoint.shape(), shape).takeError());
  return readDoubles(adjoint);
}

/// Takes the adjoint of a convolution's result, one of its inputs, and the shape of the other.
template <bool OfFilter> static Result conv2DBackprop(OpCall &call) {
  ANF_TRY(sliding, readConvolution(call));
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(given, floatOperand(call, 1));
  ANF_TRY(givenShape, call.integers("shape"));
  ANF_TRY(count, call.checkedCount(givenShape));
  ANF_TRY(wanted, sliding.toChannelsFirst(Dims(givenShape)));
  Tensor other = sliding.toChannelsFirst(given);
  Dims in = OfFilter ? other.shape() : Dims(wanted);
  Dims filter = OfFilter ? Dims(wanted) : other.shape();
  ANF_TRY(shape, convolvedShape(in, filter, groups, sliding.rows, sliding.columns));
  ANF_TRY(adjoint, imageAdjoint(call, 0, sliding, shape));

  Doubles factors = readDoubles(other), totals(count);
  auto next = adjoint.begin();
  slide(sliding, in, shape, [&](int64_t image, int64_t channel, Taps rows, Taps columns) {
    int64_t firstPlane = image * in[1] + channel / (filter[0] / groups) * filter[1];
    for (int64_t plane = 0; plane < filter[1]; ++plane)
      forEachTap(in, firstPlane + plane, rows, columns, [&](int64_t pixel, int64_t y, int64_t x) {
        int64_t tap = ((channel * filter[1] + plane) * filter[2] + y) * filter[3] + x;
        totals[OfFilter ? tap : pixel] += *next * factors[OfFilter ? pixel : tap];
      });
    return *next++;
  });
  return sliding.result(other.dtype(), wanted, totals);
}

/// The pixels of a window that its result comes from. The first maximum wins a tie.
static Offsets pooledPixels(bool averages, const Doubles &pixels, Dims input, int64_t plane,
                            Taps rows, Taps columns) {
  Offsets found;
  forEachTap(input, plane, rows, columns, [&](int64_t pixel, int64_t, int64_t) {
    if (averages || found.empty())
      found.push_back(pixel);
    else if (pixels[pixel] > pixels[found.front()])
      found.front() = pixel;
  });
  return found;
}

/// Takes a pooling's input, its result and that result's adjoint.
template <bool Averages> static Result poolGrad(OpCall &call) {
  ANF_TRY(sliding, readPooling(call));
  ANF_TRY(given, floatOperand(call, 0));
  Tensor input = sliding.toChannelsFirst(given);
  Dims in = input.shape();
  ANF_TRY(shape, pooledShape(in, sliding.rows, sliding.columns));
  ANF_TRY(adjoint, imageAdjoint(call, 2, sliding, shape));

  Doubles pixels = readDoubles(input), totals(pixels.size());
  auto next = adjoint.begin();
  slide(sliding, in, shape, [&](int64_t image, int64_t channel, Taps rows, Taps columns) {
    Offsets takers = pooledPixels(Averages, pixels, in, image * in[1] + channel, rows, columns);
    for (int64_t pixel : takers)
      totals[pixel] += *next / static_cast<double>(takers.size());
    return *next++;
  });
  return sliding.result(input.dtype(), in, totals);
}

/// Picks from its third operand wherever a MaxPool picks from the first.
static Result maxPoolGradGrad(OpCall &call) {
  ANF_TRY(sliding, readPooling(call));
  ANF_TRY(given, floatOperand(call, 0));
  Tensor input = sliding.toChannelsFirst(given);
  Dims in = input.shape();
  ANF_TRY(shape, pooledShape(in, sliding.rows, sliding.columns));
  ANF_TRY(adjoint, imageAdjoint(call, 2, sliding, in));

  Doubles pixels = readDoubles(input);
  auto pick = [&](int64_t image, int64_t channel, Taps rows, Taps columns) {
    Offsets chosen = pooledPixels(false, pixels, in, image * in[1] + channel, rows, columns);
    return chosen.empty() ? 0 : adjoint[chosen.front()];
  };
  return sliding.result(input.dtype(), shape, slide(sliding, in, shape, pick));
}

//===--- Resizing -----------------------------------------------------------------------===//

/// The size of a dimension once resized, and the input's positions for each of the output's.
static Expected<std::pair<int64_t, double>> resizedDim(const OpCall &call, int64_t size,
                                                       unsigned axis, unsigned numAxes) {
  ANF_TRY(sizes, call.integers("output_size"));
  ANF_TRY(scales, call.option("scales"));
  if (sizes.size() == numAxes && scales.isNone())
    return std::pair(sizes[axis], static_cast<double>(size) / static_cast<double>(sizes[axis]));
  if (!sizes.empty() || scales.elements().size() != numAxes)
    return makeError("either 'output_size' or 'scales' must have " + Twine(numAxes) + " entries");
  double scale = scales.elements()[axis].asFloat().value_or(0);
  // In single precision, as in MindSpore: 10 times 0.7 is then 7.
  double resized = static_cast<float>(size) * static_cast<float>(scale);
  if (!(resized >= 1 && resized < 0x1p62))
    return makeError("a scale must be a float that leaves at least one element");
  auto result = static_cast<int64_t>(resized);
  // MindSpore ignores the scale where the size stays or doubles.
  return std::pair(result, result == size ? 1 : result == 2 * size ? 0.5 : 1 / scale);
}

template <unsigned NumAxes> static Result upsampleNearest(OpCall &call) {
  ANF_TRY(image, call.tensor(0));
  if (image.shape().size() != NumAxes + 2 || image.numElements() == 0)
    return makeError("the input must have rank " + Twine(NumAxes + 2) + ", and some elements");
  for (unsigned axis = 2; axis < NumAxes + 2; ++axis) {
    Shape shape = shapeOf(image.shape());
    Lanes from(shape, axis);
    ANF_TRY(resized, resizedDim(call, from.length, axis - 2, NumAxes));
    shape[axis] = resized.first;
    ANF_TRY(count, call.checkedCount(shape));
    Lanes to(shape, axis);
    Offsets sources(count);
    for (int64_t index = 0; index < to.length; ++index) {
      // MindSpore finds the position in single precision.
      auto position =
          static_cast<int64_t>(static_cast<float>(index) * static_cast<float>(resized.second));
      for (int64_t lane = 0; lane < to.count; ++lane)
        sources[to.offset(lane, index)] = from.offset(lane, std::min(position, from.length - 1));
    }
    image = takeElements(image, shape, sources);
  }
  return Literal::tensor(image);
}

//===--- Shape rules --------------------------------------------------------------------===//

static Expected<Shape> conv2DShape(ShapeCall &call, Dims input) {
  ANF_TRY(sliding, readConvolution(call));
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(weight, call.tensorType(1));
  ANF_TRY(image, sliding.toChannelsFirst(input));
  ANF_TRY(filter, sliding.toChannelsFirst(weight.shape()));
  ANF_TRY(shape, convolvedShape(image, filter, groups, sliding.rows, sliding.columns));
  return sliding.fromChannelsFirst(shape);
}

static Expected<Shape> backpropShape(ShapeCall &call, Dims) { return shapeOption(call, "shape"); }

static Expected<Shape> poolShape(ShapeCall &call, Dims input) {
  ANF_TRY(sliding, readSliding(call, "strides"));
  ANF_CHECK(sliding.readWindows(call, "kernel_size", &Window::size));
  if (sliding.padsExplicitly)
    return notKnown();
  ANF_TRY(image, sliding.toChannelsFirst(input));
  ANF_TRY(shape, pooledShape(image, sliding.rows, sliding.columns));
  return sliding.fromChannelsFirst(shape);
}

template <unsigned NumAxes> static Expected<Shape> upsampledShape(ShapeCall &call, Dims input) {
  ANF_TRY(shape, mergeShapes(input, Shape(NumAxes + 2, UnknownDim)));
  ANF_TRY(scales, call.optionFact("scales"));
  if (scales.type() == Type::none()) {
    ANF_TRY(sizes, shapeOption(call, "output_size"));
    ANF_TRY(checked, mergeShapes(sizes, Shape(NumAxes, UnknownDim)));
    llvm::copy(checked, shape.begin() + 2);
    return shape;
  }
  for (unsigned axis = 0; axis < NumAxes; ++axis) {
    int64_t size = std::exchange(shape[axis + 2], UnknownDim);
    if (size != UnknownDim && scales.value()) {
      ANF_TRY(resized, resizedDim(call, size, axis, NumAxes));
      shape[axis + 2] = std::max(resized.first, UnknownDim);
    }
  }
  return shape;
}

//===--- The table ----------------------------------------------------------------------===//

void addImageOps(Table &table) {
  constexpr int64_t never = OptionInfo::Never;
  for (OpDeclaration *op :
       {&table.add("Conv2D", 2, conv2D, inferShaped<conv2DShape>, conv2DGradient, CannotFail),
        &table
             .add("Conv2DBackpropInput", 2, conv2DBackprop<false>, inferShaped<backpropShape>,
                  backpropGradient<false>)
             .operand("shape", {}, Encoding::Integers),
        &table
             .add("Conv2DBackpropFilter", 2, conv2DBackprop<true>, inferShaped<backpropShape>,
                  backpropGradient<true>)
             .operand("shape", {}, Encoding::Integers)})
    op->attribute("stride", 1, Encoding::Window)
        .attribute("dilation", 1, Encoding::Window)
        .attribute("pad_mode", "valid", Encoding::PadMode)
        .attribute("pad", 0, Encoding::Integers)
        .attribute("group", 1)
        .dataFormat(never);
  for (auto [op, since] :
       {std::pair(&table.add("MaxPool", 1, maxPool, inferShaped<poolShape>, poolGradient<false>,
                             CannotFail),
                  never),
        {&table.add("AvgPool", 1, avgPool, inferShaped<poolShape>, poolGradient<true>, CannotFail),
         2},
        {&table.add("MaxPoolGrad", 3, poolGrad<false>, inferSame, maxPoolGradGradient<false>),
         never},
        {&table.add("MaxPoolGradGrad", 3, maxPoolGradGrad, inferShaped<poolShape>,
                    maxPoolGradGradient<true>),
         never},
        {&table.add("AvgPoolGrad", 3, poolGrad<true>, inferSame, avgPoolGradGradient), 2}})
    op->option("kernel_size", 1, Encoding::Window, since)
        .option("strides", 1, Encoding::Window, since)
        .option("pad_mode", "valid", Encoding::PadMode, since)
        .dataFormat(since);
  for (OpDeclaration *op : {&table.add("UpsampleNearest1D", 1, upsampleNearest<1>,
                                       inferShaped<upsampledShape<1>>, upsampleGradient),
                            &table.add("UpsampleNearest2D", 1, upsampleNearest<2>,
                                       inferShaped<upsampledShape<2>>, upsampleGradient),
                            &table.add("UpsampleNearest3D", 1, upsampleNearest<3>,
                                       inferShaped<upsampledShape<3>>, upsampleGradient)})
    op->operand("output_size", Literal::none(), Encoding::Integers)
        .operand("scales", Literal::none());
}

} // namespace anf::ops
