#include "Fields.h"

#include "llvm/Support/LEB128.h"

namespace anf::fuzz {

std::vector<Field> splitFields(StringRef bytes) {
  const char *error = nullptr;
  auto takeVarint = [&] {
    // LLVM's decoder shifts too far on a longer run of padding.
    StringRef longest = bytes.take_front(10);
    unsigned size = 0;
    uint64_t value =
        error ? 0 : llvm::decodeULEB128(longest.bytes_begin(), &size, longest.bytes_end(), &error);
    bytes = bytes.substr(size);
    return value;
  };
  std::vector<Field> fields;
  while (!bytes.empty()) {
    Field &field = fields.emplace_back(Field{takeVarint()});
    if (field.type() == Varint)
      field.number = takeVarint();
    uint64_t size = field.type() == Varint      ? 0
                    : field.type() == Delimited ? takeVarint()
                    : field.type() == Fixed64   ? 8
                    : field.type() == Fixed32   ? 4
                                                : UINT64_MAX;
    if (error || field.tag < 8 || size > bytes.size())
      return {};
    field.payload = bytes.take_front(size);
    bytes = bytes.drop_front(size);
  }
  return fields;
}

std::string joinFields(ArrayRef<Field> fields, unsigned tagSize) {
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  for (const Field &field : fields) {
    llvm::encodeULEB128(field.tag, out, tagSize);
    if (field.type() == Varint || field.type() == Delimited)
      llvm::encodeULEB128(field.type() == Varint ? field.number : field.payload.size(), out);
    out << field.payload;
  }
  return bytes;
}

std::string canonical(StringRef bytes, unsigned depth) {
  constexpr unsigned deepest = 8;
  std::vector<Field> fields = splitFields(bytes);
  if (fields.empty() || depth > deepest)
    return bytes.str();
  llvm::stable_sort(fields, [](const Field &a, const Field &b) { return a.tag < b.tag; });
  for (Field &field : fields)
    if (field.type() == Delimited)
      field.payload = canonical(field.payload, depth + 1);
  return joinFields(fields);
}

} // namespace anf::fuzz
