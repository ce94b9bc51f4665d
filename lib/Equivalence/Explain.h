// Puts terms, differences and paths into words.
#ifndef ANF_LIB_EQUIVALENCE_EXPLAIN_H
#define ANF_LIB_EQUIVALENCE_EXPLAIN_H

#include "Interpreter/Trace.h"
#include "Matcher.h"

namespace anf::eval {

/// `the first model` or `the second model`.
const char *nameOf(Side side);

/// The top few levels of the term, and the node that gave it if there is one.
std::string explainTerm(const Term *term, Side side);
/// Indented lines, each with a line break ahead of it, on the matcher's last failure.
std::string explainFailure(const Matcher &matcher);
/// Likewise for the tests of a path. `onlyAfter` are those that only the second model made.
std::string explainPath(ArrayRef<Test> tests, ArrayRef<Test> onlyAfter);
/// A clause, such as `nothing orders A and B, which writes weight 'w'`.
std::string explainRace(const Race &race);

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_EXPLAIN_H
