#include "anf/File/ModelFile.h"

#include "anf/Dot/Reader.h"
#include "anf/Dot/Writer.h"
#include "anf/File/MindIRFile.h"
#include "anf/File/OutputFile.h"
#include "anf/File/Tool.h"
#include "anf/IR/Verifier.h"
#include "anf/MindIR/MappedFile.h"
#include "anf/MindIR/Reader.h"
#include "anf/Text/Parser.h"
#include "anf/Text/Printer.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace anf {

Expected<std::unique_ptr<Module>> readModel(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  std::string name = buffer->getBufferIdentifier().str();
  bool isDump = looksLikeDot(buffer->getBuffer());
  Expected<std::unique_ptr<Module>> module = isDump ? readDotDump(*buffer)
                                             : looksBinary(buffer->getBuffer())
                                                 ? readMindIR(std::move(buffer))
                                                 : parseText(*buffer);
  // Text is unmapped on return, so this is the last chance to ask.
  if (Error changed = checkMappedFiles()) {
    llvm::consumeError(module.takeError());
    return changed;
  }
  if (!module)
    return module;
  if (Error error = verify(**module))
    return withContext(name, std::move(error));
  if (isDump)
    reportNote(name + ": " + DotDumpLimits);
  return module;
}

Expected<std::unique_ptr<Module>> readModel(StringRef path) {
  if (path != "-" && llvm::sys::fs::is_directory(path))
    return makeError(path + ": this is a folder; name the model's file in it");
  auto buffer = mapFile(path);
  if (!buffer)
    return makeError("cannot read " + path + ": " + buffer.getError().message());
  return readModel(std::move(*buffer));
}

Format formatForPath(StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".dot" || extension == ".gv")
    return Format::Dot;
  return path == "-" || extension == ".anf" || extension == ".txt" ? Format::Text : Format::MindIR;
}

Error writeModel(const Module &module, StringRef path, Format format) {
  if (format == Format::MindIR)
    return writeMindIRFile(module, path);
  return writeFile(path, [&](raw_ostream &stream) -> Error {
    if (format == Format::Dot)
      return writeDot(module, stream);
    printText(module, stream, {.brief = format == Format::Brief});
    return Error::success();
  });
}

} // namespace anf
