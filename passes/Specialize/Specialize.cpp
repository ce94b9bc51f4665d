// specialize: build the constants and functions that a graph is given into its body.
//   every caller passes 2 for %n      =>  the body uses 2, and --dead-args can drop %n
//   @f(true, x), @f(false, y)         =>  @f'(x), @f''(y)
//   @g(Partial(@h, a), x)             =>  @g'(a, x), which makes the closure itself
#include "anf/Transforms/Specialize.h"
#include "anf/Analysis/Callees.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Focus.h"

namespace anf {
namespace {

bool isArm(CNode &partial) {
  return llvm::all_of(partial.uses(), [](Use &use) {
    auto isLayer = [](Use &use) { return use.user() && SwitchLayerView::match(use.user()); };
    CNode *user = use.user();
    return user && (SwitchView::match(user) ||
                    (SequenceView::match(user) && llvm::all_of(user->uses(), isLayer)));
  });
}

/// Whether any call or Partial is given a constant other than a token. It needs no analysis.
bool passesConstants(const Module &module) {
  auto isPassed = [](Use &use) {
    return use.user() && (calledValue(*use.user()) || PartialView::match(use.user()));
  };
  return llvm::any_of(module.constants(), [&](Constant *constant) {
    return llvm::any_of(constant->uses(), isPassed) && !isMonad(constant);
  });
}

struct Specialize final : Pass {
  Option<uint64_t> threshold{*this, "threshold", 200,
                             "The most nodes in a graph to copy for a constant argument"};
  Option<uint64_t> budget{*this, "budget", 0,
                          "The most nodes to copy; 0 means 10,000 plus twice the model's size"};

  Error run(PassContext &context) override {
    Rewriter &rewriter = context.rewriter();
    Inliner inliner(rewriter, *budget);
    repeatOnLiveCode(rewriter, [&] {
      if (context.module().numGraphs() == 1 || !Focus::of(rewriter.analyses()).coversFunctions())
        return false;
      if (!passesConstants(context.module()))
        return makeVersions(rewriter, inliner, nullptr);
      if (propagateConstantArguments(rewriter))
        return true;
      const ConstantBenefits worth(context.module(), rewriter.analyses());
      return makeVersions(rewriter, inliner, &worth);
    });
    return Error::success();
  }

  /// Without `worth`, only for functions.
  bool makeVersions(Rewriter &rewriter, Inliner &inliner, const ConstantBenefits *worth) const {
    Specializer specializer(rewriter, inliner);
    auto isKnown = [&](Constant &constant, Parameter *receiver) {
      if (!receiver || !worth || !worth->gainsFrom(*receiver, constant))
        return false;
      Graph &callee = *receiver->graph();
      const char *reason = nullptr;
      if (inlinePolicy(callee) >= InlinePolicy::KeepCalls)
        reason = "the graph's flags ask that its body be shared";
      else if (callee.numNodes() > *threshold)
        reason = "the graph is larger than the threshold";
      if (reason)
        (void)rewriter.decline(*receiver, reason);
      return !reason;
    };
    auto specialize = [&](CNode &site, Rewriter &) {
      if (site.primitive() && !isArm(site))
        return Outcome::noMatch();
      return specializer.specialize(site, isKnown);
    };
    return applyPatterns(rewriter, {{Root::AnyCall, specialize}, {Builtin::Partial, specialize}});
  }
};

} // namespace

void registerSpecialize(PassRegistry &registry) {
  registry.add<Specialize>("specialize",
                           "Build constant and function arguments into the graphs that take them");
}

} // namespace anf
