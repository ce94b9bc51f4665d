#include "KeepingRunnable.h"

#include "MindSpore/Hazards.h"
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

RunnableKeeper::RunnableKeeper(Rewriter &rewriter)
    : TheRewriter(rewriter), WasBare(isBareLoad(rewriter.module().main().output())) {
  Module &module = rewriter.module();
  if (mayOrderEffects(module)) {
    Watch.start(module, EditWatch::Everything);
    // Whether they are written takes an analysis, and matters only for one that is no longer
    // shared.
    if (module.numGraphs() > 1)
      llvm::copy_if(module.main().parameters(), std::back_inserter(SharedInputs),
                    [](Parameter *input) { return mindspore::isSharedWithCaller(*input); });
  }
  Revision = module.revision();
}

void RunnableKeeper::mend() {
  Module &module = TheRewriter.module();
  TheRewriter.sortMarkedGraphs();
  if (module.revision() == Revision)
    return;
  if (Watch.isStarted()) {
    for (Parameter *input : SharedInputs)
      if (!input->isErased() && input->hasUses() && !mindspore::isSharedWithCaller(*input) &&
          TheRewriter.analysis<MemoryAnalysis>().mayReachWrite(input))
        shareWithCaller(TheRewriter, *input);
    SmallVector<Graph *> edited = takeEditedGraphs(Watch);
    Watch.setInterests(0);
    if (!edited.empty() && TheRewriter.analysis<MemoryAnalysis>().any()) {
      holdWritesByTokens(TheRewriter);
      enforceOrders(TheRewriter, edited);
    }
    if (module.numGraphs() > 1)
      for (Graph *graph : edited)
        thinWaits(TheRewriter, *graph);
  }
  if (!WasBare && isBareLoad(module.main().output()))
    shieldResult(TheRewriter);
}

Error keepingRunnable(Rewriter &rewriter, function_ref<Error()> edit) {
  RunnableKeeper keeper(rewriter);
  ANF_CHECK(edit());
  keeper.mend();
  return Error::success();
}

} // namespace anf
