// The types and shapes of a module's values, worked out from those of its inputs
// (docs/passes/infer-shapes.md). Nothing here changes the module: Transforms/Types.h does that.
#ifndef ANF_ANALYSIS_SHAPEINFERENCE_H
#define ANF_ANALYSIS_SHAPEINFERENCE_H

#include "anf/IR/ValueMap.h"
#include "anf/Ops/Fact.h"

namespace anf {

struct InferenceOptions {
  /// Types for the main graph's parameters, by position. Unknown keeps the recorded one.
  std::vector<Type> inputs;
  /// Whether a graph has a version for each signature, or one that is true of them all.
  bool separatesSignatures = true;
  /// The most nodes to infer again for further signatures, beyond the number in the module.
  uint64_t budget = 100'000;
};

/// A graph, as it is used with one signature.
struct GraphVersion {
  Graph *graph = nullptr;
  /// For the parameters, the nodes in order, and the result. There is none for a value that is
  /// never computed.
  std::vector<std::optional<Fact>> facts;
  /// For each use that `linksGraphs`, in order, the index of the version that it names or captures
  /// from. Empty unless `ShapeInference::needsCopies`.
  std::vector<unsigned> links;
  /// Whether it serves several signatures because the graph may not be copied.
  bool joinsSignatures = false;
};

/// Whether the use names a graph, or captures anything but a weight.
inline bool linksGraphs(const Use &use) {
  return isa<Graph>(use.get()) || (use.isCapture() && !isa<Weight>(use.get()));
}

/// A snapshot, which takes time linear in the size of the module plus the budget.
class ShapeInference {
public:
  /// A node with no rule, whose recorded type is missing or was for other operands.
  struct Doubt {
    CNode *node;
    /// The operands only became more exact, so the recorded type is still true.
    bool keepsType;
  };

  /// The module must be valid. A node that fails whenever it runs is an error, unless a constant
  /// condition keeps it from running.
  static Expected<ShapeInference> run(const Module &module, const InferenceOptions &options = {});

  /// What is true of a node, a parameter, a weight or a constant, in every version of its graph.
  /// None if it is never computed.
  std::optional<Fact> factOf(const Value *value) const;
  /// The fact's type, in which each function lists those of its graphs that have exact names.
  Type typeOf(const Fact &fact) const;

  /// The first is the main graph as the model's entry. A graph that never runs may have none.
  ArrayRef<GraphVersion> versions() const { return Versions; }
  /// Whether some graph has more than one version.
  bool needsCopies() const { return NeedsCopies; }

  /// The calls whose closure other calls give other signatures, so that it serves them all.
  ArrayRef<CNode *> sharedCalls() const { return SharedCalls; }
  ArrayRef<Doubt> doubts() const { return Doubts; }
  /// Whether some signatures were joined for want of budget.
  bool ranOutOfBudget() const { return RanOutOfBudget; }

private:
  ShapeInference() = default;

  std::vector<GraphVersion> Versions;
  GraphMap<SmallVector<unsigned, 1>> VersionsOf;
  ValueMap<uint32_t> Positions;
  /// What each closure calls; null if that is unknown.
  std::vector<const Value *> Targets;
  std::vector<CNode *> SharedCalls;
  std::vector<Doubt> Doubts;
  bool NeedsCopies = false;
  bool RanOutOfBudget = false;
};

} // namespace anf

#endif // ANF_ANALYSIS_SHAPEINFERENCE_H
