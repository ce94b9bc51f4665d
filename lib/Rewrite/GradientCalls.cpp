#include "GradientCalls.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/ShapeInference.h"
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

static void normalizeCall(CNode &call) {
  Resolution callee = withoutPartials(calledValue(call));
  llvm::append_range(callee.boundArgs, call.args().drop_front(call.primitive() ? 1 : 0));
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
