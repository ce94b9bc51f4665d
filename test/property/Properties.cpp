#include "Properties.h"

#include "anf/Equivalence/Equivalence.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Verify.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/MindSpore/Writes.h"
#include "anf/Ops/Effects.h"
#include "anf/Pass/PassManager.h"

namespace anf::property {

static constexpr uint64_t NumConcreteRuns = 3;
/// A real model's loop need not end on random inputs.
static constexpr uint64_t MaxStepsOfOriginal = 1'000'000;

Error checkRunnable(const Module &module) {
  if (Error error = verifyRunnable(module))
    return error;
  return verifyWrites(module);
}

static bool isRunnable(const Module &module) { return !llvm::errorToBool(checkRunnable(module)); }

Expected<std::string> toMindIR(const Module &module) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (Error error = writeMindIR(module, stream))
    return withContext("the model cannot be written", std::move(error));
  return bytes;
}

Expected<std::unique_ptr<Module>> fromBytes(StringRef bytes) {
  return readModel(llvm::MemoryBuffer::getMemBufferCopy(bytes, "<memory>"));
}

static Error expectBytes(const Module &module, StringRef expected, const Twine &otherwise) {
  Expected<std::string> bytes = toMindIR(module);
  if (!bytes)
    return bytes.takeError();
  return *bytes == expected ? Error::success() : makeError(otherwise);
}

static std::string toText(const Module &module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  printText(module, stream);
  return text;
}

Error checkRoundTrips(const Module &module) {
  Expected<std::string> bytes = toMindIR(module);
  if (!bytes)
    return bytes.takeError();
  Expected<std::unique_ptr<Module>> reread = fromBytes(*bytes);
  if (!reread)
    return withContext("its MindIR cannot be read back", reread.takeError());
  if (Error error = expectBytes(**reread, *bytes, "a trip through MindIR changes the model"))
    return error;

  // The writer names new constants by their ids, which text does not keep. So only the model that
  // was read back, in which all have names, must come through to the same bytes.
  if (Error error = fromBytes(toText(module)).takeError())
    return withContext("its text cannot be read back", std::move(error));
  Expected<std::unique_ptr<Module>> parsed = fromBytes(toText(**reread));
  if (!parsed)
    return withContext("the text of its MindIR cannot be read back", parsed.takeError());
  return expectBytes(**parsed, *bytes, "a trip through text changes the model");
}

namespace {

/// One run of a pipeline on a fresh copy of the subject.
struct Trial {
  std::unique_ptr<Module> module;
  std::string report;
  /// The pass that has begun and not ended well, if any.
  StringRef unfinishedPass;
  uint64_t numRewrites = 0;
  bool changed = false;
  bool refused = false;
  bool reachedLimit = false;
  bool changesInterface = false;
};

class CheckEachPass final : public Instrumentation {
public:
  explicit CheckEachPass(Trial &trial) : TheTrial(trial) {}

  Error beforePass(const PassRun &run) override {
    if (!std::exchange(AwaitsRepairs, run.awaitsRepairs))
      MustStayRunnable = !run.info.has(PassInfo::Lowers) && isRunnable(run.module);
    TheTrial.unfinishedPass = run.info.name;
    return Error::success();
  }
  Error afterPass(const PassRun &run) override {
    // Only a pass that ends without an error gets here.
    TheTrial.unfinishedPass = {};
    TheTrial.changed |= run.changed;
    if (Error error = verify(run.module, VerifyLevel::Thorough))
      return withContext("the model is invalid", std::move(error));
    return MustStayRunnable && !run.awaitsRepairs
               ? withContext("MindSpore can no longer run it", checkRunnable(run.module))
               : Error::success();
  }
  void reachedLimit(StringRef, StringRef) override { TheTrial.reachedLimit = true; }

private:
  Trial &TheTrial;
  bool MustStayRunnable = false;
  bool AwaitsRepairs = false;
};

class Checker {
public:
  Checker(const PassRegistry &registry, StringRef pipeline, const Subject &subject,
          Strictness strictness)
      : Registry(registry), Pipeline(pipeline), TheSubject(subject), Demands(strictness) {}
  Expected<Result> check();

private:
  Expected<Trial> runOn(Expected<std::unique_ptr<Module>> module,
                        std::optional<uint64_t> rewriteLimit = std::nullopt);
  Error checkEquivalent(const Module &before, const Module &after);
  Error checkRuns(const Module &before, const Module &after);
  Error checkChange(const Module &before, const Trial &trial);
  Error checkFurtherRuns(const Trial &first, StringRef bytes);

  const PassRegistry &Registry;
  StringRef Pipeline;
  const Subject &TheSubject;
  Strictness Demands;
};

} // namespace

Expected<Trial> Checker::runOn(Expected<std::unique_ptr<Module>> module,
                               std::optional<uint64_t> rewriteLimit) {
  if (!module)
    return module.takeError();
  Trial trial{.module = std::move(*module)};
  llvm::raw_string_ostream report(trial.report);
  PassManager manager(Registry);
  if (Error error = manager.addPipeline(Pipeline))
    return error;
  manager.setReportStream(report);
  manager.setVerifiesAnalyses(Demands.verifiesAnalyses);
  manager.addInstrumentation(std::make_unique<CheckEachPass>(trial));
  if (rewriteLimit)
    manager.setRewriteLimit(*rewriteLimit);
  if (Error error = manager.run(*trial.module)) {
    std::string message = llvm::toString(std::move(error));
    trial.refused = isKnownRefusal(trial.unfinishedPass, message, TheSubject.isGenerated);
    if (!trial.refused)
      return makeError(message);
  }
  trial.numRewrites = manager.numRewrites();
  trial.changesInterface = manager.anyPassHas(PassInfo::ChangesInterface);
  return trial;
}

Error Checker::checkEquivalent(const Module &before, const Module &after) {
  EquivalenceReport report = checkEquivalence(before, after, {.seed = TheSubject.seed});
  if (report.verdict == Verdict::Equivalent ||
      (report.verdict == Verdict::Undecided && Demands.allowUndecided))
    return Error::success();
  return makeError("the equivalence check says " + report.summary() + "\n" + report.explanation);
}

static bool drawsRandomNumbers(const Module &module) {
  return llvm::any_of(module.graphs(), [](const Graph &graph) {
    return llvm::any_of(graph.nodes(), [](const CNode &node) {
      return node.primitive() && operatorEffects(node).has(Effects::Random);
    });
  });
}

Error Checker::checkRuns(const Module &before, const Module &after) {
  // Which numbers a node draws depends on its position and on the order of unordered calls.
  if (drawsRandomNumbers(before))
    return Error::success();
  for (uint64_t round = 0; round < NumConcreteRuns; ++round) {
    uint64_t seed = TheSubject.seed + round;
    std::string how = "anf-run --random-inputs --weights --seed=" + std::to_string(seed);
    Expected<std::vector<Literal>> inputs = randomInputs(before, seed);
    Expected<RunResult> expected =
        inputs ? run(before, *inputs, {.seed = seed, .maxSteps = MaxStepsOfOriginal})
               : inputs.takeError();
    if (!expected) {
      if (TheSubject.isGenerated)
        return withContext("the input fails under " + how, expected.takeError());
      llvm::consumeError(expected.takeError());
      continue;
    }
    // A generated program has no race, so its output must give the same in any order.
    uint64_t schedule = TheSubject.isGenerated ? round : 0;
    if (schedule)
      how += " --schedule-seed=" + std::to_string(schedule);
    Expected<RunResult> actual = run(after, *inputs, {.seed = seed, .scheduleSeed = schedule});
    if (!actual)
      return withContext("the output fails under " + how, actual.takeError());
    if (std::optional<std::string> difference = findDifference(*expected, *actual))
      return makeError("the two differ under " + how + ": " + *difference);
  }
  return Error::success();
}

Error Checker::checkChange(const Module &before, const Trial &trial) {
  if (Error error = checkRoundTrips(*trial.module))
    return error;
  if (trial.changesInterface)
    return Error::success();
  // Both are reported: a difference that only one of them sees is a finding in itself.
  Error symbolic = checkEquivalent(before, *trial.module);
  return llvm::joinErrors(std::move(symbolic), checkRuns(before, *trial.module));
}

Error Checker::checkFurtherRuns(const Trial &first, StringRef bytes) {
  // The first module is still alive, so this one has other addresses.
  Expected<Trial> again = runOn(TheSubject.read());
  if (!again)
    return withContext("when repeated", again.takeError());
  if (again->report != first.report)
    return makeError("the report is not repeatable");
  if (Error error = expectBytes(*again->module, bytes, "the output is not repeatable"))
    return error;

  if (first.numRewrites > 1) {
    uint64_t limit = 1 + TheSubject.seed % (first.numRewrites - 1);
    if (Expected<Trial> stopped = runOn(TheSubject.read(), limit); !stopped)
      return withContext("with --opt-bisect-limit=" + Twine(limit), stopped.takeError());
  }
  // A gradient has a gradient of its own.
  if (!Demands.idempotent || first.reachedLimit || first.changesInterface)
    return Error::success();
  Expected<Trial> second = runOn(fromBytes(bytes));
  if (!second)
    return withContext("when run on its own output", second.takeError());
  return second->changed ? makeError("a second run changes the model again") : Error::success();
}

Expected<Result> Checker::check() {
  Expected<Trial> trial = runOn(TheSubject.read());
  if (!trial)
    return trial.takeError();
  if (trial->refused)
    return Result::Refused;
  if (!trial->changed && trial->report.empty())
    return Result::Unchanged;

  Expected<std::unique_ptr<Module>> before = TheSubject.read();
  if (!before)
    return before.takeError();
  if (Demands.equivalenceOnly || Demands.runsOnly) {
    if (Error error = trial->changesInterface ? Error::success()
                      : Demands.runsOnly      ? checkRuns(**before, *trial->module)
                                              : checkEquivalent(**before, *trial->module))
      return error;
    return trial->changed ? Result::Changed : Result::Unchanged;
  }
  Expected<std::string> bytes = toMindIR(*trial->module);
  if (!bytes)
    return bytes.takeError();
  if (Error error = trial->changed ? checkChange(**before, *trial) : Error::success())
    return error;
  if (Error error = checkFurtherRuns(*trial, *bytes))
    return error;
  return trial->changed ? Result::Changed : Result::Unchanged;
}

Expected<Result> checkPipeline(const PassRegistry &registry, StringRef pipeline,
                               const Subject &subject, Strictness strictness) {
  return Checker(registry, pipeline, subject, strictness).check();
}

} // namespace anf::property
