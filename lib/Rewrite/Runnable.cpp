#include "anf/Rewrite/Runnable.h"

#include "anf/Analysis/Callees.h"

namespace anf {

/// A faulty pass may have left no value, or a cycle, which is for the verifier to report.
static bool isLoadBehindDepends(Value *value, const Module &module) {
  for (size_t step = 0; value && step < module.numNodes() && DependView::match(value); ++step)
    value = DependView::match(value)->value();
  return value && LoadView::match(value);
}

bool returnsBareLoad(Module &module) {
  Graph &main = module.main();
  if (!isLoadBehindDepends(main.output(), module))
    return false;
  ValueMap<bool> live(module);
  live[main.output()] = true;
  for (CNode &node : llvm::reverse(main.nodes())) {
    if (!live[&node])
      continue;
    if (calledValue(node))
      return false;
    for (Value *operand : node.operands())
      live[operand] = true;
  }
  return true;
}

void shieldResult(Rewriter &rewriter) {
  Graph &main = rewriter.module().main();
  InsertionGuard guard(rewriter);
  rewriter.insertAtEnd(main);
  main.setOutput(rewriter.getItem(rewriter.makeTuple({main.output()}), 0));
  rewriter.count("returned Loads shielded", 1);
}

/// Whether the node is what `shieldResult` makes, and would make again.
static bool isShield(const CNode &node, Value *value) {
  if (node.module().main().output() != &node || node.builtin() != Builtin::TupleGetItem)
    return false;
  auto tuple = SequenceView::match(node.arg(0));
  return tuple && tuple->elements().size() == 1 && isLoadBehindDepends(value, node.module());
}

static bool goesToGraph(const Use &use) {
  return use.user() && (!use.user()->primitive() || use.user()->builtin() == Builtin::Partial);
}

const char *whyNotForward(const CNode &node, const Literal &value) {
  bool passesNone = value.isNone() && llvm::any_of(node.uses(), goesToGraph);
  return passesNone ? "None would be passed to a graph" : nullptr;
}

const char *whyNotForward(const CNode &node, Value *value) {
  if (isShield(node, value))
    return "the model would return a bare Load";
  if (const Literal *literal = literalOf(value))
    return whyNotForward(node, *literal);
  auto load = LoadView::match(value);
  if (!isa<Weight>(load ? load->reference() : value))
    return nullptr;
  // A Load of a weight may be passed on, but not returned.
  bool handsOnWeight = llvm::any_of(node.uses(), [&](const Use &use) {
    return !use.graph().isMain() && (!use.user() || (!load && goesToGraph(use)));
  });
  return handsOnWeight ? "a graph would hand on a weight that it captures" : nullptr;
}

} // namespace anf
