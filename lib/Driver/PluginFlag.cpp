#include "anf/Driver/PluginFlag.h"

#include "TypedFlags.h"
#include "anf/Pass/Plugin.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/FileSystem.h"

namespace anf {

static constexpr StringRef PluginFlagName = "load-pass-plugin";

/// What is malformed here is left for the real parser to report.
static std::vector<std::string> requestedPlugins(int argc, const char *const *argv) {
  std::vector<std::string> paths;
  for (const TypedFlag &flag : typedFlags(argc, argv))
    if (flag.name == PluginFlagName && flag.value)
      paths.push_back(*flag.value);
  return paths;
}

Error loadRequestedPlugins(int argc, const char *const *argv, PassRegistry &registry) {
  namespace cl = llvm::cl;
  static cl::list<std::string> flag(PluginFlagName, cl::value_desc("file"), cl::cat(toolOptions()),
                                    cl::desc("Load a plugin's passes and operators"));
  nameTool(argv[0]);
  std::vector<std::string> loaded;
  for (const std::string &path : requestedPlugins(argc, argv)) {
    auto isSameFile = [&](const std::string &other) {
      return llvm::sys::fs::equivalent(path, other);
    };
    if (llvm::any_of(loaded, isSameFile))
      continue;
    ANF_CHECK(loadPlugin(path, registry));
    loaded.push_back(path);
  }
  return Error::success();
}

} // namespace anf
