// Takes both models down one path, and compares what they do.
#ifndef ANF_LIB_EQUIVALENCE_PATHCHECKER_H
#define ANF_LIB_EQUIVALENCE_PATHCHECKER_H

#include "Compare.h"
#include "Explorer.h"
#include "Interface.h"
#include "Interpreter/Symbolic.h"

#include "anf/Equivalence/Equivalence.h"

namespace anf::eval {

struct PathResult {
  enum class Kind : uint8_t {
    Same,
    Different,
    /// The models may well differ here.
    Undecided,
    /// The first model fails here, so the second may do anything.
    Fails,
    /// The first model did not end within the limits.
    TooLong,
    /// A weight that was taken for a constant is written, and all paths so far are void.
    WritesFrozenWeight,
  };
  Kind kind;
  std::string text = {};
  bool usedNumeric = false;
  /// For Same: whether something on the path was not looked into.
  bool isPartial = false;
};

/// What the paths of one exploration share.
struct Subjects {
  const Module *modules[2];
  const Program *programs[2];
  Interface &interface;
  /// `allowNumeric` and `allowFrozenWeights` say what this exploration does.
  EquivalenceOptions options;
  bool foldsLargeTensors = false;
};

class PathChecker final : private Oracle {
public:
  PathChecker(const Subjects &subjects, Explorer &explorer);

  /// Follows the explorer's current path.
  PathResult check();

  const Trace &trace(Side side) const { return Runs[side].trace(); }
  EquivalenceReport::Rounding rounding() const { return Evaluator.rounding(); }
  bool skippedFold() const { return Table.skippedFold(); }
  /// Terms are kept from path to path, which saves time until there are very many.

  size_t numTerms() const { return Table.size(); }
  /// Whether the data of this weight of the first model went into a comparison of real tensors.
  bool evaluated(const Weight &weight) {
    return Evaluator.wasEvaluated(initialValue(Before, weight));
  }

private:
  Expected<size_t> answer(Side side, const Question &question) override;
  const Term *initialValue(Side side, const Weight &weight) override {
    return Given.interface.initialValue(side, weight, Given.options.allowFrozenWeights, Table);
  }

  std::optional<PathResult> run(Side side, const Program &program);
  PathResult attempt(Guesses &guesses, bool &isCertain);
  PathResult searchPairings(bool &isCertain);

  const Subjects &Given;
  Explorer &Paths;
  Terms Table;
  Numeric Evaluator;
  Symbolic Runs[2];
  std::vector<const Term *> Arguments;
  Random Dice;

  /// The answers that make up the path.
  llvm::DenseMap<const Term *, size_t> Answers;
  /// Whether this is the first run of each model on the path, which the explorer steers.
  bool IsSteered = false;
  bool IsTooDeep = false;
  // During a run of the second model: the first model's tests, and those that it lacks.
  Pool *OldTests = nullptr;
  std::vector<Test> NewTests;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_PATHCHECKER_H
