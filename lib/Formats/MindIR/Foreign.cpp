// Tells MindIR from what is often mistaken for it.
#include "Foreign.h"

#include "Schema.h"
#include "anf/Formats/MindIR/Reader.h"

namespace anf {

const char *mindir::describeForeignFile(StringRef bytes) {
  if (bytes.empty())
    return "the file is empty";
  if (bytes.substr(1, 3) == "\x5E\x3A\x7F" && StringRef("\xD8\xD9\xDA").contains(bytes.front()))
    return "the model is encrypted; decrypt it with MindSpore, or export it without a key";
  if (bytes.substr(3, 4) == StringRef("\0MSL", 4))
    return "this is a MindSpore Lite model (.ms), not MindIR";
  if (bytes.substr(4, 5) == StringRef("\0\0\0\0{", 5))
    return "this is a checkpoint (.safetensors), not MindIR";
  if (startsWith(bytes, "\x93NUMPY"))
    return "this is a NumPy array (.npy), not MindIR";
  if (startsWith(bytes, "PK\x03\x04"))
    return "this is a zip archive, such as a PyTorch model, not MindIR";
  if (startsWith(bytes, "\x1F\x8B"))
    return "this is compressed with gzip; unpack it first";
  if (startsWith(bytes, "version https://git-lfs"))
    return "this is a Git LFS pointer; fetch the model with 'git lfs pull'";
  if (bytes.take_front(mindir::DataAlignment).rtrim('\0') == "\x01")
    return "this is the data file of a split model; name the *_graph.mindir beside its folder";
  if (startsWith(bytes, "\xFF\xFE") || startsWith(bytes, "\xFE\xFF"))
    return "this is UTF-16 text; save it as UTF-8";
  // MindIR's first field is a string, and ONNX's is a number.
  if (bytes.front() == '\x08')
    return "this looks like an ONNX model, not MindIR";
  return nullptr;
}

/// Another writer may start with a long text, such as the model's `doc_string`.
static bool reachesProducerName(StringRef bytes) {
  for (mindir::FieldReader field(bytes.take_front(mindir::LargestMessage)); field.next();)
    if (field.tag() == mindir::bytesTag(mindir::ModelProto::kProducerNameFieldNumber))
      return true;
  return false;
}

bool looksBinary(StringRef bytes) {
  // The tags and lengths of MindIR's header are control characters.
  auto isControl = [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); };
  return mindir::describeForeignFile(bytes) || llvm::any_of(bytes.take_front(256), isControl) ||
         reachesProducerName(bytes);
}

} // namespace anf
