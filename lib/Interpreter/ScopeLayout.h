// Lays out what closures hold, in space linear in the module however deeply its graphs nest.
//
// A graph's parent is its nearest dominator. When the parent runs, it makes one scope for each
// child, which holds the parent's values that the child or anything nested in it uses, the scopes
// of the siblings that they name, and a link to the parent's own scope. Siblings that name each
// other in a cycle share a scope, so scopes never form a cycle.
#ifndef ANF_LIB_INTERPRETER_SCOPELAYOUT_H
#define ANF_LIB_INTERPRETER_SCOPELAYOUT_H

#include "anf/IR/Dominators.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::eval {

class ScopeLayout {
public:
  explicit ScopeLayout(const Module &module);
  /// Whether any graph uses a node or a parameter of another. Weights need no capturing.
  static bool isNeeded(const Module &module);

  const Dominators &nesting() const { return Nesting; }
  /// Whether the main graph's output reaches the graph.
  bool isLive(const Graph *graph) const { return Live.lookup(graph); }
  /// The graph that stands for the scope of `graph`: itself, or one with which it shares.
  const Graph *leader(const Graph *graph) const { return Leaders.lookup(graph); }
  /// What the scope holds: nodes and parameters of the parent, and leaders for their scopes.
  ArrayRef<const Value *> contents(const Graph *leader) const { return Contents.lookup(leader); }
  /// Where a scope holds one of its `contents`.
  uint32_t position(const Graph *leader, const Value *value) const {
    return Positions.lookup({leader, value});
  }

private:
  struct Need {
    const Graph *child;
    const Value *value;
  };
  std::vector<Need> findNeeds() const;
  void findLeaders(const Module &module, ArrayRef<Need> needs);

  Dominators Nesting;
  ValueMap<bool> Live;
  GraphMap<const Graph *> Leaders;
  GraphMap<SmallVector<const Value *, 2>> Contents;
  llvm::DenseMap<std::pair<const Graph *, const Value *>, uint32_t> Positions;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_SCOPELAYOUT_H
