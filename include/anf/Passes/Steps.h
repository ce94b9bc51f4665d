// Steps of the built-in passes that other passes may take too. Each is defined with its pass.
#ifndef ANF_PASSES_STEPS_H
#define ANF_PASSES_STEPS_H

#include "anf/Transforms/Inliner.h"

namespace anf {

/// The passes of these names.
void simplifyMonads(Rewriter &rewriter);
void simplifyTuples(Rewriter &rewriter);
void stripTypes(Rewriter &rewriter);

//===--- flatten-switch -----------------------------------------------------------------------===//

/// Puts one arm in the place of the choice, and keeps the effects that the other operands reach.
/// The calls of the choice become direct, and take the arm's body if nothing else uses it.
void takeArm(const ChoiceView &choice, size_t arm, Inliner &inliner, Rewriter &rewriter);

struct SelectOptions {
  /// The most that all the arms and the Selects may cost together. A node costs 1 for every
  /// `WorkPerUnit` elements that it works on, and at least 1.
  uint64_t maxCost = 0;
  /// Whether a switch_layer's index may be taken to be in range, where that cannot be shown.
  bool trustIndices = false;

  static constexpr uint64_t WorkPerUnit = 4096;
};

/// For a call of a choice whose arms are pure, cannot fail, and give tensors of one type and
/// shape: computes every arm, and picks the result with Select.
Outcome selectAmongArms(CNode &call, const SelectOptions &options, Rewriter &rewriter);

struct UnrollOptions {
  uint64_t maxTrips = 0;
  /// The most nodes that all the trips of one loop may hold together.
  uint64_t maxNodes = 0;
};

/// For a call that enters a loop, or any other recursion, whose course follows from constants:
/// puts all of its trips in the call's place. The direct calls that leave the loop are appended
/// to `exits`. The loop's own graphs stay until dead code is removed.
Outcome unrollLoop(CNode &call, const UnrollOptions &options, SmallVectorImpl<CNode *> &exits,
                   Inliner &inliner, Rewriter &rewriter);

//===--- specialize ---------------------------------------------------------------------------===//

/// Where a parameter gets one constant from every call and Partial, even by way of other
/// parameters or around a loop, gives its users that constant. No signature changes. Returns
/// whether anything did.
bool propagateConstantArguments(Rewriter &rewriter);

/// Which constants are worth a copy of the graph that takes them. This is a snapshot, in which a
/// parameter made later gains from none.
class ConstantBenefits {
public:
  ConstantBenefits(Module &module, AnalysisCache &analyses);

  /// True for a constant that goes into a condition or an index of a choice, and for one that is no
  /// tensor, such as an axis. False if a loop changes the parameter, since each trip would need a
  /// copy, and if it may be written.
  bool gainsFrom(const Parameter &parameter, const Constant &constant) const;

private:
  ValueMap<bool> Eligible;
  ValueMap<bool> Steers;
};

//===--- dead-args ----------------------------------------------------------------------------===//

/// Drops the parameters and the elements of results that nothing needs. It assumes that each is
/// dead until something needs it, so a value that only feeds itself around a loop goes too. One
/// that is the only path to an effect stays. The module must have no dead code. All of it is one
/// rewrite, since each drop may rest on the others. Returns whether any was made.
bool removeDeadArguments(Rewriter &rewriter);

} // namespace anf

#endif // ANF_PASSES_STEPS_H
