// Forms of the convolutions and the poolings, and of their gradients.
#include "Forms.h"
#include "Ops/Families/Sliding.h"

#include "anf/Ops/Elements.h"

namespace anf::onnx {

using ops::Pooling;
using ops::Sliding;
using ops::Window;

static Wire *toChannelsFirst(const Site &s, const Sliding &sliding, Wire *x) {
  return sliding.channelsLast ? s->transpose(x, {0, 3, 1, 2}) : x;
}

static Wire *fromChannelsFirst(const Site &s, const Sliding &sliding, Wire *x) {
  return sliding.channelsLast ? s->transpose(x, {0, 2, 3, 1}) : x;
}

static Shape fieldOf(ArrayRef<Window> windows, int64_t Window::*field) {
  Shape values;
  for (const Window &window : windows)
    values.push_back(window.*field);
  return values;
}

static Shape padsOf(ArrayRef<Window> windows) {
  Shape pads = fieldOf(windows, &Window::padBefore);
  llvm::append_range(pads, fieldOf(windows, &Window::padAfter));
  return pads;
}

/// What ONNX has for each, which MindSpore's order of amounts and its "same" are turned into.
/// Where the image's sizes are known, a last window that sticks out gets padding too.
static std::vector<Setting> settingsOf(MutableArrayRef<Window> windows, Dims image) {
  bool padsAtRunTime = false, roundsUp = false;
  for (auto [window, size] : llvm::zip(windows, image.take_back(windows.size()))) {
    // The padding of these is the same for every size.
    bool isFixed = window.padsToSame && (window.stride == 1 || window.size == 1);
    int64_t outputs = take(ops::windowedDim(size == UnknownDim && isFixed ? 1 : size, window));
    padsAtRunTime |= window.padsToSame && outputs == UnknownDim;
    roundsUp |= window.roundsUp && outputs == UnknownDim;
    if (window.roundsUp && outputs != UnknownDim)
      window.padAfter = std::max(window.padAfter, (outputs - 1) * window.stride +
                                                      (window.size - 1) * window.dilation + 1 -
                                                      size - window.padBefore);
  }
  std::vector<Setting> settings{{"kernel_shape", fieldOf(windows, &Window::size)},
                                {"strides", fieldOf(windows, &Window::stride)}};
  if (llvm::any_of(windows, [](const Window &window) { return window.dilation != 1; }))
    settings.emplace_back("dilations", fieldOf(windows, &Window::dilation));
  if (roundsUp)
    settings.emplace_back("ceil_mode", 1);
  for (const Window &window : windows)
    require(!padsAtRunTime || (window.dilation == 1 && window.size >= window.stride),
            "with these windows, the padding 'same' needs the sizes of the image");
  settings.push_back(padsAtRunTime ? Setting("auto_pad", "SAME_UPPER")
                                   : Setting("pads", padsOf(windows)));
  return settings;
}

static Shape channelsFirst(const Sliding &sliding, Dims shape) {
  Shape result = take(sliding.toChannelsFirst(shape));
  require(result.size() == sliding.windows.size() + 2, "an operand has the wrong rank");
  return result;
}

static Sliding readConvolution(const Site &s, Dims filter) {
  Sliding sliding = take(ops::readConvolution(s.call(), startsWith(s.name(), "Conv3D") ? 3 : 2));
  Shape sizes = channelsFirst(sliding, filter);
  require(countElements(sizes).has_value(), "the shape of its filter is not known");
  for (auto [window, size] : llvm::zip(sliding.windows, llvm::drop_begin(sizes, 2)))
    window.size = size;
  return sliding;
}

static Bundle convolve(const Site &s) {
  Sliding sliding = readConvolution(s, s.dims(1));
  std::vector<Setting> settings = settingsOf(sliding.windows, channelsFirst(sliding, s.dims(0)));
  settings.emplace_back("group", s.integer("group"));
  return fromChannelsFirst(
      s, sliding,
      s->op("Conv",
            {toChannelsFirst(s, sliding, s.input(0)), toChannelsFirst(s, sliding, s.input(1))},
            settings));
}

/// The transpose of a convolution of an image of this shape.
static Wire *spread(const Site &s, MutableArrayRef<Window> windows, Wire *adjoint, Wire *filter,
                    int64_t groups, Dims image) {
  Dims sizes = image.drop_front(2);
  require(countElements(sizes).has_value(), "the sizes of its result are not known");
  Shape extra;
  for (auto [window, size] : llvm::zip(windows, sizes)) {
    int64_t whole = (take(ops::windowedDim(size, window)) - 1) * window.stride +
                    (window.size - 1) * window.dilation + 1;
    window.padAfter = std::max<int64_t>(whole - window.padBefore - size, 0);
    extra.push_back(size + window.padBefore + window.padAfter - whole);
  }
  return s->op("ConvTranspose", {adjoint, filter},
               {{"strides", fieldOf(windows, &Window::stride)},
                {"dilations", fieldOf(windows, &Window::dilation)},
                {"pads", padsOf(windows)},
                {"output_padding", extra},
                {"group", groups}});
}

/// For an image whose sizes are known only at run time: all of the transpose, cut to them.
static Wire *spreadAndCut(const Site &s, const Sliding &sliding, Wire *adjoint, Wire *filter) {
  require(s.hasOption("shape") && !sliding.channelsLast, "the sizes of its result are not known");
  ArrayRef<Window> windows = sliding.windows;
  Wire *whole = s->op("ConvTranspose", {adjoint, filter},
                      {{"strides", fieldOf(windows, &Window::stride)},
                       {"dilations", fieldOf(windows, &Window::dilation)},
                       {"group", s.integer("group")}});
  Wire *excess = s->op("Sub", {s->shapeOf(whole, 2), s->slice(s.sizes("shape"), 0, 2, INT64_MAX)});
  Wire *before = windows.front().padsToSame
                     ? s->op("Div", {s->op("Max", {excess, s->integers(0)}), s->integers(2)})
                     : s->integers(fieldOf(windows, &Window::padBefore));
  Wire *none = s->integers({0, 0});
  return s->op("Pad", {whole, s->concat({none, s->op("Neg", before), none,
                                         s->op("Sub", {before, excess})})});
}

static Bundle convolveBack(const Site &s) {
  unsigned filterIndex = s.name() == "Conv3DBackpropInput" ? 0 : 1;
  Sliding sliding = readConvolution(s, s.dims(filterIndex));
  Shape image = channelsFirst(sliding, s.shape());
  Wire *adjoint = toChannelsFirst(s, sliding, s.input(1 - filterIndex));
  Wire *filter = toChannelsFirst(s, sliding, s.input(filterIndex));
  if (!countElements(Dims(image).drop_front(2)))
    return spreadAndCut(s, sliding, adjoint, filter);
  return fromChannelsFirst(s, sliding,
                           spread(s, sliding.windows, adjoint, filter, s.integer("group"), image));
}

/// A convolution in which the batch stands for the channels, and the adjoint for the filter.
static Bundle filterGradient(const Site &s) {
  unsigned imageIndex = s.name() == "Conv3DBackpropFilter" ? 0 : 1;
  Sliding sliding = readConvolution(s, s.shape());
  Shape image = channelsFirst(sliding, s.dims(imageIndex)),
        filter = channelsFirst(sliding, s.shape());
  Dims sizes = Dims(image).drop_front(2);
  require(countElements(sizes).has_value(), "the sizes of its image are not known");
  settingsOf(sliding.windows, image);
  int64_t groups = s.integer("group"), rank = std::ssize(image);
  auto withSizes = [&](Shape leading) {
    llvm::append_range(leading, sizes);
    return leading;
  };
  auto swapped = [&](Wire *x, int64_t count, int64_t other) {
    Shape axes = axesBetween(0, count);
    std::swap(axes[0], axes[other]);
    return s->transpose(x, axes);
  };
  Wire *x = s->reshape(toChannelsFirst(s, sliding, s.input(imageIndex)),
                       withSizes({-1, groups, filter[1]}));
  x = s->reshape(swapped(x, rank + 1, 2), withSizes({filter[1], -1}));
  Wire *y =
      s->op("Conv", {x, swapped(toChannelsFirst(s, sliding, s.input(1 - imageIndex)), rank, 1)},
            {{"strides", fieldOf(sliding.windows, &Window::dilation)},
             {"dilations", fieldOf(sliding.windows, &Window::stride)},
             {"pads", padsOf(sliding.windows)},
             {"group", groups}});
  y = s->op("Slice", {y, s->integers(Shape(sizes.size(), 0)),
                      s->integers(Dims(filter).drop_front(2)), s->integers(axesBetween(2, rank))});
  return fromChannelsFirst(s, sliding, swapped(y, rank, 1));
}

namespace {

/// A pooling of the node's first operand, or of an image of the shape that is given.
struct Pool {
  Pool(const Site &s, Dims shape)
      : pooling(take(ops::readPooling(s.call()))), image(channelsFirst(pooling, shape)) {}
  explicit Pool(const Site &s) : Pool(s, s.dims(0)) {}

  /// The maxima, and where each is among all the elements.
  SmallVector<Wire *> findMaxima(const Site &s, bool givesPlaces) {
    SmallVector<std::optional<DType>, 2> outputs(1);
    if (givesPlaces)
      outputs.push_back(DType::I64);
    SmallVector<Window, 3> given = pooling.windows;
    std::vector<Setting> settings = settingsOf(pooling.windows, image);
    // ONNX's `ceil_mode` saves that padding, where it would add the same windows.
    bool agreesWithCeiling = given.front().roundsUp && countElements(Dims(image).drop_front(2));
    for (auto [window, size] : llvm::zip(given, llvm::drop_begin(image, 2))) {
      int64_t room =
          size + window.padBefore + window.padAfter - (window.size - 1) * window.dilation - 1;
      agreesWithCeiling &=
          take(ops::windowedDim(size, window)) == (room + window.stride - 1) / window.stride + 1;
    }
    if (agreesWithCeiling) {
      pooling.windows = given;
      settings.back() = {"pads", padsOf(given)};
      settings.emplace_back("ceil_mode", 1);
    }
    for (const Window &window : pooling.windows)
      require(std::max(window.padBefore, window.padAfter) < window.size,
              "onnxruntime takes no padding that is as wide as the window");
    return s->several("MaxPool", toChannelsFirst(s, pooling, s[0]), settings, outputs);
  }

  /// `numerator` over what each average of a plane is divided by.
  Wire *overDivisors(const Site &s, double numerator) {
    require(countElements(Dims(image).drop_front(2)).has_value(),
            "the sizes of its image are not known");
    Shape output = take(ops::pooledShape(image, pooling.windows));
    std::vector<double> factors = pooling.divisors(image, output);
    for (double &factor : factors)
      factor = numerator / factor;
    return s->constant(tensorOfDoubles(s.dtype(), Dims(output).drop_front(2), factors));
  }

  int64_t numTaps() const { return *countElements(fieldOf(pooling.windows, &Window::size)); }

  Pooling pooling;
  Shape image;
};

} // namespace

static Bundle average(const Site &s) {
  Pool pool(s);
  Pooling &pooling = pool.pooling;
  // ONNX has no divisor of one's own, and counts the padding that `ceil_mode` adds.
  Wire *correction =
      pooling.divisor != 0 || (pooling.windows.front().roundsUp && pooling.countsPadding)
          ? pool.overDivisors(s, static_cast<double>(pool.numTaps()))
          : nullptr;
  std::vector<Setting> settings = settingsOf(pooling.windows, pool.image);
  settings.emplace_back("count_include_pad", correction || pooling.countsPadding);
  Wire *y = s->op("AveragePool", toChannelsFirst(s, pooling, s[0]), settings);
  return fromChannelsFirst(s, pooling, correction ? s->op("Mul", {y, correction}) : y);
}

static Bundle averageGradient(const Site &s) {
  Pool pool(s, s.shape());
  int64_t channels = pool.image[1];
  require(channels > 0, "the number of its channels is not known");
  Wire *adjoint = toChannelsFirst(s, pool.pooling, s.input(s.name() == "AvgPoolGrad" ? 2 : 1));
  Wire *shares = s->op("Mul", {adjoint, pool.overDivisors(s, 1)});
  Shape filter{channels, 1};
  llvm::append_range(filter, fieldOf(pool.pooling.windows, &Window::size));
  Wire *ones = s->filled(s->number(1, shares), s->integers(filter));
  return fromChannelsFirst(s, pool.pooling,
                           spread(s, pool.pooling.windows, shares, ones, channels, pool.image));
}

static Bundle maximumGradient(const Site &s) {
  Pool pool(s);
  Wire *places = pool.findMaxima(s, true)[1],
       *adjoint = toChannelsFirst(s, pool.pooling, s.input(2));
  if (s.name() == "MaxPoolGradGrad")
    return fromChannelsFirst(s, pool.pooling, s->gather(s->reshape(adjoint, -1), places, 0));
  Wire *sizes = s->shapeOf(toChannelsFirst(s, pool.pooling, s[0]));
  Wire *zeros = s->reshape(s->filled(s->number(0, adjoint), sizes), -1);
  Wire *sums = s->op("ScatterElements", {zeros, s->reshape(places, -1), s->reshape(adjoint, -1)},
                     {{"reduction", "add"}});
  return fromChannelsFirst(s, pool.pooling, s->reshape(sums, sizes));
}

void addWindowForms(Forms &forms) {
  forms.add("Conv2D Conv3D", convolve);
  forms.add("Conv2DTranspose Conv2DBackpropInput Conv3DTranspose Conv3DBackpropInput",
            convolveBack);
  forms.add("Conv2DBackpropFilter Conv3DBackpropFilter", filterGradient);
  forms.add("MaxPool MaxPool3D", [](const Site &s) {
    Pool pool(s);
    return fromChannelsFirst(s, pool.pooling, pool.findMaxima(s, false)[0]);
  });
  forms.add("MaxPoolWithArgmaxV2 MaxPool3DWithArgmax", [](const Site &s) {
    SmallVector<Wire *> found = Pool(s).findMaxima(s, true);
    Wire *plane = s->reduce("ReduceProd", s->shapeOf(s[0], 2), {}, false);
    return Bundle::of({found[0], s->cast(s->op("Mod", {found[1], plane}), s.dtype(1))});
  });
  forms.add("MaxPoolGrad MaxPool3DGrad MaxPoolGradGrad", maximumGradient);
  forms.add("AvgPool AvgPool3D", average);
  forms.add("AvgPoolGrad AvgPool3DGrad", averageGradient);
}

} // namespace anf::onnx
