#include "Numbers.h"

#include "Syntax.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <charconv>

namespace anf::text {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

static const llvm::fltSemantics &halfSemantics(DType dtype) {
  return dtype == DType::F16 ? llvm::APFloat::IEEEhalf() : llvm::APFloat::BFloat();
}

template <typename T> static std::string shortest(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <typename T> static bool parseWhole(StringRef text, T &value) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

static std::string formatBits(DType dtype, uint64_t bits) {
  if (dtype == DType::Bool)
    return bits != 0 ? "true" : "false";
  if (isInteger(dtype))
    return isUnsigned(dtype) ? shortest(bits)
                             : shortest(llvm::SignExtend64(bits, 8 * dtypeSize(dtype)));
  if (dtype == DType::F64)
    return shortest(std::bit_cast<double>(bits));
  if (dtype == DType::F32)
    return shortest(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return shortest(llvm::APFloat(halfSemantics(dtype), llvm::APInt(16, bits)).convertToFloat());
}

static std::optional<uint64_t> parseBits(DType dtype, StringRef text) {
  auto ifValid = [](bool valid, uint64_t bits) {
    return valid ? std::optional(bits) : std::nullopt;
  };
  if (dtype == DType::Bool) {
    bool isTrue = text == "true" || text == "1";
    return ifValid(isTrue || text == "false" || text == "0", isTrue ? 1 : 0);
  }
  if (isInteger(dtype)) {
    uint64_t bits = 0;
    int64_t value = 0;
    bool parsed = isUnsigned(dtype) ? parseWhole(text, bits) : parseWhole(text, value);
    bits |= static_cast<uint64_t>(value);
    return ifValid(parsed && fitsInteger(static_cast<int64_t>(bits), dtype), bits);
  }
  if (dtype == DType::F32) {
    float value = 0;
    bool parsed = parseWhole(text, value);
    return ifValid(parsed, std::bit_cast<uint32_t>(value));
  }
  double value = 0;
  bool parsed = parseWhole(text, value);
  if (dtype == DType::F64)
    return ifValid(parsed, std::bit_cast<uint64_t>(value));
  llvm::APFloat half(value);
  bool inexact = false;
  auto status = half.convert(halfSemantics(dtype), llvm::APFloat::rmNearestTiesToEven, &inexact);
  return ifValid(parsed && (status & llvm::APFloat::opOverflow) == 0,
                 half.bitcastToAPInt().getZExtValue());
}

std::optional<std::string> formatElement(DType dtype, StringRef bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), dtypeSize(dtype));
  std::string text = formatBits(dtype, bits);
  if (!isInteger(dtype) && parseBits(dtype, text) != bits)
    return std::nullopt;
  return text;
}

bool parseElement(DType dtype, StringRef text, std::string &bytes) {
  std::optional<uint64_t> bits = parseBits(dtype, text);
  if (bits)
    bytes.append(reinterpret_cast<const char *>(&*bits), dtypeSize(dtype));
  return bits.has_value();
}

} // namespace anf::text
