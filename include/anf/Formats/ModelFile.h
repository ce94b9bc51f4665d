// Models in files, in any format.
#ifndef ANF_FORMATS_MODELFILE_H
#define ANF_FORMATS_MODELFILE_H

#include "anf/IR/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

enum class Format : uint8_t {
  MindIR,
  Text,
  /// Text for reading: it leaves out what is rarely of interest, the weights' data included.
  Brief,
  /// A picture for Graphviz, which cannot be read back.
  Dot,
  /// It needs passes, so `exportONNX` writes it and `writeModel` does not.
  ONNX,
};

/// Reads and verifies a model, recognising its format by content. `-` is standard input. Errors
/// name the file. For one of MindSpore's Graphviz dumps, a note on standard error says what it
/// lacks.
Expected<std::unique_ptr<Module>> readModel(StringRef path);
Expected<std::unique_ptr<Module>> readModel(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// Text for `-` and for `.anf` or `.txt`, Dot for `.dot` or `.gv`, and otherwise MindIR.
Format formatForPath(StringRef path);
/// For tools: warns if the suffix names a model format other than the one that will be written.
void warnOfMisleadingSuffix(StringRef path, Format format);

/// Writes a valid model, whole or not at all. `-` is standard output.
Error writeModel(const Module &module, StringRef path, Format format);
inline Error writeModel(const Module &module, StringRef path) {
  return writeModel(module, path, formatForPath(path));
}

} // namespace anf

#endif // ANF_FORMATS_MODELFILE_H
