#include "Problems.h"
#include "anf/IR/Forms.h"
#include "anf/IR/Views.h"

namespace anf {

bool isFullyBound(Value *value) {
  auto partial = PartialView::match(value);
  auto *graph = partial ? dyn_cast<Graph>(partial->target()) : nullptr;
  return graph && graph->numParameters() == partial->boundArgs().size();
}

static void checkPartials(Graph &graph, Problems &problems) {
  graph.forEachUse([&](Use &use) {
    CNode *user = use.user();
    bool isTarget = user && user->builtin() == Builtin::Partial && use.operandNumber() == 1;
    if (isa<Graph>(use.get()) && !isTarget)
      problems.add(user ? *user : static_cast<Value &>(graph),
                   "it names " + describe(*use.get()) + " without a Partial");
  });
}

static void checkCalls(Graph &graph, Problems &problems) {
  for (CNode &node : graph.nodes())
    if (!node.primitive())
      problems.add(node, "its callee is no primitive");
}

/// `checked` marks the tuples of arms already seen, which many choices may share.
static void checkBoundArms(Graph &graph, ValueMap<bool> &checked, Problems &problems) {
  for (CNode &node : graph.nodes()) {
    auto choice = ChoiceView::match(&node);
    auto layer = SwitchLayerView::match(&node);
    if (layer && !choice)
      problems.add(node, "its arms are no MakeTuple");
    if (!choice || (layer && std::exchange(checked[layer->branches()], true)))
      continue;
    for (size_t i = 0; i < choice->arms().size(); ++i)
      if (!isFullyBound(choice->arms()[i]))
        problems.add(node, "arm " + Twine(i) +
                               " is not a Partial of a graph with all its arguments bound");
  }
}

static bool isEvidentTuple(Value *value) {
  return asBuiltin(value, Builtin::MakeTuple) || isFixedTuple(value->type());
}

/// MindSpore runs a model that returns a Load only if that is picked from a tuple.
static bool mayShieldLoad(CNode &item, CNode &tuple) {
  return &item == item.module().main().output() && tuple.numArgs() == 1 &&
         (LoadView::match(tuple.arg(0)) || DependView::match(tuple.arg(0)));
}

static void checkFlatTuples(Graph &graph, Problems &problems) {
  for (CNode &node : graph.nodes())
    if (auto item = GetItemView::match(&node))
      if (CNode *tuple = asBuiltin(item->sequence(), Builtin::MakeTuple))
        if (item->position(tuple->numArgs()) && !mayShieldLoad(node, *tuple))
          problems.add(node, "it picks from a tuple whose elements can be seen");
  if (graph.isMain())
    return;
  for (Parameter *parameter : graph.parameters())
    if (isFixedTuple(parameter->type()))
      problems.add(*parameter, "it is a tuple");
  CNode *result = asBuiltin(graph.output(), Builtin::MakeTuple);
  Type type = graph.output()->type();
  if (result ? llvm::any_of(result->args(), isEvidentTuple)
             : isFixedTuple(type) && llvm::any_of(type.elements(), isFixedTuple))
    problems.add(graph, "it returns a tuple of tuples");
}

Error verifyForm(const Module &module, LoweredForm form) {
  Problems problems;
  ValueMap<bool> checked;
  for (Graph &graph : module.graphs()) {
    switch (form) {
    case LoweredForm::Partials:
      checkPartials(graph, problems);
      break;
    case LoweredForm::Calls:
      checkCalls(graph, problems);
      break;
    case LoweredForm::BoundArms:
      checkBoundArms(graph, checked, problems);
      break;
    case LoweredForm::FlatTuples:
      checkFlatTuples(graph, problems);
      break;
    }
  }
  return problems.take();
}

} // namespace anf
