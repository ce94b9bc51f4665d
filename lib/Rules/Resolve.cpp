#include "Resolve.h"
#include "Functions.h"

#include "Ops/OptionForms.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/DenseSet.h"

namespace anf::rules {

namespace {

class Resolver {
public:
  Resolver(Rule &rule, text::Lexer &tokens) : TheRule(rule), Tokens(tokens) {}
  void run();

private:
  void fail(const Expr &where, const Twine &message) { Tokens.fail(where.text.data(), message); }
  void checkParts(Expr &expr);
  void bindPattern(Expr &expr);
  void checkUse(Expr &expr);
  void resolveOperator(Expr &expr);
  const Expr *findRootIn(const Expr &expr) const;

  Rule &TheRule;
  text::Lexer &Tokens;
  llvm::DenseSet<unsigned> Bound;
  /// The root, and the names of what is built from it.
  llvm::DenseSet<unsigned> HoldsRoot;
  SmallVector<const Expr *> Matched;
};

} // namespace

/// What holds on both sides of a rule.
void Resolver::checkParts(Expr &expr) {
  for (const Expr &operand : expr.operands)
    if (operand.kind == Expr::Run && expr.builtin != Builtin::MakeTuple && expr.kind != Expr::Call)
      fail(operand, "a run of values belongs in a MakeTuple");
  for (auto &[name, value] : expr.options) {
    if (value.kind == Expr::Run)
      fail(value, "a run of values belongs in a MakeTuple");
    if (const OptionInfo *option = expr.ops.front()->findOption(name);
        option && value.kind == Expr::Fixed)
      Tokens.check(value.text.data(),
                   ops::decodeOption(*option, value.literal).moveInto(value.literal));
  }
  for (const OpInfo *info : expr.ops)
    for (const OptionInfo &option : info->options)
      if (!option.defaultValue && !expr.hasOtherOptions && !expr.findOption(option.name))
        fail(expr, info->name + " needs the option " + quote(option.name));
}

void Resolver::bindPattern(Expr &expr) {
  checkParts(expr);
  if (expr.kind == Expr::Call)
    return fail(expr, "a pattern cannot compute; bind a name here, and test it with 'if'");
  for (const Expr &element : expr.operands)
    if (expr.kind == Expr::Tuple && element.kind != Expr::Fixed && element.kind != Expr::Known &&
        element.kind != Expr::Tuple)
      fail(element, "this tuple is a constant; a tuple of values is a MakeTuple");
  if (expr.kind == Expr::Operator) {
    Matched.push_back(&expr);
    if (expr.slot == Expr::NoSlot) {
      expr.slot = TheRule.slots.size();
      TheRule.slots.emplace_back();
    }
  }
  if (expr.slot == Expr::NoSlot)
    return;
  const Slot &slot = TheRule.slots[expr.slot];
  if (slot.definition || (!Bound.insert(expr.slot).second && expr.kind == Expr::Operator))
    fail(expr, quote(slot.name) + " is defined twice");
}

void Resolver::resolveOperator(Expr &expr) {
  if (expr.slot != Expr::NoSlot)
    return fail(expr, "outside the pattern, 'where' gives names");
  auto *model =
      llvm::find_if(Matched, [&](const Expr *each) { return each->opName == expr.opName; });
  if (model != Matched.end())
    expr.slot = (*model)->slot;
  else if (expr.hasOtherOptions || expr.ops.size() > 1)
    fail(expr, "the pattern has no " + expr.opName + " for this one to follow");
}

void Resolver::checkUse(Expr &expr) {
  checkParts(expr);
  if (expr.kind == Expr::Operator)
    return resolveOperator(expr);
  if (expr.function && expr.function->name.size() == 1 &&
      StringRef("+-*/").contains(expr.function->name))
    for (const Expr &operand : expr.operands)
      if (operand.kind == Expr::Variable)
        fail(operand,
             "arithmetic takes constants, such as $c; values need an operator, such as Add or Mul");
  if (expr.slot == Expr::NoSlot || Bound.contains(expr.slot))
    return;
  const Slot &slot = TheRule.slots[expr.slot];
  fail(expr,
       quote(slot.name) + (slot.definition ? " is used ahead of its definition"
                                           : " is not in the pattern, and no 'where' defines it"));
}

/// Where a value would use the node that it replaces; or null. A function only asks about it.
const Expr *Resolver::findRootIn(const Expr &expr) const {
  if (expr.kind != Expr::Operator)
    return expr.slot != Expr::NoSlot && HoldsRoot.contains(expr.slot) ? &expr : nullptr;
  const Expr *found = nullptr;
  for (const Expr &operand : expr.operands)
    found = found ? found : findRootIn(operand);
  for (const OptionExpr &option : expr.options)
    found = found ? found : findRootIn(option.value);
  return found;
}

void Resolver::run() {
  if (TheRule.pattern.kind != Expr::Operator)
    return fail(TheRule.pattern, "a pattern starts with an operator");
  if (TheRule.replacement.kind == Expr::Run)
    return fail(TheRule.replacement, "a run of values belongs in a MakeTuple");
  forEachPart(TheRule.pattern, [&](Expr &expr) { bindPattern(expr); });

  auto checkUses = [&](Expr &root) { forEachPart(root, [&](Expr &expr) { checkUse(expr); }); };
  SmallVector<std::pair<Expr *, unsigned>> definitions;
  for (unsigned slot = 0; slot < TheRule.slots.size(); ++slot)
    if (std::optional<Expr> &definition = TheRule.slots[slot].definition)
      definitions.emplace_back(&*definition, slot);
  llvm::sort(definitions, [](auto a, auto b) { return a.first->id < b.first->id; });
  HoldsRoot.insert(TheRule.pattern.slot);
  for (auto [definition, slot] : definitions) {
    if (definition->kind == Expr::Run || endsWith(TheRule.slots[slot].name, "..."))
      fail(*definition, "only a pattern can name a run of values");
    if (findRootIn(*definition))
      HoldsRoot.insert(slot);
    checkUses(*definition);
    Bound.insert(slot);
  }
  checkUses(TheRule.replacement);
  if (const Expr *root = findRootIn(TheRule.replacement))
    fail(*root, "a replacement cannot use the node that it replaces");
  llvm::for_each(TheRule.conditions, checkUses);
  llvm::for_each(TheRule.gains, checkUses);
}

void resolve(Rule &rule, text::Lexer &tokens) { Resolver(rule, tokens).run(); }

} // namespace anf::rules
