// Compares two terms by evaluating them on random tensors. Unlike a run of the whole model, this
// reaches the terms of any path, however rare the inputs that would take it.
#ifndef ANF_LIB_EQUIVALENCE_NUMERIC_H
#define ANF_LIB_EQUIVALENCE_NUMERIC_H

#include "Interpreter/Random.h"
#include "Interpreter/Terms.h"
#include "anf/Equivalence/Equivalence.h"

namespace anf::eval {

class Numeric {
public:
  /// With `variesWeights`, agreeing on the data that the weights happen to hold is not enough.
  Numeric(uint64_t seed, bool variesWeights) : Seed(seed), VariesWeights(variesWeights) {}

  /// Whether the terms are close on every sample. Agreeing on a boolean, or on a value that
  /// never changes, is too weak to count.
  bool agree(const Term *a, const Term *b);
  /// Whether the term went into any comparison.
  bool wasEvaluated(const Term *term) const { return !Samples.empty() && Samples[0].count(term); }

  EquivalenceReport::Rounding rounding() const { return Worst; }

private:
  /// None where a kernel failed, or no value could be made up.
  using Values = llvm::DenseMap<const Term *, std::optional<Literal>>;

  bool compare(const Term *a, const Term *b);
  std::optional<Literal> evaluate(const Term *root, unsigned sample);
  std::optional<Literal> compute(const Term &term, unsigned sample);
  std::optional<Literal> runOperator(const Term &term, unsigned sample,
                                     std::optional<unsigned> writtenOperand);

  uint64_t Seed;
  bool VariesWeights;
  std::vector<Values> Samples;
  llvm::DenseMap<std::pair<const Term *, const Term *>, bool> Verdicts;
  /// The size of the values in `Samples`.
  uint64_t Bytes = 0;
  EquivalenceReport::Rounding Worst;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_NUMERIC_H
