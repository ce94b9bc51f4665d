// Parses rules, with the tokens and the literals of the text form (docs/rules.md has the grammar).
#include "Functions.h"
#include "Library.h"
#include "Resolve.h"

#include "Formats/Text/ValueParser.h"
#include "anf/Support/Escape.h"
#include "anf/Support/Suggest.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace anf::rules {

using text::Token;

namespace {

class RuleParser {
public:
  RuleParser(llvm::MemoryBufferRef source, const Library &library)
      : Tokens(source), Values(Tokens, Literals), Earlier(library) {}

  Expected<std::vector<Rule>> parseFile();

private:
  void customOperator();
  void choice();
  void constant();
  std::string ruleName();
  void clauses();
  void definition();

  Expr expression() { return binary(0); }
  Expr binary(unsigned level);
  Expr prefixed();
  Expr primary();
  Expr variable();
  Expr tuple();
  Expr function();
  Expr application();
  void readOperator(Expr &expr);
  void placeOptions(Expr &expr);
  void namedOption(Expr &expr);

  const OpInfo *takeOp();
  unsigned slotNamed(StringRef name);
  Expr make(Expr::Kind kind);
  Expr call(StringRef name, const char *start, std::vector<Expr> arguments);
  /// The source from there up to the next token.
  StringRef since(const char *start) const;

  Module Literals;
  text::Lexer Tokens;
  text::ValueParser Values;
  const Library &Earlier;
  llvm::StringMap<Literal> Constants;
  llvm::StringMap<std::vector<const OpInfo *>> Choices;
  Rule Current;
  unsigned Depth = 0;
};

} // namespace

/// How tightly infix operators bind.
enum Level : uint8_t { OrLevel, AndLevel, ComparisonLevel, SumLevel, ProductLevel, NoLevel };

static Level levelOf(StringRef token) {
  return llvm::StringSwitch<Level>(token)
      .Case("or", OrLevel)
      .Case("and", AndLevel)
      .Cases("==", "!=", "<", "<=", ">", ">=", ComparisonLevel)
      .Cases("+", "-", SumLevel)
      .Cases("*", "/", ProductLevel)
      .Default(NoLevel);
}

/// These bound every walk over a rule.
static constexpr unsigned DeepestExpr = 64, MostExprs = 512;

/// A braced list would copy each tree.
template <typename... Exprs> static std::vector<Expr> listOf(Exprs... exprs) {
  std::vector<Expr> list;
  (list.push_back(std::move(exprs)), ...);
  return list;
}

StringRef RuleParser::since(const char *start) const {
  return StringRef(start, std::max(start, Tokens.endOfTaken()) - start);
}

Expr RuleParser::make(Expr::Kind kind) {
  if (Current.numExprs == MostExprs)
    Tokens.fail(Tokens.place(), "a rule may have at most " + Twine(MostExprs) + " parts");
  return {.kind = kind, .id = Current.numExprs++};
}

Expr RuleParser::call(StringRef name, const char *start, std::vector<Expr> arguments) {
  Expr expr = make(Expr::Call);
  expr.function = findFunction(name);
  expr.operands = std::move(arguments);
  expr.text = since(start);
  return expr;
}

unsigned RuleParser::slotNamed(StringRef name) {
  auto found = llvm::find_if(Current.slots, [&](const Slot &slot) { return slot.name == name; });
  if (found != Current.slots.end())
    return found - Current.slots.begin();
  Current.slots.push_back({name.str(), {}});
  return Current.slots.size() - 1;
}

//===--- Expressions ------------------------------------------------------------------------===//

Expr RuleParser::binary(unsigned level) {
  const char *start = Tokens.place();
  if (level == NoLevel)
    return prefixed();
  llvm::SaveAndRestore nested(Depth, Depth + (level == OrLevel || Tokens.at("not")));
  if (Depth > DeepestExpr)
    Tokens.fail(start, "this nests deeper than the limit of " + Twine(DeepestExpr));
  if (level == ComparisonLevel && Tokens.accept("not"))
    return call("not", start, listOf(binary(level)));

  Expr left = binary(level + 1);
  while (true) {
    // In `$a -1`, the sign belongs to the number.
    bool addsNegative = level == SumLevel && Tokens.peek().kind == Token::Number &&
                        Tokens.peek().text.size() > 1 && Tokens.peek().text.front() == '-';
    if (!addsNegative && levelOf(Tokens.peek().text) != level)
      return left;
    StringRef name = addsNegative ? "+" : Tokens.take().text;
    Expr right = binary(level + 1);
    left = call(name, start, listOf(std::move(left), std::move(right)));
  }
}

Expr RuleParser::prefixed() {
  const char *start = Tokens.place();
  bool isNegated = Tokens.accept("-");
  Expr expr = primary();
  while (Tokens.accept("[")) {
    Expr index = expression();
    Tokens.expect("]");
    expr = call("[]", start, listOf(std::move(expr), std::move(index)));
  }
  if (!isNegated)
    return expr;
  Expr minusOne = make(Expr::Fixed);
  minusOne.literal = Literal::integer(-1);
  return call("*", start, listOf(std::move(minusOne), std::move(expr)));
}

Expr RuleParser::primary() {
  const char *start = Tokens.place();
  Expr expr;
  if (Tokens.atName('%') || Tokens.atName('$')) {
    expr = variable();
  } else if (Tokens.at("(")) {
    expr = tuple();
  } else if (Tokens.peek().kind == Token::Word && !Values.atTensor() &&
             Tokens.isBeforeParenthesis()) {
    StringRef word = Tokens.peek().text;
    bool isOperator = !findFunction(word) && (!llvm::isLower(word.front()) || findOp(word) ||
                                              classifyBuiltin(word) != Builtin::None);
    expr = isOperator ? application() : function();
  } else {
    expr = make(Expr::Fixed);
    expr.literal = Values.literal();
  }
  expr.text = since(start);
  return expr;
}

Expr RuleParser::variable() {
  const char *start = Tokens.place();
  StringRef name = Tokens.take().text;
  bool isValue = name.front() == '%';
  if (auto found = Constants.find(name.drop_front()); !isValue && found != Constants.end()) {
    Expr expr = make(Expr::Fixed);
    expr.literal = found->second;
    return expr;
  }
  Expr::Kind kind = !isValue ? Expr::Known : endsWith(name, "...") ? Expr::Run : Expr::Variable;
  if (kind == Expr::Variable && Tokens.accept("=")) {
    Expr named = Tokens.atName('%') ? Expr() : primary();
    if (named.kind != Expr::Operator)
      Tokens.fail(start, "only an operator can be given a name");
    named.slot = slotNamed(name);
    return named;
  }
  Expr expr = make(kind);
  expr.slot = slotNamed(name);
  return expr;
}

Expr RuleParser::tuple() {
  Tokens.expect("(");
  Expr expr = make(Expr::Tuple);
  bool hasComma = false;
  Tokens.list(")", [&] {
    expr.operands.push_back(expression());
    hasComma |= Tokens.at(",");
  });
  if (expr.operands.size() == 1 && !hasComma)
    return std::move(expr.operands.front());
  if (llvm::all_of(expr.operands, [](const Expr &each) { return each.kind == Expr::Fixed; })) {
    std::vector<Literal> elements;
    for (const Expr &element : std::exchange(expr.operands, {}))
      elements.push_back(element.literal);
    expr.kind = Expr::Fixed;
    expr.literal = Literal::tuple(std::move(elements));
  }
  return expr;
}

Expr RuleParser::function() {
  const char *start = Tokens.place();
  StringRef name = Tokens.take().text;
  const Function *found = findFunction(name);
  if (!found)
    Tokens.fail(start, "there is no function " + quote(name) + suggest(name, functionNames()));
  std::vector<Expr> arguments;
  Tokens.expect("(");
  Tokens.list(")", [&] { arguments.push_back(expression()); });
  if (found && found->arity != Function::AnyArity && arguments.size() != found->arity)
    Tokens.fail(start, name + " takes " + Twine(found->arity) + " arguments, not " +
                           Twine(arguments.size()));
  return call(name, start, std::move(arguments));
}

//===--- Operators --------------------------------------------------------------------------===//

const OpInfo *RuleParser::takeOp() {
  const char *start = Tokens.place();
  std::string name = Tokens.takeKey("an operator");
  const OpInfo *info = findOp(name);
  if (!info) {
    SmallVector<StringRef> names = {"MakeTuple", "TupleGetItem"};
    for (const OpInfo *known : allOps())
      names.push_back(known->name);
    const StringRef *alike =
        llvm::find_if(names, [&](StringRef each) { return each.equals_insensitive(name); });
    Tokens.fail(start, "there is no operator " + quote(name) +
                           (alike != names.end() ? "; did you mean " + quote(*alike) + "?"
                                                 : suggest(name, names)));
  } else if (!info->effects.isPure() && info->writesOnlyIf.empty()) {
    Tokens.fail(start, name + " has an effect, and rules rewrite only what has none");
  }
  return info;
}

void RuleParser::readOperator(Expr &expr) {
  expr.opName = Tokens.peek().text;
  expr.builtin = classifyBuiltin(expr.opName);
  if (auto found = Choices.find(expr.opName); found != Choices.end()) {
    expr.ops = found->second;
  } else if (expr.builtin == Builtin::None) {
    if (const OpInfo *info = takeOp()) {
      expr.ops = {info};
      expr.opName = info->name;
    }
    return;
  } else if (expr.builtin != Builtin::MakeTuple && expr.builtin != Builtin::TupleGetItem) {
    bool isSeenThrough = expr.builtin == Builtin::Load || expr.builtin == Builtin::Depend;
    Tokens.fail(Tokens.place(), "a rule cannot name " + expr.opName +
                                    (isSeenThrough ? "; patterns see through it" : ""));
  }
  Tokens.take();
}

/// The arguments after the inputs are the options, in the order of the table.
void RuleParser::placeOptions(Expr &expr) {
  const char *start = expr.text.data();
  if (expr.builtin == Builtin::TupleGetItem && expr.operands.size() != 2)
    Tokens.fail(start, "TupleGetItem takes a tuple and an index");
  if (expr.ops.empty() || expr.ops.front()->numInputs == OpInfo::AnyNumber)
    return;
  const OpInfo &info = *expr.ops.front();
  if (expr.operands.size() < info.numInputs ||
      expr.operands.size() > info.numInputs + info.options.size())
    return Tokens.fail(start, expr.opName + " takes " + Twine(info.numInputs) + " inputs and " +
                                  Twine(info.options.size()) + " options, but is given " +
                                  Twine(expr.operands.size()));
  for (size_t index = info.numInputs; index < expr.operands.size(); ++index)
    expr.options.push_back(
        {info.options[index - info.numInputs].name, std::move(expr.operands[index])});
  expr.operands.resize(info.numInputs);
}

void RuleParser::namedOption(Expr &expr) {
  const char *start = Tokens.place();
  bool isPlainAttribute = Tokens.peek().kind == Token::String;
  std::string name = Tokens.takeKey("the name of an option");
  if (expr.ops.empty())
    return Tokens.fail(start, expr.opName + " has no options");
  const OpInfo &info = *expr.ops.front();
  if (const OptionInfo *option = info.findOption(name)) {
    name = option->name;
  } else if (!isPlainAttribute) {
    SmallVector<StringRef> names;
    for (const OptionInfo &known : info.options)
      names.push_back(known.name);
    Tokens.fail(start, expr.opName + " has no option " + quote(name) + "; it has " +
                           (names.empty() ? "none" : llvm::join(names, ", ")) +
                           ". Any other attribute goes in quotes");
  }
  if (expr.findOption(name))
    Tokens.fail(start, "the option " + quote(name) + " is given twice");
  Tokens.expect("=");
  expr.options.push_back({name, expression()});
}

Expr RuleParser::application() {
  Expr expr = make(Expr::Operator);
  expr.text = Tokens.peek().text;
  readOperator(expr);
  Tokens.expect("(");
  Tokens.list(")", [&] {
    if (expr.hasOtherOptions)
      Tokens.expected("')' after '...'");
    else if (Tokens.accept("..."))
      expr.hasOtherOptions = true;
    else
      expr.operands.push_back(expression());
  });
  placeOptions(expr);
  if (Tokens.accept("{"))
    Tokens.list("}", [&] { namedOption(expr); });
  for (const OpInfo *info : expr.ops)
    for (const OptionExpr &option : expr.options)
      if (expr.ops.front()->findOption(option.name) && !info->findOption(option.name))
        Tokens.fail(option.value.text.data(),
                    info->name + ", of " + expr.opName + ", has no option " + quote(option.name));
  return expr;
}

//===--- Declarations -----------------------------------------------------------------------===//

void RuleParser::customOperator() {
  const char *start = Tokens.place();
  std::string name = Tokens.takeKey("the name of an operator");
  Tokens.expect("(");
  std::optional<int64_t> numInputs = Values.literal().asInteger();
  Tokens.expect(")");
  if (Tokens.failed())
    return;
  if (!Earlier.mayDeclareOperators)
    return Tokens.fail(start, "only the rules of --onnx-rules may declare an operator");
  if (!numInputs || *numInputs < 0 || *numInputs >= OpInfo::AnyNumber)
    return Tokens.fail(start, "an operator is declared with the number of its inputs");
  if (const OpInfo *known = findOp(name); known && known->numInputs == numInputs)
    return;
  if (Error error = registerOp({.name = name, .numInputs = static_cast<unsigned>(*numInputs)}))
    Tokens.fail(start, llvm::toString(std::move(error)));
}

void RuleParser::choice() {
  const char *start = Tokens.place();
  std::string name = Tokens.takeKey("a name for the operators");
  if (name.empty() || llvm::isLower(name.front()) || Choices.count(name))
    Tokens.fail(start, "the name of a choice of operators is new, and starts with a capital");
  Tokens.expect("=");
  std::vector<const OpInfo *> ops;
  do {
    const char *place = Tokens.place();
    ops.push_back(takeOp());
    if (!Tokens.failed() && ops.back()->numInputs != ops.front()->numInputs)
      Tokens.fail(place, "the operators of a choice take as many inputs as each other");
  } while (Tokens.accept("|"));
  if (!Tokens.failed())
    Choices[name] = std::move(ops);
}

void RuleParser::constant() {
  if (!Tokens.atName('$'))
    return Tokens.expected("a name, such as $limit");
  const char *start = Tokens.place();
  StringRef name = Tokens.take().text;
  Tokens.expect("=");
  Literal value = Values.literal();
  if (auto given = Earlier.settings.find(name.drop_front()); given != Earlier.settings.end())
    value = given->second;
  if (!Constants.try_emplace(name.drop_front(), value).second)
    Tokens.fail(start, quote(name) + " is declared twice");
}

/// A hyphen ends a token, but not a name.
std::string RuleParser::ruleName() {
  if (Tokens.peek().kind != Token::Word)
    Tokens.expected("the name of the rule");
  std::string name = Tokens.take().text.str();
  while (Tokens.peek().kind == Token::Number && Tokens.place() == Tokens.endOfTaken())
    name += Tokens.take().text;
  return name;
}

void RuleParser::definition() {
  if (!Tokens.atName('%') && !Tokens.atName('$'))
    return Tokens.expected("a name, such as $size or %rows");
  const char *start = Tokens.place();
  StringRef name = Tokens.take().text;
  unsigned slot = slotNamed(name);
  if (Current.slots[slot].definition || (name.front() == '$' && Constants.count(name.drop_front())))
    Tokens.fail(start, quote(name) + " is defined twice");
  Tokens.expect("=");
  Expr value = expression();
  Current.slots[slot].definition = std::move(value);
}

/// Each side of an `and` is a condition of its own, so that a remark can name it.
static void addConditions(Expr expr, std::vector<Expr> &conditions) {
  if (expr.kind != Expr::Call || expr.function != findFunction("and"))
    return conditions.push_back(std::move(expr));
  for (Expr &side : expr.operands)
    addConditions(std::move(side), conditions);
}

void RuleParser::clauses() {
  while (!Tokens.failed() && !Tokens.accept("}")) {
    if (Tokens.accept("if"))
      addConditions(expression(), Current.conditions);
    else if (Tokens.accept("worth"))
      addConditions(expression(), Current.gains);
    else if (Tokens.accept("where"))
      do
        definition();
      while (Tokens.accept(","));
    else if (!Tokens.accept(";"))
      Tokens.expected("'if', 'where', 'worth' or '}'");
  }
}

Expected<std::vector<Rule>> RuleParser::parseFile() {
  llvm::StringSet<> names;
  for (const Rule &rule : Earlier.rules)
    names.insert(rule.name);
  std::vector<Rule> rules;
  while (!Tokens.atEnd()) {
    if (Tokens.accept("operators")) {
      choice();
    } else if (Tokens.accept("operator")) {
      customOperator();
    } else if (Tokens.accept("const")) {
      constant();
    } else if (Tokens.accept("rule")) {
      const char *start = Tokens.place();
      Current.name = ruleName();
      if (!names.insert(Current.name).second)
        Tokens.fail(start, "there is already a rule " + quote(Current.name));
      Current.isExact = !Tokens.accept("inexact");
      Tokens.expect("{");
      Current.pattern = expression();
      Tokens.expect("=>");
      Current.replacement = expression();
      clauses();
      if (!Tokens.failed())
        resolve(Current, Tokens);
      rules.push_back(std::exchange(Current, {}));
    } else {
      Tokens.expected("'rule', 'operators' or 'const'");
    }
  }
  ANF_CHECK(Tokens.takeError());
  return rules;
}

Expected<std::vector<Rule>> parseRules(llvm::MemoryBufferRef source, const Library &library) {
  return RuleParser(source, library).parseFile();
}

} // namespace anf::rules
