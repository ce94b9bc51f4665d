// Widens elements to double or int64, and narrows them again. No other code of the library depends
// on how an element type is stored.
#include "anf/Ops/Elements.h"

#include "llvm/ADT/APFloat.h"

#include <bit>

namespace anf {

namespace {
struct Boolean {
  uint8_t byte;
};
struct Half {
  uint16_t bits;
};
struct BFloat {
  uint16_t bits;
};
} // namespace

/// Calls `action` with a value of the C++ type that stores `dtype`.
template <typename Action> static auto withStorageOf(DType dtype, Action action) {
  switch (dtype) {
  case DType::Bool:
    return action(Boolean());
  case DType::I8:
    return action(int8_t());
  case DType::I16:
    return action(int16_t());
  case DType::I32:
    return action(int32_t());
  case DType::I64:
    return action(int64_t());
  case DType::U8:
    return action(uint8_t());
  case DType::U16:
    return action(uint16_t());
  case DType::U32:
    return action(uint32_t());
  case DType::U64:
    return action(uint64_t());
  case DType::F16:
    return action(Half());
  case DType::BF16:
    return action(BFloat());
  case DType::F32:
    return action(float());
  case DType::F64:
    return action(double());
  default:
    llvm_unreachable("not a numeric type");
  }
}

/// C++ leaves the result undefined for NaN and out of range. We give what MindSpore gives on x86:
/// the least value of the register that the conversion goes through, wrapped to the type.
template <typename To> static To truncate(double value) {
  if (std::is_same_v<To, uint64_t> && value >= 0x1p63)
    return value < 0x1p64 ? static_cast<To>(value) : 0;
  using Register =
      std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, int32_t>), int32_t, int64_t>;
  constexpr Register least = std::numeric_limits<Register>::min();
  bool fits = value >= static_cast<double>(least) && value < -static_cast<double>(least);
  return static_cast<To>(fits ? static_cast<Register>(value) : least);
}

static uint16_t roundTo(const llvm::fltSemantics &format, float value) {
  llvm::APFloat number(value);
  bool isInexact = false;
  number.convert(format, llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return static_cast<uint16_t>(number.bitcastToAPInt().getZExtValue());
}

static float widen(Half value) {
  return llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, value.bits)).convertToFloat();
}

template <typename To, typename From> static To convert(From value) {
  if constexpr (std::is_same_v<From, Boolean>)
    return value.byte != 0;
  else if constexpr (std::is_same_v<From, Half>)
    return convert<To>(widen(value));
  else if constexpr (std::is_same_v<From, BFloat>)
    return convert<To>(std::bit_cast<float>(static_cast<uint32_t>(value.bits) << 16));
  else if constexpr (std::is_same_v<To, Boolean>)
    return {value != 0};
  else if constexpr (std::is_same_v<To, Half>)
    return {roundTo(llvm::APFloat::IEEEhalf(), static_cast<float>(value))};
  else if constexpr (std::is_same_v<To, BFloat>)
    return {roundTo(llvm::APFloat::BFloat(), static_cast<float>(value))};
  else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>)
    return truncate<To>(value);
  else
    return static_cast<To>(value);
}

template <typename Wide> static std::vector<Wide> readAs(const Tensor &tensor) {
  std::vector<Wide> values(tensor.numElements());
  withStorageOf(tensor.dtype(), [&]<typename Stored>(Stored) {
    for (size_t index = 0; index < values.size(); ++index)
      values[index] = convert<Wide>(tensor.element<Stored>(index));
  });
  return values;
}

template <typename Wide>
static Tensor tensorOf(DType dtype, ArrayRef<int64_t> shape, ArrayRef<Wide> values) {
  assert(countElements(shape) == static_cast<int64_t>(values.size()) && "wrong number of values");
  std::string bytes(values.size() * dtypeSize(dtype), '\0');
  withStorageOf(dtype, [&]<typename Stored>(Stored) {
    char *next = bytes.data();
    for (Wide value : values) {
      auto stored = convert<Stored>(value);
      std::memcpy(next, &stored, sizeof(Stored));
      next += sizeof(Stored);
    }
  });
  return Tensor::fromBytes(dtype, shape, std::move(bytes));
}

std::vector<double> readDoubles(const Tensor &tensor) { return readAs<double>(tensor); }
std::vector<int64_t> readIntegers(const Tensor &tensor) { return readAs<int64_t>(tensor); }

Tensor tensorOfDoubles(DType dtype, ArrayRef<int64_t> shape, ArrayRef<double> values) {
  return tensorOf(dtype, shape, values);
}

Tensor tensorOfIntegers(DType dtype, ArrayRef<int64_t> shape, ArrayRef<int64_t> values) {
  return tensorOf(dtype, shape, values);
}

Tensor castTensor(const Tensor &tensor, DType dtype) {
  if (tensor.dtype() == dtype)
    return tensor;
  if (isFloat(tensor.dtype()) || (tensor.dtype() == DType::U64 && isFloat(dtype)))
    return tensorOfDoubles(dtype, tensor.shape(), readDoubles(tensor));
  return tensorOfIntegers(dtype, tensor.shape(), readIntegers(tensor));
}

Expected<Tensor> toTensor(const Literal &literal) {
  if (const Tensor *tensor = literal.asTensor()) {
    if (!isNumeric(tensor->dtype()))
      return makeError("tensors of " + dtypeName(tensor->dtype()) + " are not supported");
    ANF_CHECK(tensor->checkSize());
    return *tensor;
  }
  if (std::optional<double> real = literal.asFloat())
    return tensorOfDoubles(literal.dtype(), {}, *real);
  if (literal.asInteger() || literal.asBool())
    return tensorOfIntegers(literal.dtype(), {}, literal.asInteger().value_or(literal.isSet()));
  Type type = literal.type();
  return makeError("expected a tensor or a number" + (type.isKnown() ? ", not " + type.str() : ""));
}

Literal scalarAt(const Tensor &tensor, size_t index) {
  DType dtype = tensor.dtype();
  size_t size = dtypeSize(dtype);
  Tensor element(dtype, {}, tensor.bytes().substr(index * size, size), nullptr);
  if (isFloat(dtype))
    return Literal::real(readDoubles(element)[0], dtype == DType::F64 ? dtype : DType::F32);
  int64_t value = readIntegers(element)[0];
  return dtype == DType::Bool ? Literal::boolean(value != 0) : Literal::integer(value, dtype);
}

} // namespace anf
