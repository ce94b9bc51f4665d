// Forms of the resizes. ONNX's Resize is used where it is known to sample the same places.
// Otherwise the kernel's own samples are gathered.
#include "Forms.h"
#include "Ops/Families/Resampling.h"

#include "anf/Ops/Elements.h"

namespace anf::onnx {

using ops::Resampling;
using ops::Samples;

namespace {

struct Resize {
  explicit Resize(const Site &site);

  Bundle write() const;

private:
  Wire *natively() const;
  Wire *bySamples() const;
  Wire *nearestAtRunTime() const;
  Wire *targetSizes() const;
  /// What each size is multiplied by, if the operator is given that or the sizes are known.
  std::optional<std::vector<double>> factors() const;

  const Site &s;
  bool IsGradient, HasScales;
  Resampling How;
  /// Of the resize, even for its gradient.
  Shape Source, Target;
  int64_t NumAxes, First;
};

} // namespace

static Resampling::Method methodOf(StringRef name) {
  bool isOfPyTorch = startsWith(name, "Upsample");
  if (name.contains("Nearest"))
    return isOfPyTorch ? Resampling::Floor : Resampling::Nearest;
  if (name.contains("Bicubic"))
    return isOfPyTorch ? Resampling::Cubic : Resampling::TabledCubic;
  return startsWith(name, "Adaptive") ? Resampling::Average : Resampling::Linear;
}

Resize::Resize(const Site &site)
    : s(site), IsGradient(endsWith(s.name(), "Grad")),
      HasScales(s.hasOption("scales") && !s.isNone("scales")),
      How(take(ops::readResampling(s.call(), methodOf(s.name())))),
      Source(IsGradient ? s.shape() : s.dims(0)), Target(IsGradient ? s.dims(0) : s.shape()),
      NumAxes(s.name().contains("1D")   ? 1
              : s.name().contains("3D") ? 3
                                        : 2),
      First(std::ssize(Source) - NumAxes) {
  require(First >= 0 && Source.size() == Target.size(), "its input has the wrong rank");
}

std::optional<std::vector<double>> Resize::factors() const {
  std::vector<double> found;
  Literal scales = HasScales ? s.literal("scales") : Literal();
  for (const Literal &scale : scales.elements())
    found.push_back(scale.asFloat().value_or(0));
  for (int64_t axis = First; !HasScales && axis < First + NumAxes; ++axis)
    if (Source[axis] > 0 && Target[axis] > 0)
      found.push_back(static_cast<double>(Target[axis]) / static_cast<double>(Source[axis]));
  return std::ssize(found) == NumAxes ? std::optional(found) : std::nullopt;
}

Wire *Resize::targetSizes() const {
  if (Dims known = Dims(Target).drop_front(First); countElements(known))
    return s->integers(known);
  require(!HasScales, "unless its scales are whole numbers, it needs the sizes of its image");
  SmallVector<Wire *> sizes = s.eachSize(s.hasOption("size") ? "size" : "output_size");
  require(sizes.size() == 1 || std::ssize(sizes) == NumAxes, "it needs a size for each axis");
  sizes.resize(NumAxes, sizes.front());
  return s->concat(sizes);
}

/// Null unless ONNX has an operator that does the same.
Wire *Resize::natively() const {
  if (IsGradient || First != 2 || How.method == Resampling::TabledCubic)
    return nullptr;
  if (How.method == Resampling::Average) {
    Shape window;
    for (int64_t axis = First; axis < First + NumAxes; ++axis)
      window.push_back(Source[axis] > 0 && Target[axis] > 0 && Source[axis] % Target[axis] == 0
                           ? Source[axis] / Target[axis]
                           : 0);
    if (llvm::all_of(Dims(Target).drop_front(First), [](int64_t size) { return size == 1; }))
      return s->op("GlobalAveragePool", s[0]);
    return llvm::is_contained(window, 0)
               ? nullptr
               : s->op("AveragePool", s[0], {{"kernel_shape", window}, {"strides", window}});
  }

  std::optional<std::vector<double>> scales = factors();
  // Where the nearest element is a near thing, rounding decides. A power of two has none.
  bool isNearest = How.method <= Resampling::Floor;
  bool isWhole = scales && llvm::all_of(*scales, [&](double scale) {
                   int exponent;
                   return scale >= 1 && (isNearest ? std::frexp(scale, &exponent) == 0.5
                                                   : scale == std::floor(scale));
                 });
  if (isNearest ? !isWhole || How.alignsCorners || !isFloat(s.dtype()) : HasScales && !isWhole)
    return nullptr;
  std::vector<Setting> settings{
      {"mode", isNearest                         ? "nearest"
               : How.method == Resampling::Cubic ? "cubic"
                                                 : "linear"},
      {"coordinate_transformation_mode", How.alignsCorners                 ? "align_corners"
                                         : How.centresPixels && !isNearest ? "half_pixel"
                                                                           : "asymmetric"}};
  if (isNearest)
    settings.emplace_back("nearest_mode", "floor");
  if (!isWhole)
    return s->op("Resize",
                 {s[0], nullptr, nullptr, s->concat({s->shapeOf(s[0], 0, First), targetSizes()})},
                 settings);
  scales->insert(scales->begin(), First, 1);
  return s->op(
      "Resize",
      {s[0], nullptr, s->constant(tensorOfDoubles(DType::F32, std::ssize(*scales), *scales))},
      settings);
}

/// A weighted sum of some elements along the axis, for each position of the result.
static Wire *gatherSamples(const Site &s, Wire *x, int64_t axis, int64_t rank,
                           ArrayRef<Samples> samples) {
  size_t numTaps = 1;
  bool isPlain = true;
  for (const Samples &each : samples) {
    numTaps = std::max(numTaps, each.size());
    isPlain &= each.size() == 1 && each.front().second == 1;
  }
  std::vector<int64_t> places;
  std::vector<double> weights;
  for (const Samples &each : samples) {
    for (size_t tap = 0; tap < numTaps; ++tap) {
      places.push_back(each.empty() ? 0 : each[std::min(tap, each.size() - 1)].first);
      weights.push_back(tap < each.size() ? each[tap].second : 0);
    }
  }
  if (isPlain)
    return s->gather(x, s->integers(places), axis);
  Shape shape{std::ssize(samples), static_cast<int64_t>(numTaps)};
  x = s->cast(x, std::max(x->dtype, DType::F32));
  x = s->gather(x, s->constant(tensorOfIntegers(DType::I64, shape, places)), axis);
  shape.resize(rank + 1 - axis, 1);
  return s->reduce("ReduceSum",
                   s->op("Mul", {x, s->constant(tensorOfDoubles(x->dtype, shape, weights))}),
                   axis + 1, false);
}

Wire *Resize::bySamples() const {
  Wire *x = s[0];
  for (int64_t axis = First; axis < First + NumAxes; ++axis) {
    int64_t from = Source[axis], to = Target[axis];
    constexpr int64_t longest = 1 << 20;
    require(from > 0 && to > 0 && std::max(from, to) <= longest,
            "it needs the sizes of its image, of at most " + Twine(longest));
    double scale = HasScales ? take(ops::resizedDim(s.call(), from, axis - First, NumAxes)).second
                             : static_cast<double>(from) / static_cast<double>(to);
    std::vector<Samples> samples(IsGradient ? from : to);
    for (int64_t index = 0; index < to; ++index)
      for (auto [place, weight] : How.samplesOf(index, from, to, scale))
        samples[IsGradient ? place : index].emplace_back(IsGradient ? index : place, weight);
    if (from != to)
      x = gatherSamples(s, x, axis, std::ssize(Source), samples);
  }
  return s->cast(x, s.dtype());
}

/// The arithmetic of `Resampling::samplesOf`, in the same precision.
Wire *Resize::nearestAtRunTime() const {
  Wire *x = s[0], *sizes = targetSizes(), *one = s->integers(1);
  for (int64_t axis = First; axis < First + NumAxes; ++axis) {
    Wire *from = s->shapeOf(s[0], axis, axis + 1), *last = s->op("Sub", {from, one});
    Wire *to = s->slice(sizes, 0, axis - First, axis - First + 1);
    Wire *span = How.alignsCorners ? s->op("Max", {s->op("Sub", {to, one}), one}) : to;
    Wire *step = s->op(
        "Div", {s->cast(How.alignsCorners ? last : from, DType::F32), s->cast(span, DType::F32)});
    Wire *places = s->cast(rangeUpTo(s, to), DType::F32);
    if (How.centresPixels && !How.alignsCorners)
      places = s->op("Add", {places, s->number(0.5, places)});
    places = s->cast(s->op("Mul", {places, step}), DType::F64);
    if (How.alignsCorners)
      places = s->op("Add", {places, s->number(0.5, places)});
    x = s->gather(x, s->op("Min", {s->cast(places, DType::I64), last}), axis);
  }
  return x;
}

Bundle Resize::write() const {
  if (Wire *native = natively())
    return native;
  bool isStatic = countElements(Dims(Source).drop_front(First)) &&
                  countElements(Dims(Target).drop_front(First));
  return !isStatic && !IsGradient && How.method <= Resampling::Floor ? nearestAtRunTime()
                                                                     : bySamples();
}

static Bundle sampleGrid(const Site &s) {
  s->needOpset(s.name() == "GridSampler3D" ? 20 : 0);
  int64_t method = s.integer("interpolation_mode"), padding = s.integer("padding_mode");
  require((method == 0 || method == 1) && padding >= 0 && padding < 3, "its mode is not supported");
  return s->op("GridSample", {s[0], s.input(1)},
               {{"mode", method == 1       ? "nearest"
                         : s->opset() < 20 ? "bilinear"
                                           : "linear"},
                {"padding_mode", std::array{"zeros", "border", "reflection"}[padding]},
                {"align_corners", s.flag("align_corners")}});
}

void addResizeForms(Forms &forms) {
  Form resize = [](const Site &s) { return Resize(s).write(); };
  for (StringRef name :
       {"UpsampleNearest1D", "UpsampleNearest2D", "UpsampleNearest3D", "UpsampleLinear1D",
        "UpsampleBilinear2D", "UpsampleTrilinear3D", "UpsampleBicubic2D", "ResizeNearestNeighbor",
        "ResizeNearestNeighborV2", "ResizeBicubic", "ResizeLinear1D", "AdaptiveAvgPool2D",
        "AdaptiveAvgPool3D"})
    forms.add((name + " " + name + "Grad").str(), resize);
  forms.add("ResizeBilinearV2 ResizeBilinearGrad AdaptiveAvgPool1D AdaptiveAvgPool2DExt "
            "AdaptiveAvgPool3DExt",
            resize);
  forms.add("GridSampler2D GridSampler3D", sampleGrid);
}

} // namespace anf::onnx
