// A lowering's invariant covers every node, including the dead ones and those of graphs made
// since the call graph was, which the pattern driver leaves out.
#ifndef ANF_LIB_REWRITE_EVERYNODE_H
#define ANF_LIB_REWRITE_EVERYNODE_H

#include "anf/Rewrite/Pattern.h"

namespace anf {

/// Offers each node that `root` matches to `rewrite`, once. New nodes are not offered.
inline void rewriteEveryNode(Rewriter &rewriter, const Root &root,
                             function_ref<Outcome(CNode &, Rewriter &)> rewrite) {
  std::vector<CNode *> nodes;
  for (Graph &graph : rewriter.module().graphs())
    for (CNode &node : graph.nodes())
      if (root.matches(node))
        nodes.push_back(&node);
  for (CNode *node : nodes) {
    if (node->isErased())
      continue;
    if (!rewriter.mayRewrite())
      break;
    if (Outcome outcome = rewrite(*node, rewriter); outcome.isChange())
      rewriter.applied(*node, outcome.counter());
  }
  rewriter.sortMarkedGraphs();
}

} // namespace anf

#endif // ANF_LIB_REWRITE_EVERYNODE_H
