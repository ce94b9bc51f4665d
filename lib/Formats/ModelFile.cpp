#include "anf/Formats/ModelFile.h"

#include "anf/Formats/Dot/Reader.h"
#include "anf/Formats/Dot/Writer.h"
#include "anf/Formats/MindIR/File.h"
#include "anf/Formats/MindIR/Reader.h"
#include "anf/Formats/Text/Parser.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Verify.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/StringSwitch.h"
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
  ANF_CHECK(withContext(name, verify(**module)));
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

void warnOfMisleadingSuffix(StringRef path, Format format) {
  std::string suffix = llvm::sys::path::extension(path).lower();
  StringRef named = llvm::StringSwitch<StringRef>(suffix)
                        .Case(".mindir", "MindIR")
                        .Case(".anf", "text")
                        .Cases(".dot", ".gv", "DOT")
                        .Case(".onnx", "ONNX")
                        .Case(".ms", "MindSpore Lite")
                        .Cases(".air", ".geir", ".om", "Ascend")
                        .Case(".tflite", "TensorFlow Lite")
                        .Cases(".pt", ".pth", ".pt2", "PyTorch")
                        .Cases(".ckpt", ".safetensors", ".gguf", "checkpoint")
                        .Case(".mlir", "MLIR")
                        .Default("");
  StringRef written = format == Format::MindIR ? "MindIR"
                      : format == Format::Dot  ? "DOT"
                      : format == Format::ONNX ? "ONNX"
                                               : "text";
  if (!named.empty() && named != written)
    reportWarning(path + " will hold " + written + ", though " + suffix + " is for " + named +
                  " files");
}

Error writeModel(const Module &module, StringRef path, Format format) {
  if (format == Format::MindIR)
    return writeMindIRFile(module, path);
  if (format == Format::ONNX)
    return makeError("ONNX is written by exportONNX");
  return writeFile(path, [&](raw_ostream &stream) -> Error {
    if (format == Format::Dot)
      return writeDot(module, stream);
    printText(module, stream, {.brief = format == Format::Brief});
    return Error::success();
  });
}

} // namespace anf
