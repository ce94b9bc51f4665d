#include "anf/Transforms/Choices.h"

#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"

namespace anf {

namespace {

/// Rewrites one call of a choice. Each arm gets a wrapper that takes the union of the arguments
/// and calls the arm's target; a target that nothing else uses is then absorbed by its wrapper.
class ArmUnifier {
public:
  /// `call` calls the choice. If `outer` is not `call`, it calls the result of that.
  ArmUnifier(CNode &call, CNode &outer, ArmForm form, Inliner &inliner, Rewriter &rewriter)
      : Call(call), Outer(outer), Form(form), TheInliner(inliner), TheRewriter(rewriter) {}
  Outcome run();

private:
  /// The choices and arms, in prefix order, since an arm may be another choice.
  struct Arm {
    std::optional<ChoiceView> choice;
    Value *target = nullptr;
    /// In the recipe: the target, if it is not a graph, and the arguments bound on the way to it.
    std::optional<unsigned> targetPosition;
    SmallVector<unsigned> bound;
    SmallVector<Value *> boundValues;
  };

  const char *collect(Value *value, SmallVector<Value *> boundLater, unsigned depth);
  Value *rebuild(size_t &next);
  Graph *wrap(const Arm &arm);

  CNode &Call;
  CNode &Outer;
  ArmForm Form;
  Inliner &TheInliner;
  Rewriter &TheRewriter;

  Recipe Passed{{.shareLeaves = true}};
  std::vector<Arm> Arms;
  SmallVector<unsigned> CallArgs;
  SmallVector<unsigned> OuterArgs;
  SmallVector<Value *> Union;
  SmallVector<Value *> Bypassed;
  SmallVector<std::pair<Graph *, CNode *>, 2> Wrappers;
  /// The first arm that is a graph, whose parameters describe the call's arguments.
  Graph *Example = nullptr;
  bool HasPartial = false;
  /// Whether some Partial binds anything but a graph, directly.
  bool HasIndirectPartial = false;
  bool IsShared = false;
};

} // namespace

/// Returns why the arms cannot be unified, or null.
const char *ArmUnifier::collect(Value *value, SmallVector<Value *> boundLater, unsigned depth) {
  if (!limits::ChoiceDepth.allows(depth) || !limits::ChoiceArms.allows(Arms.size()))
    return "the choices nest too deeply";
  Resolution resolved = resolve(value);
  llvm::append_range(Bypassed, resolved.bypassed);
  llvm::append_range(resolved.boundArgs, boundLater);
  auto *graph = dyn_cast<Graph>(resolved.target);
  HasPartial |= resolved.numPartials > 0;
  HasIndirectPartial |= resolved.numPartials > (graph ? 1 : 0);
  IsShared |= isa<CNode>(value) && !value->hasOneUse();

  if (auto choice = ChoiceView::match(resolved.target)) {
    Arms.push_back({choice, nullptr, {}, {}, {}});
    for (Value *arm : choice->arms())
      if (const char *reason = collect(arm, resolved.boundArgs, depth + 1))
        return reason;
    return nullptr;
  }
  if (graph && graph->numParameters() != resolved.boundArgs.size() + Call.numArgs())
    return "the number of arguments is wrong";
  if (isa<Constant, Weight>(resolved.target))
    return "an arm is no function";
  if (!Example)
    Example = graph;

  Arm arm{std::nullopt, resolved.target, {}, {}, resolved.boundArgs};
  if (!isa<Graph, Primitive>(resolved.target))
    arm.targetPosition = Passed.add(resolved.target);
  for (unsigned i = 0; i < resolved.boundArgs.size(); ++i)
    arm.bound.push_back(Passed.add(resolved.boundArgs[i], graph ? graph->parameter(i) : nullptr));
  Arms.push_back(std::move(arm));
  return nullptr;
}

Graph *ArmUnifier::wrap(const Arm &arm) {
  auto *graph = dyn_cast<Graph>(arm.target);
  SmallVector<Value *> takes = arm.boundValues;
  llvm::append_range(takes, Call.args());
  if (graph && &Outer == &Call && takes == Union)
    return graph;

  Graph *wrapper = graph ? createGraphLike(TheRewriter, *graph) : Call.module().createGraph("arm");
  wrapper->setAttributes({});
  if (!graph || &Outer != &Call)
    wrapper->setResultTypeRecord(Outer.typeRecord());
  Passed.addParameters(*wrapper);

  InsertionGuard guard(TheRewriter);
  TheRewriter.insertAtEnd(*wrapper);
  auto rebuildAll = [&](ArrayRef<unsigned> positions, SmallVector<Value *> values = {}) {
    for (unsigned position : positions)
      values.push_back(Passed.rebuild(position, TheRewriter));
    return values;
  };
  Value *target =
      arm.targetPosition ? Passed.rebuild(*arm.targetPosition, TheRewriter) : arm.target;
  CNode *inner = TheRewriter.apply(target, rebuildAll(CallArgs, rebuildAll(arm.bound)));
  if (!inner->typeRecord())
    inner->copyTypeFrom(Call);
  wrapper->setOutput(inner);
  if (&Outer != &Call)
    wrapper->setOutput(TheRewriter.apply(inner, rebuildAll(OuterArgs), Outer.type()));
  if (graph)
    Wrappers.emplace_back(wrapper, inner);
  return wrapper;
}

Value *ArmUnifier::rebuild(size_t &next) {
  const Arm &arm = Arms[next++];
  if (!arm.choice) {
    Value *graph = wrap(arm);
    return Form == ArmForm::Graphs ? graph : TheRewriter.partial(graph, Union);
  }
  SmallVector<Value *> arms;
  for (size_t i = 0; i < arm.choice->arms().size(); ++i)
    arms.push_back(rebuild(next));
  CNode *choice = TheRewriter.choiceLike(*arm.choice, arm.choice->selector(), arms);
  if (!IsShared)
    choice->takeName(arm.choice->node());
  return choice;
}

Outcome ArmUnifier::run() {
  if (const char *reason = collect(Call.callee(), {}, 0))
    return TheRewriter.decline(Call, reason);
  if (!Arms.front().choice)
    return TheRewriter.decline(Outer, "the callee is not known");
  for (unsigned i = 0; i < Call.numArgs(); ++i)
    CallArgs.push_back(Passed.add(
        Call.arg(i),
        Example ? Example->parameter(Example->numParameters() - Call.numArgs() + i) : nullptr));
  if (&Outer != &Call)
    for (Value *arg : Outer.args())
      OuterArgs.push_back(Passed.add(arg));

  bool hasForm = Form == ArmForm::Graphs ? !HasPartial : !HasIndirectPartial;
  if (hasForm && !Passed.hasStructure() && &Outer == &Call)
    return Outcome::noMatch();
  // A few arms that this call alone uses grow by a constant factor. Anything else is charged.
  constexpr size_t fewArms = 8;
  Union = Passed.leafValues();
  bool isFree = !IsShared && Arms.size() <= fewArms && !Passed.hasStructure() && &Outer == &Call;
  if (!isFree && !TheInliner.spend(Arms.size() * (1 + Union.size() / Inliner::OperandsPerNode)))
    return TheRewriter.decline(Call, "the arms' new signature would pass the growth budget");

  TheRewriter.insertBefore(Outer);
  size_t next = 0;
  Value *callee = rebuild(next);
  llvm::append_range(Bypassed, Passed.bypassed());
  TheRewriter.retarget(Outer, callee, Form == ArmForm::Graphs ? Union : ArrayRef<Value *>(),
                       Bypassed);
  for (auto [wrapper, inner] : Wrappers)
    if (Inliner::wouldMove(*inner) && !TheInliner.whyNotPlace(*inner))
      absorbCallee(*wrapper, *inner, TheInliner);
  return Outcome::changed("choices rewritten");
}

/// Whether a call has the form already, and passes nothing but data. Most do, and this is
/// far cheaper than finding that a recipe changes nothing.
static bool isPlainBranch(CNode &call, ArmForm form) {
  auto isPlainArm = [&](Value *arm) {
    auto partial = form == ArmForm::Partials ? PartialView::match(arm) : std::nullopt;
    return partial ? isa<Graph>(partial->target()) &&
                         llvm::none_of(partial->boundArgs(), mayHoldFunction)
                   : isa<Graph>(arm);
  };
  auto choice = SwitchView::match(call.callee());
  return choice && llvm::all_of(choice->arms(), isPlainArm) &&
         llvm::none_of(call.args(), mayHoldFunction);
}

Outcome unifyArms(CNode &call, ArmForm form, Inliner &inliner, Rewriter &rewriter) {
  if (isPlainBranch(call, form))
    return Outcome::noMatch();
  return ArmUnifier(call, call, form, inliner, rewriter).run();
}

Outcome sinkCallIntoArms(CNode &call, ArmForm form, Inliner &inliner, Rewriter &rewriter) {
  auto producer = CallView::match(call.callee());
  if (!producer || !producer->node().hasOneUse() || producer->node().graph() != call.graph())
    return rewriter.decline(call, "the closure comes from a branch, and is not just called");
  return ArmUnifier(producer->node(), call, form, inliner, rewriter).run();
}

} // namespace anf
