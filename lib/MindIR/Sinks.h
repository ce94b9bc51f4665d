// Two destinations for protobuf fields. The writer describes each message once, and runs that
// description on one to learn its size and on the other to write it.
#ifndef ANF_LIB_MINDIR_SINKS_H
#define ANF_LIB_MINDIR_SINKS_H

#include "Wire.h"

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
  template <typename Body> void message(int number, Body body) {
    uint64_t start = Size;
    body(*this);
    header(number, Size - start);
  }
  uint64_t size() const { return Size; }

private:
  uint64_t Size = 0;
};

class StreamSink : public FieldSink<StreamSink> {
public:
  explicit StreamSink(raw_ostream &stream) : Stream(stream) {}
  StreamSink(const StreamSink &) = delete;
  ~StreamSink() { flush(); }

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
  template <typename Body> void message(int number, Body body) {
    SizeSink size;
    body(size);
    header(number, size.size());
    body(*this);
  }

private:
  static constexpr size_t Capacity = size_t{256} << 10;
  size_t room() const { return Buffer.get() + Capacity - Position; }
  void flush() {
    Stream.write(reinterpret_cast<const char *>(Buffer.get()), Position - Buffer.get());
    Position = Buffer.get();
  }
  void writeLarge(StringRef content) {
    flush();
    if (content.size() < Capacity)
      raw(content);
    else
      Stream << content;
  }

  raw_ostream &Stream;
  std::unique_ptr<uint8_t[]> Buffer{new uint8_t[Capacity]};
  uint8_t *Position = Buffer.get();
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
      for (FieldReader field(Fields); field.next();)
        if (field.number() >= Written && field.number() < limit)
          out.raw(field.whole());
    Written = limit;
  }
  template <typename Sink> void writeRest(Sink &out) {
    writeBelow(out, std::numeric_limits<int>::max());
  }

private:
  StringRef Fields;
  int Written = 0;
};

} // namespace anf::mindir

#endif // ANF_LIB_MINDIR_SINKS_H
