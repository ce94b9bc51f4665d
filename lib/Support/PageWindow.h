// Bounds how much of the mapped files a walk keeps resident, in whatever order it reads them.
#ifndef ANF_LIB_SUPPORT_PAGEWINDOW_H
#define ANF_LIB_SUPPORT_PAGEWINDOW_H

#include <cstdint>

namespace anf {

/// Takes all mapped files out of resident memory, until they are next read.
void releaseMappedFiles();

class PageWindow {
public:
  /// `total` is how many bytes the walk will pass.
  explicit PageWindow(uint64_t total) : Total(total) {}

  void passed(uint64_t bytes) {
    Passed += bytes;
    if (Total < LeastTotal || Passed < Total / NumWindows)
      return;
    Passed = 0;
    releaseMappedFiles();
  }

private:
  /// Below this, memory matters less than the faults.
  static constexpr uint64_t LeastTotal = uint64_t{64} << 20;
  /// A fixed number keeps the time linear, even if each window needs every page.
  static constexpr uint64_t NumWindows = 48;

  uint64_t Total;
  uint64_t Passed = 0;
};

} // namespace anf

#endif // ANF_LIB_SUPPORT_PAGEWINDOW_H
