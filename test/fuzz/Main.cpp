// Stands in for libFuzzer in an ordinary build, and takes the same flags. It runs each input that
// it is given, and then mutants of them. It sees no coverage, so a seed gives the same run.
#include "Mutator.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

#include <chrono>
#include <csignal>

#include <unistd.h>

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv);
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

using namespace anf;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

static llvm::ExitOnError ExitOnError("anf-fuzz: ", 2);

static std::vector<std::string> readInputs(ArrayRef<std::string> paths) {
  std::vector<std::string> files;
  for (const std::string &path : paths) {
    if (!fs::is_directory(path))
      files.push_back(path);
    std::error_code error;
    for (fs::directory_iterator at(path, error), end; !error && at != end; at.increment(error))
      files.push_back(at->path());
  }
  llvm::sort(files);
  std::vector<std::string> inputs;
  for (const std::string &file : files) {
    auto buffer = llvm::MemoryBuffer::getFile(file);
    if (!buffer)
      ExitOnError(llvm::createFileError(file, buffer.getError()));
    inputs.push_back((*buffer)->getBuffer().str());
  }
  return inputs;
}

namespace {
/// The input that is running, which is saved if the process dies.
struct Suspect {
  static void save(void *self) {
    auto &suspect = *static_cast<Suspect *>(self);
    std::error_code error;
    llvm::raw_fd_ostream(suspect.path, error).write(suspect.bytes.data(), suspect.bytes.size());
    llvm::errs() << "anf-fuzz: the input is in " << suspect.path << "\n";
  }
  std::string path;
  std::vector<char> bytes;
};
} // namespace

int main(int argc, char **argv) {
  cl::opt<std::string> target("target", cl::desc("What to fuzz"));
  cl::opt<uint64_t> runs("runs", cl::desc("How many mutants to run"));
  cl::opt<uint64_t> seed("seed", cl::desc("Chooses the mutants"));
  cl::opt<unsigned> seconds("max_total_time", cl::desc("Run mutants for this many seconds"));
  cl::opt<unsigned> timeout("timeout", cl::init(60), cl::desc("The seconds that one may take"));
  cl::opt<std::string> prefix("artifact_prefix", cl::desc("Where to save one that fails"));
  cl::list<std::string> paths(cl::Positional, cl::OneOrMore, cl::desc("<files or folders>"));
  cl::ParseCommandLineOptions(argc, argv);
  LLVMFuzzerInitialize(&argc, &argv);
  std::vector<std::string> inputs = readInputs(paths);
  if (inputs.empty())
    ExitOnError(makeError("there are no inputs"));

  static Suspect suspect{prefix + "crash-" + target};
  llvm::sys::AddSignalHandler(Suspect::save, &suspect);
  llvm::sys::PrintStackTraceOnErrorSignal(argv[0]);
  std::signal(SIGALRM, [](int) { std::abort(); });
  auto run = [&](StringRef input) {
    // With no slack after it, so that AddressSanitizer sees a read past the end.
    suspect.bytes = std::vector<char>(input.begin(), input.end());
    alarm(timeout);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t *>(suspect.bytes.data()), input.size());
  };
  llvm::for_each(inputs, run);

  fuzz::Mutator mutator(seed);
  auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  for (uint64_t done = 0; done < runs || std::chrono::steady_clock::now() < end; ++done)
    run(mutator.mutant(inputs));
  return 0;
}
