// Element types, shapes and dense tensor data.
#ifndef ANF_IR_TENSOR_H
#define ANF_IR_TENSOR_H

#include "anf/Support/LLVM.h"

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>

namespace anf {

enum class DType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  C64,
  C128,
  QInt4x2,
  String,
};

/// The short name, such as `f32`.
StringRef dtypeName(DType dtype);
std::optional<DType> parseDType(StringRef name);
/// Bytes in one element, or 0 where the data's length does not follow from the shape.
unsigned dtypeSize(DType dtype);
inline bool isInteger(DType dtype) { return dtype >= DType::I8 && dtype <= DType::U64; }
inline bool isUnsigned(DType dtype) { return dtype >= DType::U8 && dtype <= DType::U64; }
inline bool isFloat(DType dtype) { return dtype >= DType::F16 && dtype <= DType::F64; }

using Shape = SmallVector<int64_t, 4>;
inline constexpr int64_t UnknownDim = -1;
/// The only dimension of a shape whose rank is unknown.
inline constexpr int64_t UnknownRank = -2;

/// The number of elements; none if a dimension is unknown or the product overflows.
std::optional<int64_t> countElements(ArrayRef<int64_t> shape);
/// Such as `[2,?,3]`, or `[*]` for an unknown rank.
std::string shapeToString(ArrayRef<int64_t> shape);

/// Immutable row-major data. Copies share the data, which need not be aligned: it is often a
/// view of a mapped file.
class Tensor {
public:
  Tensor() = default;
  /// Views `bytes`, which `owner` keeps alive.
  Tensor(DType dtype, ArrayRef<int64_t> shape, StringRef bytes, std::shared_ptr<const void> owner)
      : Element(dtype), Dims(shape.begin(), shape.end()), Bytes(bytes), Owner(std::move(owner)) {}

  static Tensor fromBytes(DType dtype, ArrayRef<int64_t> shape, std::string bytes);
  /// `T` must have the layout of `dtype`.
  template <typename T>
  static Tensor fromElements(DType dtype, ArrayRef<int64_t> shape, ArrayRef<T> elements) {
    assert(sizeof(T) == dtypeSize(dtype) && "wrong C++ type for the elements");
    const char *first = reinterpret_cast<const char *>(elements.data());
    return fromBytes(dtype, shape, std::string(first, first + elements.size() * sizeof(T)));
  }

  DType dtype() const { return Element; }
  ArrayRef<int64_t> shape() const { return Dims; }
  StringRef bytes() const { return Bytes; }
  /// Zero for a shape that `checkSize` refuses.
  int64_t numElements() const { return countElements(Dims).value_or(0); }

  /// `T` must have the layout of the element type.
  template <typename T> T element(size_t index) const {
    assert((index + 1) * sizeof(T) <= Bytes.size() && "element out of range");
    T value;
    std::memcpy(&value, Bytes.data() + index * sizeof(T), sizeof(T));
    return value;
  }

  /// The same data under another shape with as many elements.
  Tensor reshaped(ArrayRef<int64_t> shape) const { return {Element, shape, Bytes, Owner}; }

  /// Fields of the file that the IR does not model, such as quantisation parameters, still encoded.
  /// They may change what the elements stand for, so they count in comparisons.
  StringRef extra() const { return Extra ? StringRef(*Extra) : StringRef(); }
  Tensor withExtra(StringRef extra) const;

  /// Fails unless the data is exactly as long as the shape says.
  Error checkSize() const;

  /// Compares bits, so a NaN equals itself and 0.0 differs from -0.0.
  bool operator==(const Tensor &other) const;

private:
  DType Element = DType::F32;
  Shape Dims;
  StringRef Bytes;
  std::shared_ptr<const void> Owner;
  std::shared_ptr<const std::string> Extra;
};

} // namespace anf

#endif // ANF_IR_TENSOR_H
