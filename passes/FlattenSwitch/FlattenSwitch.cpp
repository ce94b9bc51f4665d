// flatten-switch: remove the branches that are known, pointless, or cheaper not to take.
//   Switch(true, @t, @f)(x)                   =>  the body of @t, on x
//   a test that an enclosing branch has made  =>  the arm that it must take
//   Switch(c, @t, @t)                         =>  @t, and likewise arms that compute the same
//   Switch(c, Switch(c, a, b), d)             =>  Switch(c, a, d)
//   Switch(c, @t, @f)(x)                      =>  Select(c, t(x), f(x)), if that is safe and cheap
//   a loop of a few known trips               =>  its trips, one after another
// Each holds for switch_layer too. A choice that stays keeps the form of its arms.
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Constants.h"
#include "anf/Analysis/Decisions.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/DeadCode.h"

namespace anf {
namespace {

bool hasChoices(const Module &module) {
  return llvm::any_of(module.primitives(), [](Primitive *primitive) {
    Builtin builtin = primitive->builtin();
    return primitive->hasUses() && (builtin == Builtin::Switch || builtin == Builtin::SwitchLayer);
  });
}

/// MindSpore's obfuscator adds decoy branches, which must never run.
bool isObfuscated(const Module &module) {
  ArrayRef<Parameter *> inputs = module.main().parameters();
  return (!inputs.empty() && endsWith(inputs.back()->name(), "y_append")) ||
         llvm::any_of(module.primitives(), [](Primitive *primitive) {
           return primitive->opName() == "OpaquePredicate";
         });
}

bool applyAt(Rewriter &rewriter, ArrayRef<Root> roots, GraphOrder order,
             function_ref<Outcome(CNode &)> rewrite) {
  std::vector<Pattern> patterns;
  for (const Root &root : roots)
    patterns.push_back({root, [&](CNode &node, Rewriter &) { return rewrite(node); }});
  return applyPatterns(rewriter, patterns, order);
}

Outcome mergeNestedTests(const ChoiceView &outer, const Decisions &decisions, Rewriter &rewriter) {
  SmallVector<Value *> arms = outer.arms().vector();
  for (size_t arm = 0; arm < arms.size(); ++arm)
    if (auto inner = ChoiceView::match(arms[arm]))
      if (std::optional<size_t> implied = decisions.implied(outer, arm, *inner))
        arms[arm] = inner->arms()[*implied];
  if (llvm::equal(arms, outer.arms()))
    return Outcome::noMatch();
  CNode *merged = rewriter.choiceLike(outer, outer.selector(), arms);
  merged->takeName(outer.node());
  rewriter.replace(outer.node(), merged);
  return Outcome::changed("nested tests merged");
}

bool takeKnownArms(Rewriter &rewriter, Inliner &inliner) {
  // Made when the first choice is offered, and so before any edit.
  std::optional<Decisions> found;
  auto decide = [&](CNode &node) {
    const Decisions &decisions =
        found ? *found : found.emplace(rewriter.module(), rewriter.analyses());
    auto choice = ChoiceView::match(&node);
    if (!choice)
      return rewriter.decline(node, "its arms cannot be seen");
    if (auto selector = rewriter.analysis<KnownValues>().valueOf(choice->selector())) {
      std::optional<size_t> arm = selectedArm(*choice, *selector);
      if (!arm)
        return rewriter.decline(node, "its constant is no boolean, or no index of an arm");
      takeArm(*choice, *arm, inliner, rewriter);
      return Outcome::changed("constant choices");
    }
    std::optional<Decisions::Decision> decision = decisions.of(*choice);
    if (!decision)
      return mergeNestedTests(*choice, decisions, rewriter);
    takeArm(*choice, decision->arm, inliner, rewriter);
    return decision->armsAreIdentical ? Outcome::changed("identical arms collapsed")
                                      : Outcome::changed("choices decided by an enclosing branch");
  };
  return applyAt(rewriter, {Builtin::Switch, Builtin::SwitchLayer}, GraphOrder::CallersFirst,
                 decide);
}

bool unrollLoops(Rewriter &rewriter, Inliner &inliner, const UnrollOptions &options) {
  SmallVector<CNode *> exits;
  auto unroll = [&](CNode &call) { return unrollLoop(call, options, exits, inliner, rewriter); };
  if (!rewriter.analysis<CallGraph>().hasRecursion() ||
      !applyAt(rewriter, Root(Root::AnyCall), GraphOrder::CalleesFirst, unroll))
    return false;
  // What follows a loop has one use once the loop's own graphs are gone.
  removeDeadCode(rewriter);
  rewriter.analyses().clearIfStale();
  llvm::DenseSet<CNode *> isExit(exits.begin(), exits.end());
  applyAt(rewriter, Root(Root::AnyCall), GraphOrder::CallersFirst, [&](CNode &call) {
    if (!isExit.contains(&call) || inliner.whyNotMove(call))
      return Outcome::noMatch();
    inliner.inlineCall(call);
    return Outcome::changed("exits of loops inlined");
  });
  return true;
}

struct FlattenSwitch final : Pass {
  Option<uint64_t> selectCost{*this, "select-cost", 12,
                              "The most that running every arm may cost, in small operators; 0 "
                              "makes no Select"};
  Option<bool> trustIndices{
      *this, "trust-indices", false,
      "Let a switch_layer become Selects even if its index may be out of range"};
  Option<uint64_t> maxTrips{*this, "max-trips", 16,
                            "The most trips of a loop to unroll; 0 unrolls none"};
  Option<uint64_t> maxNodes{*this, "max-nodes", 512, "The most nodes in all the trips of one loop"};
  Option<bool> selectOnce{*this, "select-once", false,
                          "Leave what new Selects uncover to the next round of a fixpoint"};
  Option<uint64_t> budget{*this, "budget", 0,
                          "The most nodes to copy; 0 means 10,000 plus twice the model's size"};

  Error run(PassContext &context) override {
    if (!hasChoices(context.module()))
      return Error::success();
    Rewriter &rewriter = context.rewriter();
    Inliner inliner(rewriter, *budget);
    bool decoys = isObfuscated(context.module());
    auto select = [&](CNode &call) {
      return decoys ? rewriter.decline(call, "the model is obfuscated, so an arm may be a decoy")
                    : selectAmongArms(call, {*selectCost, *trustIndices}, rewriter);
    };
    // Select comes last, since it hides a condition that the others might yet decide.
    bool hasSelected = false;
    repeatOnLiveCode(rewriter, [&] {
      if (!hasChoices(context.module()) || (hasSelected && *selectOnce))
        return false;
      if (takeKnownArms(rewriter, inliner) ||
          (*maxTrips > 0 && unrollLoops(rewriter, inliner, {*maxTrips, *maxNodes})))
        return true;
      hasSelected = *selectCost > 0 &&
                    applyAt(rewriter, Root(Root::IndirectCall), GraphOrder::CalleesFirst, select);
      return hasSelected;
    });
    return Error::success();
  }
};

} // namespace

void registerFlattenSwitch(PassRegistry &registry) {
  registry.add<FlattenSwitch>(
      "flatten-switch", "Take known branches, turn cheap ones into Select, and unroll short loops");
}

} // namespace anf
