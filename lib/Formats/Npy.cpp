// A .npy file is a magic string, a version, the length of a header, the header, which is a Python
// dictionary, and the data.
#include "anf/Formats/Npy.h"

#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"
#include "anf/Support/MappedFile.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"

namespace anf {

static constexpr llvm::StringLiteral Magic = "\x93NUMPY";

/// Such as `f4`.
static std::string typeCode(DType dtype) {
  char family = dtype == DType::Bool ? 'b' : isFloat(dtype) ? 'f' : isUnsigned(dtype) ? 'u' : 'i';
  return family + std::to_string(dtypeSize(dtype));
}

static Expected<DType> parseType(StringRef description) {
  for (DType dtype = DType::Bool; isNumeric(dtype); dtype = DType(uint8_t(dtype) + 1))
    if (dtype != DType::BF16 && description.ltrim("<>|") == typeCode(dtype))
      return dtype;
  return makeError("its elements are " + quote(description) +
                   ", and not booleans, integers or floats");
}

/// What follows a key in the header.
static StringRef findField(StringRef header, StringRef key) {
  return header.split(("'" + key + "':").str()).second.ltrim();
}

static Tensor fromColumnMajor(const Tensor &tensor) {
  ArrayRef<int64_t> shape = tensor.shape();
  size_t size = dtypeSize(tensor.dtype());
  std::string bytes;
  for (int64_t index = 0, count = tensor.numElements(); index < count; ++index) {
    int64_t source = 0;
    int64_t rest = index;
    for (int64_t dim : llvm::reverse(shape)) {
      source = source * dim + rest % dim;
      rest /= dim;
    }
    bytes += tensor.bytes().substr(source * size, size);
  }
  return Tensor::fromBytes(tensor.dtype(), shape, std::move(bytes));
}

static Tensor fromBigEndian(const Tensor &tensor) {
  std::string bytes = tensor.bytes().str();
  auto size = static_cast<ptrdiff_t>(dtypeSize(tensor.dtype()));
  for (auto element = bytes.begin(); element != bytes.end(); element += size)
    std::reverse(element, element + size);
  return Tensor::fromBytes(tensor.dtype(), tensor.shape(), std::move(bytes));
}

Expected<Tensor> parseNpy(std::shared_ptr<llvm::MemoryBuffer> buffer) {
  StringRef rest = buffer->getBuffer();
  if (!rest.consume_front(Magic) || rest.size() < 6)
    return makeError("it is not a .npy file");
  bool hasShortLength = rest[0] == 1;
  size_t length = hasShortLength ? llvm::support::endian::read16le(rest.data() + 2)
                                 : llvm::support::endian::read32le(rest.data() + 2);
  rest = rest.drop_front(hasShortLength ? 4 : 6);
  if (length > rest.size())
    return makeError("its header is cut short");
  StringRef header = rest.take_front(length);

  StringRef description = findField(header, "descr");
  StringRef dims = findField(header, "shape");
  if (!description.consume_front("'") || !dims.consume_front("("))
    return makeError("its header gives no plain element type and shape");
  ANF_TRY(dtype, parseType(description.split('\'').first));
  Shape shape;
  while (!dims.consume_front(")")) {
    constexpr size_t mostDimensions = 64;
    if (shape.size() == mostDimensions)
      return makeError("its shape passes NumPy's limit of " + Twine(mostDimensions) +
                       " dimensions");
    if (dims.consumeInteger(10, shape.emplace_back()))
      return makeError("its shape is malformed");
    dims = dims.ltrim(", ");
  }

  Tensor tensor(dtype, shape, rest.drop_front(length), std::move(buffer));
  ANF_CHECK(tensor.checkSize());
  // The header lies in the buffer, which only the tensor keeps.
  bool isColumnMajor = startsWith(findField(header, "fortran_order"), "True");
  if (startsWith(description, ">"))
    tensor = fromBigEndian(tensor);
  return isColumnMajor ? fromColumnMajor(tensor) : tensor;
}

Expected<Tensor> readNpy(StringRef path) {
  auto buffer = mapFile(path);
  if (!buffer)
    return makeError(escape(path) + ": " + buffer.getError().message());
  Expected<Tensor> tensor = parseNpy(std::move(*buffer));
  if (!tensor)
    return withContext(escape(path), tensor.takeError());
  return tensor;
}

void writeNpy(const Tensor &tensor, raw_ostream &stream) {
  Tensor data = tensor.dtype() == DType::BF16 ? castTensor(tensor, DType::F32) : tensor;
  std::string header = "{'descr': '";
  header += dtypeSize(data.dtype()) == 1 ? '|' : '<';
  header += typeCode(data.dtype()) + "', 'fortran_order': False, 'shape': (";
  for (int64_t dim : data.shape())
    header += std::to_string(dim) + ", ";
  header += "), }";
  // Version 2, whose length field fits any rank. The data starts at a multiple of 64.
  char length[4];
  size_t prefix = Magic.size() + 2 + sizeof(length);
  header.resize(llvm::alignTo(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';
  llvm::support::endian::write32le(length, static_cast<uint32_t>(header.size()));
  stream << Magic << '\2' << '\0' << StringRef(length, sizeof(length)) << header << data.bytes();
}

} // namespace anf
