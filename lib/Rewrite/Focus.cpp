#include "anf/Rewrite/Focus.h"

namespace anf {

Focus &Focus::of(AnalysisCache &analyses) {
  auto &focus = analyses.getLasting<Focus>();
  focus.catchUp();
  return focus;
}

void Focus::follow(bool isOn) {
  Watch = {};
  if (isOn)
    Watch.start(TheModule, EditWatch::Everything | EditWatch::Releases);
  Revision = TheModule.revision();
}

Focus::Time Focus::tick() {
  catchUp();
  return ++Now;
}

void Focus::stamp(const Graph &graph) {
  OfGraphs[&graph] = Now;
  if (!graph.isMain())
    OfFunctions = Now;
}

void Focus::stamp(const CNode &node, uint32_t depth) {
  Stamp old = OfNodes[&node];
  if (old.time == Now && old.depth >= depth)
    return;
  OfNodes[&node] = {Now, depth};
  stamp(*node.graph());
  if (depth > 0)
    stampUsers(node, depth - 1);
  // What a callee is passed may have changed.
  if (old.time != Now)
    for (Value *operand : node.operands())
      if (auto *named = dyn_cast_or_null<Graph>(operand))
        stamp(*named);
}

void Focus::stampUsers(const Value &value, uint32_t depth) {
  for (const Use &use : value.uses())
    if (use.user())
      stamp(*use.user(), depth);
}

/// Its size, its effects and its uses decide what may be done with its calls.
void Focus::stampEdited(const Graph &graph) {
  if (std::exchange(Edited[&graph], Now) == Now)
    return;
  stamp(graph);
  stampUsers(graph, Depth);
}

void Focus::catchUp() {
  uint64_t numEdits = TheModule.revision() - std::exchange(Revision, TheModule.revision());
  if (numEdits == 0 || !Watch.isStarted())
    return;
  // Finding what is near so many would cost more than looking at everything.
  if (numEdits > std::max<uint64_t>(TheModule.numNodes() / 2, SmallGraph)) {
    OfAll = Now;
    return follow(true);
  }
  auto onUse = [&](Use &use) {
    stampEdited(use.graph());
    if (use.user())
      stamp(*use.user(), Depth);
  };
  Watch.drain(onUse, [&](Graph &graph) { stampEdited(graph); });
  for (Value *value : Watch.takeReleased()) {
    if (value->isErased())
      continue;
    if (auto *graph = dyn_cast<Graph>(value))
      stampEdited(*graph);
    else if (isa<CNode, Parameter>(value))
      stampEdited(*value->graph());
    // Many rewrites wait for a value to have one use, and others for a call's result to have fewer.
    if (auto *node = dyn_cast<CNode>(value))
      stamp(*node, node->hasOneUse() ? Depth - 1 : 0);
    if (auto *call = dyn_cast<CNode>(value); call && !call->primitive())
      OfFunctions = Now;
  }
}

} // namespace anf
