// Differentiating one operator (docs/passes/grad.md). An adjoint is the gradient of the model's
// output with respect to a value, and has that value's shape.
//
//   Error differentiateCube(GradientCall &call) {
//     Formula x = call.input(0);
//     call.give(0, call.adjoint() * x * x * 3);
//     return Error::success();
//   }
//
// What a rule builds and nothing needs is removed.
#ifndef ANF_OPS_GRADIENT_H
#define ANF_OPS_GRADIENT_H

#include "anf/Ops/Formula.h"
#include "anf/Ops/Operator.h"

namespace anf {

class GradientCall : public FormulaBuilder, public OptionReader {
public:
  struct Contribution {
    unsigned operand;
    /// Which element, if the operand is a sequence.
    std::optional<unsigned> element;
    Value *adjoint;
  };

  /// `adjoints` is for the result, or for each of its elements, and is null where that is zero.
  /// `needed` has a flag for each argument. Both must outlive the call.
  GradientCall(Builder &builder, CNode &node, ArrayRef<Value *> adjoints, ArrayRef<bool> needed)
      : FormulaBuilder(builder), OptionReader(node), Node(node), Adjoints(adjoints),
        Needed(needed) {}
  ArrayRef<Contribution> contributions() const { return Given; }

  // The rest is for rules.

  bool needs(unsigned index) const { return index < Needed.size() && Needed[index]; }
  /// Whether there is such an operand, other than None or a token.
  bool hasOperand(unsigned index) const;
  Formula operand(unsigned index);
  /// The operand as a tensor of the result's element type.
  Formula input(unsigned index) { return operand(index).castTo(result().dtype()); }
  /// The result as a tensor or, if it is a tuple, that element.
  Formula result(unsigned element = 0);
  bool hasAdjoint(unsigned element) const;
  Formula adjoint(unsigned element = 0);

  /// Adds to an operand's adjoint. `part` has its shape, and any float type.
  void give(unsigned index, Formula part);
  /// Likewise, but first sums `part` along the dimensions in which the operand was broadcast
  /// against the others. The last `exactDims` dimensions are not broadcast.
  void giveBroadcast(unsigned index, Formula part, unsigned exactDims = 0);
  void giveElement(unsigned index, unsigned element, Formula part);
  /// Sums `part` down to the shape of `target`, any of whose unknown dimensions may be a 1.
  Formula sumToShapeOf(Formula target, Formula part);

private:
  bool mayStretch(unsigned index, size_t axisFromEnd) const;

  CNode &Node;
  ArrayRef<Value *> Adjoints;
  ArrayRef<bool> Needed;
  SmallVector<Contribution> Given;
};

/// The rule of an operator, such as Floor or StopGradient, through which no gradient passes.
Error zeroGradient(GradientCall &call);

} // namespace anf

#endif // ANF_OPS_GRADIENT_H
