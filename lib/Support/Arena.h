// The memory behind a module's values.
#ifndef ANF_LIB_SUPPORT_ARENA_H
#define ANF_LIB_SUPPORT_ARENA_H

#include "HugePages.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"

#include <future>
#include <utility>

namespace anf {

/// A bump allocator. LLVM's cannot have its next slab made ready by another thread, and the
/// kernel's zeroing of fresh pages is a third of the time of a pass that grows a large model.
class Arena {
public:
  Arena() = default;
  Arena(const Arena &) = delete;
  ~Arena();

  /// Aligned for a pointer.
  void *allocate(size_t size) {
    // A gap after each value lets AddressSanitizer see an overrun.
    size_t taken = llvm::alignTo(size + LLVM_ADDRESS_SANITIZER_BUILD, alignof(void *));
    if (taken > Free.size())
      addSlab(taken);
    __asan_unpoison_memory_region(Free.data(), size);
    return std::exchange(Free, Free.drop_front(taken)).data();
  }
  /// Whether a second thread may be used. Once this is turned off, none is running.
  void prepareAhead(bool isOn);

private:
  using Slab = llvm::MutableArrayRef<char>;
  void addSlab(size_t leastSize);

  std::vector<Slab> Slabs;
  Slab Free;
  /// It doubles up to a limit, so a small model touches little memory.
  size_t NextSize = size_t{32} << 10;
  std::future<Slab> Prepared;
  bool PreparesAhead = false;
};

} // namespace anf

#endif // ANF_LIB_SUPPORT_ARENA_H
