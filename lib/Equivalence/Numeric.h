// Compares two terms by evaluating them on random tensors. Unlike a run of the whole model, this
// reaches the terms of any path, however rare the inputs that would take it.
#ifndef ANF_LIB_EQUIVALENCE_NUMERIC_H
#define ANF_LIB_EQUIVALENCE_NUMERIC_H

#include "Interpreter/Random.h"
#include "Regions.h"
#include "anf/Equivalence/Equivalence.h"

namespace anf::eval {

class Numeric {
public:
  /// With `variesWeights`, agreeing on the data that the weights happen to hold is not enough.
  Numeric(uint64_t seed, bool variesWeights) : Seed(seed), VariesWeights(variesWeights) {}

  enum class Verdict : uint8_t {
    Agree,
    /// They are a few percent apart on average at most, which the operators above may well hide.
    NearMiss,
    Differ
  };
  /// Whether the roots are close on every sample. Agreeing on a boolean is too weak to count, and
  /// so is agreeing on a value that never changes, unless the region is a polynomial.
  Verdict compare(const Region &region);
  /// Whether the term went into any comparison.
  bool wasEvaluated(const Term *term) const { return Evaluated.contains(term); }
  EquivalenceReport::Rounding rounding() const { return Worst; }

private:
  struct Sample {
    explicit Sample(unsigned number) : number(number) {}
    /// None if one has no value, as below a cut.
    std::optional<std::vector<Literal>> operandsOf(const Term &term) const;

    unsigned number;
    /// None where a kernel failed, or no value could be made up.
    llvm::DenseMap<const Term *, std::optional<Literal>> values;
    uint64_t bytes = 0;
    bool hasCuts = false;
  };

  struct Evidence;

  Verdict tryWhole(TermPair roots, Evidence &evidence);
  Verdict tryCuts(const Region &region, Evidence &evidence);
  std::optional<Verdict> trySample(TermPair roots, Sample &sample, uint64_t mostBytes,
                                   Evidence &evidence);
  std::optional<Literal> evaluate(const Term *root, Sample &sample, uint64_t mostBytes);
  std::optional<Literal> compute(const Term &term, const Sample &sample) const;
  std::optional<Literal> runOperator(const Term &term, const Sample &sample,
                                     std::optional<unsigned> writtenOperand) const;

  uint64_t Seed;
  bool VariesWeights;
  /// What regions without cuts share, and its size.
  std::deque<Sample> Whole;
  uint64_t WholeBytes = 0;
  /// By the roots and the cuts.
  std::map<std::vector<uint32_t>, Verdict> Verdicts;
  llvm::DenseSet<const Term *> Evaluated;
  EquivalenceReport::Rounding Worst;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_NUMERIC_H
