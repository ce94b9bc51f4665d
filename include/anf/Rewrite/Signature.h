// Changes what a group of graphs takes and returns, along with all of its calls and Partials.
#ifndef ANF_REWRITE_SIGNATURE_H
#define ANF_REWRITE_SIGNATURE_H

#include "anf/Analysis/CallSites.h"
#include "anf/Rewrite/Rewriter.h"

namespace anf {

/// The parts of a value that are passed in its place. The default, no parts, drops the value.
///
/// If the parts leave anything out, the value may be used only to pick them, by constant indices.
/// The result of a call may also be waited for, and may pass through Depends.
struct Parts {
  /// The indices that lead into nested sequences: {1, 0} is `value[1][0]`. Never empty.
  using Path = SmallVector<unsigned, 2>;

  /// Gives the kind and length of each sequence on the paths. Its leaves may be Unknown.
  Type whole;
  /// In ascending order, and none leads into another.
  SmallVector<Path> paths;

  /// Everything inside `type` that is not itself a sequence of fixed length. An empty sequence
  /// yields no part, and is made anew where it is needed.
  static Parts leavesOf(const Type &type);
};

struct SignatureChange {
  const CallGroup *group = nullptr;
  /// By index into the group's slots. The parts take the position of the parameter.
  SmallVector<std::pair<unsigned, Parts>, 1> parameters;
  /// The graphs return a tuple of these parts, of which there must be at least one.
  std::optional<Parts> result;
  /// Whether a result of one part is that part, rather than a tuple of it.
  bool unwrapSingleResult = true;
};

/// Why the group must keep its signature, as a phrase; null if it may change.
const char *whyKeepSignature(const CallGroup &group);

/// Applies the changes, at most one for each group, as one edit. Sequences are taken apart and put
/// together only where they have to be, and effects that only a dropped value reached are kept
/// with Depend. A tail call stays one if its caller's result changes in the same way.
void changeSignatures(Rewriter &rewriter, ArrayRef<SignatureChange> changes);

} // namespace anf

#endif // ANF_REWRITE_SIGNATURE_H
