// Matches one pattern at one node.
#ifndef ANF_LIB_RULES_MATCHER_H
#define ANF_LIB_RULES_MATCHER_H

#include "Syntax.h"
#include "Terms.h"

#include "anf/IR/Limits.h"

namespace anf::rules {

class Matcher {
public:
  using Then = function_ref<bool()>;

  Matcher(const Rule &rule, CNode &root) : TheRule(rule), Root(root), Bindings(rule.slots.size()) {}

  /// Calls `accept` for each way in which the pattern fits, until that returns true.
  bool run(Then accept) { return matchValue(TheRule.pattern, &Root, accept); }

  /// By slot. They hold while `accept` runs.
  ArrayRef<Term> bindings() const { return Bindings; }
  /// Why the pattern did not fit, if only a constant or a type was amiss.
  const std::string &nearMiss() const { return NearMiss; }

private:
  bool matchValue(const Expr &pattern, Value *value, Then then);
  bool matchNode(const Expr &pattern, CNode &node, Then then);
  bool matchInputs(ArrayRef<Expr> patterns, ArrayRef<Value *> values, Then then);
  bool matchOptions(ArrayRef<OptionExpr> patterns, CNode &node, Then then);
  bool matchLiteral(const Expr &pattern, const Literal &literal, Then then);
  bool matchElements(ArrayRef<Expr> patterns, ArrayRef<Literal> elements, Then then);
  bool hasDefaults(const Expr &pattern, const CNode &node, const OpInfo &info);
  bool bind(unsigned slot, Term term, Then then);
  bool miss(const Twine &reason);

  const Rule &TheRule;
  CNode &Root;
  SmallVector<Term, 12> Bindings;
  std::string NearMiss;
  Fuel Steps{limits::RuleSearch};
};

} // namespace anf::rules

#endif // ANF_LIB_RULES_MATCHER_H
