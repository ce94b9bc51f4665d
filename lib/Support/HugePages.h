// Memory for what grows with the number of nodes.
#ifndef ANF_LIB_SUPPORT_HUGEPAGES_H
#define ANF_LIB_SUPPORT_HUGEPAGES_H

#include "llvm/Support/MemAlloc.h"

#include <cstddef>
#include <memory>
#include <sys/mman.h>
#include <vector>

namespace anf {

inline constexpr size_t HugePage = size_t{2} << 20;

/// For a block that has no such alignment, this covers the huge pages that lie inside it.
inline void askForHugePages(void *block, size_t size) {
  if (std::align(HugePage, HugePage, block, size))
    madvise(block, size / HugePage * HugePage, MADV_HUGEPAGE);
}

/// Asks for huge pages for large blocks. With small pages, faulting in the nodes of a large model
/// costs more than reading them.
template <typename T> struct LargeAllocator {
  using value_type = T;
  T *allocate(size_t count) {
    size_t size = count * sizeof(T);
    void *block = llvm::allocate_buffer(size, alignmentFor(size));
    if (size >= HugePage)
      madvise(block, size, MADV_HUGEPAGE);
    return static_cast<T *>(block);
  }
  void deallocate(T *block, size_t count) {
    llvm::deallocate_buffer(block, count * sizeof(T), alignmentFor(count * sizeof(T)));
  }
  bool operator==(const LargeAllocator &) const = default;

private:
  static size_t alignmentFor(size_t size) {
    return size >= HugePage ? HugePage : alignof(std::max_align_t);
  }
};

/// For a table with an entry for each node.
template <typename T> using LargeVector = std::vector<T, LargeAllocator<T>>;

} // namespace anf

#endif // ANF_LIB_SUPPORT_HUGEPAGES_H
