#include "anf/Analysis/LookThrough.h"

namespace anf {

Resolution lookThrough(Value *value, const Through &through) {
  Resolution result;
  // The indexings still to apply, innermost last. If they cannot be, the outermost is the target.
  SmallVector<GetItemView, 2> indexings;
  size_t bypassedBeforeIndexing = 0;
  auto enters = [&](CNode &node) {
    if (!through.limit && result.steps > node.module().numNodes())
      reportMisuse(node, "it is on a cycle of operands");
    return (!through.mayEnter || through.mayEnter(node)) &&
           (!through.limit || through.limit->allowsAnother(result.steps));
  };
  for (;; ++result.steps) {
    result.isShared |= !value->hasOneUse();
    auto *node = dyn_cast<CNode>(value);
    if (!node)
      break;
    auto sequence = indexings.empty() ? std::nullopt : SequenceView::match(node);
    std::optional<size_t> position =
        sequence ? indexings.back().position(node->numArgs()) : std::nullopt;
    auto item = through.tuples ? GetItemView::match(node) : std::nullopt;
    bool binds = through.partials && indexings.empty() && PartialView::match(node);
    bool waits = DependView::match(node) || (through.loads && LoadView::match(node));
    if (!(position || item || binds || waits) || !enters(*node))
      break;
    if (binds) {
      // Inner Partials bind earlier parameters, so these are gathered backwards.
      llvm::append_range(result.boundArgs, llvm::reverse(node->args().drop_front()));
      ++result.numPartials;
    } else if (waits) {
      llvm::append_range(result.bypassed, node->args().drop_front());
    } else if (item) {
      if (indexings.empty())
        bypassedBeforeIndexing = result.bypassed.size();
      indexings.push_back(*item);
    } else {
      indexings.pop_back();
      result.bypassed.push_back(node);
    }
    value = node->arg(position.value_or(0));
  }
  std::reverse(result.boundArgs.begin(), result.boundArgs.end());
  result.target = result.source = value;
  if (!indexings.empty()) {
    result.target = &indexings.front().node();
    result.bypassed.truncate(bypassedBeforeIndexing);
  }
  return result;
}

Resolution bareOutput(Graph &graph) {
  auto isOwn = [&](CNode &depend) { return depend.graph() == &graph; };
  return lookThrough(graph.output(), {.limit = {}, .mayEnter = isOwn});
}

SmallVector<Value *, 2> withDependsOn(Value *value, const Limit *limit) {
  SmallVector<Value *, 2> found{value};
  for (size_t next = 0; next < found.size(); ++next)
    for (Use &use : found[next]->uses())
      if (use.user() && DependView::match(use.user()) && use.operandNumber() == 1 &&
          (!limit || limit->allows(found.size())))
        found.push_back(use.user());
  return found;
}

} // namespace anf
