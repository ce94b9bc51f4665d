#include "anf/Driver/OptMain.h"

#include "Checks.h"
#include "PassFlags.h"
#include "anf/Driver/PluginFlag.h"
#include "anf/File/ModelFile.h"
#include "anf/File/Tool.h"
#include "anf/IR/Verifier.h"

#include "llvm/Support/BuryPointer.h"

namespace anf {

namespace cl = llvm::cl;

namespace {

struct Options {
  cl::opt<std::string> input{cl::Positional, cl::desc("<model>"), cl::init("-")};
  cl::opt<std::string> output{"o", cl::value_desc("file"), cl::init("-"), cl::cat(toolOptions()),
                              cl::desc("Where to write; standard output by default.\n"
                                       "mindspore.load accepts only a name that ends in .mindir")};
  cl::opt<Format> emit{
      "emit", cl::desc("The output's format; by default, from its name"), cl::cat(toolOptions()),
      cl::values(clEnumValN(Format::MindIR, "mindir", "MindIR"),
                 clEnumValN(Format::Text, "text", "The .anf text form, which holds everything"),
                 clEnumValN(Format::Brief, "brief", "Shorter text, for reading"))};
  cl::opt<bool> verifyEach{"verify-each", cl::desc("Verify the model after each pass"),
                           cl::cat(toolOptions())};
  cl::opt<bool> verifyRunnable{"verify-runnable", cl::cat(toolOptions()),
                               cl::desc("Fail unless the output has a form that MindSpore runs")};
  cl::opt<bool> checkEquivalence{"check-equivalence", cl::cat(toolOptions()),
                                 cl::desc("Fail if a pass changes what the model means")};
  cl::opt<bool> allowUndecided{"allow-undecided", cl::cat(toolOptions()),
                               cl::desc("Only warn when that check is undecided")};
  cl::opt<uint64_t> seed{"check-seed", cl::cat(toolOptions()), cl::desc("Seed its paths")};
  cl::opt<unsigned> maxPaths{"check-max-paths", cl::init(EquivalenceOptions().maxPaths),
                             cl::cat(toolOptions()), cl::desc("The most paths to try")};
  cl::opt<unsigned> maxDepth{"check-max-depth", cl::init(EquivalenceOptions().maxDepth),
                             cl::cat(toolOptions()), cl::desc("The most tests on a path")};
  cl::opt<uint64_t> maxSteps{"check-max-steps", cl::init(EquivalenceOptions().maxSteps),
                             cl::cat(toolOptions()), cl::desc("The most steps on a path")};
};

struct VerifyEach final : Instrumentation {
  Error afterPass(const PassRun &run) override { return verify(run.module, VerifyLevel::Thorough); }
};

struct WarnOfLimits final : Instrumentation {
  void reachedLimit(StringRef passName, StringRef limit) override {
    reportWarning(passName + " " + limit);
  }
};

} // namespace

static Error withContext(const Twine &context, Error error) {
  return error ? makeError(context + llvm::toString(std::move(error))) : Error::success();
}

static Error optimise(const Options &options, PassManager &manager) {
  Expected<std::unique_ptr<Module>> read = readModel(options.input);
  if (!read)
    return read.takeError();
  // The process is about to end, which frees a large model faster than we can.
  Module &module = **read;
  llvm::BuryPointer(std::move(*read));

  if (Error error = manager.run(module))
    return error;
  if (!module.isAsRead())
    if (Error error = withContext("the passes left an invalid model: ", verify(module)))
      return error;
  if (options.verifyRunnable)
    if (Error error = withContext("MindSpore cannot run the model: ", verifyRunnable(module)))
      return error;
  Format format = options.emit.getNumOccurrences() ? options.emit : formatForPath(options.output);
  return writeModel(module, options.output, format);
}

int optMain(int argc, const char *const *argv, PassRegistry &registry) {
  Options options;
  PassFlags passFlags;
  if (Error error = loadRequestedPlugins(argc, argv, registry))
    return reportError(std::move(error));
  if (Error error = llvm::joinErrors(registry.takeErrors(), passFlags.create(registry)))
    return reportError(std::move(error));
  if (!parseCommandLine(argc, argv, "Runs passes on a MindIR model\n"))
    return 1;

  PassManager manager(registry);
  if (Error error = passFlags.addTo(manager))
    return reportError(std::move(error));
  manager.addInstrumentation(std::make_unique<WarnOfLimits>());
  if (options.checkEquivalence)
    manager.addInstrumentation(createEquivalenceCheck({.seed = options.seed,
                                                       .maxPaths = options.maxPaths,
                                                       .maxDepth = options.maxDepth,
                                                       .maxSteps = options.maxSteps},
                                                      options.allowUndecided));
  if (options.verifyEach)
    manager.addInstrumentation(std::make_unique<VerifyEach>());
  if (Error error = optimise(options, manager))
    return reportError(std::move(error));
  return 0;
}

} // namespace anf
