// Patterns, and the worklist that applies them until none matches.
#ifndef ANF_REWRITE_PATTERN_H
#define ANF_REWRITE_PATTERN_H

#include "anf/Rewrite/Rewriter.h"

#include <functional>

namespace anf {

/// The nodes that a pattern is offered.
class Root {
public:
  enum Kind : uint8_t {
    AnyNode,
    /// A node that applies a primitive other than a Builtin.
    AnyOperator,
    /// A node whose callee is no primitive.
    AnyCall,
    DirectCall,
    IndirectCall,
  };

  Root(Kind kind) : Selection(kind) {}
  /// In any spelling.
  Root(Builtin builtin) : Structure(builtin) {}
  /// An operator, by name.
  Root(const char *opName) : Structure(classifyBuiltin(opName)), OpName(opName) {}

  /// The nodes that apply a primitive and pass the test, which may look at nothing but the
  /// primitive.
  static Root primitives(std::function<bool(const CNode &)> test) {
    Root root(AnyOperator);
    root.Test = std::move(test);
    return root;
  }

  bool matches(const CNode &node) const;
  /// Whether it may match a node whose callee is no primitive.
  bool takesCalls() const;

private:
  Kind Selection = AnyNode;
  Builtin Structure = Builtin::None;
  std::string OpName;
  std::function<bool(const CNode &)> Test;
};

/// A pattern changes nothing, and creates nothing, until it has matched. It edits only through
/// the rewriter, whose insertion point is just before the node.
struct Pattern {
  Root root;
  std::function<Outcome(CNode &, Rewriter &)> rewrite;
};

enum class GraphOrder : uint8_t {
  /// Within a cycle of graphs, neither of these two holds.
  CallersFirst,
  CalleesFirst,
  /// For a lowering, whose invariant covers dead and sealed nodes too: each node that the module
  /// has at the start is offered once, in the module's order.
  EveryNodeOnce,
};

/// Offers each used node of each reachable graph to the patterns, the graphs in `order` and
/// operands before users, and again whenever a rewrite touches it. It stops, and says so, if the
/// rewrites far outnumber the nodes. Returns whether any pattern applied.
bool applyPatterns(Rewriter &rewriter, ArrayRef<Pattern> patterns,
                   GraphOrder order = GraphOrder::CallersFirst);

} // namespace anf

#endif // ANF_REWRITE_PATTERN_H
