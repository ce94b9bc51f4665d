// The flags on a command line, looked at before LLVM parses it.
#ifndef ANF_LIB_DRIVER_TYPEDFLAGS_H
#define ANF_LIB_DRIVER_TYPEDFLAGS_H

#include "anf/Pass/PassRegistry.h"

namespace anf {

struct TypedFlag {
  /// Without dashes.
  std::string name;
  std::optional<std::string> value;
};

/// Expands response files, and leaves out positional arguments. A flag that is not registered is
/// taken to have no separate value.
std::vector<TypedFlag> typedFlags(int argc, const char *const *argv);

/// Fails, with a suggestion, on a flag that is not registered. LLVM's parser would suggest a flag
/// however unlike it is, and would take `--opt-bisect` for `-o` in a group of letters.
Error checkFlagsExist(ArrayRef<TypedFlag> flags, const PassRegistry &registry);

} // namespace anf

#endif // ANF_LIB_DRIVER_TYPEDFLAGS_H
