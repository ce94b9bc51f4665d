#include "anf/Transforms/Inliner.h"

#include "Rewrite/Reach.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/MindSpore/Writes.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/Dependencies.h"

namespace anf {

Graph *calledGraph(const CNode &call) {
  Value *callee = call.callee();
  return dyn_cast<Graph>(isa<CNode>(callee) ? lookThrough(callee).target : callee);
}

Inliner::Inliner(Rewriter &rewriter, uint64_t budget)
    : TheRewriter(rewriter),
      Budget(budget ? budget : limits::Growth.most + 2 * rewriter.module().numNodes()) {}

bool Inliner::wouldMove(const CNode &call) { return !lookThrough(call.callee()).isShared; }

bool Inliner::canAfford(uint64_t nodes) {
  bool affordable = nodes <= Budget - std::min(Spent, Budget);
  if (!affordable && !std::exchange(ReportedBudget, true)) {
    limits::Growth.reach();
    TheRewriter.reachedLimit("reached the growth budget of " + Twine(Budget) + " nodes");
  }
  return affordable;
}

bool Inliner::spend(uint64_t nodes) {
  if (!canAfford(nodes))
    return false;
  Spent += nodes;
  return true;
}

uint64_t Inliner::costOf(const Graph &graph) {
  uint64_t cost = 1 + graph.numParameters() / OperandsPerNode;
  for (const CNode &node : graph.nodes())
    cost += 1 + node.numArgs() / OperandsPerNode;
  return cost;
}

static uint64_t copySize(const Graph &graph, ArrayRef<Graph *> nested) {
  uint64_t size = Inliner::costOf(graph);
  for (Graph *member : nested)
    size += Inliner::costOf(*member);
  return size;
}

const char *Inliner::whyNotCopy(Graph &graph) {
  if (const char *reason = Uncopyable.lookup(&graph))
    return reason;
  const char *overBudget = "copying the callee would pass the growth budget";
  if (!canAfford(graph.numNodes()))
    return overBudget;
  SmallVector<Graph *> copied = nestedGraphs(graph);
  if (!canAfford(copySize(graph, copied)))
    return Uncopyable[&graph] = overBudget;
  copied.push_back(&graph);
  // Each random node has a generator of its own, so a copy would repeat the original's draws.
  EffectAnalysis &effects = TheRewriter.effects();
  for (Graph *member : copied)
    for (CNode &node : member->nodes())
      if (effects.drawsItself(node))
        return Uncopyable[&graph] = "the callee has other uses, and holds a random operator";
  return nullptr;
}

/// Some releases of MindSpore refuse an operator that writes in place to a constant.
static bool wouldWriteConstant(CNode &call, Graph &callee, EffectAnalysis &effects) {
  for (Parameter *parameter : callee.parameters()) {
    const Literal *literal = literalOf(call.arg(parameter->index()));
    if (!literal || !literal->asTensor() || !effects.ofGraph(callee).has(Effects::Writes))
      continue;
    for (Use &use : parameter->uses())
      if (use.user() && use.user()->primitive() && use.operandNumber() == 1 &&
          effects.ofNode(*use.user()).has(Effects::Writes))
        return true;
  }
  return false;
}

const char *Inliner::whyNotPlace(CNode &call) {
  Graph *callee = calledGraph(call);
  assert(callee && "not a direct call");
  if (call.numArgs() != callee->numParameters())
    return "the number of arguments is wrong";
  if (callee == call.graph() || callee->isMain())
    return "the callee is recursive";
  if (wouldWriteConstant(call, *callee, TheRewriter.effects()))
    return "the callee writes in place to an argument that is a constant";
  if (isSealed(*callee) || isSealed(*call.graph()))
    return "the caller or the callee is a fused kernel";
  if (const char *reason = whyKeepInputCopied(call, call.args().vector(), TheRewriter.analyses()))
    return reason;
  // A Load is the one argument that may be passed where it may not be returned.
  if (auto *returned = dyn_cast<Parameter>(callee->output());
      returned && returned->graph() == callee && LoadView::match(call.arg(returned->index())))
    if (const char *reason = whyNotForward(call, call.arg(returned->index())))
      return reason;
  if (!wouldMove(call))
    if (const char *reason = whyNotCopy(*callee))
      return reason;
  if (TheRewriter.analysis<Captures>().mayBeOpen(call.graph()) &&
      llvm::is_contained(nestedGraphs(*callee), call.graph()))
    return "the callee is recursive";
  return nullptr;
}

static constexpr const char *FlagsKeepCalls = "the callee's flags ask that calls be kept";

const char *Inliner::whyNotInline(CNode &call) {
  Graph *callee = calledGraph(call);
  assert(callee && "not a direct call");
  if (inlinePolicy(*callee) >= InlinePolicy::KeepCalls)
    return FlagsKeepCalls;
  if (TheRewriter.analysis<CallGraph>().isRecursive(callee))
    return "the callee is recursive";
  return whyNotPlace(call);
}

const char *Inliner::whyNotMove(CNode &call) {
  if (!wouldMove(call))
    return "the callee has other uses";
  return inlinePolicy(*calledGraph(call)) >= InlinePolicy::KeepCalls ? FlagsKeepCalls
                                                                     : whyNotPlace(call);
}

/// A call's body waited for all of its operands. This makes each effect in the body wait for
/// those operands that it conflicts with, unless it already does.
static void keepOrder(Rewriter &rewriter, ArrayRef<Value *> operands, ArrayRef<CNode *> body) {
  EffectAnalysis &effects = rewriter.effects();
  if (llvm::all_of(operands, [&](Value *value) { return effects.reachedBy(value).isPure(); }))
    return;
  Effects ofBody;
  for (CNode *node : body)
    ofBody |= effects.ofNode(*node);
  SmallVector<Value *> gates;
  for (Value *value : operands)
    if (effects.reachedBy(value).conflictsWith(ofBody))
      gates.push_back(value);
  if (gates.empty())
    return;
  // Closures are taken apart, and what a token already waits for needs no gate of its own.
  SmallVector<Value *> tokens(llvm::make_filter_range(gates, isMonad));
  rewriter.insertBefore(*body.front());
  SmallVector<Value *> others;
  Reach afterTokens(tokens);
  for (Value *value : gates)
    if (!afterTokens.contains(value))
      llvm::append_range(others, mayHoldFunction(value) ? lostEffects(rewriter, value, tokens)
                                                        : SmallVector<Value *, 2>{value});
  gates = tokens;
  llvm::append_range(gates, others);
  using GateSet = uint32_t;
  if (gates.size() > std::numeric_limits<GateSet>::digits)
    gates = {rewriter.makeTuple(gates)};

  llvm::DenseMap<Value *, GateSet> waitsFor;
  for (size_t i = 0; i < gates.size(); ++i)
    waitsFor[gates[i]] |= GateSet{1} << i;
  for (CNode *node : body) {
    GateSet waited = 0;
    for (Value *operand : node->operands())
      waited |= waitsFor.lookup(operand);
    Effects own = effects.ofNode(*node);
    for (size_t i = 0; i < gates.size(); ++i) {
      GateSet gate = GateSet{1} << i;
      if (!(waited & gate) && own.conflictsWith(effects.reachedBy(gates[i]))) {
        rewriter.orderAfter(*node, gates[i]);
        waited |= gate;
      }
    }
    waitsFor[node] = waited;
  }
}

/// Those of the trips of a loop would otherwise pile up, each waiting for the one before twice.
static void dropEpilogues(Rewriter &rewriter, CNode &call) {
  SmallVector<CNode *, 1> epilogues;
  for (Use &use : call.uses())
    if (use.user() && use.operandNumber() == 1 && isIdleEpilogue(*use.user()))
      epilogues.push_back(use.user());
  for (CNode *epilogue : epilogues)
    rewriter.replace(*epilogue, &call, {});
}

SmallVector<CNode *, 16> Inliner::inlineCall(CNode &call) {
  dropEpilogues(TheRewriter, call);
  Graph &callee = *calledGraph(call);
  // The callee itself is left out: the body still needs whatever it captured.
  SmallVector<Value *> operands = call.args().vector();
  llvm::append_range(operands, lookThrough(call.callee()).bypassed);
  ArrayRef<Value *> args(operands.data(), call.numArgs());

  TheRewriter.insertBefore(call);
  bool moves = wouldMove(call);
  if (!moves)
    Spent += copySize(callee, nestedGraphs(callee));
  TheRewriter.count(moves ? llvm::StringLiteral("bodies moved")
                          : llvm::StringLiteral("bodies copied"));
  PlacedBody body =
      moves ? moveBody(TheRewriter, callee, args) : copyBody(TheRewriter, callee, args);
  keepOrder(TheRewriter, operands, body.nodes);

  TheRewriter.insertBefore(call);
  Value *result = body.output;
  for (Value *lost : lostEffects(TheRewriter, operands, result, body.nodes))
    result = TheRewriter.depend(result, lost);
  TheRewriter.replace(call, result, {});
  return std::move(body.nodes);
}

} // namespace anf
