// inline-partials: replace the calls of closures by their bodies.
//   %p = Partial(@f, a); %p(b)                   =>  the body of @f, on (a, b)
//   @g(Partial(@f, a), b)                        =>  @g'(a, b), which makes the closure itself
//   Switch(c, Partial(@t, a), Partial(@f, b))()  =>  Switch(c, @t', @f')(a, b)
// A callee that cannot be inlined gets a direct call. Graphs that still capture variables
// afterwards take them as parameters, unless they escape.
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/Joins.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Rounds.h"
#include "anf/Transforms/Choices.h"

namespace anf {
namespace {

/// Whether the value is a closure or holds one, perhaps as the result of a few direct calls.
bool yieldsClosure(Value *value, Fuel &fuel) {
  if (!mayHoldFunction(value) || !fuel.spend())
    return false;
  Resolution resolved = resolve(value);
  if (resolved.numPartials > 0 || isa<Graph>(resolved.target))
    return true;
  auto *node = dyn_cast<CNode>(resolved.source);
  if (!node || node->primitive())
    return node && llvm::any_of(node->args(), [&](Value *arg) { return yieldsClosure(arg, fuel); });
  Graph *callee = calledGraph(*node);
  return callee && yieldsClosure(callee->output(), fuel);
}

class CallRewriter {
public:
  CallRewriter(Rewriter &rewriter, Inliner &inliner, ArmForm arms, bool keepsJoins)
      : TheRewriter(rewriter), TheInliner(inliner), TheSpecializer(rewriter, inliner), Arms(arms),
        StepsLeft(16 * rewriter.module().numNodes()), KeepsJoins(keepsJoins) {}

  Outcome rewrite(CNode &call) {
    if (Graph *callee = calledGraph(call))
      return rewriteDirect(call, *callee);
    // Many calls of one long chain of closures must not each walk all of it.
    constexpr uint64_t freeSteps = limits::Chain.most;
    Resolution callee = resolve(call.callee(), std::min<uint64_t>(freeSteps + StepsLeft, ~0U));
    StepsLeft -= std::max<uint64_t>(callee.steps, freeSteps) - freeSteps;

    if (ChoiceView::match(callee.target))
      return unifyArms(call, Arms, TheInliner, TheRewriter);
    if (!isa<Graph, Primitive>(callee.target))
      return exposeCallee(call, callee);
    llvm::append_range(callee.boundArgs, call.args());
    if (const char *reason = whyNotCall(callee.target, callee.boundArgs.size()))
      return TheRewriter.decline(call, reason);
    TheRewriter.retarget(call, callee.target, callee.boundArgs, callee.bypassed);
    return calledGraph(call) && tryInline(call) ? Outcome::changed("closures inlined")
                                                : Outcome::changed("closures called directly");
  }

private:
  static const char *whyNotCall(Value *target, size_t numArgs) {
    if (auto *graph = dyn_cast<Graph>(target))
      return graph->numParameters() == numArgs ? nullptr : "the number of arguments is wrong";
    bool isStructural = cast<Primitive>(target)->builtin() != Builtin::None;
    return isStructural ? "the callee is a structural operator" : nullptr;
  }

  /// MindSpore cannot run closures that nest through branches, so a short series is worth copying.
  /// A long one would exhaust the budget, and keep its closures anyway.
  const char *whyNotDouble(CNode &call) {
    if (!KeepsJoins || Inliner::wouldMove(call))
      return nullptr;
    if (!SharedBranches)
      SharedBranches = countSharedBranches(TheRewriter.analyses());
    bool isShort = limits::DoubledBranches.allows(SharedBranches->lookup(calledGraph(call)));
    return isShort ? nullptr : "the callee is one of a long series of branches that rejoin";
  }

  bool tryInline(CNode &call) {
    const char *reason = whyNotDouble(call);
    if (reason = reason ? reason : TheInliner.whyNotInline(call); reason) {
      (void)TheRewriter.decline(call, reason);
      return false;
    }
    TheInliner.inlineCall(call);
    return true;
  }

  Outcome rewriteDirect(CNode &call, Graph &callee) {
    Fuel fuel(limits::ClosureParts);
    bool isClosure =
        call.callee() != &callee || TheRewriter.analysis<Captures>().mayBeOpen(&callee);
    if ((isClosure || yieldsClosure(&call, fuel)) && tryInline(call))
      return Outcome::changed("closures inlined");
    return TheSpecializer.specialize(call);
  }

  /// The callee is a parameter, or comes from another call, whose body may show it.
  Outcome exposeCallee(CNode &call, const Resolution &callee) {
    auto producer = CallView::match(callee.source);
    if (!producer)
      return TheRewriter.decline(call, "the callee is not known");
    if (!calledGraph(producer->node()))
      return sinkCallIntoArms(call, Arms, TheInliner, TheRewriter);
    return tryInline(producer->node()) ? Outcome::changed("closures inlined") : Outcome::noMatch();
  }

  Rewriter &TheRewriter;
  Inliner &TheInliner;
  Specializer TheSpecializer;
  ArmForm Arms;
  uint64_t StepsLeft;
  bool KeepsJoins;
  std::optional<GraphMap<unsigned>> SharedBranches;
};

/// Whether every mention of the graph is on its way to a call. Closing any other would only trade
/// a capture for a Partial.
bool isOnlyCalled(Graph &graph) {
  auto isArms = [](Use &use) { return use.user() && SwitchLayerView::match(use.user()); };
  return llvm::all_of(graph.uses(), [&](Use &use) {
    CNode *user = use.user();
    return user && (calledValue(*user) || PartialView::match(user) || SwitchView::match(user) ||
                    DependView::match(user) ||
                    (SequenceView::match(user) && llvm::all_of(user->uses(), isArms)));
  });
}

bool hasRandomOperator(const Module &module) {
  return llvm::any_of(module.primitives(), [](Primitive *primitive) {
    return primitive->hasUses() && primitiveEffects(*primitive).has(Effects::Random);
  });
}

struct InlinePartials final : Pass {
  Option<bool> keepArms{*this, "keep-partial-arms", false,
                        "Leave a Partial on each arm of a Switch, which Ascend's backend prefers"};
  Option<uint64_t> budget{*this, "budget", 0,
                          "The most nodes to copy; 0 means 10,000 plus twice the model's size"};

  Option<bool> keepJoins{*this, "keep-joins", false,
                         "Do not copy a long series of branches that rejoin"};

  Error run(PassContext &context) override {
    Rewriter &rewriter = context.rewriter();
    // A dead use would turn a move into a copy.
    removeDeadCode(rewriter);
    Inliner inliner(rewriter, *budget);
    auto rewriteCalls = [&] {
      inliner.forgetRefusals();
      CallRewriter calls(rewriter, inliner, *keepArms ? ArmForm::Partials : ArmForm::Graphs,
                         *keepJoins);
      auto rewrite = [&](CNode &call, Rewriter &) { return calls.rewrite(call); };
      applyPatterns(rewriter, Pattern{Root::AnyCall, rewrite});
    };
    repeatWhileChanging(rewriter, [&] {
      uint64_t revision = context.module().revision();
      rewriteCalls();
      if (context.analysis<Captures>().any() && liftCaptures(rewriter, isOnlyCalled) > 0) {
        rewriter.analyses().clearIfStale();
        rewriteCalls();
      }
      removeDeadCode(rewriter);
      // A graph that could not be copied may since have lost its other uses, or its random
      // operator.
      return context.module().revision() != revision && hasRandomOperator(context.module());
    });
    return Error::success();
  }
};

} // namespace

void registerInlinePartials(PassRegistry &registry) {
  registry.add<InlinePartials>("inline-partials",
                               "Replace the calls of Partials and other closures by their bodies");
}

} // namespace anf
