#include "anf/Rewrite/Pattern.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/MindSpore/GraphFlags.h"
#include "anf/Rewrite/Focus.h"
#include "anf/Rewrite/Matchers.h"
#include "anf/Rewrite/Rounds.h"

namespace anf {

bool Root::matches(const CNode &node) const {
  if (Structure != Builtin::None)
    return node.builtin() == Structure;
  if (Test)
    return node.primitive() && Test(node);
  if (!OpName.empty())
    return match::appliesOp(node, OpName);
  switch (Selection) {
  case AnyNode:
    return true;
  case AnyOperator:
    return node.primitive() && node.builtin() == Builtin::None;
  case AnyCall:
    return !node.primitive();
  case DirectCall:
    return isa<Graph>(node.callee());
  case IndirectCall:
    return !isa<Graph, Primitive>(node.callee());
  }
  llvm_unreachable("unknown kind of root");
}

bool Root::takesCalls() const {
  return Structure == Builtin::None && OpName.empty() && Selection != AnyOperator;
}

class PatternDriver {
public:
  PatternDriver(Rewriter &rewriter, ArrayRef<Pattern> patterns, GraphOrder order)
      : TheRewriter(rewriter), Patterns(patterns), Order(order), Listed(rewriter.module()),
        WantedPrimitives(rewriter.module()), Outer(std::exchange(rewriter.Touched, &Touched)) {}
  PatternDriver(const PatternDriver &) = delete;
  ~PatternDriver() { TheRewriter.Touched = Outer; }
  bool run();

private:
  bool isWanted(const CNode &node);
  bool isAnyNodeWanted();
  void push(CNode &node);

  bool drain();

  Rewriter &TheRewriter;
  ArrayRef<Pattern> Patterns;
  GraphOrder Order;
  /// A stack, so that what a rewrite touched is settled before the next node.
  std::vector<CNode *> Worklist;
  ValueMap<bool> Listed;
  /// Roots look at the callee alone, and finding an operator's spellings costs a lookup.
  ValueMap<std::optional<bool>> WantedPrimitives;
  std::vector<CNode *> Touched;
  std::vector<CNode *> *Outer;
  uint64_t Rewrites = 0;
  uint64_t MostRewrites = 0;
};

bool PatternDriver::isWanted(const CNode &node) {
  auto wants = [&](const Pattern &pattern) { return pattern.root.matches(node); };
  if (!node.primitive())
    return llvm::any_of(Patterns, wants);
  std::optional<bool> &wanted = WantedPrimitives[node.primitive()];
  if (!wanted)
    wanted = llvm::any_of(Patterns, wants);
  return *wanted;
}

/// Errs towards true. It saves a walk over the model for a pass whose operators are not in it.
bool PatternDriver::isAnyNodeWanted() {
  if (llvm::any_of(Patterns, [](const Pattern &pattern) { return pattern.root.takesCalls(); }))
    return true;
  return llvm::any_of(TheRewriter.module().primitives(), [&](Primitive *primitive) {
    auto applied = llvm::find_if(primitive->uses(), [](Use &use) { return use.isCallee(); });
    return applied != primitive->uses().end() && isWanted(*applied->user());
  });
}

void PatternDriver::push(CNode &node) {
  if (!node.isErased() && isWanted(node) && !std::exchange(Listed[&node], true))
    Worklist.push_back(&node);
}

/// Returns false if a limit ended the work.
bool PatternDriver::drain() {
  std::reverse(Worklist.begin(), Worklist.end());
  bool isOnePass = Order == GraphOrder::EveryNodeOnce;
  while (!Worklist.empty()) {
    CNode &node = *Worklist.back();
    Worklist.pop_back();
    Listed[&node] = false;
    if (node.isErased() || (!node.hasUses() && !isOnePass))
      continue;
    if (!TheRewriter.mayRewrite())
      return false;
    if (!isOnePass && isSealed(*node.graph())) {
      (void)TheRewriter.decline(node, "it is part of a fused kernel");
      continue;
    }
    for (const Pattern &pattern : Patterns) {
      if (!pattern.root.matches(node))
        continue;
      TheRewriter.insertBefore(node);
      uint64_t revision = TheRewriter.module().revision();
      // After a misuse it stays set, for the message.
      CNode *outer = std::exchange(TheRewriter.Offered, &node);
      Outcome outcome = pattern.rewrite(node, TheRewriter);
      TheRewriter.Offered = outer;
      if (outcome.Failed && !outcome.Failed->declines)
        reportMisuse(node, outcome.Failed->message);
      if (outcome.Failed)
        (void)TheRewriter.decline(node, outcome.Failed->message);
      if (!outcome.isChange() && node.isErased())
        break;
      // Putting a node in its own place is no change, and would be offered again without end.
      if (!outcome.isChange() || TheRewriter.module().revision() == revision)
        continue;
      TheRewriter.applied(node, outcome.counter());
      if (++Rewrites > MostRewrites) {
        limits::Rewrites.reach();
        TheRewriter.reachedLimit("stopped after " + Twine(Rewrites) +
                                 " rewrites; two patterns may be undoing each other");
        return false;
      }
      // A node that was changed in place may match again.
      if (!isOnePass)
        push(node);
      break;
    }
    if (!isOnePass)
      for (CNode *touched : llvm::reverse(Touched))
        push(*touched);
    Touched.clear();
  }
  return true;
}

/// Where graphs are small and many, most of a walk is spent waiting for the next one.
static void prefetchGraphs(ArrayRef<Graph *> graphs, size_t current) {
  constexpr size_t ahead = 4;
  constexpr size_t line = 64;
  constexpr size_t lines = 8;
  if (current + 2 * ahead >= graphs.size())
    return;
  for (size_t offset = 0; offset < sizeof(Graph); offset += line)
    __builtin_prefetch(reinterpret_cast<const char *>(graphs[current + 2 * ahead]) + offset);
  if (const CNode *first = graphs[current + ahead]->firstNode())
    for (size_t offset = 0; offset < lines * line; offset += line)
      __builtin_prefetch(reinterpret_cast<const char *>(first) + offset);
}

bool PatternDriver::run() {
  if (!isAnyNodeWanted())
    return false;
  MostRewrites = limits::Rewrites.most + 32 * TheRewriter.module().numNodes();
  std::vector<Graph *> graphs;
  if (Order == GraphOrder::EveryNodeOnce) {
    for (Graph &graph : TheRewriter.module().graphs())
      for (CNode &node : graph.nodes())
        push(node);
    drain();
  } else {
    graphs = TheRewriter.analysis<CallGraph>().topDown();
  }
  if (Order == GraphOrder::CalleesFirst)
    std::reverse(graphs.begin(), graphs.end());
  const Focus &focus = Focus::of(TheRewriter.analyses());
  for (size_t index = 0; index < graphs.size(); ++index) {
    if (!focus.covers(*graphs[index]))
      continue;
    prefetchGraphs(graphs, index);
    for (CNode &node : graphs[index]->nodes())
      if (focus.covers(node))
        push(node);
    if (!drain())
      break;
  }
  TheRewriter.sortMarkedGraphs();
  return Rewrites > 0;
}

bool applyPatterns(Rewriter &rewriter, ArrayRef<Pattern> patterns, GraphOrder order) {
  return PatternDriver(rewriter, patterns, order).run();
}

void applyPatternsWhileChanging(Rewriter &rewriter, ArrayRef<Pattern> patterns) {
  Focus &focus = Focus::of(rewriter.analyses());
  repeatWhileChanging(rewriter, [&] {
    Focus::Time start = focus.tick();
    bool changed = applyPatterns(rewriter, patterns);
    focus.narrowTo(start);
    return changed;
  });
}

} // namespace anf
