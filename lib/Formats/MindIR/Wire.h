// Walks the fields of a protobuf message without copying or decoding them.
#ifndef ANF_LIB_FORMATS_MINDIR_WIRE_H
#define ANF_LIB_FORMATS_MINDIR_WIRE_H

#include "anf/Support/LLVM.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <limits>

namespace anf::mindir {

/// The largest message that protobuf reads or writes.
inline constexpr uint64_t LargestMessage = std::numeric_limits<int32_t>::max();

// A known number with another wire type is an unknown field, so fields are told apart by tag.
constexpr uint32_t varintTag(int number) { return static_cast<uint32_t>(number) << 3; }
constexpr uint32_t bytesTag(int number) { return varintTag(number) | 2; }

/// For a walk over nodes: asks for a node's worth of bytes, some way past `place`. Each length
/// leads to the next field, so the walk would otherwise wait for memory at every step.
inline void prefetchAhead(const char *place) {
  constexpr uintptr_t distance = 2048;
  constexpr uintptr_t line = 64;
  for (uintptr_t offset = distance; offset < distance + 4 * line; offset += line)
    __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(place) + offset));
}

class FieldReader {
public:
  explicit FieldReader(StringRef message)
      : Start(message.begin()), Position(Start), End(message.end()) {
    assert(message.size() <= LargestMessage && "the message is too large");
  }

  /// Steps to the next field. False at the end, and at a malformed field.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool next() {
    Start = Position;
    const auto *at = reinterpret_cast<const uint8_t *>(Start);
    ptrdiff_t left = End - Start;
    // Nearly every field has a tag of one byte, and a length of one or two.
    if (left < 3 || (at[0] & 0x87) != 2 || at[0] < 8 || (at[1] & at[2] & 0x80) != 0)
      return left != 0 && nextOfAnyForm();
    ptrdiff_t header = at[1] < 0x80 ? 2 : 3;
    ptrdiff_t size = at[1] < 0x80 ? at[1] : (at[1] & 0x7F) | at[2] << 7;
    if (size > left - header)
      return false;
    Tag = at[0];
    Payload = StringRef(Start + header, size);
    Position = Payload.end();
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
  LLVM_ATTRIBUTE_NOINLINE bool nextOfAnyForm() {
    using google::protobuf::internal::WireFormatLite;
    // A small number with a tag of one or two bytes, such as the type of an attribute.
    const auto *at = reinterpret_cast<const uint8_t *>(Start);
    ptrdiff_t last = at[0] < 0x80 ? 1 : 2;
    if (End - Start > last && (at[0] & 7) == 0 && at[last - 1] < 0x80 && at[last] < 0x80) {
      Tag = last == 1 ? at[0] : (at[0] & 0x7F) | at[1] << 7;
      Varint = at[last];
      Position = Start + last + 1;
      Payload = StringRef(Position, 0);
      return Tag >= 8;
    }
    google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t *>(Start),
                                                 static_cast<int>(End - Start));
    // The stream takes a tag or a length of ten bytes, but protobuf's parser does not.
    constexpr int longest = 5;
    Tag = input.ReadTagNoLastTag();
    int tagSize = input.CurrentPosition();
    if (Tag < 8 || tagSize > longest)
      return false;
    int size = 0;
    bool isSound = (Tag & 7) == 0 ? input.ReadVarint64(&Varint)
                   : (Tag & 7) == 2
                       ? input.ReadVarintSizeAsInt(&size) &&
                             input.CurrentPosition() - tagSize <= longest && input.Skip(size)
                       : WireFormatLite::SkipField(&input, Tag);
    if (!isSound)
      return false;
    Position = Start + input.CurrentPosition();
    Payload = StringRef(Position - size, size);
    return true;
  }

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

#endif // ANF_LIB_FORMATS_MINDIR_WIRE_H
