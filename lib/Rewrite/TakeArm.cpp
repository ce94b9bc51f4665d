#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Branches.h"

namespace anf {

/// The calls of a function, directly or behind Depends.
static SmallVector<CNode *, 1> findCallsOf(Value *function) {
  constexpr size_t mostDepends = 16;
  SmallVector<CNode *, 1> calls;
  SmallVector<Value *, 2> aliases{function};
  for (size_t i = 0; i < aliases.size() && i <= mostDepends; ++i) {
    for (Use &use : aliases[i]->uses()) {
      if (use.isCallee())
        calls.push_back(use.user());
      else if (use.user() && DependView::match(use.user()) && use.operandNumber() == 1)
        aliases.push_back(use.user());
    }
  }
  return calls;
}

void takeArm(const ChoiceView &choice, size_t arm, Inliner &inliner, Rewriter &rewriter) {
  SmallVector<CNode *, 1> calls = findCallsOf(&choice.node());
  rewriter.replace(choice.node(), choice.arms()[arm]);
  for (CNode *call : calls) {
    if (call->isErased())
      continue;
    Resolution callee = resolve(call->callee());
    llvm::append_range(callee.boundArgs, call->args());
    auto *graph = dyn_cast<Graph>(callee.target);
    if (!graph || graph->numParameters() != callee.boundArgs.size())
      continue;
    rewriter.retarget(*call, graph, callee.boundArgs, callee.bypassed);
    if (!inliner.whyNotMove(*call))
      inliner.inlineCall(*call);
  }
}

} // namespace anf
