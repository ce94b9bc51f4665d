// Tells a bad call that a pass uncovered from one that a pass made.
#ifndef ANF_LIB_DRIVER_HIDDENCALLS_H
#define ANF_LIB_DRIVER_HIDDENCALLS_H

#include "anf/IR/Module.h"

namespace anf {

/// If the passes left bad calls in `result`, and the file `input` has calls that the verifier
/// cannot check, gives an error about that file. Otherwise gives `failure`.
Error blameHiddenCall(Error failure, const Module &result, StringRef input);

} // namespace anf

#endif // ANF_LIB_DRIVER_HIDDENCALLS_H
