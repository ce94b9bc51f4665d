// Convolutions in one to three dimensions, their transposes, and the patches that they see.
#include "../Fast/Products.h"
#include "Formulas.h"
#include "Sliding.h"

namespace anf::ops {

namespace {
/// Which of a convolution's three tensors is computed from the other two.
enum class Wanted : uint8_t { Output, Image, Filter };

struct Convolution {
  /// For each channel of the output, and each of the image that it sees: their planes and the taps
  /// between them.
  template <Wanted Which, typename T>
  void byLoops(const T *first, const T *second, T *result) const;
  template <Wanted Which>
  void byProducts(const Tensor &first, const Tensor &second, float *result) const;

  Footprint print;
  int64_t batch, groups;
  /// Channels in a group.
  int64_t inputs, outputs;
};
} // namespace

/// Padding is zeros that are multiplied, so a tap that is not finite gives NaN where it falls
/// there.
template <typename T> static void spoilPadded(const Footprint &print, int64_t tap, T *plane) {
  std::vector<bool> isInside(print.outputSize);
  print.forEachPair(tap, [&](int64_t to, int64_t) { isInside[to] = true; });
  for (int64_t place = 0; place < print.outputSize; ++place)
    if (!isInside[place])
      plane[place] = std::numeric_limits<T>::quiet_NaN();
}

template <Wanted Which, typename T>
void Convolution::byLoops(const T *first, const T *second, T *result) const {
  // Groups share nothing, in any of the three.
  fast::inParallel(
      groups, std::is_same_v<T, float> ? batch * groups * print.outputSize * print.numTaps : 0,
      [&](int64_t firstGroup, int64_t endGroup) {
        for (int64_t item = 0; item < batch; ++item) {
          for (int64_t channel = firstGroup * outputs; channel < endGroup * outputs; ++channel) {
            int64_t output = (item * groups * outputs + channel) * print.outputSize;
            for (int64_t index = 0; index < inputs * print.numTaps; ++index) {
              int64_t image =
                  ((item * groups + channel / outputs) * inputs + index / print.numTaps) *
                  print.inputSize;
              int64_t tap = channel * inputs * print.numTaps + index;
              T weight = Which == Wanted::Filter ? 0 : second[tap];
              print.forEachPair(index % print.numTaps, [=](int64_t to, int64_t from) {
                if constexpr (Which == Wanted::Output)
                  result[output + to] += first[image + from] * weight;
                else if constexpr (Which == Wanted::Image)
                  result[image + from] += first[output + to] * weight;
                else
                  result[tap] += first[output + to] * second[image + from];
              });
              if (Which == Wanted::Output && !std::isfinite(weight))
                spoilPadded(print, index % print.numTaps, result + output);
            }
          }
        }
      });
}

/// The patches that some rows of the output see, as a matrix with a row for each channel and tap.
static void unfold(const Footprint &print, const float *image, int64_t channels, int64_t firstRow,
                   int64_t endRow, float *patches) {
  int64_t width = (endRow - firstRow) * print.rowLength;
  fast::inParallel(
      channels * print.numTaps, channels * print.numTaps * width, [&](int64_t first, int64_t end) {
        for (int64_t index = first; index < end; ++index) {
          float *line = patches + index * width;
          std::fill_n(line, width, 0);
          for (int64_t row = firstRow, tap = index % print.numTaps; row < endRow; ++row) {
            auto [from, to, input] = print.at(tap, row);
            if (from == to)
              continue;
            const float *source = image + index / print.numTaps * print.inputSize + input;
            float *target = line + (from - firstRow * print.rowLength);
            if (print.step == 1)
              std::copy_n(source, to - from, target);
            else
              for (int64_t place = 0; place < to - from; ++place)
                target[place] = source[place * print.step];
          }
        }
      });
}

/// The filter of each group, as a matrix, multiplies the matrix of patches.
template <Wanted Which>
void Convolution::byProducts(const Tensor &first, const Tensor &second, float *result) const {
  int64_t depth = inputs * print.numTaps, size = print.outputSize;
  bool isPointwise = print.numTaps == 1 && print.step == 1 && print.inputSize == size &&
                     print.at(0, 0).input == 0 && print.at(0, 0).end == print.rowLength;
  // Strips of patches that stay in the cache go to a thread each. Each packs the filter anew, so
  // they must not be narrow.
  int64_t width = std::max<int64_t>((1 << 17) / depth, 384);
  int64_t numStrips =
      Which != Wanted::Output || isPointwise ? 1 : std::min(size / width / 2 * 2, print.numRows);
  numStrips = std::max<int64_t>(numStrips, 1);
  auto matrix = [](const void *start, int64_t offset, int64_t stride, bool isTransposed = false) {
    return fast::Matrix{static_cast<const char *>(start) + offset * sizeof(float), stride,
                        isTransposed};
  };
  AlignedFloats image(Which == Wanted::Output ? first : Which == Wanted::Filter ? second : first);
  const char *adjoint = first.bytes().data(), *filter = second.bytes().data();

  int64_t numTasks = batch * groups * numStrips;
  // The items of a batch all add to one filter.
  bool shares = Which != Wanted::Filter && (numTasks % 2 == 0 || numTasks > 8);
  fast::inParallel(numTasks, shares ? INT64_MAX : 0, [&](int64_t firstTask, int64_t endTask) {
    int64_t mostRows = (print.numRows + numStrips - 1) / numStrips;
    Buffer patches(DType::F32,
                   {depth, Which != Wanted::Image && isPointwise ? 0 : mostRows * print.rowLength});
    for (int64_t task = firstTask; task < endTask; ++task) {
      int64_t block = task / numStrips, strip = task % numStrips,
              taps = block % groups * outputs * depth;
      int64_t firstRow = print.numRows * strip / numStrips,
              endRow = print.numRows * (strip + 1) / numStrips;
      int64_t columns = (endRow - firstRow) * print.rowLength;
      int64_t ofImage = block * inputs * print.inputSize, ofOutput = block * outputs * size;
      if (Which != Wanted::Image && !isPointwise)
        unfold(print, image.data() + ofImage, inputs, firstRow, endRow, patches.floats());
      if constexpr (Which == Wanted::Image) {
        fast::multiply(depth, size, outputs, matrix(filter, taps, depth, true),
                       matrix(adjoint, ofOutput, size), patches.floats(), size);
        for (int64_t index = 0; index < depth; ++index)
          print.forEachPair(index % print.numTaps,
                            [plane = result + ofImage + index / print.numTaps * print.inputSize,
                             line = patches.floats() + index * size](int64_t from, int64_t to) {
                              plane[to] += line[from];
                            });
        continue;
      }
      fast::Matrix seen = matrix(isPointwise ? image.data() + ofImage : patches.floats(), 0,
                                 columns, Which == Wanted::Filter);
      if (Which == Wanted::Output)
        fast::multiply(outputs, columns, depth, matrix(filter, taps, depth), seen,
                       result + ofOutput + firstRow * print.rowLength, size);
      else
        fast::multiply(outputs, depth, size, matrix(adjoint, ofOutput, size), seen, result + taps,
                       depth, /*adds=*/true);
    }
  });
}

/// `first` is the image, or else the adjoint of the output. `second` is the filter, or the image
/// where that is wanted. `wanted` is the shape of the result, unless that is the output.
template <Wanted Which>
static Result convolve(const OpCall &call, Sliding sliding, unsigned firstOperand,
                       unsigned secondOperand, Dims wanted = {}) {
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(givenFirst, floatOperand(call, firstOperand));
  ANF_TRY(givenSecond, floatOperand(call, secondOperand));
  DType dtype = (Which == Wanted::Output ? givenFirst : givenSecond).dtype();
  Tensor first = sliding.toChannelsFirst(givenFirst), second = sliding.toChannelsFirst(givenSecond);
  ANF_CHECK(call.checkedCount(wanted).takeError());
  ANF_TRY(shape, Which == Wanted::Output ? Shape() : sliding.toChannelsFirst(wanted));
  Dims image = Which == Wanted::Output  ? first.shape()
               : Which == Wanted::Image ? Dims(shape)
                                        : second.shape();
  Dims filter = Which == Wanted::Filter ? Dims(shape) : second.shape();
  ANF_TRY(output, convolvedShape(image, filter, groups, sliding.windows));
  ANF_TRY(print, Footprint::of(call, sliding.windows, image, output));
  Convolution convolution{std::move(print), image[0], groups, filter[1], filter[0] / groups};
  if (Which == Wanted::Output)
    shape = output;
  else
    ANF_CHECK(mergeShapes(first.shape(), output).takeError());

  double work =
      static_cast<double>(product(output)) * static_cast<double>(product(filter.drop_front()));
  if (first.dtype() != second.dtype() || product(image) == 0 ||
      !fast::suitsProduct(call, dtype, work)) {
    Doubles values(product(shape));
    if (work != 0)
      convolution.byLoops<Which>(readDoubles(first).data(), readDoubles(second).data(),
                                 values.data());
    return sliding.result(tensorOfDoubles(dtype, shape, values));
  }
  Buffer result(DType::F32, shape);
  bool isDepthwise = convolution.inputs == 1 && convolution.outputs == 1;
  if (Which != Wanted::Output || isDepthwise)
    std::fill_n(result.floats(), product(shape), 0);
  if (isDepthwise)
    convolution.byLoops<Which>(AlignedFloats(first).data(), AlignedFloats(second).data(),
                               result.floats());
  else
    convolution.byProducts<Which>(first, second, result.floats());
  return sliding.result(result.tensor());
}

Expected<Sliding> readConvolution(const OpCall &call, size_t numAxes) {
  ANF_TRY(sliding, Sliding::read(call, numAxes, numAxes == 2 ? "stride" : "strides"));
  ANF_CHECK(sliding.readWindows(call, numAxes == 2 ? "dilation" : "dilations", &Window::dilation));
  if (sliding.padsExplicitly)
    ANF_CHECK(sliding.readPadding(call, "pad"));
  return sliding;
}

template <size_t NumAxes> static Result convolution(OpCall &call) {
  ANF_TRY(sliding, readConvolution(call, NumAxes));
  return convolve<Wanted::Output>(call, sliding, 0, 1);
}

/// Takes the adjoint of a convolution's result, one of its inputs, and the shape of the other. In
/// three dimensions the adjoint comes second.
template <size_t NumAxes, Wanted Which> static Result backprop(OpCall &call) {
  ANF_TRY(sliding, readConvolution(call, NumAxes));
  ANF_TRY(shape, call.integers("shape"));
  return convolve<Which>(call, sliding, NumAxes == 3, NumAxes != 3, shape);
}

static Expected<Shape> transposed3DShape(const OpCall &call, Dims input, Dims weight) {
  ANF_TRY(sliding, readConvolution(call, 3));
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(shape, mergeShapes(input, Shape(5, UnknownDim)));
  ANF_TRY(filter, mergeShapes(weight, Shape(5, UnknownDim)));
  Sliding extra(3);
  ANF_CHECK(extra.readWindows(call, "output_padding", &Window::padAfter));
  if (!countElements(filter))
    return notKnown();
  shape[1] = filter[1] * groups;
  for (size_t axis = 0; axis < 3; ++axis) {
    Window &window = sliding.windows[axis];
    ANF_CHECK(windowedDim(UnknownDim, window).takeError());
    int64_t rest = (filter[axis + 2] - 1) * window.dilation + 1 - window.stride;
    rest = window.padsToSame ? 0
           : sliding.padsExplicitly
               ? rest - window.padBefore - window.padAfter + extra.windows[axis].padAfter
               : std::max<int64_t>(rest, 0);
    if (int64_t &size = shape[axis + 2]; size != UnknownDim)
      size = size * window.stride + rest;
  }
  return shape;
}

static Result transposed3D(OpCall &call) {
  ANF_TRY(sliding, readConvolution(call, 3));
  ANF_TRY(shape,
          transposed3DShape(call, call.operand(0).type().shape(), call.operand(1).type().shape()));
  return convolve<Wanted::Image>(call, sliding, 0, 1, shape);
}

//===--- Shape rules --------------------------------------------------------------------===//

template <size_t NumAxes> static Expected<Shape> convolutionShape(ShapeCall &call, Dims input) {
  ANF_TRY(sliding, readConvolution(call, NumAxes));
  ANF_TRY(groups, call.integer("group"));
  ANF_TRY(weight, call.tensorType(1));
  ANF_TRY(image, sliding.toChannelsFirst(input));
  ANF_TRY(filter, sliding.toChannelsFirst(weight.shape()));
  ANF_TRY(shape, convolvedShape(image, filter, groups, sliding.windows));
  return sliding.fromChannelsFirst(shape);
}

static Expected<Shape> backpropShape(ShapeCall &call, Dims) { return shapeOption(call, "shape"); }

static Expected<Shape> inferTransposed3D(ShapeCall &call, Dims input) {
  ANF_TRY(weight, call.tensorType(1));
  return transposed3DShape(call, input, weight.shape());
}

//===--- Gradients ----------------------------------------------------------------------===//

/// A convolution with the node's own attributes, whose result is like `model`.
template <size_t NumAxes>
static Formula related(GradientCall &call, Wanted wanted, Formula first, Formula second,
                       Formula model) {
  std::vector<Attribute> attributes = sharedAttributes(call.node());
  // A convolution works this out for itself, but the others do not.
  if (const Literal *pad = call.node().attribute("pad"); pad && !call.node().attribute("pad_list"))
    if (readOption(call.node(), "pad_mode") == Literal::string("pad"))
      attributes.emplace_back("pad_list", *pad);
  std::string name = NumAxes == 2 ? "Conv2D" : "Conv3D";
  SmallVector<Value *> args{first.value(), second.value()};
  if (wanted != Wanted::Output) {
    name += wanted == Wanted::Image ? "BackpropInput" : "BackpropFilter";
    if (NumAxes == 3)
      std::swap(args[0], args[1]);
    args.push_back(model.type().hasStaticShape()
                       ? call.constant(Literal::integers(model.shape())).value()
                       : model.apply("Shape").value());
  }
  CNode *node = call.nodes().op(name, args, model.type(), attributes);
  node->setNotes(call.node().notes());
  return call.of(node);
}

template <size_t NumAxes> static Error convolutionGradient(GradientCall &call) {
  Formula image = call.input(0), filter = call.input(1), dy = call.adjoint();
  call.give(0, related<NumAxes>(call, Wanted::Image, dy, filter, image));
  call.give(1, related<NumAxes>(call, Wanted::Filter, dy, image, filter));
  return Error::success();
}

/// The adjoint takes the place of the convolution's input that the node gives the gradient of.
template <size_t NumAxes, Wanted Which, unsigned First = 0>
static Error backpropGradient(GradientCall &call) {
  constexpr bool ofFilter = Which == Wanted::Filter;
  Formula given = call.input(First), other = call.input(1 - First), dy = call.adjoint();
  call.give(First, related<NumAxes>(call, Wanted::Output, ofFilter ? other : dy,
                                    ofFilter ? dy : other, given));
  call.give(1 - First,
            related<NumAxes>(call, ofFilter ? Wanted::Image : Wanted::Filter, given, dy, other));
  return Error::success();
}

//===--- Definitions --------------------------------------------------------------------===//

/// The convolutions of `mint`, which have a bias and may lack the batch.
static Formula convolutionOfMint(Composition &c, bool isTransposed, bool namesPadding = false) {
  Shape filter = c.sizes(c[1], 3);
  size_t numAxes = filter.size() - 2;
  c.require(numAxes <= 3, "the weight must have rank 3, 4 or 5");
  bool isBatched = c.dims(c[0]).size() == filter.size();
  Formula x = isBatched ? c[0] : withNewAxis(c[0], 0), weight = c[1];
  Shape stride = c.integers("stride", numAxes), dilation = c.integers("dilation", numAxes);
  Shape padding = namesPadding ? Shape(numAxes, 0) : c.integers("padding", numAxes);
  Shape extra = isTransposed ? c.integers("output_padding", numAxes) : Shape(numAxes, 0);
  if (numAxes == 1) {
    x = withNewAxis(x, 2);
    weight = withNewAxis(weight, 2);
    filter.insert(filter.begin() + 2, 1);
    for (auto [values, first] : {std::pair(&stride, 1), {&dilation, 1}, {&padding, 0}, {&extra, 0}})
      values->insert(values->begin(), first);
  }
  Shape pad;
  for (int64_t amount : padding)
    pad.append(2, amount);
  bool isFlat = stride.size() == 2;
  int64_t groups = c.integer("groups");
  std::vector<Attribute> options = {
      {isFlat ? "stride" : "strides", stride},
      {isFlat ? "dilation" : "dilations", dilation},
      {"pad", pad},
      {"group", groups},
      {"pad_mode", namesPadding && c.literal("padding").asInteger() == 1 ? "same" : "pad"}};
  Formula y = x;
  if (isTransposed) {
    SmallVector<Formula> shape{x.dim(0), c.constant(Literal::of(filter[1] * groups))};
    Shape input = c.sizes(reduced("ReduceMax", x, 0), filter.size() - 1);
    for (size_t axis = 0; axis < stride.size(); ++axis)
      shape.push_back(
          c.constant(Literal::of((input[axis + 1] - 1) * stride[axis] - 2 * padding[axis] +
                                 (filter[axis + 2] - 1) * dilation[axis] + 1 + extra[axis])));
    y = isFlat ? c.op("Conv2DBackpropInput", {x, weight}, options, c.tuple(shape))
               : c.op("Conv3DBackpropInput", {weight, x}, options, c.tuple(shape));
  } else {
    y = c.op(isFlat ? "Conv2D" : "Conv3D", {x, weight}, options);
  }
  if (c.has("bias"))
    y = y + alongAxis(c.value("bias"), 1, y.rank());
  y = numAxes == 1 ? withoutAxis(y, 2) : y;
  return isBatched ? y : withoutAxis(y, 0);
}

/// The patches of each plane, as [batch, channel, tap, place...]: a convolution of the identity.
static Formula patchesOf(Composition &c, Formula x, Dims size, Dims stride, Dims dilation,
                         Dims padding, StringRef mode = "pad") {
  Shape shape = c.sizes(x, size.size() + 2), planes = shape,
        filter = {countElements(size).value_or(0), 1}, pad;
  llvm::append_range(filter, size);
  for (int64_t amount : padding)
    pad.append(2, amount);
  planes[0] *= std::exchange(planes[1], 1);
  // By positions, since the identity's zeros would spread a NaN. Position 0 is the padding.
  Formula positions = (positionsOf(x) + 1).castTo(DType::F64).reshape(planes);
  Formula identity =
      c.op("Eye", {}, {{"n", filter[0]}, {"m", filter[0]}, {"dtype", DType::F64}}).reshape(filter);
  bool isFlat = size.size() == 2;
  Formula sources = c.op(isFlat ? "Conv2D" : "Conv3D", {positions, identity},
                         {{isFlat ? "stride" : "strides", stride},
                          {isFlat ? "dilation" : "dilations", dilation},
                          {"pad", pad},
                          {"pad_mode", mode}});
  Shape result = c.sizes(sources, 2);
  result[0] = shape[1];
  result.insert(result.begin(), shape[0]);
  return gathered(joined({zerosOf(c, 1, x.dtype()), flattened(x)}, 0), sources.castTo(DType::I64),
                  0)
      .reshape(result);
}

static Formula columnsOf(Composition &c, Formula x) {
  return patchesOf(c, x, c.integers("kernel_size", 2), c.integers("stride", 2),
                   c.integers("dilation", 2), c.integers("padding", 2));
}

static Formula folded(Composition &c, int64_t channels) {
  Shape size = c.integers("output_size", 2);
  Formula image = zerosOf(c, {c.sizes(c[0], 3)[0], channels, size[0], size[1]}, c[0].dtype());
  return c.pullBack(columnsOf(c, image), c[0], image);
}

/// With the taps ahead of the channels, in one dimension.
static Formula tapsFirst(Formula patches) {
  return swapped(patches, 1, 2).apply("FlattenExt", {{"start_dim", 1}, {"end_dim", 2}});
}

static void addPatchOps(Table &table) {
  table
      .define("Im2Col", 1,
              [](Composition &c) {
                return patchesOf(c, c[0], c.integers("ksizes", 2), c.integers("strides", 2),
                                 c.integers("dilations", 2), c.integers("pads", 2))
                    .apply("FlattenExt", {{"start_dim", 3}});
              })
      .attribute("ksizes")
      .attribute("strides", 1)
      .attribute("dilations", 1)
      .attribute("pads", 0);
  table.define("Col2Im", 1, [](Composition &c) { return folded(c, c.sizes(c[0], 4)[1]); })
      .operand("output_size")
      .attribute("kernel_size")
      .attribute("dilation", 1)
      .attribute("padding", 0)
      .attribute("stride", 1);
  for (OpDeclaration *op :
       {&table.define("Im2ColExt", 1,
                      [](Composition &c) {
                        return columnsOf(c, c[0])
                            .apply("FlattenExt", {{"start_dim", 3}})
                            .apply("FlattenExt", {{"start_dim", 1}, {"end_dim", 2}});
                      }),
        &table
             .define("Col2ImExt", 1,
                     [](Composition &c) {
                       return folded(
                           c, c.sizes(c[0], 3)[1] /
                                  std::max<int64_t>(
                                      countElements(c.integers("kernel_size", 2)).value_or(1), 1));
                     })
             .operand("output_size")})
    op->operand("kernel_size").operand("dilation", 1).operand("padding", 0).operand("stride", 1);
  table
      .define("ExtractImagePatches", 1,
              [](Composition &c) {
                return tapsFirst(patchesOf(c, c[0], c.integers("ksizes", 2),
                                           c.integers("strides", 2), c.integers("rates", 2), {0, 0},
                                           c.literal("padding").text()));
              })
      .option("ksizes")
      .option("strides")
      .option("rates")
      .option("padding", "valid", Encoding::PadMode);
  table
      .define("ExtractVolumePatches", 1,
              [](Composition &c) {
                return tapsFirst(patchesOf(c, c[0], c.integers("kernel_size", 3),
                                           c.integers("strides", 3), {1, 1, 1}, {0, 0, 0},
                                           c.literal("padding").text()));
              })
      .attribute("kernel_size")
      .attribute("strides")
      .attribute("padding", "valid", Encoding::PadMode);
}

static void addConvolutionsOfMint(Table &table) {
  auto withBias = [&](const char *name, Definition definition) -> OpDeclaration & {
    return table.define(name, 2, definition)
        .operand("bias", Literal::none())
        .operand("stride", 1)
        .operand("padding", 0);
  };
  for (const char *name : {"Conv1DExt", "Conv2DExt", "Conv3DExt"})
    withBias(name, [](Composition &c) { return convolutionOfMint(c, false); })
        .operand("dilation", 1)
        .operand("groups", 1);
  for (const char *name : {"Conv1DPadding", "Conv2DPadding", "Conv3DPadding"})
    withBias(name, [](Composition &c) { return convolutionOfMint(c, false, true); })
        .operand("dilation", 1)
        .operand("groups", 1);
  withBias("ConvTranspose2D", [](Composition &c) { return convolutionOfMint(c, true); })
      .operand("output_padding", 0)
      .operand("groups", 1)
      .operand("dilation", 1);
  withBias("Convolution", [](Composition &c) { return convolutionOfMint(c, c.flag("transposed")); })
      .operand("dilation", 1)
      .operand("transposed", false)
      .operand("output_padding", 0)
      .operand("groups", 1);
}

void addConvolutionOps(Table &table) {
  constexpr Wanted image = Wanted::Image, filter = Wanted::Filter;
  auto addBackprop = [&](const char *name, Kernel kernel, Gradient gradient) {
    return &table.add(name, 2, kernel, inferShaped<backpropShape>, gradient)
                .operand("shape", {}, Encoding::Integers);
  };
  for (OpDeclaration *op :
       {&table.add("Conv2D", 2, convolution<2>, inferShaped<convolutionShape<2>>,
                   convolutionGradient<2>, CannotFail),
        addBackprop("Conv2DTranspose", backprop<2, image>, backpropGradient<2, image>),
        addBackprop("Conv2DBackpropInput", backprop<2, image>, backpropGradient<2, image>),
        addBackprop("Conv2DBackpropFilter", backprop<2, filter>, backpropGradient<2, filter>)})
    op->attribute("stride", 1, Encoding::Window)
        .attribute("dilation", 1, Encoding::Window)
        .attribute("pad_mode", "valid", Encoding::PadMode)
        .attribute("pad", 0, Encoding::Integers)
        .attribute("group", 1)
        .dataFormat(OptionInfo::Never);
  for (OpDeclaration *op :
       {&table.add("Conv3D", 2, convolution<3>, inferShaped<convolutionShape<3>>,
                   convolutionGradient<3>),
        &table
             .add("Conv3DTranspose", 2, transposed3D, inferShaped<inferTransposed3D>,
                  backpropGradient<3, image>)
             .attribute("output_padding", 0),
        addBackprop("Conv3DBackpropInput", backprop<3, image>, backpropGradient<3, image, 1>),
        addBackprop("Conv3DBackpropFilter", backprop<3, filter>, backpropGradient<3, filter, 1>)})
    op->attribute("strides", 1)
        .attribute("dilations", 1)
        .attribute("pad_mode", "valid", Encoding::PadMode)
        .attribute("pad", 0, Encoding::Integers)
        .attribute("group", 1);
  addConvolutionsOfMint(table);
  addPatchOps(table);
}

} // namespace anf::ops
