// MindSpore's lowerings of calls (docs/lowering.md). `verifyForm` checks what each establishes.
//
// A function of a node makes one rewrite, and can serve as a Pattern. A function of a rewriter
// alone does the whole module, and is the pass of the same name.
#ifndef ANF_TRANSFORMS_LOWERING_H
#define ANF_TRANSFORMS_LOWERING_H

#include "anf/IR/Forms.h"
#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// CreatePartialCnode. `@g(a)` becomes `Partial(@g, a)()`, and any other operand `@g` that is not
/// the target of a Partial becomes `Partial(@g)`.
Outcome createPartialCNode(CNode &node, Rewriter &rewriter);
/// Does the outputs of graphs too. Establishes `LoweredForm::Partials`.
void createPartialCNodes(Rewriter &rewriter);

/// InsertCallNode. `@g(a)` becomes `call(Partial(@g, a))`, and `f(a)` becomes `call(f, a)`. The
/// node itself becomes the `call`, so its users get the result, wherever it stands.
Outcome insertCallNode(CNode &node, Rewriter &rewriter);
/// Establishes `LoweredForm::Calls`.
void insertCallNodes(Rewriter &rewriter);

/// `call(f, a)` becomes `f(a)`, and `call(Partial(@g, a))` becomes `@g(a)` if nothing else uses
/// the Partial. A PartialFusion becomes a Partial.
Outcome raiseCall(CNode &node, Rewriter &rewriter);
void raiseCalls(Rewriter &rewriter);

/// CreateSwitchOrPartialNode, for a call or a `call`. `Partial(@g, a)(x)` becomes `@g(a, x)`. A
/// call of a choice passes its arguments to new Partials on the arms, as CreateCallSwitchInputs
/// and CreateCallSwitchLayerInputs do. An arm that is no graph is called from a new one.
Outcome lowerSwitchCall(CNode &call, Rewriter &rewriter);
/// Also binds the arms of the choices that are not called, and removes dead code. Establishes
/// `LoweredForm::BoundArms`, unless the number of a switch_layer's arms is unknown.
void lowerSwitchCalls(Rewriter &rewriter);

/// ConvertInputCNode. A tuple parameter becomes one parameter for each leaf, a nested tuple of
/// results becomes a flat one, and a constant index into a visible tuple becomes the element. Also
/// removes dead code. Establishes `LoweredForm::FlatTuples`, except in the graphs that it declines,
/// such as those that escape.
void flattenTuples(Rewriter &rewriter);

} // namespace anf

#endif // ANF_TRANSFORMS_LOWERING_H
