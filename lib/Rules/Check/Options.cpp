// The table of operators does not say which values an option may have, so this goes by its name and
// its default. A wrong guess costs only a try.
#include "Samples.h"

#include "anf/Ops/Shapes.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace anf::rules {

using Encoding = OptionInfo::Encoding;
using ops::Dims;

static int64_t pickAxis(Picker &picker, int64_t rank) {
  int64_t axis = picker.below(rank);
  return picker.rarely(4) ? axis - rank : axis;
}

static Shape pickAxes(Picker &picker, int64_t rank) {
  Shape axes;
  int64_t style = picker.below(3), first = picker.below(rank), chosen = picker.below(1 << 5);
  for (int64_t axis = 0; axis < rank; ++axis)
    if (style == 0 ? axis == first : style == 1 ? axis >= first : (chosen >> axis & 1) != 0)
      axes.push_back(picker.rarely(4) ? axis - rank : axis);
  return axes;
}

static Shape pickPermutation(Picker &picker, int64_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (picker.below(3) == 0 && rank > 1)
    std::swap(order[rank - 1], order[rank - 2]);
  else
    for (int64_t axis = 0; axis + 1 < rank; ++axis)
      std::swap(order[axis], order[axis + picker.below(rank - axis)]);
  if (picker.rarely(6) && rank > 0)
    order[picker.below(rank)] -= rank;
  return order;
}

/// Another shape of as many elements.
static Shape pickRegrouping(Picker &picker, Dims shape) {
  Shape sizes = ops::shapeOf(shape);
  for (int64_t steps = picker.below(4); steps > 0; --steps) {
    int64_t step = picker.below(6), axis = picker.below(std::ssize(sizes));
    if (step == 0 && sizes.size() > 1) {
      sizes = {*countElements(Dims(sizes).drop_back()), sizes.back()};
    } else if (step <= 2 && axis + 1 < std::ssize(sizes)) {
      sizes[axis + 1] *= sizes[axis];
      sizes.erase(sizes.begin() + axis);
    } else if (step == 3 && axis + 1 < std::ssize(sizes)) {
      std::swap(sizes[axis], sizes[axis + 1]);
    } else {
      int64_t factor = step == 4 && !sizes.empty() && sizes[axis] % 2 == 0 ? 2 : 1;
      if (factor > 1)
        sizes[axis] /= factor;
      sizes.insert(sizes.begin() + axis, factor);
    }
  }
  if (picker.rarely(3) && !sizes.empty())
    sizes[picker.below(std::ssize(sizes))] = -1;
  return sizes;
}

static Shape pickBroadcast(Picker &picker, Dims shape) {
  Shape sizes = ops::shapeOf(shape);
  if (picker.rarely(3))
    sizes.insert(sizes.begin(), 1);
  for (int64_t &size : sizes)
    size = picker.oneOf<int64_t>({size, size, -1, size == 1 ? 2 : size});
  return sizes;
}

/// One for each axis of the input, mostly.
static std::optional<Shape> pickPerAxis(Picker &picker, StringRef name, Dims shape) {
  if (!llvm::is_contained(llvm::split("begin end size strides multiples", ' '), name))
    return std::nullopt;
  // Most slices leave most axes whole.
  int64_t spread = picker.below(4), only = picker.below(std::ssize(shape));
  Shape values;
  for (int64_t size : shape) {
    int64_t whole = name == "begin" ? 0 : name == "end" || name == "size" ? size : 1;
    int64_t other = name == "strides" || name == "multiples"
                        ? picker.oneOf<int64_t>({1, 2, -1, 3})
                        : picker.oneOf<int64_t>({1, size - 1, 2, 0, -1, size + 1, -size - 1});
    values.push_back(spread == 3 || (spread == 2 && std::ssize(values) == only) ? other : whole);
  }
  if (name == "multiples" && picker.rarely(4))
    values.push_back(1);
  return values;
}

static Literal pickPadding(Picker &picker, const OpInfo &info, Dims shape) {
  std::vector<Literal> pairs;
  Shape amounts;
  int64_t numPadded = picker.oneOf<int64_t>({2, 0, 1, 2, 3, 5});
  for (int64_t fromEnd = 0; fromEnd < std::ssize(shape); ++fromEnd) {
    Shape pair = {picker.oneOf<int64_t>({1, 0, 0, 1, 2, -1}), picker.below(3)};
    pairs.insert(pairs.begin(), Literal::integers(fromEnd < numPadded ? pair : Shape{0, 0}));
    if (fromEnd < numPadded)
      llvm::append_range(amounts, pair);
  }
  return info.name == "Pad" ? Literal::tuple(std::move(pairs)) : Literal::integers(amounts);
}

static Shape pickSmall(Picker &picker, size_t count, int64_t least) {
  Shape values(count, least);
  if (picker.rarely(2))
    for (int64_t &value : values)
      value += picker.below(3);
  return values;
}

static std::optional<Literal> pickByName(Picker &picker, const OpInfo &info,
                                         const OptionInfo &option, Dims shape) {
  StringRef name = option.name, op = info.name;
  int64_t rank = std::ssize(shape);
  if (name == "perm")
    return Literal::integers(pickPermutation(picker, rank));
  if (name == "shape" && info.numInputs == 1)
    return Literal::integers(op.contains("Broadcast") ? pickBroadcast(picker, shape)
                                                      : pickRegrouping(picker, shape));
  if (name == "axis" || name == "dims" || startsWith(name, "dim") || endsWith(name, "_dim") ||
      endsWith(name, "_axis")) {
    if (option.encoding == Encoding::Integers)
      return Literal::integers(pickAxes(picker, rank));
    return Literal::integer(
        pickAxis(picker, rank + (op == "ExpandDims" || startsWith(op, "Stack"))));
  }
  if (endsWith(name, "_mask")) {
    bool isUsual = name == "begin_mask" || name == "end_mask";
    int64_t bits = picker.rarely(2) ? picker.below(int64_t(1) << std::min<int64_t>(rank, 8))
                                    : (1 << std::min<int64_t>(rank, 8)) - 1;
    return Literal::integer(picker.rarely(isUsual ? 2 : 12) ? bits : 0);
  }
  if (name == "paddings" || (name == "padding" && !option.defaultValue))
    return pickPadding(picker, info, shape);
  if (name == "pad")
    return Literal::integers(pickSmall(picker, 2 * std::max<int64_t>(rank - 2, 0), 0));
  if (name == "output_num" || name == "group" || name == "groups")
    return Literal::integer(name == "output_num" ? 1 + picker.below(4) : 1 + picker.rarely(4));
  if (std::optional<Shape> values =
          option.defaultValue ? std::nullopt : pickPerAxis(picker, name, shape))
    return Literal::integers(*values);
  return std::nullopt;
}

Literal pickOption(Picker &picker, const OpInfo &info, const OptionInfo &option, Dims shape) {
  if (option.defaultValue && option.defaultValue->isNone() && picker.below(3) == 0)
    return Literal::none();
  switch (option.encoding) {
  case Encoding::DType:
    return Literal::elementType(pickElementType(picker));
  case Encoding::Format:
    return Literal::string(picker.rarely(5) ? "NHWC" : "NCHW");
  case Encoding::PadMode:
    return Literal::string(picker.oneOf({"valid", "pad", "same"}));
  case Encoding::Reduction:
    return Literal::string(picker.oneOf({"none", "sum", "mean"}));
  case Encoding::Window:
    return Literal::integers(pickSmall(picker, 2, 1));
  default:
    break;
  }
  if (std::optional<Literal> value = pickByName(picker, info, option, shape))
    return *value;
  Literal usual = option.defaultValue.value_or(Literal::integer(1));
  if (usual.asBool())
    return Literal::boolean(picker.rarely(2));
  if (!option.defaultValue && picker.rarely(2))
    return Literal::integers(pickSmall(picker, 1 + picker.below(3), 1));
  if (!picker.rarely(2))
    return usual;
  if (usual.asFloat() || usual.isNone())
    return Literal::real(picker.oneOf({0.0, 1.0, 0.5, 2.0, -1.0}));
  return usual.asInteger() ? Literal::integer(picker.oneOf({0, 1, 2, 3, -1})) : usual;
}

} // namespace anf::rules
