// anf-opt as a function, so that a team can build its own with more passes.
#ifndef ANF_DRIVER_OPTMAIN_H
#define ANF_DRIVER_OPTMAIN_H

#include "anf/Pass/PassRegistry.h"

namespace anf {

/// Parses the command line, runs the passes that it names, and returns the exit code. Call it
/// once, from `main`.
int optMain(int argc, const char *const *argv, PassRegistry &registry);

} // namespace anf

#endif // ANF_DRIVER_OPTMAIN_H
