// A version of a loop closes on itself when a trip passes on what the one before was given. Some
// loops never do, and following them would spend the budget of the whole model.
#ifndef ANF_LIB_REWRITE_LOOPVERSIONS_H
#define ANF_LIB_REWRITE_LOOPVERSIONS_H

#include "anf/Analysis/CallGraph.h"

#include "llvm/ADT/DenseSet.h"

namespace anf {

class LoopVersions {
public:
  /// Why `site` may have no new version of the recursive graph `loop`, in which the parameters in
  /// `functions` are known. If null, the version is counted.
  const char *whyNotAdd(CNode &site, Graph &loop, ArrayRef<Parameter *> functions,
                        const CallGraph &calls);

private:
  llvm::DenseSet<Graph *> PassingOwnClosure;
  /// By cycle and then by origin, the versions made since the cycle was last entered.
  llvm::DenseMap<unsigned, llvm::DenseMap<const Graph *, unsigned>> NumTrips;
};

} // namespace anf

#endif // ANF_LIB_REWRITE_LOOPVERSIONS_H
