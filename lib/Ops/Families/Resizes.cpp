// Operators that sample an image anew, one axis at a time: resizes and adaptive averages.
#include "Common.h"
#include "Formulas.h"
#include "Resampling.h"

namespace anf::ops {

static double cubicWeight(double distance, double a) {
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

Samples Resampling::samplesOf(int64_t index, int64_t from, int64_t to, double scale) const {
  auto inside = [&](double position) {
    return std::clamp<int64_t>(static_cast<int64_t>(position), 0, from - 1);
  };
  Samples samples;
  if (method == Average) {
    for (int64_t place = index * from / to; place * to < (index + 1) * from; ++place)
      samples.emplace_back(place, 1);
    for (auto &sample : samples)
      sample.second /= static_cast<double>(samples.size());
    return samples;
  }
  // MindSpore finds the position in single precision.
  auto step = static_cast<float>(scale);
  if (alignsCorners)
    step = to > 1 ? static_cast<float>(from - 1) / static_cast<float>(to - 1) : 0;
  bool isCentred = centresPixels && !alignsCorners;
  float position = (static_cast<float>(index) + (isCentred ? 0.5F : 0)) * step;
  if (method == Nearest || method == Floor)
    return {{inside(alignsCorners ? std::round(position) : std::floor(position)), 1}};
  position -= isCentred ? 0.5F : 0;
  double low = std::floor(position), fraction = position - low;
  if (method == Linear)
    return {{inside(low), 1 - fraction}, {inside(std::ceil(position)), fraction}};

  bool dropsOutside = method == TabledCubic && isCentred;
  if (method == TabledCubic)
    fraction = std::nearbyint(fraction * 1024) / 1024;
  double total = 0;
  for (int offset = -1; offset <= 2; ++offset)
    if (!dropsOutside || (low + offset >= 0 && low + offset < static_cast<double>(from)))
      total += samples
                   .emplace_back(inside(low + offset), cubicWeight(std::abs(fraction - offset),
                                                                   dropsOutside ? -0.5 : -0.75))
                   .second;
  for (auto &sample : samples)
    sample.second /= total;
  return samples;
}

/// From `source` to `target`, which differ only in their last axes, or back if `isTransposed`. A
/// missing scale follows from the sizes.
static Result resample(const OpCall &call, const Resampling &how, Dims source, Dims target,
                       bool isTransposed, ArrayRef<double> scales = {}) {
  ANF_TRY(image, call.tensor(0));
  DType dtype = image.dtype();
  ANF_CHECK(mergeShapes(image.shape(), isTransposed ? target : source).takeError());
  ANF_CHECK(call.checkedCount(isTransposed ? source : target).takeError());
  if (source.size() != target.size() || product(source) == 0 || product(target) == 0)
    return makeError("cannot resize " + shapeToString(source) + " to " + shapeToString(target));
  for (unsigned axis = 0; axis < source.size(); ++axis) {
    size_t fromEnd = source.size() - axis;
    if (source[axis] == target[axis] && fromEnd > scales.size())
      continue;
    double scale = fromEnd > scales.size()
                       ? static_cast<double>(source[axis]) / static_cast<double>(target[axis])
                       : scales[scales.size() - fromEnd];
    Shape shape = shapeOf(image.shape());
    shape[axis] = (isTransposed ? source : target)[axis];
    ANF_TRY(count, call.checkedCount(shape));
    std::vector<Samples> samples;
    for (int64_t index = 0; index < target[axis]; ++index)
      samples.push_back(how.samplesOf(index, source[axis], target[axis], scale));
    if (how.method <= Resampling::Floor && !isTransposed) {
      auto positions = llvm::map_range(samples, [](const Samples &one) { return one[0].first; });
      image = takeAlong(image, axis, Offsets(positions.begin(), positions.end()));
      continue;
    }
    Doubles values = readDoubles(image), results(count);
    int64_t inner = product(Dims(shape).drop_front(axis + 1));
    for (int64_t block = 0; block < count / inner / shape[axis]; ++block) {
      for (int64_t index = 0; index < target[axis]; ++index) {
        for (auto [place, weight] : samples[index]) {
          int64_t near = (block * source[axis] + place) * inner,
                  far = (block * target[axis] + index) * inner;
          for (int64_t offset = 0; offset < inner; ++offset)
            results[(isTransposed ? near : far) + offset] +=
                values[(isTransposed ? far : near) + offset] * weight;
        }
      }
    }
    image = tensorOfDoubles(DType::F64, shape, results);
  }
  return Literal::tensor(castTensor(image, dtype));
}

Expected<Resampling> readResampling(const OpCall &call, Resampling::Method method) {
  auto has = [&](StringRef name) { return call.info()->findOption(name) != nullptr; };
  Resampling how{method};
  if (has("coordinate_transformation_mode")) {
    ANF_TRY(mode, call.option("coordinate_transformation_mode"));
    how.alignsCorners = mode.asInteger() == 1 || mode.text() == "align_corners";
    how.centresPixels = mode.asInteger() == 2 || mode.text() == "half_pixel";
  } else if (has("align_corners")) {
    ANF_CHECK(call.flag("align_corners").moveInto(how.alignsCorners));
    ANF_CHECK((has("half_pixel_centers") ? call.flag("half_pixel_centers") : true)
                  .moveInto(how.centresPixels));
  }
  return how;
}

template <Resampling::Method Method, size_t NumAxes> static Result resize(OpCall &call) {
  ANF_TRY(how, readResampling(call, Method));
  ANF_TRY(image, call.tensor(0));
  ANF_TRY(sizes, call.integers(call.info()->options.front().name));
  ANF_TRY(shape, withLastSizes(image.shape(), sizes, NumAxes));
  return resample(call, how, image.shape(), shape, false);
}

/// The original's last sizes are the first option, or else those of the second operand.
static Expected<Shape> originalShape(const OpCall &call, Dims adjoint, Dims original,
                                     size_t numAxes) {
  if (call.info()->numInputs == 2)
    return shapeOf(original);
  ANF_TRY(sizes, call.integers(call.info()->options.front().name));
  return withLastSizes(adjoint, Dims(sizes).take_back(numAxes), numAxes);
}

template <Resampling::Method Method, size_t NumAxes> static Result resizeGrad(OpCall &call) {
  ANF_TRY(how, readResampling(call, Method));
  ANF_TRY(adjoint, floatOperand(call, 0));
  ANF_TRY(original, floatOperand(call, call.info()->numInputs - 1));
  if (original.shape().size() != NumAxes + 2)
    return makeError("the operands must have rank " + Twine(NumAxes + 2));
  ANF_TRY(shape, originalShape(call, adjoint.shape(), original.shape(), NumAxes));
  return resample(call, how, shape, adjoint.shape(), true);
}

Expected<std::pair<int64_t, double>> resizedDim(const OpCall &call, int64_t size, unsigned axis,
                                                unsigned numAxes) {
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

template <Resampling::Method Method, unsigned NumAxes, bool IsGrad>
static Result upsample(OpCall &call) {
  ANF_TRY(how, readResampling(call, Method));
  ANF_TRY(image, call.tensor(0));
  ANF_TRY(source, IsGrad ? call.integers("input_size") : shapeOf(image.shape()));
  if (source.size() != NumAxes + 2 || image.numElements() == 0)
    return makeError("the input must have rank " + Twine(NumAxes + 2) + ", and some elements");
  Shape target = source;
  SmallVector<double, 3> scales;
  for (unsigned axis = 0; axis < NumAxes; ++axis) {
    ANF_TRY(resized, resizedDim(call, source[axis + 2], axis, NumAxes));
    target[axis + 2] = resized.first;
    scales.push_back(resized.second);
  }
  return resample(call, how, source, target, IsGrad, scales);
}

/// The position in the input that a coordinate from -1 to 1 names.
static double gridPosition(double coordinate, double size, bool alignsCorners, int64_t padding) {
  enum { Zeros, Border, Reflection };
  double position =
      alignsCorners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  if (padding == Reflection) {
    double least = alignsCorners ? 0 : -0.5, span = alignsCorners ? size - 1 : size;
    position = span == 0 ? 0 : least + std::abs(std::remainder(position - least, 2 * span));
  }
  return padding == Zeros ? position : std::clamp(position, 0.0, size - 1);
}

template <size_t NumAxes> static Expected<Shape> sampledShape(Dims input, Dims grid) {
  ANF_TRY(image, mergeShapes(input, Shape(NumAxes + 2, UnknownDim)));
  Shape wanted(NumAxes + 2, UnknownDim);
  wanted.front() = image[0];
  wanted.back() = NumAxes;
  ANF_TRY(shape, mergeShapes(grid, wanted));
  shape.pop_back();
  shape.insert(shape.begin() + 1, image[1]);
  return shape;
}

template <size_t NumAxes> static Result sampleGrid(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(grid, floatOperand(call, 1));
  ANF_TRY(method, call.integer("interpolation_mode"));
  ANF_TRY(padding, call.integer("padding_mode"));
  ANF_TRY(alignsCorners, call.flag("align_corners"));
  ANF_TRY(shape, sampledShape<NumAxes>(input.shape(), grid.shape()));
  ANF_TRY(count, call.checkedCount(shape));
  if (method > 1 || input.numElements() == 0)
    return makeError("only bilinear and nearest sampling of some elements are supported");
  Dims sizes = input.shape().drop_front(2);
  Doubles pixels = readDoubles(input), points = readDoubles(grid), values(count);
  int64_t numPlaces = product(Dims(shape).drop_front(2)), planeSize = product(sizes);
  for (int64_t point = 0; point < shape[0] * numPlaces; ++point) {
    Samples samples{{0, 1}};
    for (size_t axis = 0; axis < NumAxes; ++axis) {
      auto size = static_cast<double>(sizes[axis]);
      // A point lists the last axis first.
      double position =
          gridPosition(points[(point + 1) * NumAxes - 1 - axis], size, alignsCorners, padding);
      position = method == 1 ? std::nearbyint(position) : position;
      Samples more;
      for (auto [place, weight] : samples)
        for (double near : {std::floor(position), std::floor(position) + 1})
          if (near >= 0 && near < size && std::abs(position - near) < 1)
            more.emplace_back(place * sizes[axis] + static_cast<int64_t>(near),
                              weight * (1 - std::abs(position - near)));
      samples = more;
    }
    for (int64_t plane = point / numPlaces * shape[1], end = plane + shape[1]; plane < end; ++plane)
      for (auto [place, weight] : samples)
        values[plane * numPlaces + point % numPlaces] += pixels[plane * planeSize + place] * weight;
  }
  return doubleResult(input.dtype(), shape, values);
}

//===--- Shape rules --------------------------------------------------------------------===//

template <size_t NumAxes> static Expected<Shape> resizedShape(ShapeCall &call, Dims input) {
  ANF_TRY(sizes, call.sizes(call.info()->options.front().name));
  Shape known;
  for (std::optional<int64_t> size : sizes)
    known.push_back(size.value_or(0));
  ANF_TRY(shape, withLastSizes(input, known, NumAxes));
  for (size_t axis = 0; hasRank(shape) && axis < NumAxes; ++axis)
    if (!sizes[sizes.size() == 1 ? 0 : axis])
      shape[shape.size() - NumAxes + axis] = UnknownDim;
  return shape;
}

template <size_t NumAxes> static Expected<Shape> resizeGradShape(ShapeCall &call, Dims adjoint) {
  Type original = call.facts().take_front(2).back().type();
  return call.info()->numInputs == 2 && !original.isTensor()
             ? notKnown()
             : originalShape(call, adjoint, original.shape(), NumAxes);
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

static Expected<Shape> upsampleGradShape(ShapeCall &call, Dims) {
  return shapeOption(call, "input_size");
}

template <size_t NumAxes> static Expected<Shape> gridShape(ShapeCall &call, Dims input) {
  ANF_TRY(grid, call.tensorType(1));
  return sampledShape<NumAxes>(input, grid.shape());
}

//===--- Gradients ----------------------------------------------------------------------===//

/// MindSpore resizes only floats.
static Error upsampleGradient(GradientCall &call) {
  Formula x = call.operand(0);
  Formula sources = call.repeat(call.node(), {positionsOf(x).castTo(DType::F64)});
  call.give(0, scatterBack(call.adjoint(), sources.castTo(DType::I64), x));
  return Error::success();
}

/// By the operator of the same name and `Grad`, which has the same options for the alignment.
static Error resizeGradient(GradientCall &call) {
  std::string name =
      call.info()->name == "ResizeBilinearV2" ? "ResizeBilinearGrad" : call.info()->name + "Grad";
  const OpInfo &grad = *findOp(name);
  Formula x = call.input(0), dy = call.adjoint();
  Shape shape = x.shape();
  std::vector<Attribute> options;
  for (const OptionInfo &option : grad.options) {
    if (option.name == "size" || option.name == "input_size") {
      if (!countElements(shape) || shape.size() < 3)
        return makeError("its input needs a static shape");
      options.emplace_back(option.name, Dims(shape).drop_front(option.name == "size" ? 2 : 0));
      continue;
    }
    ANF_TRY(value, call.option(option.name));
    options.emplace_back(option.name, value);
  }
  call.give(0,
            grad.numInputs == 2 ? call.op(name, {dy, x}, options) : call.op(name, {dy}, options));
  return Error::success();
}

template <size_t NumAxes> static Error adaptiveAverageGradient(GradientCall &call) {
  Shape shape = call.input(0).shape();
  if (!countElements(shape))
    return makeError("its input needs a static shape");
  Literal size = NumAxes == 2
                     ? Literal::of(shape)
                     : Literal::tensor(tensorOfIntegers(DType::I32, std::ssize(shape), shape));
  call.give(0, call.op(NumAxes == 2 ? "AdaptiveAvgPool2DGrad" : "AdaptiveAvgPool3DGrad",
                       {call.adjoint()}, {{"input_size", size}}));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

/// The points of a regular grid from -1 to 1, each moved by a matrix of the batch.
static Formula affineGrid(Composition &c) {
  Shape size = c.integers("size");
  c.require(size.size() == 4 || size.size() == 5, "'size' must have four or five entries");
  Formula grid = zerosOf(c, Dims(size).drop_front(2), c[0].dtype());
  SmallVector<Formula> columns;
  for (int64_t axis = grid.rank(); axis-- > 0;) {
    auto length = static_cast<double>(size[axis + 2]);
    Formula centred = coordinates(c, grid, axis).castTo(grid.dtype()) * 2 - (length - 1);
    columns.push_back(grid +
                      centred / std::max(c.flag("align_corners") ? length - 1 : length, 1.0));
  }
  columns.push_back(grid + 1);
  Formula points =
      c.tuple(columns).apply("Stack", {{"axis", -1}}).reshape({1, -1, grid.rank() + 1});
  size.erase(size.begin() + 1);
  size.push_back(grid.rank());
  return c.op("BatchMatMul", {points, c[0]}, {{"transpose_b", true}}).reshape(size);
}

template <Resampling::Method Method, unsigned NumAxes>
static void addUpsample(Table &table, const char *name, const char *gradName) {
  for (OpDeclaration *op :
       {&table.add(name, 1, upsample<Method, NumAxes, false>, inferShaped<upsampledShape<NumAxes>>,
                   Method == Resampling::Floor ? upsampleGradient : resizeGradient),
        &table.add(gradName, 1, upsample<Method, NumAxes, true>, inferShaped<upsampleGradShape>)
             .operand("input_size")}) {
    op->operand("output_size", Literal::none(), Encoding::Integers)
        .operand("scales", Literal::none());
    if (Method != Resampling::Floor)
      op->option("align_corners", false);
  }
}

/// The gradient takes the original image, or just its size.
template <Resampling::Method Method>
static OpDeclaration &addResize(Table &table, const char *name, const char *gradName,
                                int64_t sizeSince = 0) {
  bool takesImage = Method != Resampling::Nearest;
  OpDeclaration &grad =
      table.add(gradName, 1 + takesImage, resizeGrad<Method, 2>, inferShaped<resizeGradShape<2>>);
  if (!takesImage)
    grad.operand("size", {}, Encoding::Integers);
  OpDeclaration &forward =
      table.add(name, 1, resize<Method, 2>, inferShaped<resizedShape<2>>, resizeGradient)
          .option("size", {}, Encoding::Integers, sizeSince);
  for (OpDeclaration *op : {&forward, &grad})
    op->option("align_corners", false).option("half_pixel_centers", false);
  return forward;
}

void addResizeOps(Table &table) {
  using enum Resampling::Method;
  addUpsample<Floor, 1>(table, "UpsampleNearest1D", "UpsampleNearest1DGrad");
  addUpsample<Floor, 2>(table, "UpsampleNearest2D", "UpsampleNearest2DGrad");
  addUpsample<Floor, 3>(table, "UpsampleNearest3D", "UpsampleNearest3DGrad");
  addUpsample<Linear, 1>(table, "UpsampleLinear1D", "UpsampleLinear1DGrad");
  addUpsample<Linear, 2>(table, "UpsampleBilinear2D", "UpsampleBilinear2DGrad");
  addUpsample<Linear, 3>(table, "UpsampleTrilinear3D", "UpsampleTrilinear3DGrad");
  addUpsample<Cubic, 2>(table, "UpsampleBicubic2D", "UpsampleBicubic2DGrad");
  addResize<Nearest>(table, "ResizeNearestNeighbor", "ResizeNearestNeighborGrad", 2);
  addResize<Nearest>(table, "ResizeNearestNeighborV2", "ResizeNearestNeighborV2Grad");
  addResize<Linear>(table, "ResizeBilinearV2", "ResizeBilinearGrad").alsoSpelled("ResizeBilinear");
  addResize<TabledCubic>(table, "ResizeBicubic", "ResizeBicubicGrad");
  for (OpDeclaration *op : {&table
                                 .add("ResizeLinear1D", 1, resize<Linear, 1>,
                                      inferShaped<resizedShape<1>>, resizeGradient)
                                 .operand("size"),
                            &table.add("ResizeLinear1DGrad", 2, resizeGrad<Linear, 1>,
                                       inferShaped<resizeGradShape<1>>)})
    op->option("coordinate_transformation_mode", 1);

  table
      .add("AdaptiveAvgPool2D", 1, resize<Average, 2>, inferShaped<resizedShape<2>>,
           adaptiveAverageGradient<2>)
      .attribute("output_size");
  table
      .add("AdaptiveAvgPool3D", 1, resize<Average, 3>, inferShaped<resizedShape<3>>,
           adaptiveAverageGradient<3>)
      .attribute("output_size");
  table.add("AdaptiveAvgPool1D", 1, resize<Average, 1>, inferShaped<resizedShape<1>>)
      .operand("output_size");
  table
      .add("AdaptiveAvgPool2DExt", 1, resize<Average, 2>, inferShaped<resizedShape<2>>,
           adaptiveAverageGradient<2>)
      .operand("output_size");
  table
      .add("AdaptiveAvgPool3DExt", 1, resize<Average, 3>, inferShaped<resizedShape<3>>,
           adaptiveAverageGradient<3>)
      .operand("output_size");
  table.add("AdaptiveAvgPool2DGrad", 1, resizeGrad<Average, 2>, inferShaped<resizeGradShape<2>>)
      .operand("input_size");
  table.add("AdaptiveAvgPool3DGrad", 1, resizeGrad<Average, 3>, inferShaped<resizeGradShape<3>>)
      .operand("input_size");

  for (OpDeclaration *op :
       {&table.add("GridSampler2D", 2, sampleGrid<2>, inferShaped<gridShape<2>>),
        &table.add("GridSampler3D", 2, sampleGrid<3>, inferShaped<gridShape<3>>)})
    op->option("interpolation_mode", 0).option("padding_mode", 0).option("align_corners", false);
  table.define("AffineGrid", 1, affineGrid).operand("size").attribute("align_corners", false);
}

} // namespace anf::ops
