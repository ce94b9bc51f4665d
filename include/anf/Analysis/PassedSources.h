// The constant or weight that all callers give a parameter.
#ifndef ANF_ANALYSIS_PASSEDSOURCES_H
#define ANF_ANALYSIS_PASSEDSOURCES_H

#include "anf/Analysis/CallSites.h"

namespace anf {

/// For each parameter, the one Constant or Weight that reaches it, through any number of calls and
/// around loops; null if anything else may. Each argument stands for what `seeThrough` makes of it.
/// Takes linear time.
ValueMap<Value *> findPassedSources(const Module &module, const CallSites &sites,
                                    function_ref<Value *(Value *)> seeThrough);

} // namespace anf

#endif // ANF_ANALYSIS_PASSEDSOURCES_H
