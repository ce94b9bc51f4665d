// Memory for what grows with the number of nodes.
#ifndef ANF_LIB_SUPPORT_HUGEPAGES_H
#define ANF_LIB_SUPPORT_HUGEPAGES_H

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

/// A large block is mapped by itself, on huge pages. With small ones, faulting in the nodes of a
/// large model costs more than reading them, and on the heap its alignment would leave gaps.
void *allocateLarge(size_t size);
void deallocateLarge(void *block, size_t size);

template <typename T> struct LargeAllocator {
  using value_type = T;
  T *allocate(size_t count) { return static_cast<T *>(allocateLarge(count * sizeof(T))); }
  void deallocate(T *block, size_t count) { deallocateLarge(block, count * sizeof(T)); }
  bool operator==(const LargeAllocator &) const = default;
};

/// For a table with an entry for each node.
template <typename T> using LargeVector = std::vector<T, LargeAllocator<T>>;

} // namespace anf

#endif // ANF_LIB_SUPPORT_HUGEPAGES_H
