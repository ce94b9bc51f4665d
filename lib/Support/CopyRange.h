#ifndef ANF_LIB_SUPPORT_COPYRANGE_H
#define ANF_LIB_SUPPORT_COPYRANGE_H

#include "anf/Support/MappedFile.h"

namespace anf {

/// Has the kernel append `size` bytes to a file that now ends at `targetEnd`, keeping holes as
/// holes. Returns how many it did append: the rest, for whatever reason, is the caller's to write.
uint64_t appendRange(FilePlace source, uint64_t size, int target, uint64_t targetEnd);

} // namespace anf

#endif // ANF_LIB_SUPPORT_COPYRANGE_H
