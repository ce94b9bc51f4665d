#include "anf/Rewrite/Dependencies.h"

#include "Reach.h"
#include "anf/Analysis/WrittenValues.h"

namespace anf {

bool needsOrder(Rewriter &rewriter, Value *value) {
  Effects effects = rewriter.effects().reachedBy(value);
  return !effects.isPure() &&
         (effects != Effects::Reads || rewriter.analysis<WrittenValues>().any());
}

SmallVector<Value *, 2> neededDependencies(Rewriter &rewriter, ArrayRef<Value *> dropped,
                                           ArrayRef<Value *> kept) {
  auto matters = [&](Value *value) { return needsOrder(rewriter, value); };
  SmallVector<Value *> ordered(llvm::make_filter_range(dropped, matters));
  SmallVector<Value *, 2> needed;
  Reach reach(kept);
  for (Value *value : lostEffects(rewriter, ordered, kept)) {
    // No write waits for a Load of a weight that is never written.
    auto load = LoadView::match(value);
    bool isIdle = load && isa<Weight>(load->reference()) &&
                  !rewriter.analysis<WrittenValues>().mayBeWritten(load->reference()) &&
                  (!matters(load->state()) || reach.contains(load->state()));
    if (matters(value) && !isIdle)
      needed.push_back(value);
  }
  return needed;
}

static bool goesToGraph(const Use &use) {
  return use.user() && (!use.user()->primitive() || use.user()->builtin() == Builtin::Partial);
}

const char *whyNotForward(const CNode &node, const Literal &value) {
  bool passesNone = value.isNone() && llvm::any_of(node.uses(), goesToGraph);
  return passesNone ? "None would be passed to a graph" : nullptr;
}

/// MindSpore finds no output for a model that returns a Load, unless it is indexed from a tuple or
/// waits for a call.
static bool shieldsReturnedLoad(const CNode &node, Value *replacement) {
  constexpr unsigned longestChain = 16;
  bool isOnPath = false;
  Value *result = node.module().main().output();
  for (unsigned step = 0; step < longestChain; ++step) {
    if (result == &node) {
      isOnPath = true;
      result = replacement;
    } else if (auto depend = DependView::match(result)) {
      isOnPath |= depend->dependencies().front() == &node;
      result = depend->value();
    } else {
      break;
    }
  }
  return isOnPath && LoadView::match(result);
}

const char *whyNotForward(const CNode &node, Value *value) {
  if (shieldsReturnedLoad(node, value))
    return "the model would return a bare Load";
  if (const Literal *literal = literalOf(value))
    return whyNotForward(node, *literal);
  bool handsOnWeight = isa<Weight>(value) && llvm::any_of(node.uses(), [](const Use &use) {
                         return !use.graph().isMain() && (!use.user() || goesToGraph(use));
                       });
  return handsOnWeight ? "a graph would hand on a weight that it captures" : nullptr;
}

} // namespace anf
