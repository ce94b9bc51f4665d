// Runs the first model, and then the second with the same answers to the same questions. If they
// differ, it tries other pairings of their draws, and other schedules if the first has a race.
#include "PathChecker.h"

#include "Explain.h"

#include "anf/IR/Layout.h"

namespace anf::eval {

static constexpr unsigned MostPairings = 64;
static constexpr unsigned MostSchedules = 32;

PathChecker::PathChecker(const Subjects &subjects, Explorer &explorer)
    : Given(subjects), Paths(explorer), Table(subjects.foldsLargeTensors),
      Evaluator(subjects.options.seed, !subjects.options.allowFrozenWeights),
      Runs{{*subjects.modules[Before], Before, Table, *this},
           {*subjects.modules[After], After, Table, *this}},
      Arguments(subjects.interface.makeArguments(Table)), Dice(subjects.options.seed, 1) {}

Expected<size_t> PathChecker::answer(Side side, const Question &question) {
  if (side == After)
    if (auto same = OldTests->claim(question.term, question.node, /*mayBeNew=*/true))
      return trace(Before).tests[*same].answer;

  size_t asked = side == Before ? trace(Before).tests.size() : NewTests.size();
  if (asked >= Given.options.maxDepth + Given.modules[side]->numNodes()) {
    IsTooDeep = true;
    return makeError("the path is over the limit of " + Twine(asked) + " tests");
  }
  auto [entry, isOpen] = Answers.try_emplace(question.term);
  if (isOpen)
    entry->second = IsSteered ? Paths.choose(question.node, question.count) ^ question.isNegated
                              : Dice.below(question.count);
  if (side == After)
    NewTests.push_back({question.term, &question.node, entry->second});
  return entry->second;
}

/// None if the model ran to its end.
std::optional<PathResult> PathChecker::run(Side side, const Program &program) {
  constexpr uint64_t stepsPerNode = 4;
  // The second model gets more, so that growing a little does not make it undecided.
  uint64_t size =
      Given.modules[side]->numNodes() + (side == After ? Runs[Before].machine().steps() : 0);
  IsTooDeep = false;
  Error error = Runs[side].run(
      program, Arguments,
      std::min<uint64_t>(llvm::SaturatingAdd(Given.options.maxSteps, stepsPerNode * size),
                         UINT32_MAX / 8));
  bool failed = static_cast<bool>(error);
  std::string cause = toString(std::move(error));

  bool foundWrite = false;
  for (const Access &write : trace(side).history.writes)
    foundWrite |= write.weight && Given.interface.markWritten(side, *write.weight);
  if (foundWrite && Given.options.allowFrozenWeights)
    return PathResult{PathResult::Kind::WritesFrozenWeight};
  if (!failed)
    return std::nullopt;

  bool wasStopped = IsTooDeep || Runs[side].machine().hitLimit();
  if (side == Before)
    return PathResult{wasStopped ? PathResult::Kind::TooLong : PathResult::Kind::Fails, cause};
  if (wasStopped)
    return PathResult{PathResult::Kind::Undecided, "only the first model ends\n  " + cause};
  return PathResult{PathResult::Kind::Different, "only the second model fails\n  " + cause};
}

/// A test that only the second model makes, at a choice that it comes to more than once. That may
/// be a loop whose value is unused, and nothing shows that real inputs would ever end it.
static const Test *findNewLoop(ArrayRef<Test> newTests, const Trace &after) {
  if (newTests.empty())
    return nullptr;
  llvm::DenseMap<const CNode *, size_t> visits;
  for (const auto &arm : after.arms)
    ++visits[arm.first];
  const Test *found =
      llvm::find_if(newTests, [&](const Test &test) { return visits.lookup(test.node) > 1; });
  return found == newTests.end() ? nullptr : found;
}

/// Runs the second model against the first model's trace.
PathResult PathChecker::attempt(Guesses &guesses, bool &isCertain) {
  Matcher matcher(Given.options.allowNumeric ? &Evaluator : nullptr);
  std::vector<Pool::Entry> entries;
  for (const Test &test : trace(Before).tests)
    entries.push_back({test.question, test.node});
  Pool oldTests(std::move(entries), matcher, guesses);
  OldTests = &oldTests;
  NewTests.clear();
  std::optional<PathResult> result = run(After, *Given.programs[After]);
  OldTests = nullptr;
  IsSteered = false;

  if (!result) {
    std::optional<Mismatch> mismatch =
        compareTraces(trace(Before), trace(After), NewTests, matcher, guesses);
    auto index =
        llvm::find_if(NewTests, [](const Test &test) { return test.question->number != 0; });
    if (!mismatch && index != NewTests.end())
      mismatch = Mismatch{"only the second model uses an index that can be out of range\n  at " +
                          describe(*index->node)};
    if (mismatch) {
      isCertain |= mismatch->isCertain;
      result = {PathResult::Kind::Different, mismatch->text};
    } else if (const Test *loop = findNewLoop(NewTests, trace(After))) {
      result = {PathResult::Kind::Undecided,
                "the second model may not end: it repeats a choice on a test of its own\n  at " +
                    describe(*loop->node)};
    } else {
      return {.kind = PathResult::Kind::Same,
              .usedNumeric = matcher.usedNumeric(),
              .isPartial = Runs[Before].machine().skippedFunction()};
    }
  }
  result->text += explainPath(trace(Before).tests, NewTests);
  return *result;
}

static bool endsSearch(const PathResult &result) {
  return result.kind == PathResult::Kind::Same ||
         result.kind == PathResult::Kind::WritesFrozenWeight;
}

PathResult PathChecker::searchPairings(bool &isCertain) {
  Guesses guesses;
  PathResult first = attempt(guesses, isCertain);
  for (unsigned tries = 1; !endsSearch(first) && guesses.advance(); ++tries) {
    if (tries == MostPairings)
      return {PathResult::Kind::Undecided,
              "there are too many ways to pair equal draws or effects; in the likeliest, " +
                  first.text};
    if (PathResult other = attempt(guesses, isCertain); endsSearch(other))
      return other;
  }
  return first;
}

PathResult PathChecker::check() {
  Answers.clear();
  IsSteered = true;
  if (std::optional<PathResult> stopped = run(Before, *Given.programs[Before]))
    return *stopped;
  bool isCertain = false;
  PathResult first = searchPairings(isCertain);
  // What a Load gave does not depend on the schedule here, so its readers are no concern.
  auto race =
      llvm::find_if(trace(Before).races, [](const Race &race) { return !race.other->isOfLoaded; });
  if (endsSearch(first) || isCertain || race == trace(Before).races.end())
    return first;

  first = {PathResult::Kind::Undecided,
           "in the first model, " + explainRace(*race) + "; in each schedule tried, " + first.text};
  for (unsigned schedule = 1; schedule <= MostSchedules; ++schedule) {
    Program shuffled(*Given.modules[Before], schedule);
    std::optional<PathResult> other = run(Before, shuffled);
    if (!other)
      other = searchPairings(isCertain);
    if (endsSearch(*other))
      return *other;
  }
  return first;
}

} // namespace anf::eval
