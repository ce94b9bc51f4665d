// The forms that MindSpore loads but does not run, as tried on 2.10 (see docs/mindspore.md).
#include "anf/MindSpore/Runnable.h"
#include "IR/Problems.h"
#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Dominators.h"
#include "anf/MindSpore/Writes.h"
#include "anf/Support/Escape.h"

namespace anf {

static void checkOperator(CNode &node, Problems &problems) {
  StringRef name = node.opName();
  if (node.primitive()->placement() == Primitive::Placement::Python ||
      stripSignaturePrefix(name) != name || name == "J")
    problems.add(node, quote(name) + " is for MindSpore's front end to resolve");
  else if (node.builtin() == Builtin::Call || name == "PartialFusion")
    problems.add(node, quote(name) + " is a lowered form");
  else if (currentNameOf(name) != name)
    problems.add(node, quote(name) +
                           " is a spelling that MindSpore no longer knows; --upgrade respells it");

  if (auto partial = PartialView::match(&node); partial && !isa<Graph>(partial->target()))
    problems.add(node, "a Partial must name its graph directly");
  if (auto layer = SwitchLayerView::match(&node)) {
    if (!asBuiltin(layer->branches(), Builtin::MakeTuple))
      problems.add(node, "the arms of a switch_layer must be a MakeTuple");
    if (Type index = layer->index()->type(); index.isTensor() && index.dtype() != DType::I32)
      problems.add(node, "the index of a switch_layer must be i32");
  }
}

static void checkUse(Use &use, Problems &problems) {
  Value *value = use.get();
  CNode *node = use.user();
  const Value &user = node ? *node : static_cast<Value &>(use.graph());
  bool isPassedOn = node && (!node->primitive() || node->builtin() == Builtin::Partial);
  // An operator may read a weight from any graph, but nothing may hand one on.
  if (use.isCapture() && (!isa<Weight>(value) || !node || isPassedOn))
    problems.add(user, "it captures " + describe(*value));
  if (auto load = LoadView::match(value); load && !node && !use.graph().isMain())
    if (isa<Weight>(load->reference()))
      problems.add(user, "it returns a Load of " + describe(*load->reference()) + ", an alias");
  if (isa<Primitive>(value) && !use.isCallee())
    problems.add(user, "it uses " + describe(*value) + " as a value");
  const Literal *literal = literalOf(value);
  if (literal && literal->kind() >= Literal::Kind::ClassType &&
      literal->kind() <= Literal::Kind::Symbol)
    problems.add(user, "it uses the Python name " + quote(literal->text()));
  if (literal && literal->isNone() && isPassedOn)
    problems.add(user, "it passes None to a graph");
}

/// Calls `visit` on the output of each graph that `callee` may be, through Partials and choices.
static void forEachResult(Value *callee, ValueMap<bool> &seen, function_ref<void(Value *)> visit) {
  SmallVector<Value *> pending{callee};
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (std::exchange(seen[value], true))
      continue;
    if (auto *graph = dyn_cast<Graph>(value))
      visit(graph->output());
    else if (auto partial = PartialView::match(value))
      pending.push_back(partial->target());
    else if (auto depend = DependView::match(value))
      pending.push_back(depend->value());
    else if (auto choice = ChoiceView::match(value))
      llvm::append_range(pending, choice->arms());
  }
}

/// Calls `visit` on what each direct call or Partial of the parameter's graph gives for it.
static void forEachArgument(Parameter &parameter, function_ref<void(Value *)> visit) {
  for (Use &use : parameter.graph()->uses()) {
    bool isTarget = use.user() && use.operandNumber() == 1 && PartialView::match(use.user());
    unsigned position = parameter.index() + (isTarget ? 1 : 0);
    if ((isTarget || use.isCallee()) && position < use.user()->numArgs())
      visit(use.user()->arg(position));
  }
}

/// Goes by types, and where they are missing by where the value comes from.
static bool returnsFunction(Graph &main) {
  ValueMap<bool> seen(main.module());
  ValueMap<bool> seenCallees(main.module());
  SmallVector<Value *> pending;
  auto follow = [&](Value *value) {
    if (!std::exchange(seen[value], true))
      pending.push_back(value);
  };
  follow(main.output());
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    Type type = value->type();
    if (type.holdsFunction() || isa<Graph>(value) || PartialView::match(value))
      return true;
    if (type.isKnown() && !type.isSequence())
      continue;
    if (auto *parameter = dyn_cast<Parameter>(value)) {
      forEachArgument(*parameter, follow);
    } else if (auto call = CallView::match(value)) {
      forEachResult(call->callee(), seenCallees, follow);
    } else if (auto depend = DependView::match(value)) {
      follow(depend->value());
    } else if (auto sequence = SequenceView::match(value)) {
      llvm::for_each(sequence->elements(), follow);
    } else if (auto choice = SwitchView::match(value)) {
      llvm::for_each(choice->arms(), follow);
    } else if (auto layer = SwitchLayerView::match(value)) {
      follow(layer->branches());
    } else if (auto item = GetItemView::match(value)) {
      if (auto whole = SequenceView::match(item->sequence()))
        if (std::optional<size_t> position = item->position(whole->elements().size()))
          follow(whole->elements()[*position]);
    }
  }
  return false;
}

bool isBareLoad(Value *result) {
  // A faulty pass may have left no value, or a cycle, which is for `verify` to report.
  if (!result || !isa<CNode>(result))
    return false;
  Graph &graph = *result->graph();
  size_t steps = 0;
  auto isSound = [&](CNode &depend) { return depend.arg(0) && ++steps <= graph.numNodes(); };
  if (!LoadView::match(lookThrough(result, {.limit = {}, .mayEnter = isSound}).target))
    return false;
  ValueMap<bool> live(graph.module());
  live[result] = true;
  for (CNode &node : llvm::reverse(graph.nodes())) {
    if (!live[&node])
      continue;
    if (!node.primitive() || node.builtin() == Builtin::Call)
      return false;
    for (Value *operand : node.operands())
      live[operand] = true;
  }
  return true;
}

static void checkInterface(Graph &main, Problems &problems) {
  for (Parameter *parameter : main.parameters())
    if (!parameter->type().isKnown())
      problems.add(*parameter, "an input of the model needs a type");
  if (returnsFunction(main))
    problems.add(main, "the model's result holds a function");
  if (isBareLoad(main.output()))
    problems.add(main, "the model makes no call and returns a Load");
}

Error verifyRunnable(const Module &module) {
  Problems problems;
  if (module.info().littleEndian == false)
    problems.add("the model's data is big-endian");
  checkInterface(module.main(), problems);
  Dominators reachable(module);
  // Dead nodes never run, and a capture is a problem in itself, so one sweep of each graph does.
  ValueMap<bool> live(module);
  for (Graph &graph : module.graphs()) {
    if (!reachable.isReachable(&graph))
      continue;
    live[graph.output()] = true;
    for (CNode &node : llvm::reverse(graph.nodes()))
      if (live[&node])
        for (Value *operand : node.operands())
          live[operand] = true;
    graph.forEachUse([&](Use &use) {
      if (use.user() && !live[use.user()])
        return;
      checkUse(use, problems);
      if (use.isCallee() && use.user()->primitive())
        checkOperator(*use.user(), problems);
    });
  }
  return problems.take();
}

/// Whether the node is what `keepingRunnable` puts around a bare Load, and would put there again.
static bool isShield(const CNode &node, Value *value) {
  if (node.module().main().output() != &node || node.builtin() != Builtin::TupleGetItem)
    return false;
  auto tuple = SequenceView::match(node.arg(0));
  return tuple && tuple->elements().size() == 1 && isBareLoad(value);
}

static bool goesToGraph(const Use &use) {
  return use.user() && (!use.user()->primitive() || use.user()->builtin() == Builtin::Partial);
}

const char *whyNotForward(const CNode &node, const Literal &value) {
  bool passesNone = value.isNone() && llvm::any_of(node.uses(), goesToGraph);
  return passesNone ? "None would be passed to a graph" : nullptr;
}

const char *whyNotForward(const CNode &node, Value *value) {
  if (isShield(node, value))
    return "the model would return a bare Load";
  if (const Literal *literal = literalOf(value))
    return whyNotForward(node, *literal);
  auto load = LoadView::match(value);
  if (!isa<Weight>(load ? load->reference() : value))
    return nullptr;
  // A Load of a weight may be passed on, but not returned.
  bool handsOnWeight = llvm::any_of(node.uses(), [&](const Use &use) {
    return !use.graph().isMain() && (!use.user() || (!load && goesToGraph(use)));
  });
  return handsOnWeight ? "a graph would hand on a weight that it captures" : nullptr;
}

Error verifyForMindSpore(const Module &module) {
  Error problems = verifyRunnable(module);
  problems = llvm::joinErrors(std::move(problems), verifyOperators(module));
  problems = llvm::joinErrors(std::move(problems), verifyWrites(module));
  return withContext("MindSpore cannot run the model", std::move(problems));
}

} // namespace anf
