// Tests rules on instances of their patterns (docs/rules.md).
#ifndef ANF_RULES_CHECK_H
#define ANF_RULES_CHECK_H

#include "anf/Rules/RuleSet.h"

namespace anf {

struct RuleCheckOptions {
  uint64_t seed = 0;
  /// How many instances of each rule to run. A choice of operators adds to it.
  unsigned instances = 5000;
};

struct RuleVerdict {
  enum Kind : uint8_t {
    Holds,
    Refuted,
    /// No instance was found to which the rule applies.
    Untested,
  };
  Kind kind = Untested;
  std::string rule;
  bool isExact = true;
  /// The instances that were run.
  unsigned instances = 0;
  /// If refuted, the smallest counterexample as `.anf` text, with the rest of the story in its
  /// comments. If untested, what stopped the nearest instance.
  std::string explanation;
};

/// Calls `report` for each rule, in order. The same options give the same verdicts.
void checkRules(const RuleSet &rules, const RuleCheckOptions &options,
                function_ref<void(const RuleVerdict &)> report);

} // namespace anf

#endif // ANF_RULES_CHECK_H
