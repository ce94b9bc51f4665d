#include "anf/Driver/PluginFlag.h"

#include "anf/File/Tool.h"
#include "anf/Pass/Plugin.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/StringSaver.h"

namespace anf {

static constexpr StringRef PluginFlagName = "load-pass-plugin";

/// What is malformed here is left for the real parser to report.
static std::vector<std::string> requestedPlugins(int argc, const char *const *argv) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> args(argv + 1, argv + argc);
  llvm::cl::ExpandResponseFiles(saver, llvm::cl::TokenizeGNUCommandLine, args);

  std::vector<std::string> paths;
  for (size_t index = 0; index < args.size() && StringRef(args[index]) != "--"; ++index) {
    StringRef arg = args[index];
    if (!(arg.consume_front("--") || arg.consume_front("-")) || !arg.consume_front(PluginFlagName))
      continue;
    if (arg.consume_front("="))
      paths.push_back(arg.str());
    else if (arg.empty() && index + 1 < args.size())
      paths.emplace_back(args[++index]);
  }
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
    if (Error error = loadPlugin(path, registry))
      return error;
    loaded.push_back(path);
  }
  return Error::success();
}

} // namespace anf
