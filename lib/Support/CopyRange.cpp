#include "CopyRange.h"

#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

namespace anf {

/// The length of the hole at `offset`; 0 if there is data, or no telling.
static off_t holeAt(int descriptor, off_t offset) {
  off_t data = lseek(descriptor, offset, SEEK_DATA);
  if (data < 0 && errno == ENXIO)
    data = lseek(descriptor, 0, SEEK_END);
  return std::max<off_t>(data - offset, 0);
}

uint64_t appendRange(FilePlace source, uint64_t size, int target, uint64_t targetEnd) {
  // An interrupt is seen between steps.
  constexpr off_t longestStep = off_t{64} << 20;
  auto from = static_cast<off_t>(source.offset), to = static_cast<off_t>(targetEnd);
  off_t end = from + static_cast<off_t>(size);
  while (from < end) {
    off_t step = std::min(end - from, longestStep);
    if (source.mayHaveHoles) {
      if (off_t hole = std::min(holeAt(source.descriptor, from), end - from)) {
        if (ftruncate(target, to + hole) != 0)
          break;
        from += hole;
        to += hole;
        continue;
      }
      if (off_t nextHole = lseek(source.descriptor, from, SEEK_HOLE); nextHole > from)
        step = std::min(step, nextHole - from);
    }
    // Only a hint: blocks cost less as one extent than one by one.
    (void)fallocate(target, FALLOC_FL_KEEP_SIZE, to, step);
    if (copy_file_range(source.descriptor, &from, target, &to, step, 0) <= 0)
      break;
  }
  return from - source.offset;
}

} // namespace anf
