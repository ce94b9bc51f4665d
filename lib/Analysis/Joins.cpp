#include "anf/Analysis/Joins.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Views.h"

namespace anf {

static bool isArm(const Use &use) {
  CNode *user = use.user();
  if (user && user->hasOneUse() && PartialView::match(user) && use.operandNumber() == 1)
    user = user->uses().begin()->user();
  if (user && user->hasOneUse() && SequenceView::match(user))
    user = user->uses().begin()->user();
  return user && (SwitchView::match(user) || SwitchLayerView::match(user));
}

bool isJoin(const Graph &graph) {
  constexpr unsigned mostUses = 16;
  unsigned numUses = 0;
  bool followsBranch = false;
  for (const Use &use : graph.uses()) {
    Graph &caller = use.graph();
    if (isArm(use))
      followsBranch = true;
    else if (use.isCallee() && behindDepends(caller.output()) == use.user())
      followsBranch |= caller.hasUses() && isArm(*caller.uses().begin());
    else
      return false;
    if (++numUses == mostUses)
      break;
  }
  return followsBranch && numUses > 1;
}

GraphMap<unsigned> countSharedBranches(AnalysisCache &analyses) {
  auto &calls = analyses.get<CallGraph>();
  GraphMap<unsigned> own(analyses.module()), above(analyses.module()), total(analyses.module());
  for (Graph *graph : calls.topDown()) {
    own[graph] = graph->hasUses() && !graph->hasOneUse() && !calls.isRecursive(graph) &&
                 llvm::any_of(graph->nodes(),
                              [](CNode &node) { return ChoiceView::match(&node).has_value(); });
    for (Use &use : graph->uses())
      if (!calls.inSameCycle(graph, &use.graph()))
        above[graph] = std::max(above[graph], above[&use.graph()] + own[&use.graph()]);
  }
  GraphMap<unsigned> below(analyses.module());
  for (Graph *graph : llvm::reverse(calls.topDown())) {
    total[graph] = above[graph] + own[graph] + below[graph];
    for (Use &use : graph->uses())
      if (!calls.inSameCycle(graph, &use.graph()))
        below[&use.graph()] = std::max(below[&use.graph()], below[graph] + own[graph]);
  }
  for (Graph *graph : calls.topDown())
    total[graph] *= own[graph];
  return total;
}

} // namespace anf
