// A rule, as it is parsed.
#ifndef ANF_LIB_RULES_SYNTAX_H
#define ANF_LIB_RULES_SYNTAX_H

#include "anf/IR/Module.h"
#include "anf/Ops/Operator.h"

namespace anf::rules {

struct Function;
struct OptionExpr;

/// A part of a pattern, a replacement or a condition.
struct Expr {
  enum Kind : uint8_t {
    Fixed,
    /// `%x`: any value.
    Variable,
    /// `%xs...`: any run of a tuple's elements.
    Run,
    /// `$c`: a constant.
    Known,
    Tuple,
    Operator,
    Call,
  };
  static constexpr unsigned NoSlot = ~0U;

  Kind kind = Fixed;
  /// As it was written.
  StringRef text;
  /// Dense within the rule.
  unsigned id = 0;
  /// Of a variable. An operator in a pattern has one for its node, and one in a replacement that of
  /// the first such operator in the pattern, if there is any.
  unsigned slot = NoSlot;
  Literal literal;
  const Function *function = nullptr;

  /// The operator, or the name of a choice among several.
  StringRef opName;
  Builtin builtin = Builtin::None;
  /// Empty for a Builtin.
  std::vector<const OpInfo *> ops;
  /// Inputs, elements or arguments.
  std::vector<Expr> operands;
  std::vector<OptionExpr> options;
  /// `...` stands for the options that are not named.
  bool hasOtherOptions = false;

  const Expr *findOption(StringRef name) const;
};

struct OptionExpr {
  std::string name;
  Expr value;
};

inline const Expr *Expr::findOption(StringRef name) const {
  auto found = llvm::find_if(options, [&](const OptionExpr &each) { return each.name == name; });
  return found == options.end() ? nullptr : &found->value;
}

/// Visits the expression and then all that is in it, from left to right.
template <typename ExprType, typename Visit> void forEachPart(ExprType &expr, const Visit &visit) {
  visit(expr);
  for (auto &operand : expr.operands)
    forEachPart(operand, visit);
  for (auto &option : expr.options)
    forEachPart(option.value, visit);
}

struct Slot {
  /// With its sigil. Empty for an operator that has no name.
  std::string name;
  /// What `where` says that it is.
  std::optional<Expr> definition;
};

struct Rule {
  std::string name;
  bool isExact = true;
  Expr pattern, replacement;
  std::vector<Expr> conditions;
  /// These say where the rule pays. It must be right without them.
  std::vector<Expr> gains;
  std::vector<Slot> slots;
  unsigned numExprs = 0;
};

/// Whether this input is a number, as the second of Muls is, and no tensor.
inline bool takesNumber(const OpInfo &info, size_t index) {
  StringRef name = info.name;
  return startsWith(name, "Scalar") ||
         (index == 1 && (endsWith(name, "Scalar") || name == "Muls" || name == "Divs"));
}

} // namespace anf::rules

#endif // ANF_LIB_RULES_SYNTAX_H
