#include "anf/Pass/Plugin.h"

#include "ScriptPlugins.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <dlfcn.h>
#include <link.h>

namespace anf {

/// The dynamic linker crashes on an unfinished copy. The table of sections is what comes last.
static bool isCutShort(StringRef file) {
  ElfW(Ehdr) header;
  if (file.size() < sizeof header || !startsWith(file, ELFMAG))
    return false;
  std::memcpy(&header, file.data(), sizeof header);
  return header.e_shoff + size_t(header.e_shnum) * header.e_shentsize > file.size();
}

/// Reads the file rather than calling it: a plugin for another release may not link, or may crash
/// in its static constructors.
static Error checkPluginFile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  if (isCutShort((*file)->getBuffer()))
    return makeError("the file is cut short");
  StringRef version = (*file)->getBuffer().split(ANF_PLUGIN_STAMP).second.split('\0').first;
  if (version.empty())
    return makeError("it is not a shared library with an ANF_PLUGIN entry point");
  if (version != ANF_PLUGIN_ABI)
    return makeError("it was built for " + escape(version.take_front(80)) +
                     ", and this is " ANF_PLUGIN_ABI "; build it again");
  return Error::success();
}

/// The dynamic linker's complaint, without the path that it starts with.
static Error lastLinkerError(StringRef path) {
  StringRef message = dlerror();
  message.consume_front((path + ": ").str());
  if (message.consume_front("undefined symbol: "))
    return makeError("it needs " + quote(llvm::demangle(message.str())) +
                     ", which this program does not export");
  return makeError(escape(message));
}

static Error (*ScriptLoader)(StringRef, PassRegistry &) = nullptr;

void setScriptLoader(Error (*load)(StringRef, PassRegistry &)) { ScriptLoader = load; }

static Error openPlugin(StringRef given, PassRegistry &registry) {
  // For a name without a slash, dlopen would search the system's folders.
  llvm::SmallString<256> path;
  if (std::error_code code = llvm::sys::fs::real_path(given, path))
    return llvm::errorCodeToError(code);
  if (!llvm::sys::fs::is_regular_file(path))
    return makeError("it is not a file");
  if (endsWith(given, ".py") && ScriptLoader)
    return ScriptLoader(path, registry);
  if (endsWith(given, ".py"))
    return makeError("a plugin in Python needs the tools that pip installs");
  ANF_CHECK(checkPluginFile(path));

  // Unlike LLVM's loader, this finds a missing symbol now rather than in the middle of a pass, and
  // keeps the names of one plugin from another.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "anfRegisterPlugin") : nullptr;
  if (!entry)
    return lastLinkerError(path);

  PluginRegistry offered;
  reinterpret_cast<void (*)(PluginRegistry &)>(entry)(offered);
  ANF_CHECK(offered.takeErrors());

  static llvm::SmallPtrSet<void *, 4> haveOperatorsRegistered;
  if (!haveOperatorsRegistered.count(library))
    for (const OpInfo &info : offered.operators())
      ANF_CHECK(registerOp(info));
  haveOperatorsRegistered.insert(library);

  for (const PassInfo *info : offered.all())
    registry.add(*info);
  return registry.takeErrors();
}

Error loadPlugin(StringRef path, PassRegistry &registry) {
  // Earlier mistakes are not this plugin's.
  ANF_CHECK(registry.takeErrors());
  return withContext("cannot load the plugin " + quote(path), openPlugin(path, registry));
}

} // namespace anf
