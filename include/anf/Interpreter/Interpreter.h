// Runs a model on real tensors (docs/running.md).
#ifndef ANF_INTERPRETER_INTERPRETER_H
#define ANF_INTERPRETER_INTERPRETER_H

#include "anf/IR/Module.h"

namespace anf {

struct RunOptions {
  /// Seeds the random operators that have no seed of their own.
  uint64_t seed = 0;
  /// The most nodes to evaluate, which ends a run that would not end.
  uint64_t maxSteps = 100'000'000;
  /// The most calls that may wait for a result at once. A call in tail position does not wait.
  uint64_t maxCallDepth = 4'000'000;
  /// Unless it is 0, seeds another order for the nodes that no dependency orders. A model whose
  /// outcome changes with this has a race.
  uint64_t scheduleSeed = 0;
  /// If set, Print writes here as the run goes, and not into `RunResult::printed`.
  raw_ostream *printTo = nullptr;
  /// If set, is told how long each run of a kernel took.
  function_ref<void(const CNode &node, double seconds)> afterKernel = nullptr;
};

struct RunResult {
  struct FinalWeight {
    /// See `Weight::key`.
    std::string key;
    Tensor value;
  };

  Literal value;
  /// The weights that have dense data, in the module's order. The module itself is unchanged.
  std::vector<FinalWeight> weights;
  /// What Print wrote, a line for each operand.
  std::string printed;
  /// The number of nodes evaluated.
  uint64_t steps = 0;
  /// What is left in each argument, which differs from it only if the model writes it in place.
  std::vector<Literal> inputs;
};

/// Calls the main graph of a valid module. `args` has a value for each parameter that is no
/// token. An error names the node at fault.
Expected<RunResult> run(const Module &module, ArrayRef<Literal> args,
                        const RunOptions &options = {});

/// The parameters of the main graph that `run` takes values for: all but the tokens.
SmallVector<Parameter *> modelInputs(const Module &module);

/// The operators of the model that `run` cannot evaluate, sorted.
std::vector<std::string> operatorsWithoutKernel(const Module &module);

/// A value of the parameter's type, the same for the same seed and position. Numbers are small,
/// so that loops are short and indices are mostly in range. Fails if the type does not say enough.
Expected<Literal> randomInput(const Parameter &parameter, uint64_t seed);
/// A random value for each of `modelInputs`.
Expected<std::vector<Literal>> randomInputs(const Module &module, uint64_t seed);

/// How far apart two floats may be: `absolute + relative * |expected|`. NaN equals NaN.
struct Tolerance {
  double relative = 1e-4;
  double absolute = 1e-5;
};

/// How far a tensor of floats is from the expected one. Equal infinities, and two NaNs, are no
/// distance apart; any other pair with either is infinitely far.
struct Distance {
  /// Of the magnitudes of the expected elements that are finite.
  double largest = 0, total = 0;
  /// Of the differences.
  double largestGap = 0, totalGap = 0;

  double ofLargest() const { return largestGap == 0 ? 0 : largestGap / largest; }
};
/// The types must be equal.
Distance measureDistance(const Tensor &expected, const Tensor &actual);

/// The first way in which `actual` departs from `expected`, in words; none if they agree.
std::optional<std::string> findDifference(const Literal &expected, const Literal &actual,
                                          Tolerance tolerance = {});
/// Compares the values, the weights that both have, what was printed, and what is left in the
/// inputs if both have as many.
std::optional<std::string> findDifference(const RunResult &expected, const RunResult &actual,
                                          Tolerance tolerance = {});

} // namespace anf

#endif // ANF_INTERPRETER_INTERPRETER_H
