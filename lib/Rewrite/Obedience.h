// Edits that keep a model's meaning, and put it in a form in which MindSpore gives that meaning
// (docs/memory.md).
#ifndef ANF_LIB_REWRITE_OBEDIENCE_H
#define ANF_LIB_REWRITE_OBEDIENCE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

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
/// Why a call with these arguments must stay a call, as a phrase: inlining it would make MindSpore
/// write to the caller's tensor, where now it writes to a copy. Null if it need not.
const char *whyKeepInputCopied(Rewriter &rewriter, const CNode &call, ArrayRef<Value *> args);

/// Thins out the waits that lead to one node by many ways. In a model with a call, MindSpore walks
/// every way, so each trip of an unrolled loop would double its time to compile.
void thinWaits(Rewriter &rewriter, Graph &graph);

} // namespace anf

#endif // ANF_LIB_REWRITE_OBEDIENCE_H
