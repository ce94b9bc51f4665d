#include "TupleResults.h"

#include "anf/Rewrite/Signature.h"

#include "llvm/ADT/IntEqClasses.h"

namespace anf {

namespace {
/// A graph's output, without the graph's own Depends around it.
struct BareOutput {
  explicit BareOutput(Graph &graph) : value(graph.output()), isShared(!value->hasOneUse()) {
    while (value->graph() == &graph && DependView::match(value)) {
      value = DependView::match(value)->value();
      isShared |= !value->hasOneUse();
    }
  }
  Value *value;
  bool isShared;
};
} // namespace

/// The group that the graph ends by calling, or null.
static const CallGroup *tailCallee(Graph &graph, const CallSites &sites) {
  auto *node = dyn_cast<CNode>(BareOutput(graph).value);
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
      BareOutput output(*graph);
      auto sequence = SequenceView::match(output.value);
      Type type = sequence ? Type() : output.value->type();
      if (!sequence && (!type.isSequence() || type.hasDynamicLength()))
        return false;
      size_t own = sequence ? sequence->elements().size() : type.elements().size();
      if (length.value_or(own) != own)
        return false;
      length = own;
      if (sequence && !output.isShared && output.value->graph() == graph)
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
  SmallVector<CNode *> carriers;
  for (const CallGroup *group : result.groups) {
    llvm::append_range(carriers, group->calls);
    for (Graph *graph : group->graphs)
      Given[graph] = index;
  }
  for (CNode *builder : result.builders)
    Given[builder] = index;
  while (!carriers.empty()) {
    CNode *carrier = carriers.pop_back_val();
    Yielded[carrier] = index;
    for (Use &use : carrier->uses())
      if (use.user() && DependView::match(use.user()) && use.operandNumber() == 1)
        carriers.push_back(use.user());
  }
  Results.push_back(std::move(result));
}

} // namespace anf
