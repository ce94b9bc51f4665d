// Maxima and averages over windows, and the operators that undo them.
#include "../Fast/Products.h"
#include "Formulas.h"
#include "Sliding.h"

namespace anf::ops {

namespace {
using PoolReader = Expected<Pooling> (*)(const OpCall &);

/// A pooling of one shape of input.
struct Pooler {
  static Expected<Pooler> of(const OpCall &call, PoolReader read, Dims given);

  /// The maximum of each window, or the sum.
  template <bool Sums, typename T> void reduce(const T *pixels, T *results) const;
  /// Where in its plane each maximum is. The first wins a tie.
  Offsets findMaxima(const Doubles &pixels) const;

  Pooling pooling;
  Shape input, output;
  Footprint print;
  int64_t numPlanes = input[0] * input[1];
};
} // namespace

Expected<Pooler> Pooler::of(const OpCall &call, PoolReader read, Dims given) {
  ANF_TRY(pooling, read(call));
  ANF_CHECK(call.checkedCount(given).takeError());
  ANF_TRY(input, pooling.toChannelsFirst(given));
  ANF_TRY(output, pooledShape(input, pooling.windows));
  ANF_TRY(print, Footprint::of(call, pooling.windows, input, output));
  return Pooler{pooling, input, output, std::move(print)};
}

template <bool Sums, typename T> void Pooler::reduce(const T *pixels, T *results) const {
  fast::inParallel(numPlanes, numPlanes * print.inputSize, [&](int64_t first, int64_t end) {
    for (int64_t index = first; index < end; ++index) {
      const T *plane = pixels + index * print.inputSize;
      T *result = results + index * print.outputSize;
      std::fill_n(result, print.outputSize, Sums ? 0 : -std::numeric_limits<T>::infinity());
      for (int64_t tap = 0; tap < print.numTaps; ++tap)
        print.forEachPair(tap, [=](int64_t to, int64_t from) {
          result[to] = Sums                       ? result[to] + plane[from]
                       : result[to] > plane[from] ? result[to]
                                                  : plane[from];
        });
    }
  });
}

Offsets Pooler::findMaxima(const Doubles &pixels) const {
  Offsets maxima(numPlanes * print.outputSize, -1);
  for (int64_t index = 0; index < numPlanes; ++index) {
    const double *plane = pixels.data() + index * print.inputSize;
    for (int64_t tap = 0; tap < print.numTaps; ++tap) {
      print.forEachPair(tap, [&](int64_t to, int64_t from) {
        int64_t &best = maxima[index * print.outputSize + to];
        best = best < 0 || plane[from] > plane[best] ? from : best;
      });
    }
  }
  return maxima;
}

Doubles Pooling::divisors(Dims input, Dims output) const {
  Doubles counts{1};
  for (size_t axis = 0; axis < windows.size(); ++axis) {
    const Window &window = windows[axis];
    int64_t least = countsPadding ? -window.padBefore : 0;
    int64_t most = input[axis + 2] + (countsPadding ? window.padAfter : 0);
    Doubles longer;
    for (double count : counts) {
      for (int64_t place = 0; place < output[axis + 2]; ++place) {
        int64_t start = place * window.stride - window.padBefore;
        longer.push_back(count * static_cast<double>(std::min(start + window.size, most) -
                                                     std::max(start, least)));
      }
    }
    counts = std::move(longer);
  }
  if (divisor != 0)
    counts.assign(counts.size(), static_cast<double>(divisor));
  return counts;
}

/// Padding counts neither towards a maximum nor towards an average.
static Expected<Pooling> readPooling2D(const OpCall &call) {
  ANF_TRY(sliding, Sliding::read(call, 2, "strides"));
  ANF_CHECK(sliding.readWindows(call, "kernel_size", &Window::size));
  if (sliding.padsExplicitly)
    return llvm::make_error<NotKnown>("'pad_mode' must be same or valid");
  return Pooling{sliding};
}

static Error readRounding(const OpCall &call, Pooling &pooling) {
  ANF_TRY(roundsUp, call.flag("ceil_mode"));
  for (Window &window : pooling.windows)
    window.roundsUp = roundsUp;
  return Error::success();
}

static Expected<Pooling> readPooling3D(const OpCall &call) {
  ANF_TRY(sliding, Sliding::read(call, 3, "strides"));
  Pooling pooling{sliding};
  ANF_CHECK(pooling.readWindows(call, "kernel_size", &Window::size));
  if (pooling.padsExplicitly) {
    ANF_CHECK(pooling.readPadding(call, "pad_list"));
    ANF_CHECK(readRounding(call, pooling));
  }
  ANF_CHECK(call.flag("count_include_pad").moveInto(pooling.countsPadding));
  ANF_CHECK(call.integer("divisor_override").moveInto(pooling.divisor));
  return pooling;
}

template <size_t NumAxes> static Expected<Pooling> readPoolingWithArgmax(const OpCall &call) {
  Pooling pooling{Sliding(NumAxes)};
  for (auto [name, field] : {std::pair(NumAxes == 2 ? "kernel_size" : "ksize", &Window::size),
                             {"strides", &Window::stride},
                             {"dilation", &Window::dilation},
                             {"pads", &Window::padBefore},
                             {"pads", &Window::padAfter}})
    ANF_CHECK(pooling.readWindows(call, name, field));
  ANF_CHECK(readRounding(call, pooling));
  return pooling;
}

Expected<Pooling> readPooling(const OpCall &call) {
  const OpInfo &info = *call.info();
  if (info.findOption("argmax_type"))
    return info.findOption("ksize") ? readPoolingWithArgmax<3>(call)
                                    : readPoolingWithArgmax<2>(call);
  return info.findOption("pad_list") ? readPooling3D(call) : readPooling2D(call);
}

template <PoolReader Read, bool Averages> static Result pool(OpCall &call) {
  ANF_TRY(given, floatOperand(call, 0));
  ANF_TRY(pooler, Pooler::of(call, Read, given.shape()));
  Tensor input = pooler.pooling.toChannelsFirst(given);
  if (!Averages && input.dtype() == DType::F32) {
    Buffer result(DType::F32, pooler.output);
    pooler.template reduce<false>(AlignedFloats(input).data(), result.floats());
    return pooler.pooling.result(result.tensor());
  }
  Doubles values(product(pooler.output));
  pooler.template reduce<Averages>(readDoubles(input).data(), values.data());
  Doubles divisors = Averages ? pooler.pooling.divisors(pooler.input, pooler.output) : Doubles{1};
  for (size_t index = 0; index < values.size(); ++index)
    values[index] /= divisors[index % divisors.size()];
  return pooler.pooling.result(tensorOfDoubles(input.dtype(), pooler.output, values));
}

/// The element of each plane at each of its positions. A window on padding alone gives zero.
static Tensor takeFromPlanes(const Tensor &input, const Offsets &positions, Dims shape) {
  Doubles pixels = readDoubles(input), values(positions.size());
  int64_t inputSize = product(input.shape().drop_front(2)),
          outputSize = product(shape.drop_front(2));
  for (int64_t index = 0; index < std::ssize(values); ++index)
    values[index] =
        positions[index] < 0 ? 0 : pixels[index / outputSize * inputSize + positions[index]];
  return tensorOfDoubles(input.dtype(), shape, values);
}

static Expected<DType> argmaxType(const OpCall &call) {
  ANF_TRY(given, call.option("argmax_type"));
  // Each release has its own way to say it.
  bool isNarrow =
      given.asInteger() == 3 || given.asInteger() == typeIdOf(DType::I32) ||
      given.text() == "int32" ||
      ((given.kind() == Literal::Kind::DType || given.kind() == Literal::Kind::TensorDType) &&
       given.dtype() == DType::I32);
  return isNarrow ? DType::I32 : DType::I64;
}

template <PoolReader Read> static Result poolWithArgmax(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(dtype, argmaxType(call));
  ANF_TRY(pooler, Pooler::of(call, Read, input.shape()));
  Offsets maxima = pooler.findMaxima(readDoubles(input));
  return tupleResult({takeFromPlanes(input, maxima, pooler.output),
                      tensorOfIntegers(dtype, pooler.output, maxima)});
}

/// Takes a pooling's input, its result and that result's adjoint.
template <PoolReader Read> static Result maxPoolGrad(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(pooler, Pooler::of(call, Read, input.shape()));
  ANF_TRY(adjoint, pooler.pooling.adjoint(call, 2, pooler.output));
  Offsets maxima = pooler.findMaxima(readDoubles(pooler.pooling.toChannelsFirst(input)));
  Doubles parts = readDoubles(adjoint), totals(input.numElements());
  for (int64_t index = 0; index < std::ssize(parts); ++index)
    if (maxima[index] >= 0)
      totals[index / pooler.print.outputSize * pooler.print.inputSize + maxima[index]] +=
          parts[index];
  return pooler.pooling.result(tensorOfDoubles(input.dtype(), pooler.input, totals));
}

/// Picks from its third operand wherever a MaxPool picks from the first.
static Result maxPoolGradGrad(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(pooler, Pooler::of(call, readPooling2D, input.shape()));
  ANF_TRY(adjoint, pooler.pooling.adjoint(call, 2, pooler.input));
  Offsets maxima = pooler.findMaxima(readDoubles(pooler.pooling.toChannelsFirst(input)));
  return pooler.pooling.result(
      castTensor(takeFromPlanes(adjoint, maxima, pooler.output), input.dtype()));
}

static Result spreadAverages(const OpCall &call, PoolReader read, Dims shape,
                             unsigned adjointOperand) {
  ANF_TRY(pooler, Pooler::of(call, read, shape));
  ANF_TRY(adjoint, pooler.pooling.adjoint(call, adjointOperand, pooler.output));
  const Footprint &print = pooler.print;
  Doubles parts = readDoubles(adjoint),
          divisors = pooler.pooling.divisors(pooler.input, pooler.output), totals(product(shape));
  for (int64_t plane = 0; plane < pooler.numPlanes; ++plane)
    for (int64_t tap = print.numTaps; tap-- > 0;)
      print.forEachPair(tap, [&](int64_t from, int64_t to) {
        totals[plane * print.inputSize + to] +=
            parts[plane * print.outputSize + from] / divisors[from];
      });
  return pooler.pooling.result(tensorOfDoubles(adjoint.dtype(), pooler.input, totals));
}

static Result avgPoolGrad(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  return spreadAverages(call, readPooling2D, input.shape(), 2);
}

static Result avgPool3DGrad(OpCall &call) {
  ANF_TRY(shape, call.integers("shape"));
  return spreadAverages(call, readPooling3D, shape, 1);
}

/// The maximum of windows that share out each of the last dimensions, and its place among those.
template <size_t NumAxes> static Result adaptiveMaxPool(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(sizes, call.integers("output_size"));
  ANF_TRY(shape, withLastSizes(input.shape(), sizes, NumAxes));
  ANF_CHECK(call.checkedCount(shape).takeError());
  if (input.numElements() == 0)
    return makeError("the input must have some elements");
  // One axis at a time, from the last, so that the first maximum wins.
  Doubles pixels = readDoubles(input);
  Offsets best = walk(input.numElements(), 1);
  Shape current = shapeOf(input.shape());
  for (size_t axis = shape.size(); axis-- > shape.size() - NumAxes;) {
    Lanes from(current, axis);
    current[axis] = shape[axis];
    ANF_TRY(count, call.checkedCount(current));
    Lanes to(current, axis);
    Offsets next(count);
    for (int64_t lane = 0; lane < to.count; ++lane) {
      for (int64_t index = 0; index < to.length; ++index) {
        int64_t first = index * from.length / to.length, &winner = next[to.offset(lane, index)];
        winner = best[from.offset(lane, first)];
        for (int64_t place = first; place * to.length < (index + 1) * from.length; ++place)
          if (int64_t rival = best[from.offset(lane, place)];
              pixels[rival] > pixels[winner] || std::isnan(pixels[rival]))
            winner = rival;
      }
    }
    best = std::move(next);
  }
  Tensor values = takeElements(input, shape, best);
  for (int64_t &position : best)
    position %= product(input.shape().take_back(NumAxes));
  return tupleResult(
      {values, tensorOfIntegers(NumAxes == 3 ? DType::I32 : DType::I64, shape, best)});
}

//===--- Shape rules --------------------------------------------------------------------===//

template <PoolReader Read> static Expected<Shape> poolShape(ShapeCall &call, Dims input) {
  ANF_TRY(pooling, Read(call));
  ANF_TRY(image, pooling.toChannelsFirst(input));
  ANF_TRY(shape, pooledShape(image, pooling.windows));
  return pooling.fromChannelsFirst(shape);
}

template <PoolReader Read> static Inferred inferWithArgmax(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dtype, argmaxType(call));
  ANF_TRY(shape, poolShape<Read>(call, input.shape()));
  return Fact::tuple({Fact::tensor(input.dtype(), shape), Fact::tensor(dtype, shape)});
}

template <size_t NumAxes> static Inferred inferAdaptiveMax(ShapeCall &call) {
  ANF_TRY(input, call.rankedType(0));
  ANF_TRY(sizes, call.integers("output_size"));
  ANF_TRY(shape, withLastSizes(input.shape(), sizes, NumAxes));
  return Fact::tuple({Fact::tensor(input.dtype(), shape),
                      Fact::tensor(NumAxes == 3 ? DType::I32 : DType::I64, shape)});
}

static Inferred inferAvgPool3DGrad(ShapeCall &call) {
  ANF_TRY(adjoint, call.tensorType(1));
  ANF_TRY(shape, shapeOption(call, "shape"));
  return Fact::tensor(adjoint.dtype(), shape);
}

//===--- Gradients ----------------------------------------------------------------------===//

/// Gives an operand what another operator of the same pooling makes of `inputs`.
static Error givePooled(GradientCall &call, unsigned operand, StringRef opName,
                        ArrayRef<Formula> inputs) {
  std::vector<Attribute> options;
  for (StringRef name : {"kernel_size", "strides", "pad_mode", "data_format"}) {
    ANF_TRY(value, call.option(name));
    options.emplace_back(name, value);
  }
  call.give(operand, call.op(opName, inputs, options));
  return Error::success();
}

template <bool Averages> static Error poolGradient(GradientCall &call) {
  return givePooled(call, 0, Averages ? "AvgPoolGrad" : "MaxPoolGrad",
                    {call.input(0), call.result(), call.adjoint()});
}

static Error avgPoolGradGradient(GradientCall &call) {
  return givePooled(call, 2, "AvgPool", call.adjoint());
}

/// MaxPoolGrad and MaxPoolGradGrad are each other's transposes.
template <bool OfGradGrad> static Error maxPoolGradGradient(GradientCall &call) {
  return givePooled(call, 2, OfGradGrad ? "MaxPoolGrad" : "MaxPoolGradGrad",
                    {call.input(0), call.input(1), call.adjoint()});
}

template <bool Averages> static Error pool3DGradient(GradientCall &call) {
  Formula x = call.input(0), dy = call.adjoint();
  std::vector<Attribute> options = sharedAttributes(call.node());
  call.give(0, Averages ? call.op("AvgPool3DGrad", {}, options,
                                  {call.constant(Literal::of(x.shape())), dy})
                        : call.op("MaxPool3DGrad", {x, call.result(), dy}, options));
  return Error::success();
}

/// Adds each value at its position in its plane of `zeros`, whose last dimensions make a plane.
static Formula scatterInPlanes(Formula zeros, Formula positions, Formula values, int64_t numAxes,
                               bool adds = true) {
  auto asRows = [&](Formula x) { return x.apply("FlattenExt", {{"start_dim", -numAxes}}); };
  return zeros.builder()
      .op("TensorScatterElements", {asRows(zeros), asRows(positions), asRows(values)},
          {{"axis", -1}, {"reduce", adds ? 1 : 0}})
      .reshapeLike(zeros);
}

template <int64_t NumAxes> static Error argmaxGradient(GradientCall &call) {
  call.give(0, scatterInPlanes(call.input(0).filled(0), call.result(1), call.adjoint(), NumAxes));
  return Error::success();
}

//===--- Definitions --------------------------------------------------------------------===//

/// The input, the adjoint and the positions are these operands.
template <int64_t NumAxes, unsigned Input, unsigned Adjoint>
static Formula argmaxGrad(Composition &c) {
  return scatterInPlanes(c[Input].filled(0), c[2], c[Adjoint], NumAxes);
}

static Formula unpooled(Composition &c, Dims size, Dims stride, Dims padding, Dims given) {
  size_t numAxes = size.size();
  Shape shape = c.sizes(c[0], numAxes + 1);
  for (size_t axis = 0; axis < numAxes; ++axis) {
    int64_t &dim = shape[shape.size() - numAxes + axis];
    dim = given.size() >= numAxes ? given.take_back(numAxes)[axis]
                                  : (dim - 1) * stride[axis] - 2 * padding[axis] + size[axis];
  }
  return scatterInPlanes(zerosOf(c, shape, c[0].dtype()), c[1], c[0], std::ssize(size),
                         /*adds=*/false);
}

template <size_t NumAxes> static Formula maxUnpool(Composition &c) {
  return unpooled(c, c.integers("ksize", NumAxes), c.integers("strides", NumAxes),
                  c.integers("pads", NumAxes), c.integers("output_shape"));
}

template <size_t NumAxes> static Formula averagePoolOfMint(Composition &c) {
  Shape size(3 - NumAxes, 1), stride = size, pad(6 - 2 * NumAxes, 0);
  llvm::append_range(size, c.integers("kernel_size", NumAxes));
  llvm::append_range(stride, c.integers(c.has("stride") ? "stride" : "kernel_size", NumAxes));
  for (int64_t amount : c.integers("padding", NumAxes))
    pad.append(2, amount);
  Formula x = c[0];
  size_t numNew = 5 - std::min<size_t>(c.dims(x, NumAxes + 1).size(), 5);
  for (size_t index = 0; index < numNew; ++index)
    x = withNewAxis(x, 0);
  bool overrides = NumAxes > 1 && c.has("divisor_override");
  Formula y =
      x.apply("AvgPool3D", {{"kernel_size", size},
                            {"strides", stride},
                            {"pad_mode", "PAD"},
                            {"pad_list", pad},
                            {"ceil_mode", c.flag("ceil_mode")},
                            {"count_include_pad", c.flag("count_include_pad")},
                            {"divisor_override", overrides ? c.integer("divisor_override") : 0}});
  return numNew == 0 ? y
                     : y.apply("Squeeze", {{"axis", axesBetween(0, static_cast<int64_t>(numNew))}});
}

static Formula maxPoolOfMint(Composition &c) {
  return c[0].apply("MaxPoolWithArgmaxV2",
                    {{"kernel_size", c.integers("kernel_size", 2)},
                     {"strides", c.integers(c.has("strides") ? "strides" : "kernel_size", 2)},
                     {"pads", c.integers("pads", 2)},
                     {"dilation", c.integers("dilation", 2)},
                     {"ceil_mode", c.flag("ceil_mode")},
                     {"argmax_type", c.literal("argmax_type")}});
}

static void addPoolsWithPositions(Table &table) {
  for (OpDeclaration *op :
       {&table
             .add("MaxPoolWithArgmaxV2", 1, poolWithArgmax<readPoolingWithArgmax<2>>,
                  inferWithArgmax<readPoolingWithArgmax<2>>, argmaxGradient<2>)
             .attribute("kernel_size"),
        &table
             .add("MaxPool3DWithArgmax", 1, poolWithArgmax<readPoolingWithArgmax<3>>,
                  inferWithArgmax<readPoolingWithArgmax<3>>, argmaxGradient<3>)
             .attribute("ksize")})
    op->attribute("strides")
        .attribute("pads", 0)
        .attribute("dilation", 1)
        .attribute("ceil_mode", false)
        .attribute("argmax_type", DType::I64);
  // Its windows list the channels last, and its positions count through the whole batch.
  table
      .define("MaxPoolWithArgmax", 1,
              [](Composition &c) {
                c.require(c.literal("pad_mode").text() == "valid",
                          "only the 'pad_mode' valid is supported");
                auto window = [&](StringRef name) {
                  return shapeOf(Dims(c.integers(name, 4)).slice(1, 2));
                };
                Formula found =
                    c[0].apply("MaxPoolWithArgmaxV2", {{"kernel_size", window("kernel_size")},
                                                       {"strides", window("strides")}});
                // Positions count from the start of each sample.
                Formula firsts =
                    sliced(sliced(positionsOf(sliced(c[0], 0, 0, 1)), 2, 0, 1), 3, 0, 1);
                return c.tuple({found.item(0), (found.item(1) + firsts).castTo(DType::I32)});
              })
      .attribute("kernel_size")
      .attribute("strides")
      .attribute("pad_mode", "valid", Encoding::PadMode);
  table.define("MaxPoolGradWithArgmaxV2", 3, argmaxGrad<2, 0, 1>);
  table.define("MaxPool3DGradWithArgmax", 3, argmaxGrad<3, 0, 1>);
  table.add("AdaptiveMaxPool2D", 1, adaptiveMaxPool<2>, inferAdaptiveMax<2>, argmaxGradient<2>)
      .option("output_size");
  table.add("AdaptiveMaxPool3D", 1, adaptiveMaxPool<3>, inferAdaptiveMax<3>, argmaxGradient<3>)
      .operand("output_size");
  table.add("AdaptiveMaxPool1D", 1, adaptiveMaxPool<1>, inferAdaptiveMax<1>, argmaxGradient<1>)
      .operand("output_size");
  table.define("AdaptiveMaxPool2DGrad", 3, argmaxGrad<2, 1, 0>);
  table.define("AdaptiveMaxPool3DGrad", 3, argmaxGrad<3, 1, 0>);
  for (OpDeclaration *op : {&table.define("MaxUnpool2D", 2, maxUnpool<2>),
                            &table.define("MaxUnpool3D", 2, maxUnpool<3>)})
    op->attribute("ksize").attribute("strides").attribute("pads", 0).attribute("output_shape",
                                                                               Shape());
  table
      .define("MaxUnpool2DExt", 2,
              [](Composition &c) {
                return unpooled(c, c.integers("kernel_size", 2),
                                c.integers(c.has("stride") ? "stride" : "kernel_size", 2),
                                c.integers("padding", 2), c.integers("output_size"));
              })
      .operand("kernel_size")
      .operand("stride", Literal::none())
      .operand("padding", 0)
      .operand("output_size", Literal::none());
  // The mask is in a layout that only Ascend's own gradient reads, so it is left empty.
  for (OpDeclaration *op :
       {&table.define("MaxPoolWithIndices", 1, maxPoolOfMint),
        &table.define("MaxPoolWithMask", 1, [](Composition &c) {
          Formula y = maxPoolOfMint(c).item(0);
          Shape shape = c.sizes(y, 4), size = c.integers("kernel_size", 2);
          return c.tuple({y, zerosOf(c,
                                     {shape[0], shape[1], size[0] * size[1],
                                      ((shape[2] * shape[3] + 15) / 16 + 1) * 32},
                                     DType::I8)});
        })})
    op->option("kernel_size")
        .option("strides", Literal::none())
        .option("pads", 0)
        .option("dilation", 1)
        .option("ceil_mode", false)
        .option("argmax_type", 35);
}

void addPoolOps(Table &table) {
  constexpr int64_t never = OptionInfo::Never;
  constexpr PoolReader flat = readPooling2D, solid = readPooling3D;
  for (auto [op, since] :
       {std::pair(&table.add("MaxPool", 1, pool<flat, false>, inferShaped<poolShape<flat>>,
                             poolGradient<false>, CannotFail),
                  never),
        {&table.add("AvgPool", 1, pool<flat, true>, inferShaped<poolShape<flat>>,
                    poolGradient<true>, CannotFail),
         2},
        {&table.add("MaxPoolGrad", 3, maxPoolGrad<flat>, inferSame, maxPoolGradGradient<false>),
         never},
        {&table.add("MaxPoolGradGrad", 3, maxPoolGradGrad, inferShaped<poolShape<flat>>,
                    maxPoolGradGradient<true>),
         never},
        {&table.add("AvgPoolGrad", 3, avgPoolGrad, inferSame, avgPoolGradGradient), 2}})
    op->option("kernel_size", 1, Encoding::Window, since)
        .option("strides", 1, Encoding::Window, since)
        .option("pad_mode", "valid", Encoding::PadMode, since)
        .dataFormat(since);
  for (OpDeclaration *op : {&table.add("MaxPool3D", 1, pool<solid, false>,
                                       inferShaped<poolShape<solid>>, pool3DGradient<false>),
                            &table.add("AvgPool3D", 1, pool<solid, true>,
                                       inferShaped<poolShape<solid>>, pool3DGradient<true>),
                            &table.add("MaxPool3DGrad", 3, maxPoolGrad<solid>, inferSame),
                            &table.add("AvgPool3DGrad", 0, avgPool3DGrad, inferAvgPool3DGrad)
                                 .operand("shape")
                                 .operand("adjoint")})
    op->attribute("kernel_size", 1)
        .attribute("strides", 1)
        .attribute("pad_mode", "VALID")
        .attribute("pad_list", 0)
        .attribute("ceil_mode", false)
        .attribute("count_include_pad", true)
        .attribute("divisor_override", 0);
  for (auto [name, definition] : {std::pair("AvgPool1D", &averagePoolOfMint<1>),
                                  {"AvgPool2D", &averagePoolOfMint<2>},
                                  {"AvgPool3DExt", &averagePoolOfMint<3>}})
    table.define(name, 1, definition)
        .operand("kernel_size")
        .operand("stride", Literal::none())
        .operand("padding", 0)
        .operand("ceil_mode", false)
        .operand("count_include_pad", true)
        .operand("divisor_override", Literal::none());
  addPoolsWithPositions(table);
}

} // namespace anf::ops
