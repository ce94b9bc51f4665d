#include "anf/Rewrite/Runnable.h"

#include "anf/IR/Verifier.h"
#include "anf/IR/Views.h"

namespace anf {

static void shieldResult(Rewriter &rewriter) {
  Graph &main = rewriter.module().main();
  InsertionGuard guard(rewriter);
  rewriter.insertAtEnd(main);
  main.setOutput(rewriter.getItem(rewriter.makeTuple({main.output()}), 0));
  rewriter.count("returned Loads shielded", 1);
}

Error keepingRunnable(Rewriter &rewriter, function_ref<Error()> edit) {
  auto isBare = [&] { return isBareLoad(rewriter.module().main().output()); };
  bool wasBare = isBare();
  if (Error error = edit())
    return error;
  rewriter.sortMarkedGraphs();
  if (!wasBare && isBare())
    shieldResult(rewriter);
  return Error::success();
}

/// Whether the node is what `shieldResult` makes, and would make again.
static bool isShield(const CNode &node, Value *value) {
  if (node.module().main().output() != &node || node.builtin() != Builtin::TupleGetItem)
    return false;
  auto tuple = SequenceView::match(node.arg(0));
  return tuple && tuple->elements().size() == 1 && isBareLoad(value);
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
