// --check-equivalence: compares the model after each pass with a copy made before it.
#include "Checks.h"
#include "anf/File/Tool.h"
#include "anf/IR/Verifier.h"
#include "anf/MindIR/Writer.h"

namespace anf {

namespace {

class EquivalenceCheck final : public Instrumentation {
public:
  EquivalenceCheck(const EquivalenceOptions &options, bool allowUndecided)
      : Options(options), AllowUndecided(allowUndecided) {}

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
    if (Error error = verify(run.module))
      return error;
    if (run.info.has(PassInfo::ChangesInterface)) {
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
    EquivalenceOptions options = Options;
    options.allowFrozenWeights = mayFreeze;
    return checkEquivalence(before, after, options);
  }

  Error judge(const PassRun &run, const EquivalenceReport &report) const {
    if (report.verdict == Verdict::Equivalent)
      return Error::success();
    if (report.verdict == Verdict::Different)
      return makeError("it changed what the model means\n" + report.explanation);
    if (!AllowUndecided)
      return makeError("the equivalence check is undecided (--allow-undecided accepts that)\n" +
                       report.explanation);
    reportWarning("pass " + run.info.name + ": the equivalence check is undecided\n" +
                  report.explanation);
    return Error::success();
  }

  EquivalenceOptions Options;
  bool AllowUndecided;
  std::unique_ptr<Module> Before;
};

} // namespace

std::unique_ptr<Instrumentation> createEquivalenceCheck(const EquivalenceOptions &options,
                                                        bool allowUndecided) {
  return std::make_unique<EquivalenceCheck>(options, allowUndecided);
}

} // namespace anf
