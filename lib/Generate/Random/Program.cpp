// The main graph of a random program, and the choice of statements that fill every graph.
#include "Generator.h"

#include "anf/MindSpore/Writes.h"

namespace anf::generate {

static constexpr unsigned MaxDepth = 5;

struct Generator::Statement {
  void (Generator::*write)();
  unsigned weight;
  /// Whether it brings graphs of its own.
  bool isLarge = false;
  bool needsBuffers = false;
};

ArrayRef<Generator::Statement> Generator::statementKinds() {
  // Arithmetic comes first, as the one that every program has.
  static constexpr Statement kinds[] = {
      {&Generator::arithmeticStatement, 20},
      {&Generator::constantStatement, 3},
      {&Generator::repeatStatement, 6},
      {&Generator::packStatement, 3},
      {&Generator::unpackStatement, 5},
      {&Generator::loadStatement, 8},
      {&Generator::assignStatement, 8},
      {&Generator::printStatement, 4},
      {&Generator::drawStatement, 3},
      {&Generator::deadStatement, 2, true},
      {&Generator::callStatement, 10, true},
      {&Generator::callKnownStatement, 12, true},
      {&Generator::closureStatement, 5, true},
      {&Generator::branchStatement, 9, true},
      {&Generator::constantBranchStatement, 2, true},
      {&Generator::switchLayerStatement, 2, true},
      {&Generator::guardedDivisionStatement, 1, true},
      {&Generator::guardedIndexStatement, 1, true},
      {&Generator::loopStatement, 4, true},
      {&Generator::writeStatement, 14, false, true},
      {&Generator::readStatement, 8, false, true},
      {&Generator::viewStatement, 6, false, true},
      {&Generator::aliasedCallStatement, 3, true, true},
      {&Generator::readBeforeCallStatement, 3, true, true},
      {&Generator::maybeAliasStatement, 3, true, true},
  };
  return kinds;
}

Generator::Generator(Module &module, const RandomProgramOptions &options)
    : TheModule(module), Options(options), Roll(options.seed), SideRoll(~options.seed),
      Build(module) {
  HasBuffers = options.effects && options.writesInPlace && SideRoll.percent(55);
  // The budget leaves room for what it takes to finish the graphs that are open when it runs out.
  NodeBudget = options.nodes ? options.nodes - std::min<size_t>(options.nodes / 2, 25)
                             : Roll.between(10, 90);
  CaptureChance = options.runnable ? 0 : Roll.oneOf({0, 30, 60, 90});
  UsualSort = Roll.oneOf<Sort>({{Sort::Float, 0}, {Sort::Float, 1}, {Sort::Float, 2}, {Sort::Int}});
  // Reads and writes take more nodes than other statements.
  if (HasBuffers && !options.nodes)
    NodeBudget += 20;
  for (const Statement &kind : statementKinds())
    if (HasBuffers || !kind.needsBuffers)
      StatementWeights.push_back(kind.weight *
                                 (StatementWeights.empty() ? 1 : Roll.oneOf({0, 1, 1, 1, 3})));
}

bool Generator::canGrow() const {
  return TheModule.numNodes() < NodeBudget && Current->depth < MaxDepth;
}

void Generator::statement() {
  SmallVector<unsigned, 24> weights = StatementWeights;
  for (size_t index = 0; index < weights.size(); ++index)
    if (statementKinds()[index].isLarge && !canGrow())
      weights[index] = 0;
  const Statement &kind = statementKinds()[Roll.weighted(weights)];
  (this->*kind.write)();
}

/// A common subexpression, or what looks like one: a second random draw is another value.
void Generator::repeatStatement() {
  std::optional<Term> term =
      recall([](const Term &known) { return known.repeatable && known.work <= MaxSharedWork; });
  if (!term)
    return;
  auto *original = cast<CNode>(term->value);
  SmallVector<Value *> args = original->args().vector();
  StringRef name = original->opName();
  if ((name == "Add" || name == "Mul" || name == "Sub") && Roll.percent(30))
    std::swap(args[0], args[1]);
  Term twin = *term;
  twin.value = Build.apply(original->callee(), args, original->type());
  if (term->sort.isNumeric() && Roll.percent(70))
    remember(binary(*term, twin));
  else
    remember(twin);
}

void Generator::deadStatement() {
  switch (Roll.below(3)) {
  case 0:
    compute(numericSort());
    break;
  case 1:
    graphOf(functionSort(), {});
    break;
  default:
    // No token waits for this, so it never happens.
    assign();
  }
}

/// Flags some of the graphs that a fused kernel could be: operators on their own tensors.
void Generator::markKernels() {
  auto isOwnData = [](const Use &use) {
    const Value *value = use.get();
    return !use.isCapture() && !isa<Weight, Graph>(value) && !isMonad(value) &&
           !value->type().holdsFunction();
  };
  auto isPlain = [&](CNode &node) {
    return node.primitive() && llvm::all_of(node.operandUses().drop_front(), isOwnData);
  };
  for (Graph &graph : TheModule.graphs())
    if (!graph.isMain() && graph.firstNode() && isOwnData(graph.outputUse()) &&
        llvm::all_of(graph.nodes(), isPlain) && SideRoll.percent(10))
      graph.setAttribute("graph_kernel", Literal::string("fused"));
}

void Generator::addWeights() {
  for (int index = 0, count = Roll.between(0, 3); index < count; ++index) {
    Sort sort = numericSort();
    sort.kind = Sort::Float;
    Weight *weight = TheModule.addWeight(weightKey(index), randomTensor(sort));
    if (Options.effects && Roll.percent(75)) {
      MutableWeights.push_back({weight, {Sort::Reference, sort.rank, index}, ArgumentBound});
    } else {
      // Since nothing assigns it, it serves as a tensor with or without a Load.
      FrozenWeights.push_back(remember({weight, sort, ArgumentBound}));
    }
  }
}

Term Generator::mainResult() {
  useLeftovers();
  if (Roll.percent(35))
    return gather(numericSort());
  std::vector<Term> results;
  for (int count = Roll.between(1, 3); count > 0; --count)
    if (std::optional<Term> term = recall([](const Term &known) {
          return !known.used && (known.sort.isNumeric() || known.sort.kind == Sort::Bool);
        }))
      results.push_back(*term);
  if (HasBuffers && Roll.percent(40))
    results.push_back(someBuffer());
  results.push_back(gather(UsualSort));
  return pack(Sort::Tuple, results);
}

void Generator::run() {
  Scope scope{.graph = TheModule.createGraph()};
  scope.graph->setExactName("main");
  Current = &scope;
  Build.insertAtEnd(*scope.graph);

  std::vector<Sort> inputs{UsualSort, {Sort::Int}};
  if (Roll.percent(60))
    inputs.push_back(numericSort());
  if (Roll.percent(40))
    inputs.push_back({Sort::Bool});
  if (HasBuffers && Roll.percent(50))
    inputs.push_back(bufferSort());
  for (const Sort &sort : inputs) {
    Parameter *input = scope.graph->addParameter(sort.type());
    input->setExactName(TheModule.save("main:x" + Twine(input->index())));
    remember({input, sort, ArgumentBound});
  }
  Term lastInput = scope.terms.back();
  addWeights();
  if (!MutableWeights.empty() || HasBuffers)
    scope.tokens.memory = Build.constant(Literal::uMonad());
  if (Options.effects && Roll.percent(50))
    scope.tokens.io = Build.constant(Literal::ioMonad());

  Tokens entry = scope.tokens;
  // MindSpore gives a callee a copy of an input that the main graph does not read.
  if (Options.runnable && lastInput.sort.kind == Sort::Buffer)
    read(lastInput);
  while (canGrow())
    statement();
  scope.graph->setOutput(seal(mainResult(), entry));
  scope.graph->setResultType(scope.graph->output()->type());
  Current = nullptr;
  if (Options.writesInPlace && !Options.runnable)
    markKernels();
}

} // namespace anf::generate

std::unique_ptr<anf::Module> anf::generateRandomProgram(const RandomProgramOptions &options) {
  // Now and then, statements that MindSpore obeys combine into an order that it does not.
  for (RandomProgramOptions attempt = options;; attempt.seed += uint64_t{1} << 32) {
    auto module = std::make_unique<Module>();
    generate::Generator(*module, attempt).run();
    if (!options.runnable || !options.writesInPlace || !llvm::errorToBool(verifyWrites(*module)))
      return module;
  }
}
