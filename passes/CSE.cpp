// cse: compute each value once within a graph.
//   %a = Mul(x, y); %b = Mul(x, y); Add(%a, %b)  =>  %a = Mul(x, y); Add(%a, %a)
// Nodes with the same operands wait for the same effects, so even those that read memory read the
// same. What keeps two apart is an effect of their own, or a write to the result of one.
#include "anf/Analysis/EqualLeaves.h"
#include "anf/Analysis/TwinTable.h"
#include "anf/IR/Layout.h"
#include "anf/MindSpore/GraphFlags.h"
#include "anf/Ops/Operator.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/Focus.h"

namespace anf {
namespace {

class CommonNodes {
public:
  explicit CommonNodes(Rewriter &rewriter)
      : TheRewriter(rewriter), Leaves(rewriter.analysis<EqualLeaves>()), Twins(rewriter.module()) {}

  void mergeIn(Graph &graph) {
    if (graph.numNodes() < 2 || isSealed(graph))
      return;
    for (CNode &node : llvm::make_early_inc_range(graph.nodes()))
      if (CNode **earlier = findOrInsert(node))
        merge(node, *earlier);
  }

  /// Whether a merge changed an operand in some other graph.
  bool touchedCapture() const { return TouchedCapture; }

private:
  /// Returns where an equal node is kept, or null if this is the first.
  CNode **findOrInsert(CNode &node) {
    TwinTable::Key key;
    key.add(node.graph()->id());
    key.add(Leaves.numberOfOwnAttributes(node));
    for (Value *operand : node.operands()) {
      if (isa<Constant, Primitive>(operand))
        key.add(Leaves.numberOf(operand));
      else
        key.addShared(operand);
    }
    return Twins.findOrInsert(node, key, [&](CNode &earlier) { return areEqual(node, earlier); });
  }

  bool areEqual(const CNode &a, const CNode &b) {
    if (a.graph() != b.graph() || a.numOperands() != b.numOperands() ||
        Leaves.numberOfOwnAttributes(a) != Leaves.numberOfOwnAttributes(b))
      return false;
    return llvm::all_of(llvm::zip(a.operands(), b.operands()), [&](auto pair) {
      return Leaves.numberOf(std::get<0>(pair)) == Leaves.numberOf(std::get<1>(pair));
    });
  }

  /// Why the node must stay apart from any other; null if it need not.
  const char *whyDistinct(const CNode &node) {
    // Training recomputes these on purpose, to save memory.
    if (node.scope() && startsWith(*node.scope(), "recompute") &&
        !(node.notes() && node.notes()->hints.isSet("need_cse_after_recompute")))
      return "it is recomputed on purpose";
    // These make no storage, and at most read. A list is storage of its own.
    if (node.builtin() != Builtin::None && node.builtin() != Builtin::Call &&
        node.builtin() != Builtin::MakeList)
      return nullptr;
    Effects effects = TheRewriter.effects().ofNode(node);
    if (effects.has(Effects::Random))
      return "it draws random numbers";
    if (effects.has(Effects::Unknown))
      return "it may run an unknown operator";
    if (!effects.isPure() && effects != Effects::Reads)
      return "it has an effect";
    if (const OpInfo *info = effects.isPure() ? nullptr : findOp(node))
      if (info->has(OpInfo::Snapshot))
        return "it takes a snapshot";
    if (TheRewriter.analysis<MemoryAnalysis>().mayBeWritten(&node))
      return "its result may be written in place";
    return nullptr;
  }

  void merge(CNode &node, CNode *&earlier) {
    if (const char *reason = whyDistinct(node))
      return (void)TheRewriter.decline(node, reason);
    if (const char *reason = whyDistinct(*earlier))
      return (void)TheRewriter.decline(*std::exchange(earlier, &node), reason);
    const TypeRecord *type = node.typeRecord();
    if (type && !earlier->typeRecord() && TheRewriter.mayRewrite())
      earlier->setTypeRecord(type);
    if (type && type != earlier->typeRecord() &&
        Leaves.numberOf(type) != Leaves.numberOf(earlier->typeRecord()))
      return (void)TheRewriter.decline(node, "its type differs from that of its twin");
    if (!TheRewriter.mayRewrite())
      return;
    TouchedCapture |= llvm::any_of(node.uses(), [](Use &use) { return use.isCapture(); });
    node.replaceAllUsesWith(earlier);
    node.erase();
    TheRewriter.applied(node, "nodes merged");
  }

  Rewriter &TheRewriter;
  EqualLeaves &Leaves;
  TwinTable Twins;
  bool TouchedCapture = false;
};

Error runCSE(PassContext &context) {
  CommonNodes common(context.rewriter());
  const Focus &focus = Focus::of(context.rewriter().analyses());
  for (Graph &graph : context.module().graphs())
    if (focus.covers(graph))
      common.mergeIn(graph);
  // A graph may have been visited before one that it captures from.
  if (common.touchedCapture()) {
    CommonNodes again(context.rewriter());
    for (Graph *graph : graphsInFileOrder(context.module()))
      again.mergeIn(*graph);
  }
  return Error::success();
}

} // namespace

void registerCSE(PassRegistry &registry) {
  registry.addFunction("cse", "Merge the nodes of a graph that compute the same value", runCSE);
}

} // namespace anf
