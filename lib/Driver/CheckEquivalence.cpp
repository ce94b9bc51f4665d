// --check-equivalence: compares the model after each pass with a copy made before it.
#include "Feature.h"
#include "anf/Equivalence/Equivalence.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/IR/Verify.h"
#include "anf/Ops/Fact.h"
#include "anf/Support/Tool.h"
#include "llvm/Support/Format.h"

namespace anf {

/// Gives the inputs of `before` their types in `after`. False if one allows a value that it did
/// not.
static bool narrowInputs(Graph &before, const Graph &after) {
  for (auto [old, current] : llvm::zip(before.parameters(), after.parameters())) {
    if (!fitsType(current->type(), old->type()))
      return false;
    old->setType(current->type());
  }
  return true;
}

namespace {

class EquivalenceCheck final : public Feature {
public:
  bool isWanted() const override { return Wanted; }

  Error start(const Job &) override {
    keepFreedMemory();
    return Error::success();
  }

  Error finish(const Module *) override {
    if (NumPassed == 0 && NumOthers == 0) {
      TheJob->passedChecks.emplace_back("equivalence: no pass changed the model");
      return Error::success();
    }
    std::string line = "equivalence: " + std::to_string(NumPassed) + " of " +
                       std::to_string(NumPassed + NumOthers) + " changes shown to hold";
    llvm::raw_string_ostream stream(line);
    if (Worst.tolerance != 0)
      stream << llvm::format("; largest error %.2g of the largest element, tolerance %g",
                             Worst.error, Worst.tolerance);
    else if (NumPassed != 0)
      stream << "; exactly, with no tolerance";
    TheJob->passedChecks.push_back(stream.str());
    return Error::success();
  }

  Error beforePass(const PassRun &run) override {
    // One copy serves until a pass changes something.
    if (Before || run.info.has(PassInfo::ChangesInterface))
      return Error::success();
    return copyModule(run.module).moveInto(Before);
  }

  Error afterPass(const PassRun &run) override {
    if (!run.changed)
      return Error::success();
    std::unique_ptr<Module> before = std::move(Before);
    // The interpreter needs a valid module, and so does the next copy.
    ANF_CHECK(verify(run.module));
    if (run.info.has(PassInfo::ChangesInterface) ||
        (run.info.has(PassInfo::RetypesInputs) &&
         !narrowInputs(before->main(), run.module.main()))) {
      ++NumOthers;
      reportNote(run.info.name + " changes the model's interface, so it is not checked");
      return Error::success();
    }
    bool mayFreeze = run.info.has(PassInfo::FreezesWeights);
    EquivalenceReport report = compare(*before, run.module, mayFreeze);
    if (report.verdict != Verdict::Equivalent && !mayFreeze && !before->weights().empty())
      if (EquivalenceReport frozen = compare(*before, run.module, /*mayFreeze=*/true);
          frozen.verdict == Verdict::Equivalent && frozen.frozenWeights)
        return makeError("it takes weights for constants, which needs the trait "
                         "PassInfo::FreezesWeights\n" +
                         report.explanation);
    return judge(run, report);
  }

private:
  EquivalenceReport compare(const Module &before, const Module &after, bool mayFreeze) const {
    return checkEquivalence(before, after,
                            {.seed = Seed,
                             .maxPaths = MaxPaths,
                             .maxDepth = MaxDepth,
                             .maxSteps = MaxSteps,
                             .allowFrozenWeights = mayFreeze});
  }

  Error judge(const PassRun &run, const EquivalenceReport &report) {
    if (report.verdict == Verdict::Equivalent) {
      ++NumPassed;
      Worst = std::max(Worst, report.rounding);
      return Error::success();
    }
    ++NumOthers;
    if (report.verdict == Verdict::Different)
      return makeError("it changed what the model means\n" + report.explanation);
    if (!AllowUndecided)
      return makeError("the equivalence check is undecided (--allow-undecided accepts that)\n" +
                       report.explanation);
    reportWarning("pass " + run.info.name + ": the equivalence check is undecided\n" +
                  report.explanation);
    return Error::success();
  }

  cl::cat Category{checkingOptions()};
  cl::opt<bool> Wanted{"check-equivalence", Category,
                       cl::desc("Fail if a pass changes what the model means")};
  cl::opt<bool> AllowUndecided{"allow-undecided", Category,
                               cl::desc("Only warn when the equivalence check is undecided")};
  cl::opt<uint64_t> Seed{"check-seed", Category, cl::value_desc("number"),
                         cl::desc("Choose the paths that it tries")};
  cl::opt<unsigned> MaxPaths{"check-max-paths", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxPaths),
                             cl::desc("The most paths for it to try")};
  cl::opt<unsigned> MaxDepth{"check-max-depth", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxDepth),
                             cl::desc("The most conditions for it to decide on a path")};
  cl::opt<uint64_t> MaxSteps{"check-max-steps", Category, cl::value_desc("number"),
                             cl::init(EquivalenceOptions().maxSteps),
                             cl::desc("The most nodes for it to evaluate on a path")};
  std::unique_ptr<Module> Before;
  unsigned NumPassed = 0;
  /// The changes that were not checked, or are undecided.
  unsigned NumOthers = 0;
  EquivalenceReport::Rounding Worst;
};

} // namespace

std::unique_ptr<Feature> createEquivalenceCheck() { return std::make_unique<EquivalenceCheck>(); }

} // namespace anf
