#include "TupleShapes.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Indexing.h"
#include "anf/Rewrite/Pattern.h"
#include "anf/Rewrite/Signature.h"
#include "anf/Transforms/Lowering.h"

namespace anf {

static bool holdsNone(const Type &type) {
  return type.kind() == Type::Kind::None || llvm::any_of(type.elements(), holdsNone);
}

/// `mostValues` bounds the parameters of a graph, and its results.
static std::optional<SignatureChange> planFlattening(const CallGroup &group,
                                                     const TupleShapes &shapes, size_t mostValues,
                                                     Rewriter &rewriter) {
  Graph &first = *group.graphs.front();
  SignatureChange change{&group};
  // The arms of a choice have slots of their own, so each graph is counted by itself.
  llvm::SmallDenseMap<Graph *, size_t> added;
  size_t widest = 0;
  for (unsigned index = 0; index < group.slots.size(); ++index) {
    const ParameterSlot &slot = group.slots[index];
    Type shape = shapes.of(slot);
    if (!isFixedTuple(shape))
      continue;
    if (holdsNone(shape)) {
      (void)rewriter.decline(*slot.parameters.front(), "MindSpore cannot pass None by itself");
      continue;
    }
    size_t count =
        change.parameters.emplace_back(index, Parts::leavesOf(shape)).second.paths.size();
    for (Graph *graph : llvm::map_range(slot.parameters, [](Value *p) { return p->graph(); }))
      widest = std::max(widest, graph->numParameters() + (added[graph] += count));
  }
  if (Type shape = shapes.ofResult(group); isFixedTuple(shape)) {
    Parts parts = Parts::leavesOf(shape);
    bool isFlat = shape.elements().size() != 1 && llvm::none_of(shape.elements(), isFixedTuple);
    widest = std::max(widest, parts.paths.size());
    if (!isFlat && !parts.paths.empty())
      change.result = std::move(parts);
  }
  if (change.parameters.empty() && !change.result)
    return std::nullopt;
  if (const char *reason = whyKeepSignature(group)) {
    if (!first.isMain())
      (void)rewriter.decline(first, reason);
    return std::nullopt;
  }
  if (widest > mostValues) {
    (void)rewriter.decline(first, "its tuples have more leaves than the model has operands");
    return std::nullopt;
  }
  return change;
}

/// Returns whether any signature changed.
static bool flattenSignatures(Rewriter &rewriter, size_t mostValues) {
  CallSites sites(rewriter.module());
  TupleShapes shapes(rewriter.module(), sites);
  std::vector<SignatureChange> changes;
  for (const CallGroup &group : sites.groups())
    if (auto change = planFlattening(group, shapes, mostValues, rewriter))
      changes.push_back(std::move(*change));
  if (changes.empty() || !rewriter.mayRewrite())
    return false;
  for (const SignatureChange &change : changes) {
    rewriter.count("tuple parameters flattened", change.parameters.size());
    rewriter.count("tuple results flattened", change.result ? 1 : 0);
  }
  // As one edit, so that tail calls stay tail calls.
  changeSignatures(rewriter, changes);
  rewriter.sortMarkedGraphs();
  rewriter.applied(rewriter.module().main(), "sweeps that changed signatures");
  return true;
}

void flattenTuples(Rewriter &rewriter) {
  // Untyped tuples that share their elements can have exponentially many leaves.
  size_t mostValues = 4096;
  for (Graph &graph : rewriter.module().graphs())
    graph.forEachUse([&](Use &) { ++mostValues; });

  // One round does for a typed model. Otherwise each may show more tuples, or more callees.
  for (unsigned round = 0; limits::Rounds.allowsAnother(round); ++round) {
    removeDeadCode(rewriter);
    if (applyPatterns(rewriter, Pattern{Builtin::TupleGetItem, foldIndexing}))
      removeDeadCode(rewriter);
    if (!flattenSignatures(rewriter, mostValues))
      return;
    rewriter.analyses().clearIfStale();
  }
  rewriter.reachedLimit("stopped after " + Twine(limits::Rounds.most) +
                        " rounds; run it again to go on");
}

} // namespace anf
