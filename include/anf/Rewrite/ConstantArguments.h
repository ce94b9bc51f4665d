// What to do about the constants that graphs are given.
#ifndef ANF_REWRITE_CONSTANTARGUMENTS_H
#define ANF_REWRITE_CONSTANTARGUMENTS_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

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

} // namespace anf

#endif // ANF_REWRITE_CONSTANTARGUMENTS_H
