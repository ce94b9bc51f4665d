// The branches and loops of a random program.
#include "Generator.h"

namespace anf::generate {

Value *Generator::condition() {
  Sort sort{Sort::Bool};
  Term term = obtain(sort);
  enum { Plain, Negated, Combined, Reshaped, Scalar };
  // MindSpore does not infer the arm that a constant scalar rules out, and then misses its types.
  switch (Roll.weighted({70, 15, 8, 3, Options.runnable ? 0U : 4U})) {
  case Negated:
    return remember(op("LogicalNot", {term.value}, sort), /*used=*/true).value;
  case Combined: {
    Term other = obtain(sort);
    return op(Roll.oneOf({"LogicalAnd", "LogicalOr"}), {term.value, other.value}, sort).value;
  }
  case Reshaped:
    return Build.op("Reshape", {term.value, Build.constant(Literal::integers({1}))},
                    Type::tensor(DType::Bool, {1}));
  case Scalar:
    return Build.op("ScalarLt", {obtain({Sort::Scalar}).value, integer(Roll.between(-1, 2))},
                    Type::scalar(DType::Bool));
  default:
    return term.value;
  }
}

/// Mostly the forms that exports have: a Partial of a graph, or a bare graph.
Term Generator::armOf(const Sort &signature, Tokens lent, unsigned wraps) {
  if (Roll.percent(20))
    return functionOf(signature, lent, wraps);
  bool binds = Roll.percent(signature.parameters().empty() ? 85 - CaptureChance / 2 : 25);
  return binds ? partialOf(signature, lent, wraps) : graphOf(signature, lent);
}

Term Generator::switchOf(const Sort &signature, Tokens lent, unsigned wraps) {
  Value *selector = condition();
  Term first = armOf(signature, lent, wraps);
  Term second = first;
  if (!Roll.percent(10))
    second = armOf(signature, lent, wraps);
  else if (isa<Graph>(first.value) && Roll.percent(50))
    second = duplicateGraph(first).value_or(first);
  return {Build.switchOf(selector, first.value, second.value), signature};
}

Term Generator::switchLayerOf(const Term &index, int numArms, const Sort &signature, Tokens lent) {
  SmallVector<Value *> arms;
  for (int count = 0; count < numArms; ++count)
    arms.push_back(count > 0 && Roll.percent(15) ? arms.front()
                                                 : armOf(signature, lent, /*wraps=*/2).value);
  return {Build.switchLayer(index.value, arms), signature};
}

void Generator::branchStatement() {
  Sort result = anySort();
  bool lend = Roll.percent(55);
  std::vector<Term> data = someArguments(lend ? 0 : 1, lend ? Roll.percent(15) : 2);
  remember(callNew(result, data, someTokens(), lend, [&](const Sort &signature, Tokens lent) {
    return switchOf(signature, lent, /*wraps=*/1);
  }));
}

void Generator::constantBranchStatement() {
  Sort result = numericSort();
  Value *selector = Roll.percent(50) ? Build.constant(Literal::boolean(Roll.percent(50)))
                                     : constant({Sort::Bool}).value;
  std::vector<Term> needs = obtainArguments(result);
  if (!Options.runnable || !literalOf(selector)->asBool()) {
    remember(guard(selector, needs, result, someTokens(),
                   [&](ArrayRef<Term>) { return randomBody(result); }));
    return;
  }
  // MindSpore does not infer the losing arm, so it must not need the type of a closure.
  remember(callNew(result, needs, {}, /*lend=*/false, [&](const Sort &signature, Tokens) {
    Term arms[] = {declare("then", signature), declare("else", signature)};
    for (const Term &arm : arms)
      define(arm, /*nested=*/false, {},
             [&](ArrayRef<Term> given) { return squash(unary(given[0]), ResultBound); });
    return Term{Build.switchOf(selector, arms[0].value, arms[1].value), signature};
  }));
}

void Generator::switchLayerStatement() {
  int numArms = Roll.oneOf({1, 2, 2, 3, 3, 4});
  Sort sort{Sort::Int};
  Term index;
  if (Roll.percent(15)) {
    index = filled(sort, static_cast<float>(Roll.between(-numArms, numArms - 1)));
  } else {
    index = indexBelow(numArms);
    // A negative index counts from the end.
    if (Roll.percent(20))
      index = op("Sub", {index.value, filled(sort, static_cast<float>(numArms)).value}, sort);
  }
  Sort result = anySort();
  bool lend = Roll.percent(35);
  std::vector<Term> data = someArguments(0, lend ? 0 : 2);
  remember(callNew(result, data, someTokens(), lend, [&](const Sort &signature, Tokens lent) {
    return switchLayerOf(index, numArms, signature, lent);
  }));
}

/// A branch that runs `body` on `needs` only if the condition holds. They and the tokens reach it
/// as arguments of the call, through a Partial, or as captures.
Term Generator::guard(Value *condition, ArrayRef<Term> needs, const Sort &result, Tokens tokens,
                      Body body) {
  bool negate = !isa<Constant>(condition) && condition->type().isTensor() && Roll.percent(15);
  if (negate)
    condition = op("LogicalNot", {condition}, {Sort::Bool}).value;
  bool captured = wantsCapture() && Roll.percent(70);
  bool passed = !captured && Roll.percent(40);

  auto makeSwitch = [&](const Sort &signature, Tokens lent) {
    std::vector<Sort> parameters = signature.parameters().vec();
    if (!passed && !captured) {
      for (const Term &term : needs)
        parameters.push_back(term.sort);
      llvm::append_range(parameters, lent.sorts());
    }
    auto makeArm = [&](StringRef name, Body armBody) {
      Term arm = declare(name, Sort::function(parameters, result));
      define(arm, captured || wantsCapture(), captured ? lent : Tokens(),
             [&](ArrayRef<Term> given) { return armBody(captured ? needs : given); });
      return passed || captured ? arm : bind(arm, parameters.size(), needs, lent);
    };
    Term arm = makeArm("then", body);
    Term other = Roll.percent(40)
                     ? armOf(signature, lent, /*wraps=*/2)
                     : makeArm("else", [&](ArrayRef<Term>) { return randomBody(result); });
    if (negate)
      std::swap(arm, other);
    return Term{Build.switchOf(condition, arm.value, other.value), signature};
  };
  return callNew(result, passed ? needs : ArrayRef<Term>(), tokens, !passed, makeSwitch);
}

void Generator::guardedDivisionStatement() {
  Sort sort{Sort::Int};
  std::vector<Term> needs{obtain(sort, ArgumentBound), indexBelow(3)};
  Term isSafe = op("NotEqual", {needs[1].value, filled(sort, 0).value}, {Sort::Bool});
  remember(guard(isSafe.value, needs, sort, {}, [&](ArrayRef<Term> given) {
    return op(Roll.oneOf({"FloorDiv", "FloorMod"}), {given[0].value, given[1].value}, sort);
  }));
}

void Generator::guardedIndexStatement() {
  Sort vector{Sort::Float, 1};
  Sort element{Sort::Float};
  bool gathers = Roll.percent(65);
  int length = gathers ? 3 : 2;
  std::vector<Term> needs{obtain(vector, ArgumentBound), indexBelow(length + 2)};
  Term isSafe = op("Less", {needs[1].value, filled({Sort::Int}, static_cast<float>(length)).value},
                   {Sort::Bool});
  remember(guard(isSafe.value, needs, element, {}, [&](ArrayRef<Term> given) {
    if (gathers)
      return op("Gather", {given[0].value, given[1].value, integer(0), integer(0)}, element);
    return callNew(element, given[0], {}, /*lend=*/false, [&](const Sort &signature, Tokens lent) {
      return switchLayerOf(given[1], length, signature, lent);
    });
  }));
}

/// A loop's state is its counter, then its limit unless that is a constant, then what it carries.
struct Generator::Loop {
  Sort result;
  bool hasScalarCounter = false;
  bool countsInPlace = false;
  std::optional<int> constantLimit;
  /// How often the body calls the header: once, or twice for a tree of calls.
  int numCalls = 1;
  bool isTailCall = true;

  size_t firstCarried() const { return constantLimit ? 1 : 2; }
};

Term Generator::firstCount(const Loop &loop) {
  if (loop.hasScalarCounter)
    return {integer(0), {Sort::Scalar}};
  Term zero = filled({Sort::Int}, 0);
  if (!loop.countsInPlace)
    return zero;
  // An export has a constant here, which MindSpore would not reset.
  if (!Options.runnable && Roll.percent(60))
    return {ownConstant(zero), {Sort::Counter}};
  return {op("Mul", {obtain(zero.sort).value, zero.value}, zero.sort).value, {Sort::Counter}};
}

Term Generator::nextCount(const Loop &loop, const Term &counter, int step) {
  if (loop.hasScalarCounter)
    return op("ScalarAdd", {counter.value, integer(step)}, counter.sort);
  if (loop.countsInPlace)
    return {store("InplaceAddsExt", counter.value, {integer(step), integer(1)}), counter.sort};
  return op("Add", {counter.value, filled({Sort::Int}, static_cast<float>(step)).value},
            counter.sort);
}

Term Generator::loopHeader(const Loop &loop, const Term &next, ArrayRef<Term> state) {
  if (Roll.percent(20))
    statement();
  Value *counter = state[0].value;
  Value *goesOn = nullptr;
  if (loop.hasScalarCounter) {
    goesOn =
        Build.op("ScalarLt", {counter, integer(*loop.constantLimit)}, Type::scalar(DType::Bool));
  } else {
    Term limit = loop.constantLimit ? filled({Sort::Int}, static_cast<float>(*loop.constantLimit))
                                    : state[1];
    if (loop.countsInPlace)
      counter = Build.load(counter, Current->tokens.memory);
    goesOn = op("Less", {counter, limit.value}, {Sort::Bool}).value;
    if (loop.countsInPlace)
      Current->readers.push_back(goesOn);
    if (Roll.percent(25))
      goesOn = op("LogicalAnd", {goesOn, comparison(0).value}, {Sort::Bool}).value;
  }
  return guard(goesOn, state, loop.result, Current->tokens,
               [&](ArrayRef<Term> given) { return loopBody(loop, next, given); });
}

Term Generator::loopBody(const Loop &loop, const Term &next, ArrayRef<Term> state) {
  for (int count = Roll.between(1, canGrow() ? 3 : 1); count > 0; --count)
    statement();
  useLeftovers();
  Term result;
  for (int calls = 0; calls < loop.numCalls; ++calls) {
    std::vector<Term> data = state.vec();
    data[0] = nextCount(loop, state[0], calls + 1);
    // The first carried value always changes. The others may be invariants.
    Term &accumulator = data[loop.firstCarried()];
    accumulator = squash(binary(accumulator, gather(accumulator.sort)), ArgumentBound);
    for (Term &carried : llvm::drop_begin(data, loop.firstCarried() + 1))
      if (Roll.percent(50))
        carried = obtain(carried.sort, ArgumentBound);

    Term header = next;
    if (Roll.percent(15)) {
      header = bind(next, 1, data, {});
      data.erase(data.begin());
    }
    result = call(header, data);
    result.repeatable = false;
    if (loop.isTailCall)
      return result;
    remember(result);
  }
  if (Roll.percent(40))
    statement();
  return gather(loop.result);
}

void Generator::loopStatement() {
  constexpr int maxTrips = 4;
  Loop loop{.result = Roll.percent(75) ? numericSort() : anySort(/*nesting=*/1)};
  loop.isTailCall = Roll.percent(65);
  // MindSpore hangs on a tree of calls.
  if (!loop.isTailCall && Roll.percent(20) && !Options.runnable)
    loop.numCalls = 2;
  if (Roll.percent(50)) {
    loop.constantLimit = Roll.between(0, maxTrips);
    loop.hasScalarCounter = !Options.runnable && Roll.percent(30);
  }

  loop.countsInPlace =
      HasBuffers && Current->tokens.memory && !loop.hasScalarCounter && Roll.percent(50);

  std::vector<Term> state{firstCount(loop)};
  if (!loop.constantLimit)
    state.push_back(Roll.percent(25) ? filled({Sort::Int}, 3) : indexBelow(maxTrips + 1));
  state.push_back(obtain(loop.result.isNumeric() ? loop.result : numericSort(), ArgumentBound));
  for (const Term &term : someArguments(0, 2))
    if (isShareable(Sort::function({term.sort}, loop.result)))
      state.push_back(term);

  Tokens tokens = someTokens();
  if (loop.countsInPlace)
    tokens.memory = Current->tokens.memory;
  remember(callNew(loop.result, state, tokens, /*lend=*/false, [&](const Sort &signature, Tokens) {
    size_t start = workSoFar();
    std::vector<Term> headers{declare("loop", signature)};
    if (Roll.percent(20))
      headers.push_back(declare("partner", signature));
    bool nested = wantsCapture();
    for (size_t index = 0; index < headers.size(); ++index)
      define(headers[index], nested, {}, [&](ArrayRef<Term> given) {
        return loopHeader(loop, headers[(index + 1) % headers.size()], given);
      });
    RepeatedWork += (workSoFar() - start) * (maxTrips * loop.numCalls - 1);
    return headers.front();
  }));
}

} // namespace anf::generate
