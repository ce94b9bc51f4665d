// inline: replace direct calls by the bodies of their graphs.
//   %r = @f(a, b)   =>  the body of @f, on (a, b)
// A graph with one use is moved, whatever its size. Any other is copied if it is small and holds
// no branch, or if its flags ask for that, until the budget is spent.
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/Joins.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Transforms/Inliner.h"

namespace anf {
namespace {

class CallInliner {
public:
  CallInliner(Rewriter &rewriter, uint64_t threshold, uint64_t budget, bool keepsJoins)
      : TheRewriter(rewriter), TheInliner(rewriter, budget), Threshold(threshold),
        KeepsJoins(keepsJoins) {}

  /// Callers first, so that each body moves once.
  bool moveBodies() {
    auto move = [&](CNode &call, Rewriter &) {
      bool moves = calledGraph(call) && Inliner::wouldMove(call);
      return moves ? inlineUnless(TheInliner.whyNotMove(call), call) : Outcome::noMatch();
    };
    return applyPatterns(TheRewriter, Pattern{Root::AnyCall, move});
  }

  /// Callees first, so that a body is judged at the size that it has once it is done.
  bool copyBodies() {
    auto copy = [&](CNode &call, Rewriter &) {
      Graph *callee = calledGraph(call);
      if (!callee)
        return Outcome::noMatch();
      const char *reason = whyTooCostly(call, *callee);
      // `moveBodies` has said why such a call stays, or will take it in the next round.
      if (Inliner::wouldMove(call) && (reason || TheInliner.whyNotInline(call)))
        return Outcome::noMatch();
      return inlineUnless(reason ? reason : TheInliner.whyNotInline(call), call);
    };
    return applyPatterns(TheRewriter, Pattern{Root::AnyCall, copy}, GraphOrder::CalleesFirst);
  }

private:
  const char *whyTooCostly(CNode &call, Graph &callee) const {
    if (inlinePolicy(callee) == InlinePolicy::Always ||
        call.graph()->attributes().isSet("inline_inside"))
      return nullptr;
    const char *tooLarge = "the callee has other uses, and is larger than the threshold";
    // The call goes, and so does the work of passing its arguments.
    if (callee.numNodes() > Threshold + call.numArgs())
      return tooLarge;
    // Copies would share the arms, which could then be neither moved nor decided.
    for (CNode &node : callee.nodes())
      if (ChoiceView::match(&node))
        return "the callee has other uses, and holds a branch";
    auto computes = [](CNode &node) { return node.primitive() && node.builtin() == Builtin::None; };
    if (KeepsJoins && llvm::any_of(callee.nodes(), computes) && isJoin(callee))
      return "the callee is the code after a branch";
    uint64_t size = callee.numNodes();
    for (Graph *nested : nestedGraphs(callee))
      size += nested->numNodes();
    return size > Threshold + call.numArgs() ? tooLarge : nullptr;
  }

  Outcome inlineUnless(const char *reason, CNode &call) {
    if (reason)
      return TheRewriter.decline(call, reason);
    TheInliner.inlineCall(call);
    return Outcome::changed("calls inlined");
  }

  Rewriter &TheRewriter;
  Inliner TheInliner;
  uint64_t Threshold;
  bool KeepsJoins;
};

/// The uses of graphs are far fewer than the nodes.
bool mayHaveDirectCalls(const Module &module) {
  auto mayCall = [](Use &use) {
    return use.isCallee() || (use.user() && DependView::match(use.user()));
  };
  return llvm::any_of(module.graphs(),
                      [&](Graph &graph) { return llvm::any_of(graph.uses(), mayCall); });
}

struct Inline final : Pass {
  Option<uint64_t> threshold{*this, "threshold", 16,
                             "The most nodes, beyond one for each argument, in a graph to copy"};
  Option<uint64_t> budget{*this, "budget", 0,
                          "The most nodes to copy; 0 means 10,000 plus twice the model's size"};

  Option<bool> keepJoins{*this, "keep-joins", false,
                         "Do not copy the code after a branch into its arms"};

  Error run(PassContext &context) override {
    CallInliner inliner(context.rewriter(), *threshold, *budget, *keepJoins);
    // Inlining can leave a graph with one use, and can turn a call of a parameter into a direct
    // one.
    repeatOnLiveCode(context.rewriter(), [&] {
      return mayHaveDirectCalls(context.module()) && (inliner.moveBodies() || inliner.copyBodies());
    });
    return Error::success();
  }
};

} // namespace

void registerInline(PassRegistry &registry) {
  registry.add<Inline>("inline", "Replace direct calls by their bodies, where that is cheap");
}

} // namespace anf
