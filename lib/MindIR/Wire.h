// Walks the fields of a protobuf message without copying or decoding them.
#ifndef ANF_LIB_MINDIR_WIRE_H
#define ANF_LIB_MINDIR_WIRE_H

#include "anf/IR/LLVM.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <limits>

namespace anf::mindir {

/// The largest message that protobuf reads or writes.
inline constexpr uint64_t LargestMessage = std::numeric_limits<int32_t>::max();

// A known number with another wire type is an unknown field, so fields are told apart by tag.
constexpr uint32_t varintTag(int number) { return static_cast<uint32_t>(number) << 3; }
constexpr uint32_t bytesTag(int number) { return varintTag(number) | 2; }

class FieldReader {
public:
  explicit FieldReader(StringRef message)
      : Input(message.bytes_begin(), static_cast<int>(message.size())), Begin(message.begin()),
        Start(Begin), Position(Begin), End(message.end()) {
    assert(message.size() <= LargestMessage && "the message is too large");
  }

  /// Steps to the next field. False at the end, and at a malformed field.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool next() {
    Start = Position;
    if (Position == End)
      return false;
    Tag = Input.ReadTagNoLastTag();
    if ((Tag & 7) != 2 || Tag < 8)
      return nextScalar();
    int size = 0;
    if (!Input.ReadVarintSizeAsInt(&size) || !Input.Skip(size))
      return false;
    Position = Begin + Input.CurrentPosition();
    Payload = StringRef(Position - size, size);
    return true;
  }

  /// Once `next` has returned false: where the malformed field starts, or null if none is.
  const char *damage() const { return Start == End ? nullptr : Start; }

  uint32_t tag() const { return Tag; }
  int number() const { return static_cast<int>(Tag >> 3); }
  /// The content of a length-delimited field.
  StringRef bytes() const { return Payload; }
  uint64_t varint() const { return Varint; }
  /// The field with its tag.
  StringRef whole() const { return {Start, static_cast<size_t>(Position - Start)}; }

private:
  bool nextScalar() {
    using google::protobuf::internal::WireFormatLite;
    bool isVarint = (Tag & 7) == 0;
    if (Tag < 8 ||
        !(isVarint ? Input.ReadVarint64(&Varint) : WireFormatLite::SkipField(&Input, Tag)))
      return false;
    Position = Begin + Input.CurrentPosition();
    return true;
  }

  google::protobuf::io::CodedInputStream Input;
  const char *Begin;
  const char *Start;
  const char *Position;
  const char *End;
  uint32_t Tag = 0;
  uint64_t Varint = 0;
  StringRef Payload;
};

/// Some fields of one message, joined. They are a view of the message while they are adjacent,
/// as they are in what MindSpore writes, and a copy otherwise.
class FieldRun {
public:
  void add(StringRef field) {
    if (View.empty()) {
      View = field;
    } else if (Copy.empty() && View.end() == field.begin()) {
      View = StringRef(View.data(), View.size() + field.size());
    } else {
      if (Copy.empty())
        Copy = View.str();
      Copy += field;
      View = Copy;
    }
  }
  StringRef bytes() const { return View; }
  bool empty() const { return View.empty(); }
  bool isCopy() const { return !Copy.empty(); }

private:
  StringRef View;
  std::string Copy;
};

} // namespace anf::mindir

#endif // ANF_LIB_MINDIR_WIRE_H
