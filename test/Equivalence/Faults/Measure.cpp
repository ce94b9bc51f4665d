// anf-seed-faults: measures how many faults the equivalence check catches (docs/equivalence.md).
//
// Whether a fault changes a program's behaviour is decided by runs on real tensors alone.
#include "Faults.h"

#include "anf/Equivalence/Equivalence.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Generate/RandomProgram.h"
#include "anf/IR/Verify.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Pass/PassManager.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Passes.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/FormatVariadic.h"

using namespace anf;
namespace cl = llvm::cl;

namespace {

struct Tally {
  unsigned seeded = 0;
  unsigned changed = 0;
  /// Of those that changed. Either verdict fails the check.
  unsigned different = 0;
  unsigned undecided = 0;
  /// Of the others. The check explores paths that the runs did not take.
  unsigned flagged = 0;

  unsigned missed() const { return changed - different - undecided; }
  void add(bool hasChanged, Verdict verdict) {
    ++seeded;
    changed += hasChanged;
    different += hasChanged && verdict == Verdict::Different;
    undecided += hasChanged && verdict == Verdict::Undecided;
    flagged += !hasChanged && verdict != Verdict::Equivalent;
  }
};

/// None for a run that failed.
using RunOutcome = std::optional<RunResult>;

} // namespace

static constexpr unsigned NumInputs = 16;
static constexpr unsigned NumSchedules = 6;
static constexpr const char *RowFormat = "{0,-20}{1,8}{2,9}{3,11}{4,11}{5,8}{6,15}\n";

static bool agree(const RunOutcome &a, const RunOutcome &b) {
  return a && b ? !findDifference(*a, *b) : !a && !b;
}

static RunOutcome runOnce(const Module &module, uint64_t input, uint64_t schedule) {
  Expected<RunResult> result = run(module, llvm::cantFail(randomInputs(module, input)),
                                   {.seed = input, .maxSteps = 100'000, .scheduleSeed = schedule});
  return llvm::errorToBool(result.takeError()) ? std::nullopt : RunOutcome(std::move(*result));
}

/// Whether on some input, and in some schedule, the mutant does what the original does not. Where
/// unordered calls share a generator, the original's outcome itself depends on the schedule, and
/// then every outcome of the mutant must be new.
static bool changesBehaviour(const Module &original, const Module &mutant) {
  for (unsigned input = 0; input < NumInputs; ++input) {
    std::vector<RunOutcome> expected = {runOnce(original, input, 0)};
    unsigned numNew = 0;
    for (unsigned schedule = 0; expected.front() && schedule < NumSchedules; ++schedule) {
      RunOutcome actual = runOnce(mutant, input, schedule);
      if (agree(expected.front(), actual))
        continue;
      while (expected.size() < 4 * NumSchedules)
        expected.push_back(runOnce(original, input, expected.size()));
      numNew += llvm::none_of(expected, [&](const RunOutcome &old) { return agree(old, actual); });
    }
    auto isUsual = [&](const RunOutcome &outcome) { return agree(expected.front(), outcome); };
    if (numNew == NumSchedules || (numNew != 0 && llvm::all_of(expected, isUsual)))
      return true;
  }
  return false;
}

static void printRow(StringRef name, const Tally &tally) {
  llvm::outs() << llvm::formatv(RowFormat, name, tally.seeded, tally.changed, tally.different,
                                tally.undecided, tally.missed(), tally.flagged);
}

namespace {

class Measurement {
public:
  Measurement(PassManager &passes, StringRef keep)
      : Passes(passes), Keep(keep), Tallies(allFaults().size()) {}

  void checkPasses(uint64_t seed);
  void checkFaults(uint64_t seed);
  /// These return whether the figures are good enough.
  bool reportFaults() const;
  bool reportPasses(unsigned numPrograms) const;

private:
  std::unique_ptr<Module> makeProgram(uint64_t seed, bool runsPasses);
  void complain(uint64_t seed, StringRef what, const Module &module,
                const EquivalenceReport &report);

  PassManager &Passes;
  StringRef Keep;
  llvm::ExitOnError OrExit{"anf-seed-faults: "};
  std::vector<Tally> Tallies;
  Tally Total;
  unsigned FalseAlarms = 0;
};

} // namespace

std::unique_ptr<Module> Measurement::makeProgram(uint64_t seed, bool runsPasses) {
  std::unique_ptr<Module> module = generateRandomProgram({.seed = seed});
  if (runsPasses)
    OrExit(Passes.run(*module));
  return module;
}

void Measurement::complain(uint64_t seed, StringRef what, const Module &module,
                           const EquivalenceReport &report) {
  llvm::outs() << "seed " << seed << ", " << what << ": " << report.summary() << "\n";
  if (Keep.empty())
    return;
  std::string stem = (Keep + "/" + Twine(seed)).str();
  OrExit(writeModel(*makeProgram(seed, /*runsPasses=*/false), stem + ".mindir"));
  OrExit(writeModel(module, (stem + " " + what + ".mindir").str()));
}

void Measurement::checkPasses(uint64_t seed) {
  std::unique_ptr<Module> rewritten = makeProgram(seed, /*runsPasses=*/true);
  EquivalenceReport report = checkEquivalence(*makeProgram(seed, /*runsPasses=*/false), *rewritten);
  if (report.verdict != Verdict::Equivalent) {
    ++FalseAlarms;
    complain(seed, "no fault", *rewritten, report);
  }
}

void Measurement::checkFaults(uint64_t seed) {
  std::unique_ptr<Module> original = makeProgram(seed, /*runsPasses=*/false);
  std::unique_ptr<Module> rewritten = makeProgram(seed, /*runsPasses=*/true);
  for (auto [fault, tally] : llvm::zip(allFaults(), Tallies))
    // The passes may leave no place for a fault: they remove most captures, for one.
    for (bool runsPasses : {true, false}) {
      std::unique_ptr<Module> mutant = makeProgram(seed, runsPasses);
      std::mt19937_64 random(seed);
      if (!fault.seed(*mutant, random) || llvm::errorToBool(verify(*mutant)))
        continue;
      // Passes renumber the generators that have no seed, so the runs start from their output.
      bool hasChanged = changesBehaviour(runsPasses ? *rewritten : *original, *mutant);
      EquivalenceReport report = checkEquivalence(*original, *mutant);
      tally.add(hasChanged, report.verdict);
      Total.add(hasChanged, report.verdict);
      if (hasChanged && report.verdict == Verdict::Equivalent)
        complain(seed, fault.name, *mutant, report);
      break;
    }
}

bool Measurement::reportFaults() const {
  llvm::outs() << llvm::formatv(RowFormat, "fault", "seeded", "changed", "different", "undecided",
                                "missed", "also flagged");
  for (auto [fault, tally] : llvm::zip(allFaults(), Tallies))
    printRow(fault.name, tally);
  printRow("all", Total);
  double rate = 100.0 * (Total.changed - Total.missed()) / std::max(Total.changed, 1U);
  llvm::outs() << llvm::formatv("caught {0:f2}% of the faults that changed behaviour\n", rate);
  return rate >= 99;
}

bool Measurement::reportPasses(unsigned numPrograms) const {
  llvm::outs() << FalseAlarms << " false alarms in " << numPrograms << " programs\n";
  return FalseAlarms == 0;
}

int main(int argc, char **argv) {
  cl::cat category(toolOptions());
  cl::opt<unsigned> numPrograms("programs", cl::init(100), category,
                                cl::desc("How many programs to seed each kind of fault into"));
  cl::opt<uint64_t> firstSeed("first-seed", category, cl::desc("The seed of the first program"));
  cl::opt<std::string> pipeline("passes", cl::init("inline-partials,dce"), category,
                                cl::desc("Run these before the fault, and check them without it"));
  cl::opt<bool> noFaults("no-faults", category, cl::desc("Only count the false alarms"));
  cl::opt<std::string> keep("keep", cl::value_desc("folder"), category,
                            cl::desc("Save the programs that the check gets wrong"));
  if (!parseCommandLine(argc, argv, "Seeds faults into random programs\n"))
    return 1;

  PassRegistry registry;
  registerBuiltinPasses(registry);
  PassManager passes(registry);
  if (Error error = passes.addPipeline(pipeline))
    return reportError(std::move(error));

  Measurement measurement(passes, keep);
  for (uint64_t seed = firstSeed; seed < firstSeed + numPrograms; ++seed) {
    measurement.checkPasses(seed);
    if (!noFaults)
      measurement.checkFaults(seed);
  }
  bool catchesEnough = noFaults || measurement.reportFaults();
  return measurement.reportPasses(numPrograms) && catchesEnough ? 0 : 1;
}
