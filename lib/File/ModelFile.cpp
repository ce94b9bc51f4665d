#include "anf/File/ModelFile.h"

#include "MindIRFile.h"
#include "anf/File/OutputFile.h"
#include "anf/IR/Verifier.h"
#include "anf/MindIR/Reader.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace anf {

Expected<std::unique_ptr<Module>> readModel(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  std::string name = buffer->getBufferIdentifier().str();
  Expected<std::unique_ptr<Module>> module = readMindIR(std::move(buffer));
  if (!module)
    return module;
  if (Error error = verify(**module))
    return makeError(name + ": " + llvm::toString(std::move(error)));
  return module;
}

Expected<std::unique_ptr<Module>> readModel(StringRef path) {
  if (path != "-" && llvm::sys::fs::is_directory(path))
    return makeError(path + ": this is a folder; name the model's file in it");
  // Without a terminator, a file of any size can be mapped.
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path, false, /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeError("cannot read " + path + ": " + buffer.getError().message());
  return readModel(std::move(*buffer));
}

Format formatForPath(StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  return path == "-" || extension == ".anf" || extension == ".txt" ? Format::Text : Format::MindIR;
}

Error writeModel(const Module &module, StringRef path, Format format) {
  if (format == Format::MindIR)
    return writeMindIRFile(module, path);
  // To wire in: printText under writeFile, and parseText unless looksBinary.
  return makeError("the text form is not built in");
}

} // namespace anf
