// The effects of a random program, and the tokens that order them as MindSpore's auto-monad does.
#include "Generator.h"

namespace anf::generate {

std::vector<Sort> Tokens::sorts() const {
  std::vector<Sort> sorts;
  if (memory)
    sorts.push_back({Sort::Memory});
  if (io)
    sorts.push_back({Sort::IO});
  return sorts;
}

Tokens Generator::someTokens() {
  return {Roll.percent(70) ? Current->tokens.memory : nullptr,
          Roll.percent(60) ? Current->tokens.io : nullptr};
}

void Generator::settleReads() {
  SmallVector<Value *> readers = std::exchange(Current->readers, {});
  if (!readers.empty())
    Current->tokens.memory = Build.updateState(
        Current->tokens.memory, readers.size() == 1 ? readers.front() : Build.makeTuple(readers));
}

void Generator::advance(Sort::Kind token, Value *effect) {
  if (!Options.runnable && Roll.percent(8))
    effect = attach(obtain(numericSort()), effect).value;
  Current->tokens[token] = Build.updateState(Current->tokens[token], effect);
}

/// A parameter or capture that refers to a fitting weight, or the weight itself.
Term Generator::reference(const Sort &sort) {
  std::vector<Value *> choices;
  for (Scope *scope = Current; scope && !scope->graph->isMain(); scope = scope->enclosing)
    for (const Term &term : scope->terms)
      if (term.sort.fits(sort))
        choices.push_back(term.value);
  if (choices.empty() || (canNameWeights() && Roll.percent(20)))
    for (const Term &weight : MutableWeights)
      if (weight.sort.fits(sort))
        choices.push_back(weight.value);
  return {Roll.oneOf(choices), sort};
}

/// Like `term`, but evaluated after `dependency`. Often nothing else leads to that, so a pass that
/// drops the unused element or argument loses an effect.
Term Generator::attach(const Term &term, Value *dependency) {
  // MindSpore runs what an unused operand reaches, but need not wait for it.
  unsigned indirect =
      !Options.runnable || (Current->graph->isMain() && !term.sort.holds(Sort::Buffer)) ? 1 : 0;
  enum { Depend, Element, Argument, LosingArm };
  size_t form = Roll.weighted({80, 7 * indirect, 8 * indirect, 5 * indirect});
  if (form == Depend)
    return {Build.depend(term.value, dependency), term.sort, term.bound};

  Term unused = constant({Sort::Float});
  unused.value = Build.depend(unused.value, dependency);
  if (form == Element)
    return unpack(pack(Sort::Tuple, {unused, term}), 1);

  auto pickFirst = [&](ArrayRef<Term> args) {
    std::vector<Sort> parameters;
    for (const Term &arg : args)
      parameters.push_back(arg.sort);
    Term graph = declare("first", Sort::function(parameters, term.sort));
    define(graph, /*nested=*/false, {}, [](ArrayRef<Term> given) { return given.front(); });
    return graph;
  };
  if (form == Argument)
    return call(pickFirst({term, unused}), {term, unused});
  Term winner = bind(pickFirst(term), 1, term, {});
  Term loser = bind(pickFirst({term, unused}), 2, {term, unused}, {});
  Value *always = Options.runnable || Roll.percent(50) ? filled({Sort::Bool}, 1).value
                                                       : Build.constant(Literal::boolean(true));
  return call({Build.switchOf(always, winner.value, loser.value), winner.sort}, {});
}

Value *Generator::seal(Term result, Tokens entry) {
  settleReads();
  std::optional<CallView> tail = CallView::match(result.value);
  for (Sort::Kind kind : {Sort::Memory, Sort::IO}) {
    Value *token = Current->tokens[kind];
    if (token == entry[kind])
      continue;
    // A call that took the last state already waits for it, and may stay in tail position.
    auto update = *UpdateStateView::match(token);
    if (tail && update.attached()[0] == &tail->node() && !token->hasUses() &&
        (update.state() == entry[kind] || llvm::is_contained(tail->args(), update.state())) &&
        Roll.percent(85))
      update.node().erase();
    else
      result = attach(result, token);
  }
  return result.value;
}

/// A Load is an alias, so it is its readers that the next write waits for, and it goes no further.
void Generator::readThroughLoad(Value *storage, unsigned rank, int bound) {
  Term load{Build.load(storage, Current->tokens.memory), {Sort::Float, rank}, bound};
  Term reader = Roll.percent(40) ? op("TensorMove", {load.value}, load.sort, load.bound)
                                 : binary(load, obtain(load.sort));
  reader.repeatable = false;
  if (Roll.percent(70))
    Current->readers.push_back(load.value);
  Current->readers.push_back(remember(reader).value);
}

void Generator::loadStatement() {
  if (Options.effects && !FrozenWeights.empty() && Roll.percent(30)) {
    Term weight = Roll.oneOf(FrozenWeights);
    Value *state = Current->tokens.memory;
    weight.value = Build.load(weight.value, state ? state : Build.constant(Literal::uMonad()));
    if (state)
      Current->readers.push_back(weight.value);
    // The Load is an alias, which MindSpore lets out of a graph no more than the weight itself.
    if (!canNameWeights())
      weight = op("TensorMove", {weight.value}, weight.sort, weight.bound);
    remember(weight);
    return;
  }
  if (!Current->tokens.memory || MutableWeights.empty())
    return;
  Sort sort = Roll.oneOf(MutableWeights).sort;
  sort.weight = Sort::AnyWeight;
  Value *weight = reference(sort).value;
  for (int count = Roll.oneOf({1, 1, 1, 2}); count > 0; --count)
    readThroughLoad(weight, sort.rank, ArgumentBound);
}

/// An assignment that no token waits for yet. Null where memory may not be written.
Value *Generator::assign() {
  if (!Current->tokens.memory || MutableWeights.empty())
    return nullptr;
  Sort sort = Roll.oneOf(MutableWeights).sort;
  sort.weight = Sort::AnyWeight;
  Value *weight = reference(sort).value;
  StringRef name = Roll.oneOf({"Assign", "Assign", "Assign", "AssignAdd", "AssignSub"});
  Term value = obtain({Sort::Float, sort.rank}, ArgumentBound);
  settleReads();
  return memoryOp(name, {weight, value.value}, weight->type());
}

void Generator::assignStatement() {
  if (Value *store = assign())
    advance(Sort::Memory, store);
}

void Generator::printStatement() {
  if (!Current->tokens.io)
    return;
  SmallVector<Value *> args{Build.constant(Literal::string("p" + std::to_string(NumPrints++)))};
  // Integers print the same whatever the rounding.
  if (Roll.percent(60))
    args.push_back(obtain({Sort::Int}).value);
  args.push_back(Current->tokens.io);
  advance(Sort::IO,
          Build.op("Print", args, Type::tensor(DType::I32, {1}), {{"side_effect_io", true}}));
}

void Generator::drawStatement() {
  if (!Options.effects || !Options.randomOperators)
    return;
  // Few seeds, so that two nodes often have the same. Zero means none.
  int seed = Roll.oneOf({0, 0, 1, 2});
  Sort sort{Sort::Float, Roll.oneOf({1U, 2U})};
  Attribute hidden("side_effect_hidden", Literal::boolean(true));
  Term draw{.sort = sort, .bound = ArgumentBound, .repeatable = true};
  if (Roll.percent(50)) {
    Term input = obtain(sort, ResultBound);
    draw.sort = {.kind = Sort::Tuple, .parts = {sort, sort}};
    draw.bound = 2 * input.bound;
    Value *keep = Build.constant(Literal::real(0.5));
    draw.value = Build.op("Dropout", {input.value, keep, integer(seed), integer(seed)},
                          draw.sort.type(), hidden);
    remember(draw, /*used=*/true);
    draw = unpack(draw, 0);
  } else {
    Value *shape = Build.constant(Literal::integers(sort.shape()));
    draw.value =
        Build.op(Roll.oneOf({"StandardNormal", "UniformReal"}), {shape}, sort.type(),
                 {{"seed", Literal::integer(seed)}, {"seed2", Literal::integer(seed)}, hidden});
  }
  remember(draw);
}

} // namespace anf::generate
