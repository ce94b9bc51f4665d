#include "LoopVersions.h"

#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"

#include "llvm/ADT/PointerIntPair.h"
#include "llvm/ADT/SetVector.h"

namespace anf {

/// Whether a graph that is nested in `loop` may go round it as an argument. Each version of the
/// loop would have its own copy of that graph to pass, and so would need yet another version.
static bool passesOwnClosure(Graph &loop, const CallGraph &calls) {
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

/// Whether a parameter in the loop is given both one of `functions` and something that a Partial
/// or a call has made of it. The search is short, and errs towards false.
static bool wrapsOwnFunction(Graph &loop, ArrayRef<Parameter *> functions, const CallGraph &calls) {
  // The flag marks what is made of a function, as against what only carries it.
  llvm::SmallSetVector<llvm::PointerIntPair<Value *, 1, bool>, 8> flow;
  for (Parameter *parameter : functions)
    flow.insert({parameter, false});
  unsigned fuel = 512;
  for (size_t next = 0; next < flow.size(); ++next) {
    Value *value = flow[next].getPointer();
    bool isWrapped = flow[next].getInt();
    if (isa<Parameter>(value) && flow.count({value, !isWrapped}))
      return true;
    for (Use &use : value->uses()) {
      if (--fuel == 0)
        return false;
      CNode *user = use.user();
      if (!user)
        continue;
      auto partial = PartialView::match(user);
      Value *function = partial ? partial->target() : calledValue(*user);
      if (function && function != value)
        for (Parameter *receiver : receiversOf(use, function))
          if (calls.inSameCycle(receiver->graph(), &loop))
            flow.insert({receiver, isWrapped});
      if (mayHoldFunction(user))
        flow.insert({user, isWrapped || function});
    }
  }
  return false;
}

const char *LoopVersions::whyNotAdd(CNode &site, Graph &loop, ArrayRef<Parameter *> functions,
                                    const CallGraph &calls) {
  const char *endless = "each version of the loop would pass itself a new closure";
  if (PassingOwnClosure.contains(&loop) || passesOwnClosure(loop, calls)) {
    PassingOwnClosure.insert(&loop);
    return endless;
  }
  if (wrapsOwnFunction(loop, functions, calls))
    return endless;
  // Those two refuse for good. This bounds whatever they miss, but the next sweep starts afresh.
  constexpr unsigned mostTrips = 16;
  auto &trips = NumTrips[calls.cycleOf(&loop)];
  if (!calls.inSameCycle(site.graph(), &loop))
    trips.clear();
  bool isTooMany = ++trips[calls.originOf(&loop)] > mostTrips;
  return isTooMany ? "the loop has had a new version on too many trips" : nullptr;
}

} // namespace anf
