// The form of MindSpore's backend, in which a choice is among Partials that lack no argument.
#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Pattern.h"
#include "anf/Transforms/Lowering.h"
#include "anf/Transforms/Specialize.h"

namespace anf {

/// Whether the closures and choices that make up the value are few enough to build again.
static bool isSmallClosure(Value *value, Fuel &fuel) {
  auto *node = dyn_cast<CNode>(value);
  if (!node || node->builtin() == Builtin::None || !mayHoldFunction(node))
    return true;
  return fuel.spend() &&
         llvm::all_of(node->args(), [&](Value *arg) { return isSmallClosure(arg, fuel); });
}

/// A Partial of a new graph, which takes `values` and returns what `buildResult` makes of its
/// parameters. MindSpore infers a graph once, so no two arms can share one.
static CNode *bindNewGraph(StringRef name, ArrayRef<Value *> values, Rewriter &rewriter,
                           function_ref<Value *(ArrayRef<Value *>)> buildResult) {
  Graph *graph = rewriter.module().createGraph(name);
  SmallVector<Value *> parameters;
  for (Value *value : values) {
    parameters.push_back(graph->addParameter());
    nameLocally(*parameters.back(), *value);
    parameters.back()->copyTypeFrom(*value);
  }
  {
    InsertionGuard guard(rewriter);
    rewriter.insertAtEnd(*graph);
    graph->setOutput(buildResult(parameters));
  }
  return rewriter.partial(graph, values);
}

namespace {

/// Builds the choice that one call needs. The old nodes may have other users, so all are new.
class ArmBinder {
public:
  ArmBinder(CNode &call, ArrayRef<Value *> args, Rewriter &rewriter)
      : Call(call), Args(args), TheRewriter(rewriter) {}

  CNode *bind(const ChoiceView &choice, SmallVectorImpl<Value *> &bypassed) {
    SmallVector<Value *> arms;
    for (Value *arm : choice.arms())
      arms.push_back(bindArm(arm, bypassed));
    CNode *bound = TheRewriter.choiceLike(choice, choice.selector(), arms);
    Successors.emplace_back(&choice.node(), bound);
    return bound;
  }

  /// For when the call has let go of the old nodes.
  void inheritNames() {
    for (auto [old, successor] : Successors)
      if (old->isErased())
        successor->takeName(*old);
  }

private:
  CNode *bindArm(Value *arm, SmallVectorImpl<Value *> &bypassed) {
    Resolution resolved = resolve(arm);
    auto *graph = dyn_cast<Graph>(resolved.target);
    if (!graph || graph->numParameters() != resolved.boundArgs.size() + Args.size())
      return callFromNewGraph(arm, resolved.target, bypassed);
    llvm::append_range(bypassed, resolved.bypassed);
    llvm::append_range(resolved.boundArgs, Args);
    CNode *partial = TheRewriter.partial(graph, resolved.boundArgs);
    if (CNode *old = asBuiltin(arm, Builtin::Partial)) {
      partial->setCallee(old->callee());
      partial->setScope(old->scope());
      partial->setNotes(old->notes());
      Successors.emplace_back(old, partial);
    }
    return partial;
  }

  /// An operator or a small choice is built again in the new graph, where its call is lowered in
  /// turn. Any other function is passed to it.
  CNode *callFromNewGraph(Value *arm, Value *target, SmallVectorImpl<Value *> &bypassed) {
    auto *primitive = dyn_cast<Primitive>(target);
    Fuel fuel(limits::ClosureParts);
    bool isKnown =
        primitive ? primitive->builtin() == Builtin::None : ChoiceView::match(target).has_value();
    bool rebuilds = isKnown && isSmallClosure(arm, fuel);
    Recipe recipe({});
    SmallVector<Value *> values{arm};
    if (rebuilds) {
      recipe.add(arm);
      values = recipe.leafValues();
      llvm::append_range(bypassed, recipe.bypassed());
    }
    llvm::append_range(values, Args);
    return bindNewGraph("arm", values, TheRewriter, [&](ArrayRef<Value *> parameters) {
      Value *callee = rebuilds ? recipe.rebuild(0, TheRewriter) : parameters.front();
      TheRewriter.graph().setResultTypeRecord(Call.typeRecord());
      return TheRewriter.apply(callee, parameters.take_back(Args.size()), Call.type());
    });
  }

  CNode &Call;
  ArrayRef<Value *> Args;
  Rewriter &TheRewriter;
  SmallVector<std::pair<CNode *, CNode *>> Successors;
};

} // namespace

/// Keeps a `call` a `call`.
static void redirectCall(CNode &call, Value *callee, SmallVector<Value *> args,
                         ArrayRef<Value *> bypassed, Rewriter &rewriter) {
  if (call.primitive())
    args.insert(args.begin(), std::exchange(callee, call.callee()));
  rewriter.retarget(call, callee, args, bypassed);
}

Outcome lowerSwitchCall(CNode &call, Rewriter &rewriter) {
  Value *callee = calledValue(call);
  if (!callee || isa<Graph>(callee))
    return Outcome::noMatch();
  Resolution resolved = resolve(callee);
  SmallVector<Value *> &args = resolved.boundArgs;
  llvm::append_range(args, call.args().drop_front(call.primitive() ? 1 : 0));

  if (auto *graph = dyn_cast<Graph>(resolved.target)) {
    if (resolved.numPartials == 0)
      return Outcome::noMatch();
    if (graph->numParameters() != args.size())
      return rewriter.decline(call, "the number of arguments is wrong");
    redirectCall(call, graph, args, resolved.bypassed, rewriter);
    return Outcome::changed("Partials called directly");
  }
  auto choice = ChoiceView::match(resolved.target);
  if (!choice)
    return rewriter.decline(call, "the callee is not known");
  if (args.empty() && llvm::all_of(choice->arms(), isFullyBound))
    return Outcome::noMatch();

  rewriter.insertBefore(call);
  ArmBinder binder(call, args, rewriter);
  CNode *bound = binder.bind(*choice, resolved.bypassed);
  redirectCall(call, bound, {}, resolved.bypassed, rewriter);
  binder.inheritNames();
  return Outcome::changed("called choices bound");
}

/// Gives a switch_layer a MakeTuple of arms, if it has some other tuple.
static Outcome exposeLayerArms(CNode &node, Rewriter &rewriter) {
  if (ChoiceView::match(&node) || isSealed(*node.graph()))
    return Outcome::noMatch();
  Value *branches = SwitchLayerView::match(&node)->branches();
  auto sequence = SequenceView::match(resolve(branches).target);
  Type type = branches->type();
  size_t count = sequence             ? sequence->elements().size()
                 : isFixedTuple(type) ? type.elements().size()
                                      : 0;
  if (count == 0)
    return rewriter.decline(node, "the number of arms is not known");
  rewriter.insertBefore(node);
  SmallVector<Value *> arms;
  for (size_t i = 0; i < count; ++i)
    arms.push_back(rewriter.getItem(branches, static_cast<int64_t>(i)));
  node.setArg(1, rewriter.makeTuple(arms));
  return Outcome::changed("tuples of arms taken apart");
}

/// For a choice among data, or among functions that are called elsewhere: each arm becomes a
/// graph that returns it, and the choice is called on the spot.
static Outcome bindUncalledChoice(CNode &node, Rewriter &rewriter) {
  auto choice = ChoiceView::match(&node);
  if (!choice || llvm::all_of(choice->arms(), isFullyBound) || isSealed(*node.graph()))
    return Outcome::noMatch();
  rewriter.insertBefore(node);
  SmallVector<Value *> arms;
  for (Value *arm : choice->arms()) {
    // A constant need not be passed, and MindSpore cannot pass None.
    ArrayRef<Value *> passed = isa<Constant>(arm) ? ArrayRef<Value *>() : arm;
    arms.push_back(bindNewGraph("identity", passed, rewriter, [&](ArrayRef<Value *> parameters) {
      rewriter.graph().setResultTypeRecord(arm->typeRecord());
      return parameters.empty() ? arm : parameters.front();
    }));
  }
  CNode *bound = rewriter.choiceLike(*choice, choice->selector(), arms);
  bound->setType(Type::function());
  rewriter.retarget(node, bound, {}, {});
  return Outcome::changed("choices of values bound");
}

void lowerSwitchCalls(Rewriter &rewriter) {
  removeDeadCode(rewriter);
  applyPatterns(rewriter, Pattern{Builtin::SwitchLayer, exposeLayerArms},
                GraphOrder::EveryNodeOnce);
  applyPatterns(rewriter,
                {{Root::IndirectCall, lowerSwitchCall}, {Builtin::Call, lowerSwitchCall}});
  applyPatterns(rewriter, Pattern{Builtin::Switch, bindUncalledChoice}, GraphOrder::EveryNodeOnce);
  applyPatterns(rewriter, Pattern{Builtin::SwitchLayer, bindUncalledChoice},
                GraphOrder::EveryNodeOnce);
  removeDeadCode(rewriter);
}

} // namespace anf
