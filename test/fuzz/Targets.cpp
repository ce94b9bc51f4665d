// libFuzzer's entry points. One program holds all the targets, and `--target=NAME` chooses.
// Refusing an input is fine. What is accepted must survive every writer, and be read back.
#include "Fields.h"
#include "anf/Formats/Npy.h"

#include "anf/Equivalence/Equivalence.h"
#include "anf/Formats/Dot/Reader.h"
#include "anf/Formats/Dot/Writer.h"
#include "anf/Formats/MindIR/Reader.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/Formats/Text/Parser.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Verify.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Pass/PassManager.h"
#include "anf/Passes/Passes.h"

namespace anf::fuzz {

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

static void require(Error error) {
  if (!error)
    return;
  llvm::errs() << "anf-fuzz: " << llvm::toString(std::move(error)) << "\n";
  std::abort();
}

static const PassRegistry &registry() {
  static const PassRegistry builtins = [] {
    PassRegistry passes;
    registerBuiltinPasses(passes);
    return passes;
  }();
  return builtins;
}

static std::unique_ptr<Module> requireValid(Expected<std::unique_ptr<Module>> module) {
  require(module.takeError());
  require(verify(**module, VerifyLevel::Thorough));
  return std::move(*module);
}

static void checkRoundTrips(const Module &module) {
  auto toMindIR = [](const Module &written) {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    require(writeMindIR(written, stream));
    return bytes;
  };
  std::string bytes = toMindIR(module), text;
  auto reread = requireValid(readMindIR(llvm::MemoryBuffer::getMemBuffer(bytes, "MindIR", false)));
  if (toMindIR(*reread) != bytes)
    require(makeError("a trip through MindIR changes the model"));
  llvm::raw_string_ostream stream(text);
  printText(*reread, stream);
  // Text keeps every field, but not how an odd writer laid them out.
  if (canonical(toMindIR(*requireValid(parseText({text, "text"})))) != canonical(bytes))
    require(makeError("a trip through text changes the model"));
}

static bool checkModel(Expected<std::unique_ptr<Module>> module) {
  if (llvm::errorToBool(module.takeError()) || llvm::errorToBool(verify(**module)))
    return false;
  require(verify(**module, VerifyLevel::Thorough));
  llvm::consumeError(verifyRunnable(**module));
  printText(**module, llvm::nulls(), {.brief = true});
  require(writeDot(**module, llvm::nulls()));
  checkRoundTrips(**module);
  return true;
}

static bool fuzzNpy(Buffer input) {
  Expected<Tensor> tensor = parseNpy(std::move(input));
  if (llvm::errorToBool(tensor.takeError()))
    return false;
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  writeNpy(*tensor, stream);
  Expected<Tensor> reread = parseNpy(llvm::MemoryBuffer::getMemBufferCopy(bytes));
  require(reread.takeError());
  require(*reread == *tensor ? Error::success() : makeError("a trip through .npy changes it"));
  return true;
}

static bool fuzzPipeline(Buffer input) {
  PassManager manager(registry());
  if (llvm::errorToBool(manager.addPipeline(input->getBuffer())))
    return false;
  PassManager again(registry());
  require(manager.empty() ? Error::success() : again.addPipeline(manager.str()));
  require(again.str() == manager.str() ? Error::success() : makeError("its print means another"));
  return true;
}

static bool fuzzOptimize(Buffer input) {
  auto read = [&] {
    return looksBinary(input->getBuffer())
               ? readMindIR(llvm::MemoryBuffer::getMemBuffer(*input, false))
               : parseText(*input);
  };
  Expected<std::unique_ptr<Module>> module = read();
  if (llvm::errorToBool(module.takeError()) || llvm::errorToBool(verify(**module)) ||
      (*module)->info().littleEndian == false)
    return false;
  PassManager manager(registry());
  manager.setReportStream(llvm::nulls());
  require(manager.addPass("O"));
  require(manager.run(**module));
  if (Error error = verify(**module)) {
    require(llvm::handleErrors(std::move(error), [](const BadCalls &) {}));
    return false;
  }
  require(verify(**module, VerifyLevel::Thorough));
  checkRoundTrips(**module);
  // The verdict is not judged, since passes trust the types of a model, and a mutant's may lie.
  checkEquivalence(*llvm::cantFail(read()), **module,
                   {.maxPaths = 2, .maxDepth = 8, .maxSteps = 1000, .allowNumeric = false});
  return true;
}

/// Returns whether the input was accepted.
using Target = bool (*)(Buffer);
static constexpr std::pair<llvm::StringLiteral, Target> Targets[] = {
    {"mindir", [](Buffer input) { return checkModel(readMindIR(std::move(input))); }},
    {"text", [](Buffer input) { return checkModel(parseText(*input)); }},
    {"dot", [](Buffer input) { return checkModel(readDotDump(*input)); }},
    {"npy", fuzzNpy},
    {"pipeline", fuzzPipeline},
    {"optimize", fuzzOptimize},
};

static Target Chosen = nullptr;
static size_t NumAccepted = 0, NumRefused = 0;

} // namespace anf::fuzz

using namespace anf;
using namespace anf::fuzz;

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef flag : ArrayRef<char *>(*argv, *argc))
    for (auto [name, target] : Targets)
      if (flag == ("--target=" + name).str())
        Chosen = target;
  if (!Chosen) {
    llvm::errs() << "anf-fuzz: give --target=NAME, one of:";
    for (auto [name, target] : Targets)
      llvm::errs() << ' ' << name;
    llvm::errs() << '\n';
    std::exit(2);
  }
  // A target that accepts hardly anything tests only its first checks.
  std::atexit([] { std::printf("%zu accepted, %zu refused\n", NumAccepted, NumRefused); });
  return 0;
}

/// What Graphviz's parser allocates is not ours to free when it gives up on a text.
extern "C" const char *__lsan_default_suppressions() { return "leak:libcgraph\nleak:libcdt\n"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  // The name is of no folder, so that no external data is found beside it.
  ++(Chosen(llvm::MemoryBuffer::getMemBuffer(bytes, "/dev/null/input", false)) ? NumAccepted
                                                                               : NumRefused);
  return 0;
}
