// The allocator behind a module's values, and behind other things of that size.
#ifndef ANF_LIB_IR_ARENA_H
#define ANF_LIB_IR_ARENA_H

#include "llvm/Support/Allocator.h"

#include <sys/mman.h>
#include <vector>

namespace anf {

/// Asks for huge pages for large slabs. With small pages, faulting in the nodes of a large model
/// costs more than reading them.
class SlabAllocator : public llvm::AllocatorBase<SlabAllocator> {
public:
  static void *Allocate(size_t size, size_t alignment) {
    void *slab = llvm::allocate_buffer(size, alignmentFor(size, alignment));
#ifdef MADV_HUGEPAGE
    if (size >= HugePage)
      madvise(slab, size, MADV_HUGEPAGE);
#endif
    return slab;
  }
  static void Deallocate(const void *slab, size_t size, size_t alignment) {
    llvm::deallocate_buffer(const_cast<void *>(slab), size, alignmentFor(size, alignment));
  }

private:
  static constexpr size_t HugePage = size_t{2} << 20;
  static size_t alignmentFor(size_t size, size_t alignment) {
    return size >= HugePage ? HugePage : alignment;
  }
};

/// Each slab is twice the last, so a small model touches little memory.
using Arena = llvm::BumpPtrAllocatorImpl<SlabAllocator, 32768, 32768, /*GrowthDelay=*/1>;

template <typename T> struct LargeAllocator {
  using value_type = T;
  T *allocate(size_t count) {
    return static_cast<T *>(SlabAllocator::Allocate(count * sizeof(T), alignof(T)));
  }
  void deallocate(T *memory, size_t count) {
    SlabAllocator::Deallocate(memory, count * sizeof(T), alignof(T));
  }
  bool operator==(const LargeAllocator &) const = default;
};

/// For a table with an entry for each node.
template <typename T> using LargeVector = std::vector<T, LargeAllocator<T>>;

} // namespace anf

#endif // ANF_LIB_IR_ARENA_H
