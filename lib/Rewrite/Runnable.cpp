#include "anf/Rewrite/Runnable.h"

#include "Obedience.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Verifier.h"
#include "anf/IR/Views.h"
#include "anf/Rewrite/Sealing.h"

namespace anf {

static void shieldResult(Rewriter &rewriter) {
  Graph &main = rewriter.module().main();
  InsertionGuard guard(rewriter);
  rewriter.insertAtEnd(main);
  main.setOutput(rewriter.getItem(rewriter.makeTuple({main.output()}), 0));
  rewriter.count("returned Loads shielded", 1);
}

/// Whether the model has an operator that takes a token, or that is known to write.
static bool mayOrderEffects(const Module &module) {
  return llvm::any_of(module.primitives(), [](Primitive *primitive) {
    return primitive->hasUses() && (primitive->builtin() == Builtin::UpdateState ||
                                    primitiveEffects(*primitive).has(Effects::Writes));
  });
}

static SmallVector<Graph *> takeEditedGraphs(EditWatch &watch) {
  llvm::SetVector<Graph *> graphs;
  watch.drain([&](Use &use) { graphs.insert(&use.graph()); });
  return SmallVector<Graph *>(llvm::make_filter_range(
      graphs, [](Graph *graph) { return !graph->isErased() && !isSealed(*graph); }));
}

Error keepingRunnable(Rewriter &rewriter, function_ref<Error()> edit) {
  Module &module = rewriter.module();
  Graph &main = module.main();
  bool wasBare = isBareLoad(main.output());
  EditWatch watch;
  SmallVector<Parameter *> sharedInputs;
  if (mayOrderEffects(module)) {
    watch.start(module, EditWatch::Everything);
    if (module.numGraphs() > 1)
      sharedInputs = findSharedInputs(rewriter);
  }
  uint64_t revision = module.revision();
  if (Error error = edit())
    return error;
  rewriter.sortMarkedGraphs();
  if (module.revision() == revision)
    return Error::success();

  if (watch.isStarted()) {
    for (Parameter *input : sharedInputs)
      shareWithCaller(rewriter, *input);
    SmallVector<Graph *> edited = takeEditedGraphs(watch);
    watch.setInterests(0);
    if (!edited.empty() && rewriter.analysis<MemoryAnalysis>().any()) {
      holdWritesByTokens(rewriter);
      enforceOrders(rewriter, edited);
    }
    if (module.numGraphs() > 1)
      for (Graph *graph : edited)
        thinWaits(rewriter, *graph);
  }
  if (!wasBare && isBareLoad(main.output()))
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
