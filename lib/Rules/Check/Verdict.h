// Compares the results of the two sides of a rule.
#ifndef ANF_LIB_RULES_CHECK_VERDICT_H
#define ANF_LIB_RULES_CHECK_VERDICT_H

#include "Instance.h"

namespace anf::rules {

/// How `actual` departs from the instance's own result, in words; none if the rule allows it.
std::optional<std::string> findFault(const Instance &instance, const Literal &actual, bool isExact);

/// Without its width, or the sign of a NaN, which differs between processors.
std::string spellNumber(const Literal &number);

} // namespace anf::rules

#endif // ANF_LIB_RULES_CHECK_VERDICT_H
