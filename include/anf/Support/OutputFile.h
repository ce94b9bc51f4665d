// Output that appears whole or not at all.
#ifndef ANF_SUPPORT_OUTPUTFILE_H
#define ANF_SUPPORT_OUTPUTFILE_H

#include "anf/Support/LLVM.h"

#include <memory>

namespace anf {

/// Writes to a temporary file, which `commit` renames into place; until then an earlier file of
/// that name is untouched, and may even be the mapped input. `-`, a device or a pipe is written
/// directly. The writing fails if a mapped input has changed by its end (see `findChangedFile`).
class OutputFile {
public:
  /// The temporary file goes beside the destination, or else in `stagingFolder`, which must be on
  /// the same file system.
  static Expected<std::unique_ptr<OutputFile>> open(StringRef path, StringRef stagingFolder = {});
  /// Removes the temporary file, unless it was committed.
  ~OutputFile();

  raw_ostream &stream();
  /// Like writing to the stream, but a view of a file from `mapFile` is not left resident.
  void writeLarge(StringRef bytes);

  /// The file that `commit` creates or replaces, with links followed. Empty for direct output.
  StringRef destination() const;
  /// Ends the writing and reports any failure of it, without yet touching the destination.
  Error close();
  Error commit();

private:
  struct State;
  explicit OutputFile(std::unique_ptr<State> state);
  std::unique_ptr<State> Impl;
};

/// Fails as `OutputFile::open` would, but changes nothing. For use before long work.
Error checkWritable(StringRef path);

/// Opens `path`, calls `write`, and commits if that succeeds.
Error writeFile(StringRef path, function_ref<Error(raw_ostream &)> write);

} // namespace anf

#endif // ANF_SUPPORT_OUTPUTFILE_H
