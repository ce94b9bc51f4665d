// The graphs, closures and calls of a random program.
#include "Generator.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::generate {

/// How many Partials, Switches and the like may lie between a function value and its graph.
static constexpr unsigned MaxWraps = 3;

/// Fills each parameter with the token of its kind, or else with the next of `data`.
static SmallVector<Value *> arrange(ArrayRef<Sort> parameters, ArrayRef<Term> data, Tokens tokens) {
  SmallVector<Value *> args;
  size_t next = 0;
  for (const Sort &sort : parameters)
    args.push_back(sort.isToken() ? tokens[sort.kind] : data[next++].value);
  return args;
}

Term Generator::declare(StringRef name, const Sort &signature) {
  Graph *graph = TheModule.createGraph(name);
  for (const Sort &sort : signature.parameters())
    graph->addParameter(sort.type(), sort.kind == Sort::Memory ? "u"
                                     : sort.kind == Sort::IO   ? "io"
                                                               : "a");
  graph->setResultType(signature.result().type());
  if (Roll.percent(12)) {
    StringRef flag = Roll.oneOf(
        {"no_inline", "no_inline", "no_inline", "cell_reuse", "defer_inline", "force_inline"});
    // MindSpore's CPU backend refuses it.
    if (Options.runnable && flag == "cell_reuse")
      flag = "no_inline";
    graph->setAttribute(flag, Literal::boolean(Roll.percent(90)));
  }
  return {graph, signature};
}

void Generator::define(const Term &function, bool nested, Tokens captured, Body body) {
  Scope *outer = Current;
  Scope scope{.graph = cast<Graph>(function.value),
              .enclosing = nested ? outer : nullptr,
              .depth = outer->depth + 1,
              .tokens = captured};
  Current = &scope;
  Build.insertAtEnd(*scope.graph);
  std::vector<Term> parameters;
  for (Parameter *parameter : scope.graph->parameters()) {
    const Sort &sort = function.sort.parts[parameter->index()];
    if (sort.isToken())
      scope.tokens[sort.kind] = parameter;
    else
      parameters.push_back(remember({parameter, sort, ArgumentBound}));
  }
  Tokens entry = scope.tokens;
  Term result = body(parameters);
  // MindSpore infers only the graphs that are called, and misses the types of closures in others.
  for (const Term &parameter : parameters)
    if (Options.runnable && parameter.sort.kind == Sort::Function &&
        llvm::none_of(parameter.value->uses(), std::mem_fn(&Use::isCallee)) &&
        canPass(parameter.sort.parameters(), scope.tokens)) {
      Term called = call(parameter, obtainArguments(parameter.sort.parameters()));
      result = {Build.depend(result.value, called.value), result.sort, result.bound};
    }
  scope.graph->setOutput(seal(result, entry));
  Current = outer;
  Build.insertAtEnd(*outer->graph);
}

Term Generator::randomBody(const Sort &result) {
  // A graph without nodes returns a constant, a weight, a parameter or a capture.
  if (Roll.percent(12)) {
    if (!FrozenWeights.empty() && canNameWeights() && Roll.percent(50))
      if (const Term &weight = Roll.oneOf(FrozenWeights); weight.sort == result)
        return weight;
    return result.isNumeric() && Roll.percent(30) ? constant(result) : obtain(result, ResultBound);
  }
  for (int count = Roll.between(1, canGrow() ? 4 : 1); count > 0; --count)
    statement();
  useLeftovers();
  return gather(result);
}

/// MindSpore infers a graph from its first call alone. Another closure there makes it hang, and
/// another constant scalar goes unnoticed.
bool Generator::isShareable(const Sort &signature) const {
  return !Options.runnable || !(signature.takes(Sort::Function) || signature.takes(Sort::Scalar));
}

bool Generator::canPass(ArrayRef<Sort> parameters, Tokens tokens) const {
  return llvm::all_of(parameters, [&](const Sort &sort) {
    if (sort.isToken())
      return tokens[sort.kind] != nullptr;
    if (sort.kind == Sort::Counter)
      return false;
    return sort.kind != Sort::Reference || canNameWeights() ||
           llvm::any_of(Current->terms, [&](const Term &term) { return term.sort.fits(sort); });
  });
}

/// A twin of the graph, now and then with one difference. None if other graphs capture from it.
std::optional<Term> Generator::duplicateGraph(const Term &original) {
  auto &graph = *cast<Graph>(original.value);
  auto isCaptured = [](const Value &value) {
    return llvm::any_of(value.uses(), [](const Use &use) { return use.isCapture(); });
  };
  if (llvm::any_of(llvm::make_pointee_range(graph.parameters()), isCaptured) ||
      llvm::any_of(graph.nodes(), isCaptured))
    return std::nullopt;
  // The twin's Partials would be second closures for the graphs that receive them.
  auto passesClosure = [](const CNode &node) {
    ValueRange args = node.args().drop_front(node.builtin() == Builtin::Partial ? 1 : 0);
    return (!node.primitive() || node.builtin() == Builtin::Partial) &&
           llvm::any_of(args, [](Value *arg) { return arg->type().holdsFunction(); });
  };
  if (Options.runnable && llvm::any_of(graph.nodes(), passesClosure))
    return std::nullopt;

  Term twin = declare("twin", original.sort);
  twin.work = original.work;
  auto &copy = *cast<Graph>(twin.value);
  llvm::DenseMap<Value *, Value *> copies;
  auto copyOf = [&](Value *value) {
    return value->graph() == &graph && !isa<Weight>(value) ? copies[value] : value;
  };
  for (Parameter *parameter : graph.parameters())
    copies[parameter] = copy.parameter(parameter->index());
  for (CNode &node : graph.nodes()) {
    SmallVector<Value *> args(llvm::map_range(node.args(), copyOf));
    // An index would leave its range.
    auto isIndex = [](const Use &use) {
      return use.user() && use.user()->builtin() == Builtin::SwitchLayer;
    };
    if (node.opName() == "Sub" && Roll.percent(30) && llvm::none_of(node.uses(), isIndex))
      std::swap(args[0], args[1]);
    CNode *fresh = copy.createNode(copyOf(node.callee()), args);
    fresh->copyTypeFrom(node);
    copies[&node] = fresh;
  }
  copy.setOutput(copyOf(graph.output()));
  return twin;
}

/// A graph itself. It captures the lent tokens, if it has a use for them.
Term Generator::graphOf(const Sort &signature, Tokens lent) {
  if (Roll.percent(canGrow() ? 30 : 70))
    if (std::optional<Term> known =
            knownGraph([&](const Term &graph) { return graph.sort == signature; }))
      return Roll.percent(35) ? duplicateGraph(*known).value_or(*known) : *known;

  size_t start = workSoFar();
  bool nested = wantsCapture();
  Term graph = declare("f", signature);
  define(graph, nested, nested ? lent : Tokens(),
         [&](ArrayRef<Term>) { return randomBody(signature.result()); });
  graph.work = workSoFar() - start;
  if (!nested && isShareable(signature))
    ClosedGraphs.push_back(graph);
  else if (nested && !lent && Roll.percent(50))
    remember(graph);
  return graph;
}

Term Generator::bind(const Term &target, size_t count, ArrayRef<Term> data, Tokens tokens) {
  SmallVector<Value *> args = arrange(target.sort.parameters().take_front(count), data, tokens);
  return {Build.partial(target.value, args), target.sort.afterBinding(count)};
}

Term Generator::partialOf(const Sort &signature, Tokens lent, unsigned wraps) {
  auto numBound = [&](const Term &graph) {
    return graph.sort.parts.size() - signature.parts.size();
  };
  auto endsInSignature = [&](const Term &graph) {
    return graph.sort.parts.size() >= signature.parts.size() &&
           graph.sort.afterBinding(numBound(graph)) == signature &&
           canPass(graph.sort.parameters().take_front(numBound(graph)), lent);
  };
  if (Roll.percent(35) && wraps < MaxWraps)
    if (std::optional<Term> known = knownGraph(endsInSignature)) {
      size_t count = numBound(*known);
      return bind(*known, count, obtainArguments(known->sort.parameters().take_front(count)), lent);
    }

  std::vector<Term> data = someArguments(Roll.percent(10) ? 0 : 1, 2);
  std::vector<Sort> parameters;
  for (const Term &term : data)
    parameters.push_back(term.sort);
  Tokens bound = wantsCapture() && Roll.percent(50) ? Tokens() : std::exchange(lent, {});
  llvm::append_range(parameters, bound.sorts());
  size_t count = parameters.size();
  llvm::append_range(parameters, signature.parameters());
  Sort full = Sort::function(std::move(parameters), signature.result());
  bool direct = Options.runnable || Roll.percent(55);
  return bind(direct ? graphOf(full, lent) : functionOf(full, lent, wraps + 1), count, data, bound);
}

Term Generator::functionOf(const Sort &signature, Tokens lent, unsigned wraps) {
  size_t start = workSoFar();
  unsigned more = wraps < MaxWraps && canGrow() ? 1 : 0;
  // A closure that is returned could outlive the state that its tokens stand for.
  unsigned mayEscape = !lent && isShareable(signature) ? more : 0;
  unsigned mayPack = Options.runnable ? 0 : more;
  enum { Plain, Partial, Switch, Depend, Element, Returned, Known };
  Term function;
  switch (
      Roll.weighted({30, 40 * more, 8 * more, 5 * more, 5 * mayPack, 8 * mayEscape, 8 * more})) {
  case Partial:
    function = partialOf(signature, lent, wraps);
    break;
  case Switch:
    function = switchOf(signature, lent, wraps + 1);
    break;
  case Depend:
    function = functionOf(signature, lent, wraps + 1);
    function.value = Build.depend(function.value, obtain(numericSort()).value);
    break;
  case Element: {
    std::vector<Term> elements{functionOf(signature, lent, wraps + 1),
                               obtain(Roll.percent(30) ? signature : numericSort())};
    size_t index = Roll.below(2);
    std::swap(elements[0], elements[index]);
    function = unpack(pack(Roll.percent(80) ? Sort::Tuple : Sort::List, elements), index);
    break;
  }
  case Returned:
    function = callNew(signature, someArguments(0, 2), {}, /*lend=*/false,
                       [&](const Sort &maker, Tokens) { return graphOf(maker, {}); });
    break;
  case Known:
    if (std::optional<Term> known =
            recall([&](const Term &term) { return term.sort == signature; }))
      return *known;
    [[fallthrough]];
  default:
    function = graphOf(signature, lent);
  }
  return {function.value, signature, 1, workSoFar() - start};
}

/// The tokens that the callee takes are the current ones. Those it was lent are moved on too.
Term Generator::call(const Term &callee, ArrayRef<Term> data, Tokens lent) {
  const Sort &signature = callee.sort;
  if (signature.takes(Sort::Memory))
    settleReads();
  SmallVector<Value *> args = arrange(signature.parameters(), data, Current->tokens);
  Term result{Build.apply(callee.value, args, signature.result().type()), signature.result(),
              ResultBound, callee.work, isShareable(signature)};
  for (const Term &argument : data)
    if (argument.sort.holds(Sort::Function))
      result.work += 2 * argument.work;
  for (Sort::Kind token : {Sort::Memory, Sort::IO})
    if (lent[token] || signature.takes(token)) {
      Current->tokens[token] = Build.updateState(Current->tokens[token], result.value);
      result.repeatable = false;
    }
  return result;
}

/// Calls a function made for the purpose. It gets `tokens`, which must be current, on loan or else
/// as its last arguments.
Term Generator::callNew(const Sort &result, ArrayRef<Term> data, Tokens tokens, bool lend,
                        CalleeMaker makeCallee) {
  if (tokens.memory) {
    settleReads();
    tokens.memory = Current->tokens.memory;
  }
  std::vector<Sort> parameters;
  for (const Term &term : data)
    parameters.push_back(term.sort);
  if (!lend)
    llvm::append_range(parameters, std::exchange(tokens, {}).sorts());

  // Nothing may have an effect between the loan and the call.
  Tokens saved = std::exchange(Current->tokens, {});
  size_t start = workSoFar();
  Term callee = makeCallee(Sort::function(std::move(parameters), result), tokens);
  callee.work = workSoFar() - start;
  Current->tokens = saved;
  return call(callee, data, tokens);
}

void Generator::callStatement() {
  Sort result = anySort();
  bool lend = Roll.percent(25);
  std::vector<Term> data = someArguments(0, lend ? 1 : 3);
  remember(callNew(result, data, someTokens(), lend, [&](const Sort &signature, Tokens lent) {
    return functionOf(signature, lent);
  }));
}

void Generator::callKnownStatement() {
  auto isCallable = [&](const Term &term) {
    return term.sort.kind == Sort::Function && canPass(term.sort.parameters(), Current->tokens);
  };
  std::optional<Term> callee = Roll.percent(50) ? recall(isCallable) : std::nullopt;
  if (!callee)
    callee = knownGraph(isCallable);
  if (!callee)
    return;
  if (isa<Graph>(callee->value) && Roll.percent(20))
    callee = duplicateGraph(*callee).value_or(*callee);

  // Sometimes the first arguments go through a Partial.
  ArrayRef<Sort> parameters = callee->sort.parameters();
  if ((isa<Graph>(callee->value) || !Options.runnable) && Roll.percent(35)) {
    size_t beforeTokens =
        llvm::find_if(parameters, std::mem_fn(&Sort::isToken)) - parameters.begin();
    size_t count = Roll.below(beforeTokens + 1);
    size_t work = callee->work;
    callee = bind(*callee, count, obtainArguments(parameters.take_front(count)), {});
    callee->work = work;
  }
  remember(call(*callee, obtainArguments(callee->sort.parameters())));
}

void Generator::closureStatement() { remember(functionOf(functionSort())); }

} // namespace anf::generate
