// The choices whose outcome follows from where they stand, or does not matter.
#ifndef ANF_ANALYSIS_DECISIONS_H
#define ANF_ANALYSIS_DECISIONS_H

#include "anf/Analysis/AnalysisCache.h"
#include "anf/IR/ValueMap.h"
#include "anf/IR/Views.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

class Dominators;

/// Compares conditions by what they compute, across the parameters of the arms, so a test that an
/// arm repeats on its own arguments is found. Remove dead code first.
///
/// This is a snapshot. Its answers survive taking the arms that it names, and moving bodies.
class Decisions {
public:
  struct Decision {
    size_t arm;
    /// If not, an enclosing branch has made the same test.
    bool armsAreIdentical;
  };

  Decisions(Module &module, AnalysisCache &analyses);

  /// The arm that can stand for the choice, if there is one.
  std::optional<Decision> of(const ChoiceView &choice) const;
  /// The arm that `inner` takes whenever `outer`, in the same graph, takes `arm`.
  std::optional<size_t> implied(const ChoiceView &outer, size_t arm, const ChoiceView &inner) const;

private:
  /// What a choice asks: the value, and the number of arms of a switch_layer or else 0.
  using Question = std::pair<const Value *, size_t>;
  struct Test {
    Question question;
    bool isNegated;
    /// Turns an arm into the answer to the question, and back.
    size_t flip(size_t arm) const { return isNegated ? 1 - arm : arm; }
  };

  void decideByEnclosingBranches(const Dominators &dominators);
  void findAnswersOnEntry(Graph &graph,
                          SmallVectorImpl<std::pair<Question, size_t>> &answers) const;

  llvm::DenseMap<const CNode *, Test> Tests;
  llvm::DenseMap<const CNode *, Decision> Decided;
};

} // namespace anf

#endif // ANF_ANALYSIS_DECISIONS_H
