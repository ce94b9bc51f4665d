// Each function takes the rest of the match as `then`, so that a later failure, even that of a
// condition, can come back to try another order or another run.
#include "Matcher.h"

#include "Ops/OptionForms.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Options.h"

namespace anf::rules {

bool Matcher::miss(const Twine &reason) {
  if (NearMiss.empty())
    NearMiss = reason.str();
  return false;
}

static bool areSame(const Term &first, const Term &second) {
  if (first.run || second.run)
    return first.run == second.run;
  if (first.value && second.value && seenThrough(first.value) == seenThrough(second.value))
    return true;
  auto contentOf = [](const Term &term) {
    return term.literal ? term.literal : constantIn(term.value);
  };
  std::optional<Literal> content = contentOf(first);
  return content && content == contentOf(second);
}

bool Matcher::bind(unsigned slot, Term term, Then then) {
  if (Bindings[slot].isSet())
    return areSame(Bindings[slot], term) && then();
  Bindings[slot] = std::move(term);
  if (then())
    return true;
  Bindings[slot] = {};
  return false;
}

bool Matcher::matchElements(ArrayRef<Expr> patterns, ArrayRef<Literal> elements, Then then) {
  if (patterns.empty())
    return then();
  return matchLiteral(patterns.front(), elements.front(), [&] {
    return matchElements(patterns.drop_front(), elements.drop_front(), then);
  });
}

bool Matcher::matchLiteral(const Expr &pattern, const Literal &literal, Then then) {
  switch (pattern.kind) {
  case Expr::Fixed:
    // A tensor in a pattern has its element type too.
    return (pattern.literal.asTensor() ? pattern.literal == literal
                                       : areEqual(pattern.literal, literal).value_or(false)) &&
           then();
  case Expr::Tuple:
    return literal.isSequence() && literal.elements().size() == pattern.operands.size() &&
           matchElements(pattern.operands, literal.elements(), then);
  case Expr::Operator:
    return false;
  default:
    return bind(pattern.slot, {.literal = literal}, then);
  }
}

bool Matcher::matchValue(const Expr &pattern, Value *value, Then then) {
  if (!Steps.spend())
    return false;
  if (pattern.kind == Expr::Variable)
    return bind(pattern.slot, {.value = value}, then);
  value = seenThrough(value);
  if (pattern.kind == Expr::Operator)
    return isa<CNode>(value) && matchNode(pattern, *cast<CNode>(value), then);

  std::optional<Literal> literal = constantIn(value);
  if (!literal)
    return isa<Weight>(value) &&
           miss(pattern.text + " would be a weight, which --freeze-weights makes a constant");
  if (pattern.kind == Expr::Known)
    return bind(pattern.slot, {.value = value, .literal = literal}, then);
  return matchLiteral(pattern, *literal, then);
}

bool Matcher::matchInputs(ArrayRef<Expr> patterns, ArrayRef<Value *> values, Then then) {
  if (patterns.empty())
    return values.empty() && then();
  auto matchRest = [&](size_t taken) {
    return matchInputs(patterns.drop_front(), values.drop_front(taken), then);
  };
  if (patterns.front().kind != Expr::Run)
    return !values.empty() &&
           matchValue(patterns.front(), values.front(), [&] { return matchRest(1); });
  for (size_t length = patterns.size() == 1 ? values.size() : 0;
       length <= values.size() && Steps.spend(length / 8 + 1); ++length)
    if (bind(patterns.front().slot, {.run = {{values.begin(), values.begin() + length}}},
             [&] { return matchRest(length); }))
      return true;
  return false;
}

bool Matcher::matchOptions(ArrayRef<OptionExpr> patterns, CNode &node, Then then) {
  if (patterns.empty())
    return then();
  const OptionExpr &pattern = patterns.front();
  auto rest = [&] { return matchOptions(patterns.drop_front(), node, then); };
  const OpInfo &info = *findOp(node);
  const OptionInfo *option = info.findOption(pattern.name);
  std::optional<unsigned> index =
      option ? ops::operandOf(info, *option, node.numArgs()) : std::nullopt;
  Value *operand = index ? node.arg(*index) : nullptr;

  if (std::optional<Literal> literal = readOption(node, pattern.name)) {
    // A bias is a value like any input.
    if (!operand || !literal->asTensor())
      return matchLiteral(pattern.value, *literal, rest);
  } else if (!operand) {
    return false;
  } else if (pattern.value.kind != Expr::Variable && pattern.value.kind != Expr::Operator) {
    return miss("the " + pattern.name + " of " + info.name + " is not a constant");
  }
  return matchValue(pattern.value, operand, rest);
}

bool Matcher::hasDefaults(const Expr &pattern, const CNode &node, const OpInfo &info) {
  for (const OptionInfo &option : info.options) {
    if (pattern.findOption(option.name))
      continue;
    std::optional<Literal> value = readOption(node, option.name);
    Literal usual = llvm::cantFail(ops::decodeOption(option, *option.defaultValue));
    // One integer may stand for several.
    auto isUsual = [&](const Literal &each) { return each == usual.elements().front(); };
    bool repeatsUsual = value && option.name == "pad" && usual.elements().size() == 1 &&
                        llvm::all_of(value->elements(), isUsual);
    if (!repeatsUsual && (!value || !areEqual(*value, usual).value_or(false)))
      return miss("the pattern leaves the " + option.name + " of " + info.name + " at " +
                  toString(usual) + ", and it is " + (value ? toString(*value) : "computed"));
  }
  return true;
}

/// An export casts them to one type first, so no rule need think of this.
static bool mixesElementTypes(const OpInfo &info, ArrayRef<Value *> inputs) {
  if (!info.has(OpInfo::Elementwise) || inputs.size() != 2)
    return false;
  Type left = inputs[0]->type(), right = inputs[1]->type();
  return left.isTensor() && right.isTensor() && left.dtype() != right.dtype();
}

bool Matcher::matchNode(const Expr &pattern, CNode &node, Then then) {
  const OpInfo *info = pattern.ops.empty() ? nullptr : findOp(node);
  if (node.graph() != Root.graph() || node.builtin() != pattern.builtin ||
      (!pattern.ops.empty() && !llvm::is_contained(pattern.ops, info)))
    return false;
  // More operands than the table lists are tokens, or options that we do not know.
  bool isListed = info && info->numInputs != OpInfo::AnyNumber;
  if (info && (countDataArgs(node) != node.numArgs() ||
               (isListed && node.numArgs() > info->numInputs + info->options.size())))
    return false;
  if (!isListed && !Steps.spend(node.numArgs() / 8))
    return false;
  SmallVector<Value *> inputs =
      node.args().take_front(isListed ? info->numInputs : node.numArgs()).vector();

  auto finish = [&] {
    if (info && mixesElementTypes(*info, inputs))
      return miss("the inputs of " + info->name + " differ in their element types");
    return (!info || pattern.hasOtherOptions || hasDefaults(pattern, node, *info)) &&
           bind(pattern.slot, {.value = &node}, then);
  };
  auto options = [&] { return matchOptions(pattern.options, node, finish); };
  if (matchInputs(pattern.operands, inputs, options))
    return true;
  if (!info || !info->has(OpInfo::Commutative) || inputs.size() < 2 || inputs[0] == inputs[1])
    return false;
  std::swap(inputs[0], inputs[1]);
  return matchInputs(pattern.operands, inputs, options);
}

} // namespace anf::rules
