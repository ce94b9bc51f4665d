// Rewrites that remove a Switch or a switch_layer.
#ifndef ANF_REWRITE_BRANCHES_H
#define ANF_REWRITE_BRANCHES_H

#include "anf/Rewrite/Inliner.h"

namespace anf {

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

} // namespace anf

#endif // ANF_REWRITE_BRANCHES_H
