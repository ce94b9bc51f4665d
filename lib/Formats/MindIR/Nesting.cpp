// Holds each part of a file to the depth that protobuf would allow it in the whole.
#include "Schema.h"

namespace anf::mindir {

/// Each level takes a tag and a length, or two tags.
static bool isTooShortToNest(StringRef bytes, int levels) {
  return static_cast<int64_t>(bytes.size() / 2) <= levels;
}

bool parse(google::protobuf::MessageLite &message, StringRef bytes, int levelsBelow) {
  auto size = static_cast<int>(bytes.size());
  if (isTooShortToNest(bytes, levelsBelow))
    return message.ParsePartialFromArray(bytes.data(), size);
  google::protobuf::io::CodedInputStream input(bytes.bytes_begin(), size);
  input.SetRecursionLimit(levelsBelow);
  return message.ParsePartialFromCodedStream(&input) && input.ConsumedEntireMessage() &&
         input.CurrentPosition() == size;
}

bool nestsDeeperThan(StringRef message, int levels) {
  if (levels < 0 || isTooShortToNest(message, levels))
    return levels < 0;
  for (FieldReader field(message); field.next();)
    if (field.tag() == bytesTag(field.number()) && nestsDeeperThan(field.bytes(), levels - 1))
      return true;
  return false;
}

} // namespace anf::mindir
