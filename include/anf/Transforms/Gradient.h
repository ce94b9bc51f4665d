// Reverse-mode differentiation of a whole model (docs/passes/grad.md).
#ifndef ANF_TRANSFORMS_GRADIENT_H
#define ANF_TRANSFORMS_GRADIENT_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

struct GradientOptions {
  /// Inputs and weights of the model, in the order of their gradients. Each must hold floats.
  std::vector<Value *> variables;
  /// Gives `(value, gradients)`.
  bool returnsValue = false;
  /// Adds an input for each float tensor in the output, by which it is weighted instead of by ones.
  bool takesSensitivity = false;
  /// Whether a loop or a nest of branches is run again, rather than leave a closure for
  /// each step.
  bool recomputesLoops = true;
  /// The most operands that passing captured values one by one may add. Past it they are passed in
  /// nested tuples. 0 means 2,000 plus twice the number in the model.
  uint64_t liftingBudget = 0;
};

/// Whether a value of this type has a gradient: it is a float, or a sequence with one inside.
bool holdsFloats(const Type &type);

/// Makes the model return a tuple of gradients. After an error the module is of no use.
Error differentiate(Rewriter &rewriter, const GradientOptions &options);

} // namespace anf

#endif // ANF_TRANSFORMS_GRADIENT_H
