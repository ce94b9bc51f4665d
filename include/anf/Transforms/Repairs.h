// Edits that keep a model's meaning, and put it in a form in which MindSpore gives that meaning
// (docs/memory.md).
#ifndef ANF_TRANSFORMS_REPAIRS_H
#define ANF_TRANSFORMS_REPAIRS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// Calls `edit`, sorts the graphs that it marked, and mends what no single rewrite can foresee. In
/// the graphs that were edited, each order between accesses to memory gets a form that MindSpore
/// obeys, and waits get one that it compiles quickly (docs/memory.md). Removing any call may leave
/// a bare Load (see `isBareLoad`) as the result, which then becomes
/// `TupleGetItem(MakeTuple(result), 0)`. The pass manager runs each pass through this.
Error keepingRunnable(Rewriter &rewriter, function_ref<Error()> edit);

/// Adds a Depend wherever MindSpore would take two accesses in these graphs out of order.
void enforceOrders(Rewriter &rewriter, ArrayRef<Graph *> graphs);

/// Copies each Load that is still in use after the next write.
void snapshotLateReads(Rewriter &rewriter);

/// Puts a copy in the place of each constant that is written, made where its life starts.
/// `onlyInsideRun` leaves those whose life is the whole run.
void renewConstants(Rewriter &rewriter, bool onlyInsideRun);

/// The model's inputs that are written, and that MindSpore shares with the caller.
SmallVector<Parameter *> findSharedInputs(Rewriter &rewriter);
/// Has MindSpore write to the caller's own tensor for this input, if it would not.
void shareWithCaller(Rewriter &rewriter, Parameter &input);
/// Gives an UpdateState to each write that MindSpore would not store without one.
void holdWritesByTokens(Rewriter &rewriter);
} // namespace anf

#endif // ANF_TRANSFORMS_REPAIRS_H
