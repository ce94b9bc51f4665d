// Protobuf messages, without a schema and without the code that is under test.
#ifndef ANF_TEST_FUZZ_FIELDS_H
#define ANF_TEST_FUZZ_FIELDS_H

#include "anf/Support/LLVM.h"

namespace anf::fuzz {

enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Field {
  WireType type() const { return static_cast<WireType>(tag & 7); }
  uint64_t tag = 0;
  uint64_t number = 0;
  std::string payload;
};

/// Empty if the bytes are no message.
std::vector<Field> splitFields(StringRef bytes);
/// Pads each tag to `tagSize` bytes.
std::string joinFields(ArrayRef<Field> fields, unsigned tagSize = 0);

/// The same for messages that differ only in the order of their fields, or in padding.
std::string canonical(StringRef bytes, unsigned depth = 0);

} // namespace anf::fuzz

#endif // ANF_TEST_FUZZ_FIELDS_H
