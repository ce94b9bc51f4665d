// anf-property-test: every pass, and random pipelines, on random programs (docs/testing-tools.md).
#include "Properties.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Generate/RandomProgram.h"
#include "anf/Pass/PassManager.h"
#include "anf/Passes/Passes.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

#include <random>

using namespace anf;
using namespace anf::property;
namespace cl = llvm::cl;

namespace {

struct Options {
  cl::cat category{toolOptions()};
  cl::list<std::string> models{cl::Positional, cl::desc("<models to use instead>")};
  cl::opt<uint64_t> seeds{"seeds", cl::init(100), cl::value_desc("N"), category,
                          cl::desc("How many random programs (default: 100)")};
  cl::opt<uint64_t> firstSeed{"first-seed", cl::value_desc("N"), category,
                              cl::desc("The seed of the first (default: 0)")};
  cl::opt<unsigned> nodes{"nodes", cl::value_desc("N"), category,
                          cl::desc("About how many nodes in each (default: as the seed decides)")};
  cl::list<std::string> pipelines{"passes", cl::value_desc("pipeline"), category,
                                  cl::desc("Test only this pipeline; may be repeated")};
  cl::opt<unsigned> randomPipelines{
      "random-pipelines", cl::init(3), cl::value_desc("N"), category,
      cl::desc("How many on each program, unless --passes is given (default: 3)")};
  cl::opt<bool> equivalenceOnly{"equivalence-only", category,
                                cl::desc("Only verify and check equivalence, for a long sweep")};
  cl::opt<bool> runsOnly{"runs-only", category,
                         cl::desc("Only verify and compare in the interpreter, for a long sweep")};
  cl::opt<bool> idempotent{"idempotent", category,
                           cl::desc("A second run of a pass, or of --passes, must change nothing")};
  cl::opt<bool> allowUndecided{"allow-undecided", category,
                               cl::desc("Accept an undecided equivalence check")};
  cl::opt<bool> trustAnalyses{"no-verify-analyses", category,
                              cl::desc("Do not check the cached analyses after each rewrite")};
  cl::opt<unsigned> maxFailures{"max-failures", cl::init(5), cl::value_desc("N"), category,
                                cl::desc("Stop after this many failures (default: 5)")};
  cl::opt<bool> faultyPasses{"faulty-passes", cl::Hidden, category,
                             cl::desc("Register passes that are wrong on purpose")};
};

/// A subject, and the shell's words for it.
struct Case {
  Subject subject;
  std::string path;
  /// The command that writes `path`, if it does not exist.
  std::string setup;
  /// The arguments that make this program test nothing else.
  std::string selection;
};

struct Tally {
  uint64_t runs = 0;
  uint64_t changed = 0;
  uint64_t refused = 0;
  uint64_t failed = 0;
};

class Sweep {
public:
  Sweep(const Options &options, const PassRegistry &registry);
  Error run();

private:
  Expected<Case> generate(uint64_t seed) const;
  std::string randomPipeline(std::mt19937_64 &random) const;
  std::string commandsFor(const Case &test, StringRef pipeline) const;
  void check(const Case &test, StringRef pipeline, bool isRandom);
  Error checkAll(const Case &test);
  bool isFinished() const { return NumFailures >= std::max<unsigned>(Given.maxFailures, 1); }

  const Options &Given;
  const PassRegistry &Registry;
  std::vector<std::string> Pipelines;
  /// What random pipelines are made of. The rest would keep them from being compared.
  std::vector<std::string> Comparable;
  llvm::MapVector<StringRef, Tally> Tallies;
  uint64_t NumFailures = 0;
};

} // namespace

/// How to reproduce what is being checked now, for a crash to print.
static std::string &currentCommands() {
  static std::string commands;
  return commands;
}

static std::string shellWord(StringRef text) {
  std::string word;
  llvm::raw_string_ostream stream(word);
  llvm::sys::printArg(stream, text, text.find_first_of("(){}<>'&;|*?") != StringRef::npos);
  return word;
}

Sweep::Sweep(const Options &options, const PassRegistry &registry)
    : Given(options), Registry(registry),
      Pipelines(options.pipelines.begin(), options.pipelines.end()) {
  if (!Pipelines.empty())
    return;
  for (const PassInfo *info : registry.all()) {
    if (info->has(PassInfo::NeedsOptions))
      continue;
    Pipelines.push_back(info->name);
    if (!info->has(PassInfo::ChangesInterface))
      Comparable.push_back(info->name);
  }
}

Expected<Case> Sweep::generate(uint64_t seed) const {
  // Only runnable programs can stop being so, only those without random operators can be run side
  // by side, and those without effects leave passes most room.
  RandomProgramOptions options{.seed = seed,
                               .nodes = Given.nodes,
                               .runnable = seed % 3 == 1,
                               .randomOperators = seed % 4 < 2 && !Given.runsOnly,
                               .effects = seed % 4 != 3};
  std::string size = Given.nodes ? " --nodes=" + std::to_string(Given.nodes) : "";
  Case test{.path = "r.mindir"};
  test.setup = llvm::formatv("anf-gen --random --seed={0}{1}{2}{3} -o {4}", seed, size,
                             options.runnable ? " --runnable" : "",
                             !options.effects           ? " --no-effects"
                             : !options.randomOperators ? " --no-random-ops"
                                                        : "",
                             test.path);
  test.selection = llvm::formatv("--first-seed={0} --seeds=1{1}", seed, size);
  if (Given.runsOnly)
    test.selection += " --runs-only";
  currentCommands() = "  " + test.setup + "\n";
  std::unique_ptr<Module> program = generateRandomProgram(options);
  if (Error error = options.runnable ? checkRunnable(*program) : Error::success())
    return withContext(test.setup, std::move(error));
  Expected<std::string> bytes = toMindIR(*program);
  if (!bytes)
    return bytes.takeError();
  test.subject = {[bytes = std::move(*bytes)] { return fromBytes(bytes); }, seed,
                  /*isGenerated=*/true};
  return test;
}

std::string Sweep::randomPipeline(std::mt19937_64 &random) const {
  // The engine is the same everywhere, but the standard distributions are not.
  std::vector<StringRef> passes(2 + random() % 5);
  for (StringRef &pass : passes)
    pass = Comparable[random() % Comparable.size()];
  std::string pipeline = llvm::join(passes, ",");
  return random() % 4 == 0 ? "fixpoint{max=2}(" + pipeline + ")" : pipeline;
}

std::string Sweep::commandsFor(const Case &test, StringRef pipeline) const {
  std::string passes = "--passes=" + shellWord(pipeline);
  return llvm::formatv("  anf-property-test {0} {1}{2}\n{3}"
                       "  anf-opt {4} {1} --verify-each --check-equivalence --check-seed={5} "
                       "--verify-analyses -o out.mindir\n",
                       test.selection, passes, Given.idempotent ? " --idempotent" : "",
                       test.setup.empty() ? "" : "  " + test.setup + "\n", test.path,
                       test.subject.seed);
}

void Sweep::check(const Case &test, StringRef pipeline, bool isRandom) {
  if (isFinished())
    return;
  currentCommands() = commandsFor(test, pipeline);
  const PassInfo *pass = Registry.find(pipeline);
  bool mustSettle = (Given.idempotent && !isRandom) || (pass && pass->has(PassInfo::Settles));
  Expected<Result> result = checkPipeline(Registry, pipeline, test.subject,
                                          {.allowUndecided = Given.allowUndecided,
                                           .idempotent = mustSettle,
                                           .equivalenceOnly = Given.equivalenceOnly,
                                           .runsOnly = Given.runsOnly,
                                           .verifiesAnalyses = !Given.trustAnalyses});
  Tally &tally = Tallies[isRandom ? "(random pipelines)" : pipeline];
  ++tally.runs;
  if (result) {
    tally.changed += *result == Result::Changed;
    tally.refused += *result == Result::Refused;
    return;
  }
  ++tally.failed;
  ++NumFailures;
  llvm::outs() << "FAILED: " << StringRef(llvm::toString(result.takeError())).rtrim()
               << "\nTo reproduce:\n"
               << currentCommands() << "\n";
  llvm::outs().flush();
}

Error Sweep::checkAll(const Case &test) {
  Expected<std::unique_ptr<Module>> module = test.subject.read();
  if (Error error = module ? checkRoundTrips(**module) : module.takeError())
    return withContext(test.setup.empty() ? test.path : test.setup, std::move(error));
  for (const std::string &pipeline : Pipelines)
    check(test, pipeline, /*isRandom=*/false);
  std::mt19937_64 random(test.subject.seed);
  for (unsigned count = 0; count < Given.randomPipelines && !Comparable.empty(); ++count)
    check(test, randomPipeline(random), /*isRandom=*/true);
  return Error::success();
}

Error Sweep::run() {
  for (const std::string &pipeline : Pipelines)
    if (Error error = PassManager(Registry).addPipeline(pipeline))
      return error;
  uint64_t count = Given.models.empty() ? Given.seeds : Given.models.size();
  if (count == 0)
    return makeError("--seeds must be at least 1");

  for (uint64_t index = 0; index < count && !isFinished(); ++index) {
    uint64_t seed = Given.firstSeed + index;
    auto fromFile = [&](const std::string &path) {
      return Case{.subject = {[path] { return readModel(path); }, seed},
                  .path = shellWord(path),
                  .selection = shellWord(path) + " --first-seed=" + std::to_string(seed)};
    };
    Expected<Case> test = Given.models.empty() ? generate(seed) : fromFile(Given.models[index]);
    if (Error error = test ? checkAll(*test) : test.takeError())
      return error;
  }

  const char *row = "{0,8} {1,8} {2,8} {3,8}  {4}\n";
  llvm::outs() << llvm::formatv(row, "runs", "changed", "refused", "failed", "pipeline");
  for (const auto &[name, tally] : Tallies)
    llvm::outs() << llvm::formatv(row, tally.runs, tally.changed, tally.refused, tally.failed,
                                  name);
  llvm::outs().flush();
  return NumFailures ? makeError(Twine(NumFailures) + " of the runs failed") : Error::success();
}

int main(int argc, char **argv) {
  Options options;
  if (!parseCommandLine(argc, argv, "Checks that passes keep their promises on random programs\n"))
    return 1;
  llvm::sys::AddSignalHandler(
      [](void *) { llvm::errs() << "To reproduce the crash:\n"
                                << currentCommands(); }, nullptr);
  PassRegistry registry;
  registerBuiltinPasses(registry);
  if (options.faultyPasses)
    registerFaultyPasses(registry);
  Error error = registry.takeErrors();
  if (!error)
    error = Sweep(options, registry).run();
  return error ? reportError(std::move(error)) : 0;
}
