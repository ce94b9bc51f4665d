// The values that can be worked out before the program runs.
#ifndef ANF_ANALYSIS_CONSTANTS_H
#define ANF_ANALYSIS_CONSTANTS_H

#include "anf/Analysis/WrittenValues.h"
#include "anf/IR/Views.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

/// The operands that a node's value follows from, if the node is a pure operator with a kernel, a
/// sequence, an index, a Depend or a Load; nothing for any other node.
std::optional<ValueRange> evaluatedOperands(CNode &node);

/// The value of such a node, given those of its `evaluatedOperands`. It is an error if the node
/// would fail, if it would make more than `elementLimit` elements, or if the result depends on the
/// device or is not of the recorded type. Whether anything is written in place is for the caller to
/// ask (see MemoryAnalysis).
Expected<Literal> evaluateNode(CNode &node, ArrayRef<Literal> operands, int64_t elementLimit);

/// The elements of a tensor, the sum over a sequence and one more, or 1 for anything else.
int64_t literalSize(const Literal &literal);

/// The arm that a Switch or a switch_layer takes for this condition or index. Nothing if
/// MindSpore would raise an error, or if the condition is no boolean.
std::optional<size_t> selectedArm(const ChoiceView &choice, const Literal &selector);

/// Evaluates small values, such as conditions and counters, on demand and in linear time over all
/// questions. It forgets a value that an edit may change, but one that was unknown is not tried
/// again.
class KnownValues {
public:
  static constexpr int64_t ElementLimit = limits::KnownElements.most;

  static constexpr bool FollowsEdits = true;

  KnownValues(Module &module, AnalysisCache &analyses)
      : Written(analyses.get<MemoryAnalysis>()), NumWritten(Written.writtenValues().size()),
        Watch(module, EditWatch::Everything) {}

  /// Whether the value may be written in place.
  bool mayChange(const Value *value) const { return Written.mayBeWritten(value); }

  /// Nothing unless the value is the same on every run, and is never written in place.
  std::optional<Literal> valueOf(Value *value);

  /// One step of that, for a caller that knows more: `lookUp` gives the values of the operands.
  std::optional<Literal> valueGiven(CNode &node,
                                    function_ref<std::optional<Literal>(Value *)> lookUp);

  Error verify();

private:
  void forgetChanged();

  const MemoryAnalysis &Written;
  size_t NumWritten;
  EditWatch Watch;
  llvm::DenseMap<const Value *, std::optional<Literal>> Answers;
};

} // namespace anf

#endif // ANF_ANALYSIS_CONSTANTS_H
