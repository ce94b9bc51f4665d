#include "anf/Analysis/Callees.h"
#include "anf/Passes/Steps.h"

namespace anf {

/// The calls of a function, directly or behind Depends.
static SmallVector<CNode *, 1> findCallsOf(Value *function) {
  SmallVector<CNode *, 1> calls;
  for (Value *alias : withDependsOn(function, &limits::SharedChain))
    for (Use &use : alias->uses())
      if (use.isCallee())
        calls.push_back(use.user());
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
