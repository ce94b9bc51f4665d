// Plugins in Python, which only a process that has an interpreter can load.
#ifndef ANF_LIB_PASS_SCRIPTPLUGINS_H
#define ANF_LIB_PASS_SCRIPTPLUGINS_H

#include "anf/Pass/PassRegistry.h"

namespace anf {

/// `loadPlugin` gives this each file whose name ends in `.py`.
void setScriptLoader(Error (*load)(StringRef path, PassRegistry &registry));

} // namespace anf

#endif // ANF_LIB_PASS_SCRIPTPLUGINS_H
