#include "anf/File/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <optional>
#include <utility>

namespace anf {

namespace fs = llvm::sys::fs;

struct OutputFile::State {
  /// As the user wrote it, for messages.
  std::string path;
  /// With links resolved, so that a link to the output stays a link.
  llvm::SmallString<256> destination;
  /// Empty for direct output, and once it has been renamed.
  std::string temporary;
  std::optional<llvm::raw_fd_ostream> stream;

  Error failure(const Twine &cause) const {
    return makeError("cannot write " + (path == "-" ? "standard output" : path) + ": " + cause);
  }
};

OutputFile::OutputFile(std::unique_ptr<State> state) : Impl(std::move(state)) {}

Expected<std::unique_ptr<OutputFile>> OutputFile::open(StringRef path) {
  std::unique_ptr<OutputFile> file(new OutputFile(std::make_unique<State>()));
  State &state = *file->Impl;
  state.path = path;
  fs::file_status existing;
  bool exists = path != "-" && !fs::status(path, existing);
  if (path == "-" || (exists && !fs::is_regular_file(existing))) {
    std::error_code error;
    state.stream.emplace(path, error);
    if (error)
      return state.failure(error.message());
    return file;
  }

  if (!exists || fs::real_path(path, state.destination))
    state.destination = path;
  if (std::error_code error = exists ? fs::access(path, fs::AccessMode::Write) : std::error_code())
    return state.failure(error.message());
  // TempFile is no use here: it would fill in a `%` in the name of a folder.
  int descriptor = -1;
  std::string temporary =
      (state.destination + ".tmp" + llvm::utohexstr(llvm::sys::Process::GetRandomNumber())).str();
  if (std::error_code error = fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew))
    return state.failure(error.message());
  llvm::sys::RemoveFileOnSignal(temporary);
  state.temporary = temporary;
  if (exists)
    fs::setPermissions(descriptor, existing.permissions());
  state.stream.emplace(descriptor, /*shouldClose=*/true);
  return file;
}

OutputFile::~OutputFile() {
  // A stream that is destroyed with an unreported error aborts.
  if (Impl->stream)
    llvm::consumeError(flush());
  Impl->stream.reset();
  if (!Impl->temporary.empty()) {
    fs::remove(Impl->temporary);
    llvm::sys::DontRemoveFileOnSignal(Impl->temporary);
  }
}

raw_ostream &OutputFile::stream() { return *Impl->stream; }
bool OutputFile::isRegularFile() const { return !Impl->destination.empty(); }

Error OutputFile::flush() {
  Impl->stream->flush();
  std::error_code error = Impl->stream->error();
  Impl->stream->clear_error();
  return error ? Impl->failure(error.message()) : Error::success();
}

Error OutputFile::commit() {
  if (Error error = flush())
    return error;
  if (Impl->temporary.empty())
    return Error::success();
  if (std::error_code error = fs::rename(Impl->temporary, Impl->destination))
    return Impl->failure(error.message());
  llvm::sys::DontRemoveFileOnSignal(std::exchange(Impl->temporary, {}));
  return Error::success();
}

Error writeFile(StringRef path, function_ref<Error(raw_ostream &)> write) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::open(path);
  if (!file)
    return file.takeError();
  if (Error error = write((*file)->stream()))
    return error;
  return (*file)->commit();
}

} // namespace anf
