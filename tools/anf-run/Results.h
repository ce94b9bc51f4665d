// The forms in which anf-run gives its results.
#ifndef ANF_TOOLS_RUN_RESULTS_H
#define ANF_TOOLS_RUN_RESULTS_H

#include "anf/Interpreter/Interpreter.h"

namespace anf {

/// A line for each tensor, with large ones shortened.
void printResults(const RunResult &result, bool withWeights, raw_ostream &stream);
/// Nested arrays, with every element.
void printResultsAsJson(const RunResult &result, bool withWeights, raw_ostream &stream);
/// `PREFIX.out0.npy` and so on, and `PREFIX.weight.KEY.npy`.
Error writeResults(const RunResult &result, bool withWeights, StringRef prefix);
/// A line for each output, with its error as a fraction of the largest expected element. Fails if
/// one is over `tolerance`, or is not of floats and differs at all.
Error compareResults(const RunResult &result, ArrayRef<Tensor> expected, double tolerance,
                     raw_ostream &stream);

} // namespace anf

#endif // ANF_TOOLS_RUN_RESULTS_H
