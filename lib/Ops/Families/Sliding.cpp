#include "Sliding.h"

namespace anf::ops {

Expected<Sliding> Sliding::read(const OpCall &call, size_t numAxes, StringRef strideOption) {
  ANF_TRY(format, call.info()->findOption("data_format") ? call.option("data_format") : Literal());
  ANF_TRY(mode, call.option("pad_mode"));
  Sliding sliding(numAxes);
  sliding.channelsLast = format.text() == "NHWC";
  // MaxPool3D has a word of its own for "pad".
  sliding.padsExplicitly = mode.text().equals_insensitive("pad") || mode.text() == "CALCULATED";
  for (Window &window : sliding.windows)
    window.padsToSame = mode.text().equals_insensitive("same");
  ANF_CHECK(sliding.readWindows(call, strideOption, &Window::stride));
  return sliding;
}

Error Sliding::readWindows(const OpCall &call, StringRef option, int64_t Window::*field) {
  ANF_TRY(values, call.integers(option));
  if (values.size() != 1 && values.size() < windows.size())
    return makeError("'" + option + "' must be one integer or " + Twine(windows.size()));
  for (size_t axis = 0; axis < windows.size(); ++axis)
    windows[axis].*field = values[values.size() == 1 ? 0 : values.size() - windows.size() + axis];
  return Error::success();
}

Error Sliding::readPadding(const OpCall &call, StringRef option) {
  ANF_TRY(pad, call.integers(option));
  if (pad.size() == 1)
    pad.assign(2 * windows.size(), int64_t(pad[0]));
  if (pad.size() != 2 * windows.size())
    return makeError("'" + option + "' must be one integer or " + Twine(2 * windows.size()));
  for (size_t axis = 0; axis < windows.size(); ++axis) {
    windows[axis].padBefore = pad[2 * axis];
    windows[axis].padAfter = pad[2 * axis + 1];
  }
  return Error::success();
}

Tensor Sliding::toChannelsFirst(const Tensor &image) const {
  return channelsLast && image.shape().size() == 4 ? transposeTensor(image, {0, 3, 1, 2}) : image;
}

Expected<Shape> Sliding::toChannelsFirst(Dims shape) const {
  return channelsLast ? transposedShape(shape, {0, 3, 1, 2}) : shapeOf(shape);
}

Expected<Shape> Sliding::fromChannelsFirst(Dims shape) const {
  return channelsLast ? transposedShape(shape, {0, 2, 3, 1}) : shapeOf(shape);
}

Literal Sliding::result(const Tensor &image) const {
  return Literal::tensor(channelsLast ? transposeTensor(image, {0, 2, 3, 1}) : image);
}

Expected<Tensor> Sliding::adjoint(const OpCall &call, unsigned index, Dims shape) const {
  ANF_TRY(given, floatOperand(call, index));
  Tensor adjoint = toChannelsFirst(given);
  ANF_CHECK(mergeShapes(adjoint.shape(), shape).takeError());
  return adjoint;
}

Expected<Footprint> Footprint::of(const OpCall &call, ArrayRef<Window> windows, Dims input,
                                  Dims output) {
  ANF_CHECK(call.checkedCount(output).takeError());
  input = input.drop_front(2);
  output = output.drop_front(2);
  Shape places;
  for (const Window &window : windows)
    places.push_back(window.size);
  llvm::append_range(places, output.drop_back());
  ANF_TRY(count, call.checkedCount(places));

  const Window &last = windows.back();
  Footprint print;
  print.numTaps = product(Dims(places).take_front(windows.size()));
  print.numRows = product(output.drop_back());
  print.rowLength = output.back();
  print.step = last.stride;
  print.inputSize = product(input);
  print.outputSize = product(output);
  Shape strides = stridesOf(input), index(places.size());
  for (int64_t place = 0; place < count; ++place) {
    int64_t origin = index[windows.size() - 1] * last.dilation - last.padBefore;
    auto firstAtOrAfter = [&](int64_t position) {
      return std::min(position <= origin ? 0 : (position - origin + last.stride - 1) / last.stride,
                      output.back());
    };
    Stretch stretch{firstAtOrAfter(0), firstAtOrAfter(input.back()), 0};
    stretch.input = origin + stretch.first * last.stride;
    for (size_t axis = 0; axis + 1 < windows.size(); ++axis) {
      const Window &window = windows[axis];
      int64_t position = index[windows.size() + axis] * window.stride +
                         index[axis] * window.dilation - window.padBefore;
      if (position < 0 || position >= input[axis])
        stretch.end = stretch.first;
      else
        stretch.input += position * strides[axis];
    }
    int64_t rowStart = place % print.numRows * print.rowLength;
    print.Stretches.push_back({rowStart + stretch.first, rowStart + stretch.end, stretch.input});
    for (size_t axis = places.size(); axis-- > 0 && ++index[axis] == places[axis];)
      index[axis] = 0;
  }
  return print;
}

} // namespace anf::ops
