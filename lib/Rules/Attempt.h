// Tries one rule at one node.
#ifndef ANF_LIB_RULES_ATTEMPT_H
#define ANF_LIB_RULES_ATTEMPT_H

#include "Evaluator.h"

#include "anf/Rewrite/Rewriter.h"

namespace anf::rules {

struct Attempt {
  bool isApplied = false;
  /// The condition that stopped a near match, if one did.
  const Expr *condition = nullptr;
  /// Why that condition is not known, or what else stopped it.
  std::string cause;
  /// How near it came: 1 once the pattern fits, and 1 more for each condition that holds.
  unsigned progress = 0;
  /// If it was applied, the nodes that the pattern matched. Those that nothing else used are
  /// erased.
  SmallVector<CNode *> matched;

  /// Both in words; empty unless it was a near match.
  std::string obstacle() const;
};

enum class Gains : uint8_t { Demand, Ignore };

/// The rewriter's insertion point must be just before the node.
Attempt attempt(const Rule &rule, CNode &node, Rewriter &rewriter, Workshop &workshop,
                Gains gains = Gains::Demand);

} // namespace anf::rules

#endif // ANF_LIB_RULES_ATTEMPT_H
