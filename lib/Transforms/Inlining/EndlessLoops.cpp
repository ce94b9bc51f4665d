#include "EndlessLoops.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"

#include "llvm/ADT/PointerIntPair.h"
#include "llvm/ADT/SetVector.h"

namespace anf {

bool passesOwnClosure(Graph &loop, const CallGraph &calls) {
  llvm::SmallSetVector<Value *, 8> holders;
  for (Graph *nested : nestedGraphs(loop))
    holders.insert(nested);
  for (size_t next = 0; next < holders.size(); ++next) {
    for (Use &use : holders[next]->uses()) {
      CNode *user = use.user();
      if (!user || use.isCallee())
        continue;
      auto partial = PartialView::match(user);
      Value *receiver = partial ? partial->target() : calledValue(*user);
      if (receiver && receiver != use.get()) {
        auto *graph = dyn_cast<Graph>(resolve(receiver).target);
        if (!graph || calls.inSameCycle(graph, &loop))
          return true;
      }
      if (!calledValue(*user) && mayHoldFunction(user))
        holders.insert(user);
    }
  }
  return false;
}

/// The parameters that plainly receive an argument of a call or a Partial of `function`.
static SmallVector<Parameter *, 2> receiversOf(const Use &argument, Value *function) {
  SmallVector<Parameter *, 2> receivers;
  auto add = [&](const Resolution &resolved, size_t index) {
    auto *graph = dyn_cast<Graph>(resolved.target);
    index += resolved.boundArgs.size();
    if (graph && index < graph->numParameters())
      receivers.push_back(graph->parameter(index));
  };
  size_t index = argument.operandNumber() - (argument.user()->primitive() ? 2 : 1);
  Resolution resolved = resolve(function);
  add(resolved, index);
  if (auto choice = SwitchView::match(resolved.target))
    for (Value *arm : choice->arms())
      add(resolve(arm), index + resolved.boundArgs.size());
  return receivers;
}

bool getsItselfWrapped(Parameter &function, const CallGraph &calls) {
  // The flag marks what is made of the function, as against the function itself.
  llvm::SmallSetVector<llvm::PointerIntPair<Value *, 1, bool>, 8> flow;
  flow.insert({&function, false});
  uint64_t numUses = 0;
  for (size_t next = 0; next < flow.size(); ++next) {
    Value *value = flow[next].getPointer();
    bool isWrapped = flow[next].getInt();
    if (value == &function && isWrapped)
      return true;
    for (Use &use : value->uses()) {
      if (!limits::ClosureFlow.allowsAnother(++numUses))
        return false;
      CNode *user = use.user();
      if (!user)
        continue;
      auto partial = PartialView::match(user);
      Value *called = partial ? partial->target() : calledValue(*user);
      if (called && called != value)
        for (Parameter *receiver : receiversOf(use, called))
          if (calls.inSameCycle(receiver->graph(), function.graph()))
            flow.insert({receiver, isWrapped});
      // A call of the function itself may well give data, or a function that needs no wrapping.
      if (partial || SwitchView::match(user) ||
          (isWrapped && called == value && mayHoldFunction(user)))
        flow.insert({user, true});
    }
  }
  return false;
}

} // namespace anf
