// Files are mapped, and weights are views of them. Given such a view, these find its file, so
// that data can be copied and forgotten without ever being resident.
#ifndef ANF_SUPPORT_MAPPEDFILE_H
#define ANF_SUPPORT_MAPPEDFILE_H

#include "anf/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace anf {

/// `-` is standard input. What cannot be mapped, such as a pipe, is read into memory.
llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> mapFile(StringRef path);

/// The pieces, one after another, in a temporary file that goes when the buffer does.
Expected<std::unique_ptr<llvm::MemoryBuffer>> mapTemporaryCopy(ArrayRef<StringRef> pieces);

/// Whether a living buffer from `mapFile` maps this file, under any name.
bool isMapped(StringRef path);

/// The name of a file that has been written or truncated since a living buffer mapped it, so that
/// what was read may be a mixture. Replacing a file by a rename does no harm, and does not count.
/// A handler of a crash may call this.
std::optional<StringRef> findChangedFile();
/// What follows that name in a message.
inline constexpr llvm::StringLiteral ChangedFileMessage = ": the file changed while it was in use";
/// The same as an error. Ask after the last read, and before anyone sees the results.
Error checkMappedFiles();

struct FilePlace {
  /// Open for as long as the buffer lives.
  int descriptor;
  uint64_t offset;
  bool mayHaveHoles;
};

/// Where the bytes are on disk, if they are part of a large buffer from `mapFile`.
std::optional<FilePlace> findInFile(StringRef bytes);

/// Takes mapped bytes and their surroundings out of resident memory, until they are next read.
/// Does nothing to any other bytes.
void releasePages(StringRef bytes);

/// Releases the pages behind a walk over many pieces of a file, a few megabytes at a time.
class PageTrail {
public:
  void passed(StringRef bytes);

private:
  StringRef Resident;
};

} // namespace anf

#endif // ANF_SUPPORT_MAPPEDFILE_H
