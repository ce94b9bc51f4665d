#include "TupleResults.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/Rewrite/Signature.h"

#include "llvm/ADT/IntEqClasses.h"

namespace anf {

/// The group that the graph ends by calling, or null.
static const CallGroup *tailCallee(Graph &graph, const CallSites &sites) {
  auto *node = dyn_cast<CNode>(bareOutput(graph).target);
  return node && !PartialView::match(node) ? sites.groupOf(node) : nullptr;
}

/// Finds the builders and the length. False unless every graph is seen to return that many.
static bool describeResult(TupleResult &result, const CallSites &sites) {
  std::optional<size_t> length;
  for (const CallGroup *group : result.groups) {
    if (whyKeepSignature(*group))
      return false;
    for (Graph *graph : group->graphs) {
      if (tailCallee(*graph, sites))
        continue;
      Resolution output = bareOutput(*graph);
      auto sequence = SequenceView::match(output.target);
      Type type = sequence ? Type() : output.target->type();
      if (!sequence && (!type.isSequence() || type.hasDynamicLength()))
        return false;
      size_t own = sequence ? sequence->elements().size() : type.elements().size();
      if (length.value_or(own) != own)
        return false;
      length = own;
      if (sequence && !output.isShared && output.target->graph() == graph)
        result.builders.push_back(&sequence->node());
    }
  }
  result.length = length.value_or(0);
  // Without a builder to trim, a smaller result would only add indexing.
  return result.length > 1 && !result.builders.empty();
}

TupleResults::TupleResults(const Module &module, const CallSites &sites) {
  ArrayRef<CallGroup> groups = sites.groups();
  llvm::IntEqClasses tied(groups.size());
  for (Graph &graph : module.graphs())
    if (const CallGroup *callee = tailCallee(graph, sites))
      tied.join(sites.groupOf(&graph) - groups.data(), callee - groups.data());
  tied.compress();

  std::vector<TupleResult> candidates(tied.getNumClasses());
  for (const CallGroup &group : groups)
    candidates[tied[&group - groups.data()]].groups.push_back(&group);
  for (TupleResult &candidate : candidates)
    if (describeResult(candidate, sites))
      add(std::move(candidate));
}

void TupleResults::add(TupleResult result) {
  auto index = static_cast<unsigned>(Results.size());

  for (const CallGroup *group : result.groups) {
    for (CNode *call : group->calls)
      for (Value *carrier : withDependsOn(call))
        Yielded[carrier] = index;
    for (Graph *graph : group->graphs)
      Given[graph] = index;
  }
  for (CNode *builder : result.builders)
    Given[builder] = index;
  Results.push_back(std::move(result));
}

} // namespace anf
