// The edits that take structure away. They need not keep a model's meaning, but they keep its
// types where it has them, so that the candidates do not fail for a new reason.
#include "Candidate.h"
#include "anf/IR/Views.h"

namespace anf::reduction {

/// A larger tensor becomes an input rather than a constant, which would have to be spelled out.
static constexpr int64_t MaxConstantElements = 16;

static bool canStandIn(const Candidate &candidate, const Value &replacement,
                       const Value &original) {
  Type have = candidate.typeOf(replacement);
  Type want = candidate.typeOf(original);
  if (isa<Primitive>(replacement))
    return false;
  return !have.isKnown() || !want.isKnown() || have == want ||
         (have.holdsFunction() && want.holdsFunction() && have.kind() == want.kind());
}

static void setOutput(Graph &graph, Value *output) {
  graph.setOutput(output);
  graph.setResultType(output->type());
}

static void removeDeadCode(Candidate &candidate) {
  std::erase_if(candidate.keptDead(), [&](Value *) { return candidate.take(); });
}

/// Of the nodes taken in one graph, the first becomes its output.
static void returnEarlier(Candidate &candidate) {
  for (Graph &graph : candidate.module().graphs()) {
    Value *output = nullptr;
    for (CNode &node : graph.nodes()) {
      bool fits = graph.isMain() ? !candidate.typeOf(node).holdsFunction() && !node.type().isMonad()
                                 : canStandIn(candidate, node, *graph.output());
      if (fits && &node != graph.output() && candidate.take() && !output)
        output = &node;
    }
    if (output)
      setOutput(graph, output);
  }
}

/// Replaces a node by the `Which`th argument that fits: a Switch by an arm, a Depend by its value.
template <unsigned Which> static void bypassNodes(Candidate &candidate) {
  for (CNode *node : candidate.nodes()) {
    SmallVector<Value *> fitting;
    if (auto choice = ChoiceView::match(node))
      fitting = choice->arms().vector();
    else if (!PartialView::match(node) || node->numArgs() == 1)
      llvm::copy_if(node->args(), std::back_inserter(fitting),
                    [&](Value *arg) { return canStandIn(candidate, *arg, *node); });
    if (Which < fitting.size() && node->hasUses() && candidate.take())
      node->replaceAllUsesWith(fitting[Which]);
  }
}

/// All zeros, or nothing if the type has no small constant.
static std::optional<Literal> zeroOf(const Type &type) {
  switch (type.kind()) {
  case Type::Kind::Unknown:
    return Literal::integer(0);
  case Type::Kind::UMonad:
    return Literal::uMonad();
  case Type::Kind::IOMonad:
    return Literal::ioMonad();
  case Type::Kind::Scalar:
    if (type.dtype() == DType::F32 || type.dtype() == DType::F64)
      return Literal::real(0, type.dtype());
    if (isInteger(type.dtype()))
      return Literal::integer(0, type.dtype());
    return Literal::boolean(false);
  case Type::Kind::Tensor: {
    std::optional<int64_t> count = countElements(type.shape());
    if (!count || *count > MaxConstantElements || dtypeSize(type.dtype()) == 0)
      return std::nullopt;
    std::string zeros(*count * dtypeSize(type.dtype()), '\0');
    return Literal::tensor(Tensor::fromBytes(type.dtype(), type.shape(), std::move(zeros)));
  }
  default:
    return std::nullopt;
  }
}

static void replaceByConstants(Candidate &candidate) {
  Module &module = candidate.module();
  auto offer = [&](Value *value) {
    std::optional<Literal> zero =
        value->hasUses() ? zeroOf(candidate.typeOf(*value)) : std::nullopt;
    if (zero && candidate.take())
      value->replaceAllUsesWith(module.constant(*zero));
  };
  llvm::for_each(module.weights(), offer);
  for (Graph &graph : module.graphs())
    if (!graph.isMain())
      llvm::for_each(graph.parameters(), offer);
  llvm::for_each(candidate.nodes(), offer);
}

/// Replaces a value by a parameter of its graph. The main graph gains one where none fits.
static void replaceByParameters(Candidate &candidate) {
  auto offer = [&](Value *value) {
    Graph &graph = *value->graph();
    Type type = value->type().withoutRefKey();
    ArrayRef<Parameter *> nearest = graph.parameters().take_back(64);
    const auto *fitting = llvm::find_if(
        nearest, [&](Parameter *known) { return canStandIn(candidate, *known, *value); });
    bool canAdd = graph.isMain() && type.isTensor();
    if (value->hasUses() && (fitting != nearest.end() || canAdd) && candidate.take())
      value->replaceAllUsesWith(fitting != nearest.end() ? *fitting
                                                         : graph.addParameter(type, "input"));
  };
  llvm::for_each(candidate.module().weights(), offer);
  llvm::for_each(candidate.nodes(), offer);
}

static void removeWeights(Candidate &candidate) {
  candidate.module().eraseUnusedWeights([&](Weight &) { return candidate.take(); });
}

/// `TupleGetItem(MakeTuple(a, b), 0)` becomes `a`, and `Partial(f, a)(b)` becomes `f(a, b)`.
static void lookThrough(Candidate &candidate) {
  for (CNode *node : candidate.nodes()) {
    if (auto item = GetItemView::match(node)) {
      auto sequence = SequenceView::match(item->sequence());
      auto position = sequence ? item->position(sequence->elements().size()) : std::nullopt;
      if (position && candidate.take())
        node->replaceAllUsesWith(sequence->elements()[*position]);
    } else if (auto partial = PartialView::match(node->callee()); partial && candidate.take()) {
      SmallVector<Value *> args = partial->boundArgs().vector();
      llvm::append_range(args, node->args());
      node->setOperands(partial->target(), args);
    }
  }
}

/// Moves a graph that is used once to where it is called.
static void inlineCalls(Candidate &candidate) {
  for (CNode *node : candidate.nodes()) {
    auto *callee = dyn_cast<Graph>(node->callee());
    if (!callee || !callee->hasOneUse() || callee->isMain() || callee == node->graph() ||
        !node->hasUses() || !candidate.take())
      continue;
    for (Parameter *parameter : callee->parameters())
      parameter->replaceAllUsesWith(node->arg(parameter->index()));
    while (CNode *first = callee->firstNode())
      first->moveTo(*node->graph(), node);
    // A graph can return the very call, by capturing it, only in code that is never reached.
    if (callee->output() != node)
      node->replaceAllUsesWith(callee->output());
  }
}

/// Whether a sequence that is used here may be indexed, here or further on.
static bool mayBeIndexed(const Use &use) {
  CNode *user = use.user();
  if (!user)
    return !use.graph().isMain();
  if (DependView::match(user))
    return use.operandNumber() == 1;
  return !user->primitive() || PartialView::match(user) || SwitchView::match(user) ||
         SequenceView::match(user) || GetItemView::match(user);
}

/// Shortens the sequences that are not indexed, and the lists of what to wait for.
static void removeElements(Candidate &candidate) {
  for (CNode *node : candidate.nodes()) {
    auto sequence = SequenceView::match(node);
    bool waits = UpdateStateView::match(node) || DependView::match(node);
    if (!waits && (!sequence || llvm::any_of(node->uses(), mayBeIndexed)))
      continue;
    // One rebuild, as a list may be very long.
    SmallVector<Value *> kept;
    std::vector<Type> types;
    for (unsigned index = 0; index < node->numArgs(); ++index)
      if ((waits && (index == 0 || node->numArgs() == 2)) || !candidate.take()) {
        kept.push_back(node->arg(index));
        types.push_back(kept.back()->type());
      }
    if (kept.size() == node->numArgs())
      continue;
    node->setOperands(node->callee(), kept);
    if (sequence) {
      bool isTyped = node->type().isKnown() && llvm::all_of(types, std::mem_fn(&Type::isKnown));
      node->setType(!isTyped             ? Type()
                    : sequence->isList() ? Type::list(types)
                                         : Type::tuple(types));
      if (node->graph()->output() == node)
        setOutput(*node->graph(), node);
    }
  }
}

ArrayRef<Step> structuralSteps() {
  // Those that can take most at once come first.
  static constexpr Step steps[] = {
      {"remove dead code", removeDeadCode},
      {"return an earlier node", returnEarlier},
      {"replace values by parameters", replaceByParameters},
      {"remove unused weights", removeWeights},
      {"replace values by constants", replaceByConstants},
      {"bypass nodes", bypassNodes<0>},
      {"bypass nodes", bypassNodes<1>},
      {"bypass nodes", bypassNodes<2>},
      {"look through tuples and Partials", lookThrough},
      {"inline calls", inlineCalls},
      {"remove elements", removeElements},
      {"remove unused parameters", removeParameters},
  };
  return steps;
}

} // namespace anf::reduction
