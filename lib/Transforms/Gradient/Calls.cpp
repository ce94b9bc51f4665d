#include "Calls.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/ShapeInference.h"
#include "anf/Ops/Formula.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"

namespace anf::gradient {

/// What a Partial of a Partial... comes to. Anything that orders effects is left in place.
static Resolution withoutPartials(Value *callee) {
  Resolution found = resolve(callee);
  if (found.bypassed.empty())
    return found;
  Resolution whole;
  whole.target = callee;
  return whole;
}

/// A graph that takes `passed`, and calls `target` with `args`, which are among them or constant.
static Graph *createForwarder(Module &module, ArrayRef<Value *> passed, Value *target,
                              ArrayRef<Value *> args, const Type &resultType) {
  Graph *graph = module.createGraph("call");
  llvm::SmallDenseMap<Value *, Value *> parameters;
  for (Value *value : passed) {
    Value *parameter = parameters[value] = graph->addParameter(value->type());
    nameLocally(*parameter, *value);
  }
  auto inside = [&](Value *value) { return value->graph() ? parameters.lookup(value) : value; };
  SmallVector<Value *> operands(llvm::map_range(args, inside));
  CNode *call = Builder(*graph).apply(inside(target), operands);
  if (!call->type().isKnown())
    call->setType(resultType);
  graph->setOutput(call);
  graph->setResultType(resultType);
  return graph;
}

/// Arms bind different values, but their gradients must come back in one form.
static void giveArmsOneSignature(CNode &call, const ChoiceView &choice, ArrayRef<Value *> args) {
  SmallVector<Resolution, 2> arms;
  llvm::SetVector<Value *> used;
  for (Value *arm : choice.arms()) {
    Resolution &found = arms.emplace_back(withoutPartials(arm));
    llvm::append_range(found.boundArgs, args);
    used.insert(found.target);
    used.insert(found.boundArgs.begin(), found.boundArgs.end());
  }
  SmallVector<Value *> passed(
      llvm::make_filter_range(used, [](Value *value) { return value->graph() != nullptr; }));
  std::stable_partition(passed.begin(), passed.end(), [](Value *value) { return !isMonad(value); });
  SmallVector<Value *> graphs;
  for (const Resolution &arm : arms)
    graphs.push_back(
        createForwarder(call.module(), passed, arm.target, arm.boundArgs, call.type()));
  CNode *callee = Builder(call).choiceLike(choice, choice.selector(), graphs);
  callee->setType(Type::function());
  call.setOperands(callee, passed);
}

/// What the call comes to, with its own arguments among those bound.
static Resolution resolveCall(CNode &call) {
  Resolution callee = withoutPartials(calledValue(call));
  llvm::append_range(callee.boundArgs, call.args().drop_front(call.primitive() ? 1 : 0));
  return callee;
}

static constexpr size_t MostArmsTogether = 16;

/// A graph that calls the arm at `position`. The first of `arms` has the position `first`.
static Graph *createDispatcher(Value *position, ArrayRef<Value *> arms, size_t first,
                               ArrayRef<Type> parameterTypes, const Type &resultType) {
  Graph *graph = position->graph()->module().createGraph("choose");
  SmallVector<Value *> parameters;
  for (const Type &type : parameterTypes)
    parameters.push_back(graph->addParameter(type));
  Builder builder(*graph);
  FormulaBuilder formulas(builder);
  Formula index = formulas.of(position) - static_cast<double>(first);
  Value *callee = nullptr;
  if (arms.size() <= MostArmsTogether / 2) {
    SmallVector<Value *> rebuilt;
    for (Value *arm : arms) {
      Resolution found = withoutPartials(arm);
      rebuilt.push_back(found.boundArgs.empty() ? found.target
                                                : builder.partial(found.target, found.boundArgs));
    }
    callee = builder.switchLayer(index.value(), rebuilt);
  } else {
    size_t half = arms.size() / 2;
    Value *low =
        createDispatcher(position, arms.take_front(half), first, parameterTypes, resultType);
    Value *high =
        createDispatcher(position, arms.drop_front(half), first + half, parameterTypes, resultType);
    Formula isLow = formulas.op("Less", {index, index.number(static_cast<double>(half))});
    callee = builder.switchOf(isLow.value(), low, high);
  }
  graph->setOutput(builder.apply(callee, parameters, resultType));
  graph->setResultType(resultType);
  return graph;
}

/// Counts a negative index from the end. One that is out of range stays so, past the last arm.
static Value *positionChosenBy(const ChoiceView &choice) {
  Builder builder(choice.node());
  FormulaBuilder formulas(builder);
  // A cast to i32 could bring a wider index into range.
  Formula index = formulas.of(choice.selector()).castTo(DType::F32);
  auto count = static_cast<double>(choice.arms().size());
  Formula isNegative = index.mask("Less", 0);
  Formula wraps = isNegative - index.mask("Less", -count);
  Formula position = (index + wraps * count).apply("Abs");
  return formulas.op("Minimum", {position, position.number(count)}).castTo(DType::I32).value();
}

void splitWideChoices(Module &module) {
  // Calls of one choice with one signature share a tree.
  llvm::DenseMap<std::pair<CNode *, const TypeRecord *>, Graph *> dispatchers;
  for (Graph &graph : module.graphs()) {
    for (CNode &call : graph.nodes()) {
      if (!calledValue(call))
        continue;
      Resolution callee = resolveCall(call);
      auto choice = ChoiceView::match(callee.target);
      if (!choice || choice->arms().size() <= MostArmsTogether)
        continue;
      if (Type index = choice->selector()->type(); !index.isTensor() && !index.isScalar())
        continue;
      std::vector<Type> types;
      for (Value *arg : callee.boundArgs)
        types.push_back(arg->type().withoutRefKey());
      Graph *&dispatcher = dispatchers[{&choice->node(), module.record(Type::tuple(types))}];
      if (!dispatcher)
        dispatcher = createDispatcher(positionChosenBy(*choice), choice->arms().vector(), 0, types,
                                      call.type());
      call.setOperands(dispatcher, callee.boundArgs);
    }
  }
}

static void normalizeCall(CNode &call) {
  Resolution callee = resolveCall(call);
  if (auto choice = ChoiceView::match(callee.target))
    giveArmsOneSignature(call, *choice, callee.boundArgs);
  else
    call.setOperands(callee.target, callee.boundArgs);
}

static bool isCalledChoice(CNode *node) {
  return node && node->hasOneUse() && node->uses().begin()->isCallee() && ChoiceView::match(node);
}

bool onlyChoosesCallee(const CNode &node) {
  if (!node.hasOneUse())
    return false;
  CNode *user = node.uses().begin()->user();
  return isCalledChoice(cast<CNode>(node.uses().begin()->get())) ||
         (SequenceView::match(node.uses().begin()->get()) && isCalledChoice(user));
}

SmallVector<Graph *, 2> graphsCalledBy(const CNode &call) {
  SmallVector<Graph *, 2> graphs;
  if (auto *graph = dyn_cast<Graph>(call.callee()))
    graphs.push_back(graph);
  else if (auto choice = ChoiceView::match(call.callee()))
    for (Value *arm : choice->arms())
      graphs.push_back(cast<Graph>(arm));
  return graphs;
}

/// A function that is never called has no types, and would seem to be called by any indirect call.
static void emptyUncalled(Rewriter &rewriter, std::vector<Graph *> &escaping) {
  Expected<ShapeInference> inferred = ShapeInference::run(rewriter.module());
  if (llvm::errorToBool(inferred.takeError()))
    return;
  std::erase_if(escaping, [&](Graph *graph) {
    if (inferred->factOf(graph->numParameters() > 0 ? graph->parameter(0) : graph->output()))
      return false;
    graph->setOutput(rewriter.constant(Literal::boolean(false)));
    graph->setResultType({});
    return true;
  });
  removeDeadCode(rewriter);
  std::erase_if(escaping, [](Graph *graph) { return graph->isErased(); });
}

std::vector<Graph *> normalizeCalls(Rewriter &rewriter) {
  Module &module = rewriter.module();
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      if (calledValue(node))
        normalizeCall(node);
  removeDeadCode(rewriter);

  std::vector<Graph *> escaping;
  for (Graph *graph : SmallVector<Graph *>(llvm::make_pointer_range(module.graphs()))) {
    auto escapes = [](Use &use) {
      return !use.isCallee() && !(use.user() && onlyChoosesCallee(*use.user()));
    };
    if (llvm::none_of(graph->uses(), escapes))
      continue;
    SmallVector<Value *> parameters(graph->parameters().begin(), graph->parameters().end());
    escaping.push_back(createForwarder(module, parameters, graph, parameters, graph->resultType()));
    graph->replaceUsesIf(escaping.back(), escapes);
  }
  if (!escaping.empty())
    emptyUncalled(rewriter, escaping);
  return escaping;
}

} // namespace anf::gradient
