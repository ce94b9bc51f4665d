// Explores the paths of two models, and turns what it finds into a verdict. It first demands equal
// terms, which needs no weight's data, and makes allowances only if that fails.
#include "anf/Equivalence/Equivalence.h"

#include "Explain.h"
#include "PathChecker.h"

#include "anf/IR/Views.h"
#include "anf/MindSpore/Writes.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::eval {
namespace {

class Exploration {
public:
  Exploration(const Subjects &subjects, ArrayRef<Explorer::Turn> script)
      : Given(subjects), Paths(subjects.options.seed, script) {}

  /// None if it took a weight for a constant that turned out to be written.
  std::optional<EquivalenceReport> run();
  /// The path that the verdict is about, unless that is Equivalent.
  ArrayRef<Explorer::Turn> suspectPath() const { return SuspectPath; }
  bool skippedFold() const { return Checker && Checker->skippedFold(); }

private:
  void recordCompleted(const PathResult &result);
  void judgeWeights();
  void conclude();

  const Subjects &Given;
  Explorer Paths;
  std::unique_ptr<PathChecker> Checker;
  EquivalenceReport Report;
  llvm::DenseSet<std::pair<const CNode *, size_t>> ArmsTaken[2];
  std::vector<Explorer::Turn> SuspectPath;
  /// The text of the first path of each kind.
  std::map<PathResult::Kind, std::string> Findings;
  std::string RaceNote;
  std::vector<std::string> Notes;
  bool SkippedAnything = false;
};

} // namespace

static size_t countArms(const CNode *node) {
  std::optional<ChoiceView> choice = ChoiceView::match(const_cast<CNode *>(node));
  return choice ? choice->arms().size() : 0;
}

static EquivalenceReport::Coverage
measureCoverage(const Program &program,
                const llvm::DenseSet<std::pair<const CNode *, size_t>> &taken) {
  EquivalenceReport::Coverage coverage;
  for (const Step &step : program.steps())
    for (size_t arm = 0; step.op.site && arm < countArms(step.op.site); ++arm) {
      ++coverage.arms;
      coverage.armsTaken += taken.count({step.op.site, arm});
    }
  return coverage;
}

void Exploration::recordCompleted(const PathResult &result) {
  ++Report.pathsCompleted;
  Report.numeric |= result.usedNumeric;
  Report.rounding = std::max(Report.rounding, Checker->rounding());
  SkippedAnything |= result.isPartial;
  for (Side side : {Before, After})
    ArmsTaken[side].insert(Checker->trace(side).arms.begin(), Checker->trace(side).arms.end());
  if (RaceNote.empty() && !Checker->trace(Before).races.empty())
    RaceNote = "already in the first model, " + explainRace(Checker->trace(Before).races.front());
}

/// A weight is part of the outcome even if no path reads it. Only arithmetic may change one.
void Exploration::judgeWeights() {
  for (const Interface::WeightPair &pair : Given.interface.weights()) {
    if (pair.hasSameData)
      continue;
    std::string name = "weight " + quote(pair.weights[Before]->key());
    auto lacksData = [](const Weight *weight) {
      return weight->definition().storage == Weight::Storage::Absent;
    };
    if (Report.numeric && !pair.isWritten && Checker->evaluated(*pair.weights[Before]))
      Notes.push_back(name + " holds other data");
    else if (lacksData(pair.weights[Before]) != lacksData(pair.weights[After]))
      Findings = {{PathResult::Kind::Undecided, "only one model has data for " + name}};
    else
      Findings.try_emplace(PathResult::Kind::Different, name + " holds different data");
  }
}

void Exploration::conclude() {
  using Kind = PathResult::Kind;
  Report.before = measureCoverage(*Given.programs[Before], ArmsTaken[Before]);
  Report.after = measureCoverage(*Given.programs[After], ArmsTaken[After]);
  judgeWeights();
  if (Findings.count(Kind::Different)) {
    Report.verdict = Verdict::Different;
    Report.explanation = Findings[Kind::Different];
    return;
  }
  if (Findings.count(Kind::Undecided)) {
    Report.explanation = Findings[Kind::Undecided];
    return;
  }
  if (Report.pathsCompleted == 0) {
    Report.explanation = "the first model ran to its end on no path";
    for (const auto &finding : Findings)
      Report.explanation += "\n  " + finding.second;
    return;
  }

  Report.verdict = Verdict::Equivalent;
  Report.exhaustive = !Paths.hasMorePaths() && !Findings.count(Kind::TooLong) && !SkippedAnything;
  if (Report.numeric)
    Notes.insert(Notes.begin(), "some terms differ, and agree on random tensors within tolerance");
  if (Given.options.allowFrozenWeights && !Given.modules[Before]->weights().empty()) {
    Report.frozenWeights = true;
    Notes.emplace_back("the weights that are never written were taken as constants");
  }
  if (Findings.count(Kind::Fails))
    Notes.push_back("the first model fails on some path: " + Findings[Kind::Fails]);
  if (!RaceNote.empty())
    Notes.push_back(RaceNote);
  Report.explanation = llvm::join(Notes, "\n");
}

std::optional<EquivalenceReport> Exploration::run() {
  using Kind = PathResult::Kind;
  constexpr size_t mostTermsKept = size_t(1) << 22;
  while (Report.pathsTried < Given.options.maxPaths && Paths.hasMorePaths() &&
         !Findings.count(Kind::Different)) {
    if (!Checker || Checker->numTerms() > mostTermsKept) {
      Checker.reset();
      Checker = std::make_unique<PathChecker>(Given, Paths);
    }
    Paths.startPath();
    ++Report.pathsTried;
    PathResult result = Checker->check();
    if (result.kind == Kind::WritesFrozenWeight)
      return std::nullopt;
    if (result.kind == Kind::Same) {
      recordCompleted(result);
      continue;
    }
    if (result.kind == Kind::TooLong)
      Paths.hurry();
    bool isFirst = Findings.try_emplace(result.kind, result.text).second;
    if (isFirst && (result.kind == Kind::Different || result.kind == Kind::Undecided))
      SuspectPath = Paths.path();
  }
  conclude();
  return Report;
}

/// Whether the models are the same but for the data of some weights. Then no arithmetic rewrite
/// accounts for the new data, even if the results happen to stay within tolerance.
static bool differOnlyInData(const Subjects &strict) {
  Interface interface = strict.interface;
  if (!interface.overlookData())
    return false;
  Subjects subjects{{strict.modules[Before], strict.modules[After]},
                    {strict.programs[Before], strict.programs[After]},
                    interface,
                    strict.options,
                    strict.foldsLargeTensors};
  std::optional<EquivalenceReport> report = Exploration(subjects, {}).run();
  return report && report->verdict == Verdict::Equivalent;
}

} // namespace anf::eval

namespace anf {

static EquivalenceReport compareMeanings(const Module &before, const Module &after,
                                         const EquivalenceOptions &options) {
  using namespace eval;
  Interface interface(before, after);
  if (std::optional<std::string> mismatch = interface.findInputMismatch())
    return {.verdict = Verdict::Different, .explanation = *mismatch};

  Program programs[2] = {Program(before), Program(after)};
  Subjects subjects{{&before, &after}, {&programs[Before], &programs[After]}, interface, options};
  subjects.options.allowNumeric = subjects.options.allowFrozenWeights = false;
  std::vector<Explorer::Turn> suspectPath;
  bool skippedFold = false;
  auto explore = [&] {
    while (true) {
      Exploration exploration(subjects, suspectPath);
      if (std::optional<EquivalenceReport> report = exploration.run()) {
        suspectPath = exploration.suspectPath();
        skippedFold = exploration.skippedFold();
        return *report;
      }
    }
  };
  EquivalenceReport strict = explore();
  // Operators on large constants are computed only if the terms differ without that.
  if (strict.verdict != Verdict::Equivalent && skippedFold) {
    subjects.options.allowFrozenWeights = options.allowFrozenWeights;
    if (EquivalenceReport frozen = options.allowFrozenWeights ? explore() : strict;
        frozen.verdict == Verdict::Equivalent)
      return frozen;
    subjects.options.allowFrozenWeights = false;
    subjects.foldsLargeTensors = true;
    suspectPath.clear();
    strict = explore();
  }

  if (strict.verdict == Verdict::Equivalent ||
      !(options.allowNumeric || options.allowFrozenWeights) || differOnlyInData(subjects))
    return strict;
  // Constant weights change which paths there are, so this starts from the one under suspicion.
  subjects.options = options;
  subjects.foldsLargeTensors = true;

  EquivalenceReport lenient = explore();
  return lenient.verdict == Verdict::Undecided && lenient.pathsCompleted == 0 &&
                 strict.verdict == Verdict::Different
             ? strict
             : lenient;
}

EquivalenceReport checkEquivalence(const Module &before, const Module &after,
                                   const EquivalenceOptions &options) {
  EquivalenceReport report = compareMeanings(before, after, options);
  if (report.verdict != Verdict::Equivalent || !options.checksOrders)
    return report;
  std::string ignored = toString(verifyOrders(after));
  if (!ignored.empty() && !llvm::errorToBool(verifyOrders(before))) {
    report.verdict = Verdict::Different;
    report.explanation = "only the second model has an order that MindSpore ignores\n" + ignored;
  }
  return report;
}

std::string EquivalenceReport::summary() const {
  auto paths = [](unsigned count) {
    return std::to_string(count) + (count == 1 ? " path" : " paths");
  };
  if (verdict == Verdict::Different)
    return "different";
  std::string text;
  if (verdict == Verdict::Undecided)
    text = "undecided: the models agree on " + std::to_string(pathsCompleted) + " of " +
           paths(pathsTried);
  else if (exhaustive && pathsCompleted == pathsTried)
    text =
        pathsTried == 1 ? "equivalent on the only path" : "equivalent on all " + paths(pathsTried);
  else
    text =
        "equivalent on " + paths(pathsCompleted) + " of " + std::to_string(pathsTried) + " tried";
  if (before.arms + after.arms != 0)
    text += "; arms taken: " + std::to_string(before.armsTaken) + " of " +
            std::to_string(before.arms) + " in the first model, " +
            std::to_string(after.armsTaken) + " of " + std::to_string(after.arms) +
            " in the second";
  return text;
}

} // namespace anf
