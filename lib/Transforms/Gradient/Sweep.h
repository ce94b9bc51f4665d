// The backward sweep over one graph, which turns the adjoint of its result into those of its
// parameters. What it builds captures the graph's values.
#ifndef ANF_LIB_TRANSFORMS_GRADIENT_SWEEP_H
#define ANF_LIB_TRANSFORMS_GRADIENT_SWEEP_H

#include "Activity.h"

#include "anf/Ops/Formula.h"

namespace anf::gradient {

/// What the sweeps of one module share.
struct Plan {
  const Activity &activity;
  const Bundles &bundles;
  /// A graph that has an entry stays as it is, and the entry computes it again and then sweeps
  /// back. Any other graph that is differentiated returns its value and a backward closure.
  GraphMap<Graph *> recomputing;
  /// See GradientClosures.cpp.
  Graph *identity = nullptr;
  Graph *composition = nullptr;
};

/// The type of a leaf's adjoint.
Type adjointType(const Part &leaf);

class Sweep {
public:
  /// Appends to `backward`, which may be `forward` itself.
  Sweep(Plan &plan, Graph &forward, Graph &backward);

  /// Adds to a leaf's adjoint, if it needs one.
  void add(Part *leaf, Value *adjoint);
  /// Also makes each call of a graph that returns a backward closure keep that closure.
  Error run();

  /// The adjoint of `leaf`, or else a zero like the place of `shape` in `whole`.
  Value *adjointOr(Part *leaf, const Part &shape, Value *whole);
  /// The place of `shape` in `whole`.
  Formula select(const Part &shape, Value *whole);
  /// What the backward graph returns for the parameters.
  Value *parameterAdjoints();

private:
  Value *adjointOf(Part *leaf) const { return Adjoints.lookup(leaf); }
  bool hasAdjoint(Part *part) const;
  Value *sum(FormulaBuilder &formulas, const Part &leaf, Value *a, Value *b);
  void snapshotOperand(CNode &node, unsigned index);

  Error sweepOperator(CNode &node);
  void sweepChoice(CNode &node);
  void sweepCall(CNode &node);
  void sweepPacking(const Bundle &bundle);
  void sweepUnpacking(const Bundle &bundle, Parameter &parameter);
  Value *keepBackwardClosure(CNode &call);
  Value *callRecomputing(CNode &call, SmallVector<Value *> args);

  // The adjoints of closures.
  Value *closureZero();
  Value *closureSum(Builder &builder, Value *a, Value *b);
  Value *pushParameter(Value *rest, Part *shape, Parameter &parameter);
  void popArguments(Value *adjoint, const Interface &interface, Value *callee,
                    ArrayRef<Value *> args);

  Plan &Shared;
  const Activity &Active;
  Graph &Forward;
  std::vector<CNode *> ForwardNodes;
  Builder Nodes;
  FormulaBuilder Formulas{Nodes};
  llvm::DenseMap<Part *, Value *> Adjoints;
};

} // namespace anf::gradient

#endif // ANF_LIB_TRANSFORMS_GRADIENT_SWEEP_H
