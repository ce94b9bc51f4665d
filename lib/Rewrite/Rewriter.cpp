#include "anf/Rewrite/Rewriter.h"

#include "MindSpore/Hazards.h"
#include "Reach.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Ops/Options.h"

namespace anf {

Outcome::Outcome(Error error) {
  bool declines = error.isA<NotKnown>();
  if (error)
    Failed = std::make_shared<Failure>(Failure{toString(std::move(error)), declines});
}

Rewriter::~Rewriter() { sortMarkedGraphs(); }

void Rewriter::sortMarkedGraphs() {
  // A cycle is left for the verifier to report.
  for (Graph *graph : Unsorted.takeVector())
    if (!graph->isErased())
      graph->sortNodes();
}

Value *Rewriter::keepEffects(Value *value, ArrayRef<Value *> dropped) {
  for (Value *dependency : lostEffects(*this, dropped, value))
    value = depend(value, dependency);
  return value;
}

/// The operand to put a Depend on: a token if MindSpore obeys that, and a constant only as a last
/// resort, since kernels need some of those as they are.
static Use *operandToDelay(CNode &node) {
  MutableArrayRef<Use> args = node.operandUses().drop_front();
  if (!args.empty() && mindspore::readsAheadOfToken(node))
    return &args.front();
  if (!args.empty() && isMonad(args.back().get()))
    return &args.back();
  for (Use &use : args)
    if (isa<CNode, Parameter, Weight>(use.get()) && !mayHoldFunction(use.get()))
      return &use;
  if (!node.primitive())
    return &node.operandUses().front();
  // These take their first or last operand as it is written.
  if (node.builtin() == Builtin::Partial)
    return args.size() > 1 ? &args.back() : nullptr;
  return args.empty() || isa<Primitive>(args.front().get()) ? nullptr : &args.front();
}

void Rewriter::orderAfter(CNode &node, Value *dependency) {
  InsertionGuard guard(*this);
  if (Use *use = operandToDelay(node)) {
    insertBefore(node);
    use->set(depend(use->get(), dependency));
  } else {
    insertAfter(node);
    CNode *delayed = depend(&node, dependency);
    node.replaceUsesIf(delayed, [&](Use &use) { return use.user() != delayed; });
  }
}

void Rewriter::replace(CNode &node, Value *value) {
  replace(node, value, node.operands().vector());
}

void Rewriter::replace(CNode &node, Value *value, ArrayRef<Value *> dropped) {
  if (value == &node)
    return;
  if (!value)
    reportMisuse(node, "it is replaced by null");
  value->checkNotErased();
  node.checkNotErased();
  if (!dropped.empty()) {
    InsertionGuard guard(*this);
    // The new value is usually built ahead of the node, but may have been built just after it.
    if (value == node.next())
      insertAfter(*node.next());
    else
      insertBefore(node);
    value = keepEffects(value, dropped);
  }
  replaceUses(&node, value);
  eraseIfDead(&node);
}

void Rewriter::retarget(CNode &node, Value *callee, ArrayRef<Value *> args) {
  retarget(node, callee, args, node.operands().vector());
}

void Rewriter::retarget(CNode &node, Value *callee, ArrayRef<Value *> args,
                        ArrayRef<Value *> dropped) {
  SmallVector<Value *, 2> lost;
  if (!dropped.empty()) {
    InsertionGuard guard(*this);
    insertBefore(node);
    SmallVector<Value *> kept{callee};
    llvm::append_range(kept, args);
    lost = lostEffects(*this, dropped, kept);
  }
  SmallVector<Value *> released = node.operands().vector();
  node.setOperands(callee, args);
  for (Value *dependency : lost)
    orderAfter(node, dependency);
  revisit(node);
  releaseOperands(released);
}

void Rewriter::setUse(Use &use, Value *value) {
  SmallVector<Value *> released{use.get()};
  use.set(value);
  if (use.user())
    revisit(*use.user());
  releaseOperands(released);
}

void Rewriter::replaceUses(Value *from, Value *to) {
  if (from == to)
    return;
  if (Touched) {
    for (Use &use : from->uses()) {
      if (to && use.user() == to)
        reportMisuse(*from, "it is replaced by a node that uses it, which makes a cycle");
      if (use.user())
        revisit(*use.user());
    }
  }
  from->replaceAllUsesWith(to);
}

void Rewriter::eraseIfDead(Value *value) {
  SmallVector<Value *> released{value};
  releaseOperands(released);
}

/// `released` holds values that have each just lost a use.
void Rewriter::releaseOperands(SmallVectorImpl<Value *> &released) {
  while (!released.empty()) {
    Value *value = released.pop_back_val();
    if (!value || value->isErased())
      continue;
    auto *node = dyn_cast<CNode>(value);
    // Many rewrites wait for a value to have one use.
    if (node && node->hasOneUse())
      revisit(*node);
    auto *graph = dyn_cast<Graph>(value);
    bool isUsedBySelfAlone = graph && graph->output() == graph && graph->hasOneUse();
    if (value->hasUses() && !isUsedBySelfAlone)
      continue;
    if (node) {
      if (node == insertionPoint())
        insertAfter(*node);
      llvm::append_range(released, node->operands());
      node->erase();
    } else if (graph && !graph->isMain()) {
      SmallVector<Graph *> dead = nestedGraphs(*graph);
      dead.push_back(graph);
      for (Graph *member : dead) {
        member->forEachUse([&](Use &use) { released.push_back(use.get()); });
        member->dropOperands();
      }
      for (Graph *member : dead)
        member->erase();
    }
  }
}

void Rewriter::applied(const Value &where, StringRef counter) {
  if (Observer)
    Observer->applied(where, counter);
}

void Rewriter::count(llvm::StringLiteral counter, uint64_t amount) {
  if (Observer && amount != 0)
    Observer->counted(counter, amount);
}

Outcome Rewriter::decline(const Value &where, const Twine &reason) {
  if (Observer)
    Observer->declined(where, reason);
  return Outcome::noMatch();
}

void Rewriter::reachedLimit(const Twine &limit) {
  if (Observer)
    Observer->reachedLimit(limit);
}

} // namespace anf
