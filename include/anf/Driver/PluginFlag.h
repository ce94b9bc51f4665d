// The --load-pass-plugin flag.
#ifndef ANF_DRIVER_PLUGINFLAG_H
#define ANF_DRIVER_PLUGINFLAG_H

#include "anf/Pass/PassRegistry.h"

namespace anf {

/// Declares the flag, and loads each plugin that the command line names, once. Call it before
/// `parseCommandLine`, so that the plugins' passes can be flags too.
Error loadRequestedPlugins(int argc, const char *const *argv, PassRegistry &registry);

/// For a tool that runs no passes, and wants the plugins' operators.
inline Error loadRequestedPlugins(int argc, const char *const *argv) {
  PassRegistry unused;
  return loadRequestedPlugins(argc, argv, unused);
}

} // namespace anf

#endif // ANF_DRIVER_PLUGINFLAG_H
