#include "HugePages.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemAlloc.h"

namespace anf {

static bool isMappedAlone(size_t size) { return size >= HugePage && !LLVM_ADDRESS_SANITIZER_BUILD; }

void *allocateLarge(size_t size) {
  if (!isMappedAlone(size))
    return llvm::allocate_buffer(size, alignof(std::max_align_t));
  size = llvm::alignTo(size, HugePage);
  size_t room = size + HugePage;
  void *block = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED)
    llvm::report_bad_alloc_error("cannot map a block");
  void *start = block;
  std::align(HugePage, size, block, room);
  if (block != start)
    munmap(start, size + HugePage - room);
  munmap(static_cast<char *>(block) + size, room - size);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void deallocateLarge(void *block, size_t size) {
  if (isMappedAlone(size))
    munmap(block, llvm::alignTo(size, HugePage));
  else
    llvm::deallocate_buffer(block, size, alignof(std::max_align_t));
}

} // namespace anf
