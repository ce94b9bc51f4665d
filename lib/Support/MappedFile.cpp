#include "anf/Support/MappedFile.h"

#include "Host.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"

#include <map>
#include <mutex>

#include "PageWindow.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace anf {

namespace {

/// Reading one byte may make a huge page resident.
constexpr uint64_t HugePageSize = uint64_t{2} << 20;

class MappedFile final : public llvm::MemoryBuffer {
public:
  MappedFile(StringRef name, int descriptor, const struct stat &status, const char *start);
  ~MappedFile() override;

  StringRef getBufferIdentifier() const override { return Name; }
  BufferKind getBufferKind() const override { return MemoryBuffer_MMap; }

  bool is(const struct stat &other) const {
    return Status.st_dev == other.st_dev && Status.st_ino == other.st_ino;
  }
  bool hasChanged() const;
  std::optional<FilePlace> placeOf(StringRef bytes) const;
  void release(StringRef bytes) const;
  void detachAllBut(ArrayRef<StringRef> views);
  void blank() const;

  /// It has changed, and `findChangedFile` is not to say so.
  bool IsSetAside = false;

private:
  std::string Name;
  struct stat Status;
  int Descriptor = -1;
  /// The pages that are still the file's, in order.
  SmallVector<StringRef, 1> Backed;
};

struct MappedFiles {
  MappedFile *holding(StringRef bytes) const;

  /// Recursive, for a handler of a crash.
  std::recursive_mutex mutex;
  std::map<const char *, MappedFile *> byStart;
};

} // namespace

/// Never destroyed, since a module may outlive it otherwise.
static MappedFiles &mappedFiles() {
  static auto *files = new MappedFiles;
  return *files;
}

MappedFile *MappedFiles::holding(StringRef bytes) const {
  auto after = byStart.upper_bound(bytes.begin());
  if (after == byStart.begin())
    return nullptr;
  MappedFile *file = std::prev(after)->second;
  return std::less_equal<>()(bytes.end(), file->getBufferEnd()) ? file : nullptr;
}

MappedFile::MappedFile(StringRef name, int descriptor, const struct stat &status, const char *start)
    : Name(name), Status(status) {
  init(start, start + status.st_size, /*RequiresNullTerminator=*/false);
  Backed = {getBuffer()};
  // A model may have more data files than a process may have open.
  constexpr int mostDescriptors = 128;
  if (descriptor < mostDescriptors)
    Descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  std::lock_guard lock(mappedFiles().mutex);
  mappedFiles().byStart[start] = this;
}

MappedFile::~MappedFile() {
  std::lock_guard lock(mappedFiles().mutex);
  mappedFiles().byStart.erase(getBufferStart());
  munmap(const_cast<char *>(getBufferStart()), getBufferSize());
  if (Descriptor >= 0)
    close(Descriptor);
}

static bool isSameTime(timespec a, timespec b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool MappedFile::hasChanged() const {
  if (Backed.empty())
    return false;
  struct stat now{};
  bool isInPlace = stat(Name.c_str(), &now) == 0 && is(now);
  if (!isInPlace && (Descriptor < 0 || fstat(Descriptor, &now) != 0))
    return false;
  if (now.st_size != Status.st_size || !isSameTime(now.st_mtim, Status.st_mtim))
    return true;
  // A writer can put the time of modification back, but not that of the last change of any kind.
  bool hasOtherCause = !isInPlace || now.st_nlink != Status.st_nlink ||
                       now.st_mode != Status.st_mode || now.st_uid != Status.st_uid ||
                       now.st_gid != Status.st_gid;
  return !hasOtherCause && !isSameTime(now.st_ctim, Status.st_ctim);
}

std::optional<FilePlace> MappedFile::placeOf(StringRef bytes) const {
  if (Descriptor < 0 || getBufferSize() < HugePageSize || Backed.empty())
    return std::nullopt;
  return FilePlace{Descriptor, static_cast<uint64_t>(bytes.begin() - getBufferStart()),
                   Status.st_blocks * S_BLKSIZE < Status.st_size};
}

void MappedFile::release(StringRef bytes) const {
  uint64_t begin = llvm::alignDown(bytes.begin() - getBufferStart(), HugePageSize);
  uint64_t end = llvm::alignTo(bytes.end() - getBufferStart(), HugePageSize);
  StringRef pages = getBuffer().slice(begin, end);
  // A private page would lose its contents.
  const auto *range =
      llvm::partition_point(Backed, [&](StringRef range) { return range.end() <= pages.begin(); });
  for (; range != Backed.end() && range->begin() < pages.end(); ++range) {
    const char *first = std::max(range->begin(), pages.begin());
    madvise(const_cast<char *>(first), std::min(range->end(), pages.end()) - first, MADV_DONTNEED);
  }
}

static void makePrivate(StringRef pages) {
  if (pages.empty())
    return;
  void *copy = mmap(nullptr, pages.size(), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (copy == MAP_FAILED)
    throw std::bad_alloc();
  std::memcpy(copy, pages.data(), pages.size());
  if (mremap(copy, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) ==
      MAP_FAILED) {
    munmap(copy, pages.size());
    throw std::bad_alloc();
  }
}

void MappedFile::detachAllBut(ArrayRef<StringRef> views) {
  // Each view that stays costs two of the 65,530 mappings that a process may have.
  size_t least = std::max<size_t>(size_t{64} << 10, getBufferSize() / 2048);
  uint64_t page = llvm::sys::Process::getPageSizeEstimate();
  Backed.clear();
  for (StringRef view : views)
    if (view.size() >= least && mappedFiles().holding(view) == this)
      Backed.push_back(getBuffer().slice(llvm::alignTo(view.begin() - getBufferStart(), page),
                                         llvm::alignDown(view.end() - getBufferStart(), page)));
  llvm::sort(Backed, [](StringRef a, StringRef b) { return a.begin() < b.begin(); });
  const char *next = getBufferStart();
  for (StringRef range : Backed) {
    makePrivate(StringRef(next, range.begin() - next));
    next = range.end();
  }
  makePrivate(StringRef(next, getBufferEnd() - next));
}

void MappedFile::blank() const {
  for (StringRef range : Backed)
    (void)mmap(const_cast<char *>(range.data()), range.size(), PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

/// Null unless it is a regular file that has not been read from.
static std::unique_ptr<llvm::MemoryBuffer> tryToMap(StringRef name, int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
      lseek(descriptor, 0, SEEK_CUR) != 0)
    return nullptr;
  void *start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED)
    return nullptr;
  return std::make_unique<MappedFile>(name, descriptor, status, static_cast<char *>(start));
}

llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> mapFile(StringRef path) {
  if (path == "-") {
    if (std::unique_ptr<llvm::MemoryBuffer> mapped = tryToMap("<stdin>", STDIN_FILENO))
      return mapped;
    return llvm::MemoryBuffer::getSTDIN();
  }
  int descriptor = -1;
  if (std::error_code error = llvm::sys::fs::openFileForRead(path, descriptor))
    return error;
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> buffer = tryToMap(path, descriptor);
  if (!*buffer)
    buffer = llvm::MemoryBuffer::getOpenFile(descriptor, path, /*FileSize=*/-1,
                                             /*RequiresNullTerminator=*/false);
  close(descriptor);
  return buffer;
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> mapTemporaryCopy(ArrayRef<StringRef> pieces) {
  llvm::SmallString<128> path;
  int descriptor = -1;
  std::error_code error = llvm::sys::fs::createTemporaryFile("anf", "data", descriptor, path);
  llvm::FileRemover remover(path, /*deleteIt=*/!error);
  if (!error) {
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    for (StringRef piece : pieces)
      file << piece;
    file.close();
    error = file.error();
    file.clear_error();
  }
  auto mapped = error ? error : mapFile(path);
  if (!mapped)
    return makeError("cannot write a temporary file: " + mapped.getError().message());
  return std::move(*mapped);
}

bool isMapped(StringRef path) {
  struct stat status{};
  if (stat(path.str().c_str(), &status) != 0)
    return false;
  std::lock_guard lock(mappedFiles().mutex);
  return llvm::any_of(mappedFiles().byStart, [&](auto &entry) { return entry.second->is(status); });
}

std::optional<StringRef> findChangedFile() {
  std::lock_guard lock(mappedFiles().mutex);
  std::optional<StringRef> first;
  // By name, since the order of addresses differs from run to run.
  for (const MappedFile *file : llvm::make_second_range(mappedFiles().byStart))
    if (!file->IsSetAside && file->hasChanged() && (!first || file->getBufferIdentifier() < *first))
      first = file->getBufferIdentifier();
  return first;
}

Error checkMappedFiles() {
  if (std::optional<StringRef> name = findChangedFile())
    return makeError(*name + ChangedFileMessage);
  return Error::success();
}

void detachFromFile(StringRef buffer, ArrayRef<StringRef> views) {
  std::lock_guard lock(mappedFiles().mutex);
  if (MappedFile *file = mappedFiles().holding(buffer))
    file->detachAllBut(views);
}

Error checkFilesOf(ArrayRef<StringRef> views) {
  std::lock_guard lock(mappedFiles().mutex);
  for (MappedFile *file : llvm::make_second_range(mappedFiles().byStart))
    file->IsSetAside = file->IsSetAside || file->hasChanged();
  for (StringRef view : views)
    if (const MappedFile *file = mappedFiles().holding(view); file && file->IsSetAside)
      return makeError(file->getBufferIdentifier() + ChangedFileMessage);
  return Error::success();
}

bool blankLostPages(const void *address) {
  std::lock_guard lock(mappedFiles().mutex);
  const MappedFile *faulted = mappedFiles().holding({static_cast<const char *>(address), 0});
  bool isOurs = false;
  for (MappedFile *file : llvm::make_second_range(mappedFiles().byStart)) {
    if (address ? file == faulted : file->hasChanged()) {
      file->blank();
      isOurs = true;
    }
  }
  return isOurs;
}

std::optional<FilePlace> findInFile(StringRef bytes) {
  std::lock_guard lock(mappedFiles().mutex);
  const MappedFile *file = mappedFiles().holding(bytes);
  return file ? file->placeOf(bytes) : std::nullopt;
}

void releasePages(StringRef bytes) {
  std::lock_guard lock(mappedFiles().mutex);
  if (const MappedFile *file = mappedFiles().holding(bytes))
    file->release(bytes);
}

void releaseMappedFiles() {
  std::lock_guard lock(mappedFiles().mutex);
  for (const MappedFile *file : llvm::make_second_range(mappedFiles().byStart))
    file->release(file->getBuffer());
}

void PageTrail::passed(StringRef bytes) {
  if (bytes.empty())
    return;
  auto address = [](const char *pointer) { return reinterpret_cast<uintptr_t>(pointer); };
  // Only a neighbour in the same file may join, or none of the range would be released.
  bool isNear = address(bytes.begin()) >= address(Resident.end()) &&
                address(bytes.end()) - address(Resident.begin()) <= 4 * HugePageSize;
  std::lock_guard lock(mappedFiles().mutex);
  const MappedFile *file = mappedFiles().holding(Resident);
  if (file && isNear && file == mappedFiles().holding(bytes)) {
    Resident = StringRef(Resident.begin(), bytes.end() - Resident.begin());
    return;
  }
  if (file)
    file->release(Resident);
  Resident = bytes;
}

} // namespace anf
