// Two destinations for protobuf fields. The writer describes each message once, and runs that
// description on one to learn its size and on the other to write it.
#ifndef ANF_LIB_FORMATS_MINDIR_SINKS_H
#define ANF_LIB_FORMATS_MINDIR_SINKS_H

#include "Support/HugePages.h"
#include "Support/Relay.h"
#include "Wire.h"

#include "Support/PageWindow.h"
#include <cstring>
#include <optional>

namespace anf::mindir {

using google::protobuf::io::CodedOutputStream;

/// Fields, in terms of a sink's `varint` and `raw`.
template <typename Sink> class FieldSink {
public:
  void header(int number, uint64_t size) {
    self().varint(bytesTag(number));
    self().varint(size);
  }
  void bytes(int number, StringRef content) {
    header(number, content.size());
    self().raw(content);
  }
  void integer(int number, int64_t value) {
    self().varint(varintTag(number));
    self().varint(static_cast<uint64_t>(value));
  }
  template <typename T> void optionalBytes(int number, const std::optional<T> &content) {
    if (content)
      bytes(number, *content);
  }
  template <typename T> void optionalInteger(int number, std::optional<T> value) {
    if (value)
      integer(number, *value);
  }

private:
  Sink &self() { return static_cast<Sink &>(*this); }
};

class SizeSink : public FieldSink<SizeSink> {
public:
  void varint(uint64_t value) { Size += CodedOutputStream::VarintSize64(value); }
  void raw(StringRef content) { Size += content.size(); }
  void weightData(StringRef content) { raw(content); }
  template <typename Body> void message(int number, Body body) {
    size_t index = Messages.size();
    Messages.emplace_back();
    uint64_t start = Size;
    body(*this);
    Messages[index] = static_cast<uint32_t>(Size - start);
    header(number, Size - start);
  }
  uint64_t size() const { return Size; }
  /// In the order of their starts. They are right only if the whole is within protobuf's limit.
  ArrayRef<uint32_t> messageSizes() const { return Messages; }

private:
  LargeVector<uint32_t> Messages;
  uint64_t Size = 0;
};

class StreamSink : public FieldSink<StreamSink> {
public:
  /// `sizes` must have been given the very fields that this will be.
  StreamSink(raw_ostream &stream, const SizeSink &sizes)
      : Stream(stream), NextSize(sizes.messageSizes().begin()),
        Chunks([&stream, pages = PageWindow(sizes.size())](Chunk &chunk) mutable {
          pages.passed(chunk.size);
          stream.write(reinterpret_cast<const char *>(chunk.bytes.get()), chunk.size);
        }) {
    startChunk();
  }
  StreamSink(const StreamSink &) = delete;
  ~StreamSink() { drain(); }

  void varint(uint64_t value) {
    constexpr size_t longestVarint = 10;
    if (room() < longestVarint)
      flush();
    Position = CodedOutputStream::WriteVarint64ToArray(value, Position);
  }
  void raw(StringRef content) {
    if (content.size() > room())
      return writeLarge(content);
    Position = std::copy(content.bytes_begin(), content.bytes_end(), Position);
  }
  /// All but the smallest reach the stream as they are, which may copy them from file to file.
  void weightData(StringRef content) {
    if (content.size() < Capacity / 16)
      return raw(content);
    drain();
    Stream << content;
  }
  template <typename Body> void message(int number, Body body) {
    header(number, *NextSize++);
    body(*this);
  }

private:
  static constexpr size_t Capacity = size_t{1} << 20;
  struct Chunk {
    std::unique_ptr<uint8_t[]> bytes{new uint8_t[Capacity]};
    size_t size = 0;
  };

  size_t room() const { return Limit - Position; }
  void startChunk() {
    Position = Chunks.filling().bytes.get();
    Limit = Position + Capacity;
  }
  LLVM_ATTRIBUTE_NOINLINE void flush() {
    Chunks.filling().size = Capacity - room();
    Chunks.handOver();
    startChunk();
  }
  void drain() {
    Chunks.filling().size = Capacity - room();
    Chunks.finish();
    startChunk();
  }
  LLVM_ATTRIBUTE_NOINLINE void writeLarge(StringRef content) {
    if (content.size() < Capacity / 4) {
      flush();
      raw(content);
    } else {
      drain();
      Stream << content;
    }
  }

  raw_ostream &Stream;
  const uint32_t *NextSize;
  uint8_t *Position = nullptr;
  uint8_t *Limit = nullptr;
  Relay<Chunk> Chunks;
};

/// The fields that the IR does not model. They go out between the others, in order of number,
/// which is where protobuf would write them.
class ExtraFields {
public:
  explicit ExtraFields(StringRef fields) : Fields(fields) {}

  bool has(int number) const {
    for (FieldReader field(Fields); field.next();)
      if (field.tag() == bytesTag(number))
        return true;
    return false;
  }

  /// Writes those not yet written whose numbers are below `limit`.
  template <typename Sink> void writeBelow(Sink &out, int limit) {
    if (!Fields.empty())
      writeRange(out, std::exchange(Written, limit), limit);
  }
  template <typename Sink> void writeRest(Sink &out) {
    writeBelow(out, std::numeric_limits<int>::max());
  }

private:
  template <typename Sink>
  LLVM_ATTRIBUTE_NOINLINE void writeRange(Sink &out, int first, int limit) {
    for (FieldReader field(Fields); field.next();)
      if (field.number() >= first && field.number() < limit)
        out.raw(field.whole());
  }

  StringRef Fields;
  int Written = 0;
};

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_SINKS_H
