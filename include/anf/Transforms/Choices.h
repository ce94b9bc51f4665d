// Rewrites of a called Switch or switch_layer that take the closures out of its arms.
#ifndef ANF_TRANSFORMS_CHOICES_H
#define ANF_TRANSFORMS_CHOICES_H

#include "anf/Transforms/Specialize.h"

namespace anf {

enum class ArmForm : uint8_t {
  /// `Switch(c, @t, @f)(args...)`
  Graphs,
  /// `Switch(c, Partial(@t, args...), Partial(@f, args...))()`, as MindSpore exports it.
  Partials,
};

/// For a call whose callee resolves to a choice: gives every arm one signature, the union of what
/// the arms bind and the call passes, with tokens last. An arm with no other use is changed in
/// place, and any other is called through a new graph. Closures among the arguments move into the
/// arms. No match if the call has the form already.
Outcome unifyArms(CNode &call, ArmForm form, Inliner &inliner, Rewriter &rewriter);

/// For a call of the closure that a called choice returns, `Switch(c, @t, @f)(a)(b)`: makes both
/// calls inside each arm, where the closure is known.
Outcome sinkCallIntoArms(CNode &call, ArmForm form, Inliner &inliner, Rewriter &rewriter);

} // namespace anf

#endif // ANF_TRANSFORMS_CHOICES_H
