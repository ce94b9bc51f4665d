#include "Samples.h"

#include "anf/Ops/Elements.h"

#include <cmath>

namespace anf::rules {

DType pickElementType(Picker &picker) {
  using enum DType;
  return picker.oneOf(
      {F32, F32, F32, F32, F32, I32, I32, F16, F64, I64, Bool, U8, I8, BF16, I16, U32});
}

Shape pickShape(Picker &picker, ArrayRef<Shape> earlier, ArrayRef<double> favourites) {
  enum Relation : uint8_t { Same, Fresh, Tail, WithOnes, Turned, OneAxis, Mixed, Led, Chained };
  constexpr size_t mostAxes = 5;
  // All are drawn, so that a change of rank leaves them be.
  auto rank = picker.oneOf<size_t>({0, 1, 2, 2, 2, 3, 3, 4, 4, 4, mostAxes});
  Shape fresh, dice;
  for (size_t axis = 0; axis < mostAxes; ++axis) {
    fresh.push_back(picker.oneOf<int64_t>({1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 0}));
    dice.push_back(picker.below(6));
  }
  // A size that a condition asks for, or one beside it.
  constexpr double largestUsual = 6, largest = 1024;
  if (double size = favourites.empty() ? 0 : picker.oneOf(favourites);
      size > largestUsual && size <= largest) {
    llvm::transform(fresh, fresh.begin(), [](int64_t each) { return std::min<int64_t>(each, 2); });
    int64_t axis = picker.below(static_cast<int64_t>(rank));
    fresh[axis] = static_cast<int64_t>(size) + picker.oneOf({0, 1, -1});
  }
  Relation relation =
      picker.oneOf({Same, Same, Fresh, Tail, WithOnes, Turned, OneAxis, Mixed, Led, Chained});
  if (earlier.empty() || relation == Fresh)
    return {fresh.begin(), fresh.begin() + rank};

  Shape shape = earlier[earlier.size() - 1 - picker.below(std::ssize(earlier))];
  size_t length = shape.size();
  if (length == 0 || length > mostAxes)
    return shape;
  if (relation == Tail)
    shape.erase(shape.begin(), shape.end() - std::min(rank, length));
  if (relation == OneAxis)
    shape = {shape[dice[0] % length]};
  if (relation == Turned && length > 1)
    std::swap(shape[length - 1], shape[length - 2]);
  // A filter, or the right side of a product.
  if (relation == Led)
    shape[length > 2 && dice[0] % 2 != 0 ? length - 2 : 0] = fresh[0];
  if (relation == Chained && length > 1)
    shape[length - 2] = std::exchange(shape.back(), fresh[0]);
  for (size_t axis = 0; axis < length && (relation == WithOnes || relation == Mixed); ++axis)
    if (dice[axis] % 2 != 0)
      shape[axis] = relation == WithOnes ? 1 : fresh[axis];
  return shape;
}

static std::vector<double> oddFloats(DType dtype, Oddities oddities) {
  bool isHalf = dtype == DType::F16, isDouble = dtype == DType::F64;
  std::vector<double> odd = {0.5, 2049, 0x1p24 + 1};
  if (isHalf || oddities == Oddities::Specials || oddities == Oddities::None)
    odd.resize(1);
  if (oddities == Oddities::All || oddities == Oddities::Specials)
    odd.insert(odd.end(), {NAN, HUGE_VAL, -HUGE_VAL, 0.0, -0.0, -0.0});
  if (oddities == Oddities::All || oddities == Oddities::Extremes) {
    double large = isHalf ? 6e4 : isDouble ? 1e308 : 3e38;
    odd.insert(odd.end(), {large, -large, 1 / large / 4, std::sqrt(large) * 2, 0.0});
  }
  return odd;
}

static std::vector<int64_t> oddIntegers(DType dtype) {
  auto least = static_cast<int64_t>(~uint64_t(0) << (8 * dtypeSize(dtype) - 1));
  return {0, -1, 300, 2049, least, ~least, (1 << 24) + 1, (int64_t(1) << 54) + 6};
}

Tensor pickTensor(Picker &picker, DType dtype, ArrayRef<int64_t> shape, Oddities oddities,
                  ArrayRef<double> favourites) {
  enum Style : uint8_t { Counting, Uniform, OneOddity, Ordinary, Sprinkled };
  Style style = picker.oneOf(
      {Counting, Uniform, Uniform, OneOddity, Ordinary, Ordinary, Sprinkled, Sprinkled});
  SmallVector<double> plain = {1, 0, 2, -1, -0.0};
  llvm::append_range(plain, favourites);
  auto uniform = picker.oneOf<double>(plain);
  eval::Random random(picker.below(1 << 16));
  uint64_t first = random.next();

  std::vector<double> floats, odd = oddFloats(dtype, oddities);
  std::vector<int64_t> integers, wild = oddIntegers(dtype);
  for (int64_t index = 0, count = *countElements(shape); index < count; ++index) {
    uint64_t choice = style == OneOddity ? first : random.next();
    bool isOdd = style == OneOddity || (style == Sprinkled && random.below(2) == 0);
    double number = style == Counting  ? static_cast<double>(index + 1)
                    : style == Uniform ? uniform
                                       : 8 * random.fraction() - 4;
    floats.push_back(isOdd ? odd[choice % odd.size()] : number);
    integers.push_back(isOdd ? wild[choice % wild.size()]
                             : static_cast<int64_t>(std::abs(number) < 1e18 ? number : 0));
    if (dtype == DType::Bool)
      integers.back() &= 1;
  }
  return isFloat(dtype) ? tensorOfDoubles(dtype, shape, floats)
                        : tensorOfIntegers(dtype, shape, integers);
}

} // namespace anf::rules
