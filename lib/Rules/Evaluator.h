// Works out the conditions of a rule that has matched, and builds its replacement.
#ifndef ANF_LIB_RULES_EVALUATOR_H
#define ANF_LIB_RULES_EVALUATOR_H

#include "Sizes.h"
#include "Syntax.h"
#include "Terms.h"

#include "anf/IR/Builder.h"

namespace anf::rules {

/// What the rewrites of one module share.
struct Workshop {
  explicit Workshop(const Module &module) : model(module) {}
  /// Appends to a module of the model's dialect. A replacement is tried there first, since one that
  /// fails must leave no trace in the model.
  Builder drafts();

  const Module &model;
  Sizes sizes;
  std::unique_ptr<Module> draftModule;
};

/// Every error says why the rule does not apply.
class Evaluator {
public:
  Evaluator(const Rule &rule, ArrayRef<Term> bindings, Workshop &workshop)
      : TheRule(rule), Bindings(bindings), Shop(workshop) {}

  Expected<bool> test(const Expr &condition);
  /// The replacement, outside the model.
  Expected<Term> draft();
  /// The same in the model, once that has succeeded.
  Value *build(Builder &builder);

private:
  Expected<Term> evaluate(const Expr &expr);
  Expected<Term> compute(const Expr &expr);
  Expected<Literal> literalOf(const Expr &expr);
  Expected<Literal> call(const Expr &expr);
  Expected<Term> apply(const Expr &expr);
  Expected<CNode *> buildNode(const Expr &expr, ArrayRef<Term> inputs, ArrayRef<Term> options,
                              Builder &builder);
  Value *valueOf(const Term &term, Builder &builder);

  const Rule &TheRule;
  ArrayRef<Term> Bindings;
  Workshop &Shop;
  /// Null while drafting.
  Builder *Model = nullptr;
  /// By the id of an expression.
  llvm::SmallDenseMap<unsigned, Term> Results;
  llvm::DenseMap<unsigned, std::string> Failures;
};

} // namespace anf::rules

#endif // ANF_LIB_RULES_EVALUATOR_H
