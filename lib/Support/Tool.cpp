#include "anf/Support/Tool.h"

#include "anf/Support/MappedFile.h"
#include "anf/Version.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <malloc.h>
#include <new>

#include "ClosedPipe.h"
#include "Host.h"
#include "HugePages.h"
#include <sys/resource.h>
#include <unistd.h>

namespace anf {

static std::string &toolName() {
  static std::string name = "anf";
  return name;
}

llvm::cl::OptionCategory &toolOptions() {
  static llvm::cl::OptionCategory category("Options");
  return category;
}

void nameTool(StringRef argv0) { toolName() = llvm::sys::path::filename(argv0).str(); }

static int FailureCode = 1;

/// For where no error can be returned, and nothing allocated. Removes unfinished output.
[[noreturn]] static void giveUp(StringRef cause, StringRef file = "") {
  for (StringRef text :
       {StringRef(toolName()), StringRef(": error: "), file, cause, StringRef("\n")})
    if (write(STDERR_FILENO, text.data(), text.size()) < 0)
      break;
  llvm::sys::RunInterruptHandlers();
  _exit(FailureCode);
}

/// Bytes are checked once and decoded later, so a change to them can cause any crash.
static void giveUpIfInputChanged(void * = nullptr) {
  if (std::optional<StringRef> name = findChangedFile())
    giveUp(ChangedFileMessage, *name);
}

static void installMemoryHandlers() {
  std::set_new_handler([] { giveUp("out of memory"); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { giveUp("out of memory"); });
  // Inputs are mapped, so this is how a failed read arrives.
  std::signal(SIGBUS, [](int) {
    giveUpIfInputChanged();
    giveUp("an input file became unreadable while in use");
  });
}

static void installSignalHandlers(StringRef argv0) {
  // A limit on file size then fails the write, and is reported like a full disk.
  SmallVector<int> ignored{SIGXFSZ};
  // Under nohup, LLVM's handler would remove the output of a run that then goes on.
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    if (struct sigaction now{}; sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_IGN)
      ignored.push_back(signal);
  llvm::sys::AddSignalHandler(giveUpIfInputChanged, nullptr);
  llvm::sys::PrintStackTraceOnErrorSignal(argv0);
  for (int signal : ignored)
    std::signal(signal, SIG_IGN);
}

/// Faulting in small pages is a third of a short run. glibc asks for huge ones only if the
/// environment says so, so this grows the heap at once, and marks it. It costs only address space.
static void putHeapOnHugePages() {
  constexpr size_t size = size_t{2} << 30;
  // A small model stays below this, and does not pay for a huge page.
  constexpr size_t smallPart = size_t{1} << 20;
  constexpr int usualMostMappings = 65536;
  for (auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
      return;
  if (LLVM_ADDRESS_SANITIZER_BUILD || mallopt(M_ARENA_MAX, 1) == 0)
    return;
  keepFreedMemory();
  if (auto *block = static_cast<char *>(std::malloc(size))) {
    askForHugePages(block + smallPart, size - smallPart);
    std::free(block);
  }
  mallopt(M_MMAP_MAX, usualMostMappings);
}

bool parseCommandLine(int argc, const char *const *argv, StringRef overview, int failureCode) {
  FailureCode = failureCode;
  nameTool(argv[0]);
  takeSignalsFromHost();
  installSignalHandlers(argv[0]);
  installMemoryHandlers();
  putHeapOnHugePages();
  // LLVM's own options are those with no category of their own.
  for (auto &entry : llvm::cl::getRegisteredOptions())
    if (entry.second->Categories.front() == &llvm::cl::getGeneralCategory())
      entry.second->setHiddenFlag(llvm::cl::ReallyHidden);
  llvm::cl::SetVersionPrinter([](raw_ostream &out) {
    out << toolName() << " " ANF_VERSION "\nTakes plugins built for " ANF_PLUGIN_ABI "\n";
  });
  // LLVM prints the help and exits by itself, and would take a closed pipe for a fatal error.
  std::signal(SIGPIPE, SIG_DFL);
  bool isParsed = llvm::cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs());
  std::signal(SIGPIPE, SIG_IGN);
  return isParsed;
}

void keepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

int reportError(Error error, int exitCode) {
  std::string message = llvm::toString(std::move(error));
  // As if SIGPIPE had ended it.
  if (WasOutputPipeClosed)
    return 128 + SIGPIPE;
  // Whatever else went wrong may only follow from this.
  if (Error cause = checkMappedFiles())
    message = llvm::toString(std::move(cause));
  llvm::WithColor::error(messages(), toolName()) << message << "\n";
  return exitCode;
}

void reportWarning(const Twine &message) {
  llvm::WithColor::warning(messages(), toolName()) << message << "\n";
}

void reportNote(const Twine &message) {
  llvm::WithColor::note(messages(), toolName()) << message << "\n";
}

} // namespace anf
