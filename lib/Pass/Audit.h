// Looks for the mistakes of a pass that is not trusted, before anything trips over them.
#ifndef ANF_LIB_PASS_AUDIT_H
#define ANF_LIB_PASS_AUDIT_H

#include "anf/Ops/Operator.h"
#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/DenseSet.h"

namespace anf {

class Audit {
public:
  /// Notes what is already odd in the module, for which the pass is not to blame.
  explicit Audit(const Module &module);

  /// Fails if the module is invalid, and warns of each kind of new node that cannot run, and of an
  /// operator whose name is wrong only in its case.
  Error check(Rewriter &rewriter) const;

private:
  llvm::DenseSet<std::pair<const OpInfo *, unsigned>> OddCounts;
  size_t FirstNewId;
};

} // namespace anf

#endif // ANF_LIB_PASS_AUDIT_H
