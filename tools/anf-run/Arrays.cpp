// A .npz file is a zip archive of .npy files.
#include "Arrays.h"

#include "anf/Formats/Npy.h"
#include "anf/Support/Escape.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <minizip/unzip.h>

namespace anf {

/// It keeps a small archive from unpacking into all of memory.
static constexpr uint64_t MostBytes = (uint64_t(1) << 31) - 1;

static Expected<NamedArray> readMember(unzFile archive, uint64_t &bytesLeft) {
  unz_file_info64 info;
  std::array<char, 1024> text = {};
  if (unzGetCurrentFileInfo64(archive, &info, text.data(), text.size() - 1, nullptr, 0, nullptr,
                              0) != UNZ_OK)
    return makeError("its list of arrays is damaged");
  StringRef name = text.data();
  name.consume_back(".npy");
  if (info.uncompressed_size > bytesLeft)
    return makeError("its arrays pass the limit of 2 GiB");
  auto size = static_cast<unsigned>(info.uncompressed_size);
  bytesLeft -= size;
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size);
  // Closing it checks its checksum.
  if (!buffer || unzOpenCurrentFile(archive) != UNZ_OK ||
      unzReadCurrentFile(archive, buffer->getBufferStart(), size) != static_cast<int>(size) ||
      unzCloseCurrentFile(archive) != UNZ_OK)
    return makeError("array " + quote(name) + " is damaged");
  Expected<Tensor> value = parseNpy(std::move(buffer));
  if (!value)
    return withContext("array " + quote(name), value.takeError());
  return NamedArray{name.str(), std::move(*value)};
}

static Expected<std::vector<NamedArray>> readArchive(StringRef path) {
  if (std::error_code error = llvm::sys::fs::access(path, llvm::sys::fs::AccessMode::Exist))
    return makeError(error.message());
  std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.str().c_str()), unzClose);
  if (!archive)
    return makeError("it is not a .npz file, or holds no array");
  std::vector<NamedArray> arrays;
  uint64_t bytesLeft = MostBytes;
  int status = unzGoToFirstFile(archive.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
    ANF_TRY(array, readMember(archive.get(), bytesLeft));
    arrays.push_back(std::move(array));
  }
  if (status != UNZ_END_OF_LIST_OF_FILE)
    return makeError("its list of arrays is empty or damaged");
  return arrays;
}

Expected<std::vector<NamedArray>> readArrays(StringRef path) {
  if (!endsWith(path, ".npz")) {
    ANF_TRY(value, readNpy(path));
    return std::vector<NamedArray>{{"", value}};
  }
  Expected<std::vector<NamedArray>> arrays = readArchive(path);
  if (!arrays)
    return withContext(escape(path), arrays.takeError());
  return arrays;
}

} // namespace anf
