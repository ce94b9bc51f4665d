// Writing and loading plugins: shared libraries that add passes and operators (docs/plugins.md).
#ifndef ANF_PASS_PLUGIN_H
#define ANF_PASS_PLUGIN_H

#include "anf/Ops/Declaration.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Version.h"

namespace anf {

/// What a plugin offers. An analysis needs no registration (see AnalysisCache).
class PluginRegistry : public PassRegistry {
public:
  /// Describes a custom operator to every pass and to the interpreter (see `registerOp`).
  void addOperator(OpInfo info) { Operators.push_back(std::move(info)); }
  ArrayRef<OpInfo> operators() const { return Operators; }

private:
  std::vector<OpInfo> Operators;
};

/// Adds a plugin's passes to `registry`, and its operators to the table of the process. The file's
/// version is checked before any of its code runs. Errors name the file, and what was registered
/// ahead of one stays.
///
/// A plugin is never unloaded, and may be loaded again into another registry. The program must be
/// linked with CMake's `anf_enable_plugins`, and no other thread may be using the library.
Error loadPlugin(StringRef path, PassRegistry &registry);

} // namespace anf

/// Precedes the version, so that the loader finds it in the file.
#define ANF_PLUGIN_STAMP "This is a plugin for "

/// The entry point, once in each plugin and outside any namespace:
///
///   ANF_PLUGIN(registry) { registry.addRewrite(...); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a parameter.
#define ANF_PLUGIN(registry)                                                                       \
  extern "C" [[gnu::visibility("default")]] const char anfPluginVersion[] =                        \
      ANF_PLUGIN_STAMP ANF_PLUGIN_ABI;                                                             \
  extern "C" [[gnu::visibility("default")]] void anfRegisterPlugin(::anf::PluginRegistry &registry)
// NOLINTEND(bugprone-macro-parentheses)

#endif // ANF_PASS_PLUGIN_H
