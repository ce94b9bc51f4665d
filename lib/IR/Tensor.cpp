#include "anf/IR/Tensor.h"

#include "llvm/Support/MathExtras.h"

#include <array>

namespace anf {

namespace {
struct DTypeInfo {
  const char *name;
  unsigned size;
};
} // namespace

// In the order of the enum.
static constexpr std::array<DTypeInfo, 17> DTypes = {{
    {"bool", 1},
    {"i8", 1},
    {"i16", 2},
    {"i32", 4},
    {"i64", 8},
    {"u8", 1},
    {"u16", 2},
    {"u32", 4},
    {"u64", 8},
    {"f16", 2},
    {"bf16", 2},
    {"f32", 4},
    {"f64", 8},
    {"c64", 8},
    {"c128", 16},
    {"qint4x2", 0},
    {"str", 0},
}};

StringRef dtypeName(DType dtype) { return DTypes[static_cast<size_t>(dtype)].name; }
unsigned dtypeSize(DType dtype) { return DTypes[static_cast<size_t>(dtype)].size; }

std::optional<DType> parseDType(StringRef name) {
  for (size_t i = 0; i < DTypes.size(); ++i)
    if (name == DTypes[i].name)
      return static_cast<DType>(i);
  return std::nullopt;
}

std::optional<int64_t> countElements(ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t dim : shape)
    if (dim < 0 || llvm::MulOverflow(count, dim, count))
      return std::nullopt;
  return count;
}

std::string shapeToString(ArrayRef<int64_t> shape) {
  if (shape.size() == 1 && shape.front() == UnknownRank)
    return "[*]";
  std::string text = "[";
  for (int64_t dim : shape) {
    if (text.size() > 1)
      text += ',';
    text += dim == UnknownDim ? "?" : std::to_string(dim);
  }
  return text + "]";
}

Tensor Tensor::fromBytes(DType dtype, ArrayRef<int64_t> shape, std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {dtype, shape, *owner, owner};
}

Tensor Tensor::withExtra(StringRef extra) const {
  Tensor copy = *this;
  copy.Extra = extra.empty() ? nullptr : std::make_shared<const std::string>(extra);
  return copy;
}

Error Tensor::checkSize() const {
  auto type = [&] { return (dtypeName(Element) + shapeToString(Dims)).str(); };
  if (llvm::any_of(Dims, [](int64_t dim) { return dim < 0; }))
    return makeError("data of type " + type() + " has an unknown dimension");
  std::optional<int64_t> count = countElements(Dims);
  int64_t size = 0;
  if (!count || llvm::MulOverflow<int64_t>(*count, dtypeSize(Element), size))
    return makeError("the size of " + type() + " overflows");
  if (dtypeSize(Element) != 0 && static_cast<uint64_t>(size) != Bytes.size())
    return makeError(type() + " needs " + Twine(size) + " bytes of data, but has " +
                     Twine(Bytes.size()));
  return Error::success();
}

bool Tensor::operator==(const Tensor &other) const {
  if (Element != other.Element || Dims != other.Dims || Bytes.size() != other.Bytes.size() ||
      extra() != other.extra())
    return false;
  // Views of one place are equal without a page of them being read.
  return Bytes.data() == other.Bytes.data() || Bytes == other.Bytes;
}

} // namespace anf
