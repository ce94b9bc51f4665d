// Checks that two models mean the same, by running both over symbols (docs/equivalence.md).
#ifndef ANF_EQUIVALENCE_EQUIVALENCE_H
#define ANF_EQUIVALENCE_EQUIVALENCE_H

#include "anf/IR/Module.h"

namespace anf {

struct EquivalenceOptions {
  /// Chooses the paths.
  uint64_t seed = 0;
  /// The most paths to try. A model with fewer is explored completely.
  unsigned maxPaths = 32;
  /// The most conditions to decide on one path, beyond one for each node of the model.
  unsigned maxDepth = 256;
  /// The most nodes to evaluate on one path, beyond a few for each node of the model.
  uint64_t maxSteps = 100'000;
  /// Where the models compute different terms, lets random tensors show that those agree within
  /// float tolerance.
  bool allowNumeric = true;
  /// If the models differ as functions of their weights, lets those that are never written count
  /// as constants. Turn it off to catch a pass that folds a weight unasked.
  bool allowFrozenWeights = true;
  /// Counts it as a difference if only the second model has an order that MindSpore ignores.
  bool checksOrders = true;
};

enum class Verdict : uint8_t {
  /// On the paths tried, of which at least one ran to its end.
  Equivalent,
  Different,
  Undecided,
};

struct EquivalenceReport {
  /// The arms of a model's Switch and switch_layer nodes, and how many a completed path took.
  struct Coverage {
    size_t armsTaken = 0;
    size_t arms = 0;
  };

  Verdict verdict = Verdict::Undecided;
  /// For Different, the first place where the models part and the path that leads there; for
  /// Undecided, the reason; for Equivalent, any caveat. It may have several lines.
  std::string explanation;
  unsigned pathsTried = 0;
  /// Those on which both models ran to their end and were compared.
  unsigned pathsCompleted = 0;
  /// Whether no path was left untried or cut short.
  bool exhaustive = false;
  /// Whether the verdict rests on `allowNumeric`, and on `allowFrozenWeights`.
  bool numeric = false;
  bool frozenWeights = false;
  Coverage before;
  Coverage after;
  /// Of the tensors that were found close, the pair that came nearest to its tolerance. Both are
  /// fractions of the tensor's largest element.
  struct Rounding {
    double error = 0;
    double tolerance = 0;
    bool operator<(const Rounding &other) const {
      return (tolerance == 0 && other.tolerance != 0) ||
             error * other.tolerance < other.error * tolerance;
    }
  };
  Rounding rounding;

  /// One line, with the verdict, the number of paths and the coverage.
  std::string summary() const;
};

/// Checks that `after` may stand in for `before`. Both must be valid. The relation is not
/// symmetric: `after` may order more effects, and may leave out unused work that could fail.
EquivalenceReport checkEquivalence(const Module &before, const Module &after,
                                   const EquivalenceOptions &options = {});

} // namespace anf

#endif // ANF_EQUIVALENCE_EQUIVALENCE_H
