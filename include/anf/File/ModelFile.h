// Models in files, in any format.
#ifndef ANF_FILE_MODELFILE_H
#define ANF_FILE_MODELFILE_H

#include "anf/IR/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

enum class Format : uint8_t {
  MindIR,
  Text,
  /// Text for reading: it leaves out what is rarely of interest, the weights' data included.
  Brief,
};

/// Reads and verifies a model, recognising its format by content. `-` is standard input. Errors
/// name the file.
Expected<std::unique_ptr<Module>> readModel(StringRef path);
Expected<std::unique_ptr<Module>> readModel(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// Text for `-` and for `.anf` or `.txt`; otherwise MindIR.
Format formatForPath(StringRef path);

/// Writes a valid model, whole or not at all. `-` is standard output.
Error writeModel(const Module &module, StringRef path, Format format);
inline Error writeModel(const Module &module, StringRef path) {
  return writeModel(module, path, formatForPath(path));
}

} // namespace anf

#endif // ANF_FILE_MODELFILE_H
