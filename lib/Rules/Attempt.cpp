#include "Attempt.h"
#include "Matcher.h"

#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Ops/Fact.h"
#include "anf/Ops/Shapes.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::rules {

std::string Attempt::obstacle() const {
  if (!condition)
    return cause;
  SmallVector<StringRef> words;
  llvm::SplitString(condition->text, words);
  return "`" + escape(llvm::join(words, " ")) +
         (cause.empty() ? "` is false" : "` is not known: " + cause);
}

/// Whether a value may have both types.
static bool mayAgree(const Type &left, const Type &right) {
  if (!left.isKnown() || !right.isKnown())
    return true;
  if (left.kind() != right.kind())
    return false;
  if (left.isTensor() || left.isScalar())
    return left.dtype() == right.dtype() &&
           !llvm::errorToBool(ops::mergeShapes(left.shape(), right.shape()).takeError());
  return left.hasDynamicLength() || right.hasDynamicLength() ||
         std::equal(left.elements().begin(), left.elements().end(), right.elements().begin(),
                    right.elements().end(), mayAgree);
}

/// A rule moves reads about and changes what shares storage, which only a write can show.
static Error checkMemory(ArrayRef<Term> bindings, Rewriter &rewriter) {
  auto &memory = rewriter.analysis<MemoryAnalysis>();
  auto isWritten = [&](Value *value) { return value && memory.mayBeWritten(value); };
  for (const Term &term : memory.any() ? bindings : ArrayRef<Term>()) {
    auto *node = dyn_cast_or_null<CNode>(term.value);
    // Operands cover the constants that the pattern spells out.
    auto isWrittenConstant = [&](Value *arg) { return constantIn(arg) && isWritten(arg); };
    if (isWritten(term.value) || (term.run && llvm::any_of(*term.run, isWritten)) ||
        (node && node->builtin() == Builtin::None && llvm::any_of(node->args(), isWrittenConstant)))
      return makeError("a value may be written in place");
  }
  return Error::success();
}

namespace {

class Attempter {
public:
  Attempter(const Rule &rule, CNode &root, Rewriter &rewriter, Workshop &workshop, Gains gains)
      : TheRule(rule), Root(root), TheRewriter(rewriter), Shop(workshop),
        Wanted(gains == Gains::Demand ? ArrayRef<Expr>(rule.gains) : ArrayRef<Expr>()) {}
  Attempt run();

private:
  bool tryMatch(ArrayRef<Term> bindings);
  Error rewrite(ArrayRef<Term> bindings, Evaluator &evaluator);
  Error checkReplacement(Evaluator &evaluator) const;
  void replace(Evaluator &evaluator);

  const Rule &TheRule;
  CNode &Root;
  Rewriter &TheRewriter;
  Workshop &Shop;
  ArrayRef<Expr> Wanted;
  Attempt Result;
};

} // namespace

Error Attempter::checkReplacement(Evaluator &evaluator) const {
  Expected<Term> draft = evaluator.draft();
  if (!draft)
    return withContext("the replacement cannot be built", draft.takeError());
  Type type = draft->value ? draft->value->type() : draft->literal->type();
  if (!mayAgree(type, Root.type()))
    return makeError("the replacement would be " + type.withoutRefKey().str() + ", and not " +
                     Root.type().str());
  bool isOld = draft->value && &draft->value->module() == &Root.module();
  const char *reason = isOld            ? whyNotForward(Root, draft->value)
                       : draft->literal ? whyNotForward(Root, *draft->literal)
                                        : nullptr;
  return reason ? makeError(reason) : Error::success();
}

void Attempter::replace(Evaluator &evaluator) {
  uint32_t firstNew = Root.module().idLimit();
  Value *value = evaluator.build(TheRewriter);
  for (CNode *node = Root.previous(); node && node->id() >= firstNew; node = node->previous())
    node->setScope(Root.scope());
  if (isa<CNode>(value) && value->id() >= firstNew) {
    value->takeName(Root);
    // The file may know more than the shape rule does.
    if (Root.type().isKnown() && !fitsType(value->type(), Root.type()))
      value->setType(Root.type().withoutRefKey());
  }
  TheRewriter.replace(Root, value);
}

Error Attempter::rewrite(ArrayRef<Term> bindings, Evaluator &evaluator) {
  SmallVector<CNode *> matched;
  forEachPart(TheRule.pattern, [&](const Expr &part) {
    if (part.kind == Expr::Operator)
      matched.push_back(cast<CNode>(bindings[part.slot].value));
  });
  for (CNode *node : matched)
    if (node->builtin() == Builtin::None && !operatorEffects(*node).isPure())
      return makeError(node->opName() + " has an effect");
  ANF_CHECK(checkMemory(bindings, TheRewriter));
  ANF_CHECK(checkReplacement(evaluator));
  replace(evaluator);
  Result.matched = std::move(matched);
  return Error::success();
}

bool Attempter::tryMatch(ArrayRef<Term> bindings) {
  Evaluator evaluator(TheRule, bindings, Shop);
  unsigned progress = 1;
  auto stop = [&](const Expr *condition, Error error) {
    std::string cause = error ? llvm::toString(std::move(error)) : "";
    if (progress > Result.progress)
      Result = {.condition = condition, .cause = std::move(cause), .progress = progress};
    return false;
  };
  for (const Expr &condition : llvm::concat<const Expr>(TheRule.conditions, Wanted)) {
    if (Expected<bool> holds = evaluator.test(condition); !holds || !*holds)
      return stop(&condition, holds.takeError());
    ++progress;
  }
  Error error = rewrite(bindings, evaluator);
  return !error || stop(nullptr, std::move(error));
}

Attempt Attempter::run() {
  Matcher matcher(TheRule, Root);
  bool isApplied = matcher.run([&] { return tryMatch(matcher.bindings()); });
  Result.isApplied = isApplied;
  if (Result.progress == 0)
    Result.cause = matcher.nearMiss();
  return std::move(Result);
}

Attempt attempt(const Rule &rule, CNode &node, Rewriter &rewriter, Workshop &workshop,
                Gains gains) {
  return Attempter(rule, node, rewriter, workshop, gains).run();
}

} // namespace anf::rules
