// Compares what the two models did on one path.
#ifndef ANF_LIB_EQUIVALENCE_COMPARE_H
#define ANF_LIB_EQUIVALENCE_COMPARE_H

#include "Interpreter/Trace.h"
#include "Matcher.h"

namespace anf::eval {

struct Mismatch {
  std::string text;
  /// Whether it stands under any schedule of the first model.
  bool isCertain = false;
};

/// None if `after` keeps the results, the effects and their order, and risks no new failure.
/// `newTests` are its tests that `before` lacks.
std::optional<Mismatch> compareTraces(const Trace &before, const Trace &after,
                                      ArrayRef<Test> newTests, Matcher &matcher, Guesses &guesses);

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_COMPARE_H
