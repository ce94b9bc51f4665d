// Output that appears whole or not at all.
#ifndef ANF_FILE_OUTPUTFILE_H
#define ANF_FILE_OUTPUTFILE_H

#include "anf/IR/LLVM.h"

#include <memory>

namespace anf {

/// Writes to a temporary file, which `commit` renames into place; until then an earlier file of
/// that name is untouched, and may even be the mapped input. `-`, a device or a pipe is written
/// directly.
class OutputFile {
public:
  static Expected<std::unique_ptr<OutputFile>> open(StringRef path);
  /// Removes the temporary file, unless it was committed.
  ~OutputFile();

  raw_ostream &stream();
  /// Whether the output is a file on disk, so that other files can stand beside it.
  bool isRegularFile() const;
  /// Reports any failed write, without yet touching the destination.
  Error flush();
  Error commit();

private:
  struct State;
  explicit OutputFile(std::unique_ptr<State> state);
  std::unique_ptr<State> Impl;
};

/// Opens `path`, calls `write`, and commits if that succeeds.
Error writeFile(StringRef path, function_ref<Error(raw_ostream &)> write);

} // namespace anf

#endif // ANF_FILE_OUTPUTFILE_H
