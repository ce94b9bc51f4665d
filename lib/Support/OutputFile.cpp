#include "anf/Support/OutputFile.h"

#include "CopyRange.h"
#include "anf/Support/SignalBlock.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include "ClosedPipe.h"
#include "Host.h"
#include <filesystem>
#include <utility>

namespace anf {

namespace fs = llvm::sys::fs;

/// Direct output cannot be taken back, so this passes on only what was read from unchanged inputs.
class GuardedStream final : public raw_ostream {
public:
  explicit GuardedStream(raw_ostream &target) : Target(target) { SetBufferSize(Step); }
  ~GuardedStream() override { flush(); }

private:
  static constexpr size_t Step = size_t{256} << 10;

  void write_impl(const char *data, size_t size) override {
    Position += size;
    for (StringRef rest(data, size); !rest.empty() && !IsCutOff; rest = rest.substr(Step)) {
      // The bytes may be a view of an input, which could change after the check.
      Copy = rest.take_front(Step);
      IsCutOff = findChangedFile().has_value();
      if (!IsCutOff)
        (Target << Copy).flush();
    }
  }
  uint64_t current_pos() const override { return Position; }

  raw_ostream &Target;
  std::string Copy;
  uint64_t Position = 0;
  bool IsCutOff = false;
};

struct OutputFile::State {
  /// As the user wrote it, for messages.
  std::string path;
  std::string destination;
  /// Empty for direct output, and once it has been renamed.
  std::string temporary;
  int descriptor = -1;
  /// Absent once it is closed.
  std::optional<llvm::raw_fd_ostream> stream;
  /// Ahead of `stream`, for direct output other than to a terminal.
  std::optional<GuardedStream> guarded;
  std::error_code writeError;
  /// An input that had changed by the end of the writing.
  std::optional<std::string> changedInput;

  std::error_code createTemporary(StringRef folder);
  Error failure(std::error_code cause) const {
    if (!cause)
      return Error::success();
    if (cause == std::errc::broken_pipe && path == "-")
      WasOutputPipeClosed = true;
    return makeError("cannot write " + (path == "-" ? "standard output" : path) + ": " +
                     cause.message());
  }
};

std::error_code OutputFile::State::createTemporary(StringRef folder) {
  // TempFile is no use here: it would fill in a `%` in the name of a folder.
  llvm::SmallString<256> name;
  SignalBlock untilRegistered;
  std::error_code error;
  do {
    name = folder;
    llvm::sys::path::append(name, "anf-" + llvm::utohexstr(llvm::sys::Process::GetRandomNumber()) +
                                      ".tmp");
    error = fs::openFileForWrite(name, descriptor, fs::CD_CreateNew);
  } while (error == std::errc::file_exists);
  if (error)
    return error;
  temporary = name.str();
  if (!hostHasSignals())
    llvm::sys::RemoveFileOnSignal(temporary);
  stream.emplace(descriptor, /*shouldClose=*/true);
  return {};
}

/// So that a link to the output stays a link, even if its target is yet to be made.
static std::string followLinks(StringRef path) {
  std::filesystem::path current = path.str();
  std::error_code notALink;
  for (auto target = read_symlink(current, notALink); !notALink;
       target = read_symlink(current, notALink))
    current = current.parent_path() / target;
  return current;
}

/// Whether it names a file that the caller has open, which a rename would not reach.
static bool namesOpenFile(StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" || folder == "/dev/fd" ||
         (startsWith(folder, "/proc/") && endsWith(folder, "/fd"));
}

OutputFile::OutputFile(std::unique_ptr<State> state) : Impl(std::move(state)) {}

Expected<std::unique_ptr<OutputFile>> OutputFile::open(StringRef path, StringRef stagingFolder) {
  std::unique_ptr<OutputFile> file(new OutputFile(std::make_unique<State>()));
  State &state = *file->Impl;
  state.path = path == "/dev/stdout" ? "-" : path;
  bool isOpenAlready = namesOpenFile(path);
  fs::file_status existing;
  std::error_code error = isOpenAlready ? std::error_code() : fs::status(path, existing);
  bool exists = !error;
  if (error && error != std::errc::no_such_file_or_directory)
    return state.failure(error);
  if (exists && !fs::is_regular_file(existing)) {
    state.stream.emplace(state.path, error, isOpenAlready ? fs::OF_Append : fs::OF_None);
    if (error)
      return state.failure(error);
    if (!state.stream->is_displayed())
      state.guarded.emplace(*state.stream);
    return file;
  }

  state.destination = followLinks(path);
  // MindSpore makes its exports read-only, which is not meant to stop an edit in place.
  error = exists && !isMapped(path) ? fs::access(path, fs::AccessMode::Write) : std::error_code();
  if (!error)
    error = state.createTemporary(
        stagingFolder.empty() ? llvm::sys::path::parent_path(state.destination) : stagingFolder);
  if (error)
    return state.failure(error);
  // Some file systems have no permissions to keep.
  if (exists)
    (void)fs::setPermissions(state.descriptor, existing.permissions());
  return file;
}

OutputFile::~OutputFile() {
  llvm::consumeError(close());
  if (!Impl->temporary.empty()) {
    (void)fs::remove(Impl->temporary);
    llvm::sys::DontRemoveFileOnSignal(Impl->temporary);
  }
}

raw_ostream &OutputFile::stream() {
  if (Impl->guarded)
    return *Impl->guarded;
  return *Impl->stream;
}

StringRef OutputFile::destination() const { return Impl->destination; }

void OutputFile::writeLarge(StringRef bytes) {
  pollInterrupt();
  llvm::raw_fd_ostream &stream = *Impl->stream;
  if (std::optional<FilePlace> place = findInFile(bytes); place && !Impl->temporary.empty()) {
    stream.flush();
    uint64_t copied = appendRange(*place, bytes.size(), Impl->descriptor, stream.tell());
    stream.seek(stream.tell() + copied);
    bytes = bytes.drop_front(copied);
  }
  constexpr size_t step = size_t{8} << 20;
  for (; !bytes.empty() && !stream.has_error(); bytes = bytes.substr(step)) {
    this->stream() << bytes.take_front(step);
    releasePages(bytes.take_front(step));
  }
}

Error OutputFile::close() {
  if (std::optional<llvm::raw_fd_ostream> &stream = Impl->stream) {
    Impl->guarded.reset();
    Impl->changedInput = findChangedFile();
    // A network file system may report a full disk only as the file is closed.
    if (Impl->temporary.empty())
      stream->flush();
    else
      stream->close();
    Impl->writeError = stream->error();
    // A stream that is destroyed with an error aborts.
    stream->clear_error();
    stream.reset();
  }
  if (Impl->changedInput)
    return makeError(*Impl->changedInput + ChangedFileMessage);
  return Impl->failure(Impl->writeError);
}

Error OutputFile::commit() {
  ANF_CHECK(close());
  if (Impl->temporary.empty())
    return Error::success();
  if (std::error_code error = fs::rename(Impl->temporary, Impl->destination))
    return Impl->failure(error);
  llvm::sys::DontRemoveFileOnSignal(std::exchange(Impl->temporary, {}));
  return Error::success();
}

Error checkWritable(StringRef path) {
  // The reader of a pipe would take a trial for the end of the output.
  if (namesOpenFile(path) ||
      (fs::exists(path) && !fs::is_regular_file(path) && !fs::is_directory(path)))
    return Error::success();
  return OutputFile::open(path).takeError();
}

Error writeFile(StringRef path, function_ref<Error(raw_ostream &)> write) {
  ANF_TRY(file, OutputFile::open(path));
  ANF_CHECK(write(file->stream()));
  return file->commit();
}

} // namespace anf
