// MindSpore Lite's forms of a call, and the way back. Each rewrite keeps every operand on a path
// to the node, so none has effects to look after.
#include "anf/Rewrite/Pattern.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

static CNode *bindFor(CNode &user, Graph &graph, ArrayRef<Value *> args, Rewriter &rewriter) {
  rewriter.insertBefore(user);
  CNode *partial = rewriter.partial(&graph, args);
  partial->setScope(user.scope());
  return partial;
}

/// Makes the node a `call` of `callee`.
static void makeLoweredCall(CNode &node, Value *callee, ArrayRef<Value *> args) {
  SmallVector<Value *> operands{callee};
  llvm::append_range(operands, args);
  node.setOperands(node.module().primitive(Builtin::Call), operands);
}

/// Returns whether any argument of the node was a bare graph.
static bool bindBareGraphs(CNode &node, Rewriter &rewriter) {
  bool changed = false;
  for (unsigned i = node.builtin() == Builtin::Partial ? 1 : 0; i < node.numArgs(); ++i) {
    if (auto *graph = dyn_cast<Graph>(node.arg(i))) {
      node.setArg(i, bindFor(node, *graph, {}, rewriter));
      changed = true;
    }
  }
  return changed;
}

Outcome createPartialCNode(CNode &node, Rewriter &rewriter) {
  bool isLowered = node.builtin() == Builtin::Call;
  auto *callee = dyn_cast<Graph>(isLowered ? node.arg(0) : node.callee());
  if (!callee)
    return bindBareGraphs(node, rewriter) ? Outcome::changed("nodes whose graphs were bound")
                                          : Outcome::noMatch();
  CNode *partial = bindFor(node, *callee, node.args().drop_front(isLowered).vector(), rewriter);
  bindBareGraphs(*partial, rewriter);
  if (isLowered)
    makeLoweredCall(node, partial, {});
  else
    node.setOperands(partial, {});
  return Outcome::changed("direct calls bound");
}

void createPartialCNodes(Rewriter &rewriter) {
  applyPatterns(rewriter, Pattern{Root::AnyNode, createPartialCNode}, GraphOrder::EveryNodeOnce);
  for (Graph &graph : rewriter.module().graphs()) {
    if (!isa<Graph>(graph.output()) || !rewriter.mayRewrite())
      continue;
    rewriter.insertAtEnd(graph);
    graph.setOutput(rewriter.partial(graph.output(), {}));
    rewriter.applied(graph, "returned graphs bound");
  }
}

Outcome insertCallNode(CNode &node, Rewriter &rewriter) {
  auto call = CallView::match(&node);
  if (!call)
    return Outcome::noMatch();
  if (Graph *graph = call->graph()) {
    makeLoweredCall(node, bindFor(node, *graph, call->args().vector(), rewriter), {});
    return Outcome::changed("direct calls lowered");
  }
  makeLoweredCall(node, call->callee(), call->args().vector());
  return Outcome::changed("indirect calls lowered");
}

void insertCallNodes(Rewriter &rewriter) {
  applyPatterns(rewriter, Pattern{Root::AnyCall, insertCallNode}, GraphOrder::EveryNodeOnce);
}

/// These fail when a `call` of them runs, but would make the module invalid as a callee.
static const char *whyNotRaise(Value *callee) {
  if (auto *primitive = dyn_cast<Primitive>(callee))
    return primitive->builtin() == Builtin::None ? nullptr : "the callee is a structural operator";
  const Literal *literal = literalOf(callee);
  bool isData = literal ? literal->kind() != Literal::Kind::ClassType &&
                              literal->kind() != Literal::Kind::Opaque
                        : isa<Weight>(callee);
  return isData ? "the callee is no function" : nullptr;
}

Outcome raiseCall(CNode &node, Rewriter &rewriter) {
  if (node.opName() == "PartialFusion") {
    node.setCallee(node.module().primitive(Builtin::Partial));
    return Outcome::changed("PartialFusions renamed");
  }
  if (node.builtin() != Builtin::Call)
    return Outcome::noMatch();
  Value *callee = node.arg(0);
  if (const char *reason = whyNotRaise(callee))
    return rewriter.decline(node, reason);
  if (node.numArgs() == 1 && isFullyBound(callee) && callee->hasOneUse() &&
      callee->graph() == node.graph()) {
    PartialView partial = *PartialView::match(callee);
    rewriter.retarget(node, partial.target(), partial.boundArgs().vector(), {});
    return Outcome::changed("direct calls raised");
  }
  node.setOperands(callee, node.args().drop_front().vector());
  return Outcome::changed("other calls raised");
}

void raiseCalls(Rewriter &rewriter) {
  Module &module = rewriter.module();
  uint64_t revision = module.revision();
  applyPatterns(rewriter, Pattern{Builtin::Call, raiseCall}, GraphOrder::EveryNodeOnce);
  applyPatterns(rewriter, Pattern{Builtin::Partial, raiseCall}, GraphOrder::EveryNodeOnce);
  // The table's entry for `call` should not outlive the calls.
  if (module.revision() != revision)
    module.eraseUnusedPrimitives();
}

} // namespace anf
