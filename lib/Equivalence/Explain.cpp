// The wording of the equivalence check's findings.
#include "Explain.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Layout.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::eval {

const char *nameOf(Side side) { return side == Before ? "the first model" : "the second model"; }

static std::string spellLiteral(const Literal &literal) {
  constexpr size_t longest = 60;
  std::string text = toString(literal);
  if (text.size() <= longest)
    return text;
  size_t end = longest;
  // Stop at the start of a UTF-8 character.
  while (end > 0 && (text[end] & 0xC0) == 0x80)
    --end;
  return text.substr(0, end) + "...";
}

static std::string spell(const Term *term, Side side, unsigned depth);

static std::string spellOperands(const Term *term, Side side, unsigned depth) {
  constexpr size_t mostShown = 8;
  if (depth == 0)
    return term->operands.empty() ? "" : "...";
  std::vector<std::string> parts;
  for (const Term *operand : term->operands.take_front(mostShown))
    parts.push_back(spell(operand, side, depth - 1));
  if (term->operands.size() > mostShown)
    parts.emplace_back("...");
  return llvm::join(parts, ", ");
}

static std::string spell(const Term *term, Side side, unsigned depth) {
  const Value *origin = term->origin[side];
  if (const auto *weight = dyn_cast_or_null<Weight>(origin))
    return "%" + escape(weight->key());
  if (const auto *parameter = dyn_cast_or_null<Parameter>(origin)) {
    StringRef name = parameter->name().substr(parameter->name().rfind(':') + 1);
    return "%" + (name.empty() ? "arg" + std::to_string(parameter->index()) : escape(name));
  }
  std::string number = std::to_string(term->number);
  std::string name = term->operation ? escape(term->operation->name) : "";
  switch (term->kind) {
  case Term::Kind::Constant:
    return spellLiteral(*term->literal);
  case Term::Kind::List:
    return "[" + spellOperands(term, side, depth) + "]";
  case Term::Kind::Item:
    return spellOperands(term, side, term->operands.front()->operation ? depth + 1 : depth) + "[" +
           number + "]";
  case Term::Kind::Written:
    return "written by " + spellOperands(term, side, depth + 1);
  case Term::Kind::WrittenThrough:
    name = "written through a view";
    break;
  case Term::Kind::Function:
    return "a function of " + number + " that gives " + spellOperands(term, side, depth);
  case Term::Kind::Partial:
    name = name.empty() ? "Partial" : "Partial of " + name;
    break;
  case Term::Kind::Question:
    return spellOperands(term, side, depth + 1);
  default:
    break;
  }
  return name + "(" + spellOperands(term, side, depth) + ")";
}

std::string explainTerm(const Term *term, Side side) {
  const auto *node = dyn_cast_or_null<CNode>(term->origin[side]);
  return spell(term, side, 2) + (node ? ", at " + describe(*node) : "");
}

static std::string explainAttributes(const Operation &before, const Operation &after) {
  std::map<std::string, Literal> all = before.attributes;
  all.insert(after.attributes.begin(), after.attributes.end());
  for (const auto &entry : all) {
    auto left = before.attributes.find(entry.first);
    auto right = after.attributes.find(entry.first);
    bool hasLeft = left != before.attributes.end();
    bool hasRight = right != after.attributes.end();
    if (!hasLeft || !hasRight || left->second != right->second)
      return "\n  attribute " + quote(entry.first) + " is " +
             (hasLeft ? spellLiteral(left->second) : "absent") + " in the first and " +
             (hasRight ? spellLiteral(right->second) : "absent") + " in the second";
  }
  return "";
}

static std::string explainPair(TermPair pair) {
  return "\n  first:  " + explainTerm(pair.before, Before) +
         "\n  second: " + explainTerm(pair.after, After);
}

std::string explainFailure(const Matcher &matcher) {
  auto [before, after] = matcher.failure();
  if (before->kind == Term::Kind::Draw && before->hasHeadOf(*after))
    return explainPair({before, after}) +
           (matcher.partner(before) || matcher.partner(after)
                ? "\n  these are different draws: one of them stands for another elsewhere"
                : "\n  one model makes with one seeded generator the draws that the other makes "
                  "with two");
  if (before->operation && after->operation && before->operation != after->operation &&
      before->operation->name == after->operation->name)
    return explainPair({before, after}) + explainAttributes(*before->operation, *after->operation);

  // A symbol or a constant has no place of its own, so show what uses it.
  TermPair parent = matcher.failureParent();
  bool showsParent = parent.before && (!before->operation || !after->operation);
  std::string text = explainPair(showsParent ? parent : TermPair{before, after});
  if (before->hasHeadOf(*after) || spell(before, Before, 1) != spell(after, After, 1))
    return text;
  return text + "\n  " + spell(before, Before, 1) + " holds different data";
}

std::string explainPath(ArrayRef<Test> tests, ArrayRef<Test> onlyAfter) {
  constexpr size_t mostShown = 12;
  std::string text;
  auto list = [&](ArrayRef<Test> list, Side side, const char *heading) {
    if (!list.empty())
      text += heading;
    for (const Test &test : list.take_front(mostShown))
      text += "\n  " + spell(test.question, side, 2) + " is " +
              (test.question->number != 0 ? std::to_string(test.answer)
               : test.answer == 0         ? "true"
                                          : "false") +
              ", at " + describe(*test.node);
    if (list.size() > mostShown)
      text += "\n  and " + std::to_string(list.size() - mostShown) + " more tests";
  };
  list(tests, Before, "\non the path where");
  list(onlyAfter, After, "\nwhere only the second model tests whether");
  return text;
}

std::string explainRace(const Race &race) {
  const Access &write = *race.write;
  std::string writer =
      describe(*write.place) + ", which writes " +
      (write.weight ? "weight " + quote(write.weight->key()) : "a tensor in place");
  std::string other =
      isa<Graph>(race.other->place) ? "the model's result" : describe(*race.other->place);
  if (race.other->isOfLoaded)
    return other + " reads a Load, which is no copy, and need not come before " + writer;
  return "nothing orders " + other + " and " + writer;
}

} // namespace anf::eval
