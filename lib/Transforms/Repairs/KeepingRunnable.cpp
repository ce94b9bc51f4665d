#include "ThinWaits.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/MindSpore/GraphFlags.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Transforms/Repairs.h"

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
  ANF_CHECK(edit());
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

} // namespace anf
