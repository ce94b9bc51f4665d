#include "PassFlags.h"

#include "anf/Support/Escape.h"
#include "anf/Support/Tool.h"

namespace anf {

namespace cl = llvm::cl;

std::string spellFlag(StringRef name) { return (name.size() == 1 ? "-" : "--") + name.str(); }

cl::list<std::string> &PassFlags::createFlag(StringRef flag, StringRef passName) {
  cl::list<std::string> &option = Flags.emplace_back(flag, cl::cat(toolOptions()), cl::ZeroOrMore);
  option.setCallback(
      [this, passName](const std::string &text) { Requests.push_back({passName.str(), text}); });
  return option;
}

Error PassFlags::create(const PassRegistry &registry) {
  cl::list<std::string> &pipeline = createFlag("passes", "");
  pipeline.setValueStr("pipeline");
  pipeline.setDescription("Run a pipeline, such as 'inline-partials,fixpoint(cse,dce)'");
  for (const PassInfo *info : registry.all()) {
    if (cl::getRegisteredOptions().count(info->name))
      return makeError("the pass " + quote(info->name) + " has the name of an option");
    cl::list<std::string> &flag = createFlag(info->name, info->name);
    flag.setValueExpectedFlag(cl::ValueOptional);
    // LLVM's layout has no place for the options of a pass, so they get a list of our own.
    flag.setHiddenFlag(cl::Hidden);
  }
  Help = "\n" + describePasses(registry, /*asFlags=*/true) +
         "\nPasses run in the order given. Their options follow an equals sign, as in\n"
         "--inline-partials=keep-partial-arms,budget=500\n";
  cl::extrahelp appended(Help);
  return Error::success();
}

Error PassFlags::addTo(PassManager &manager) const {
  for (const Request &request : Requests)
    ANF_CHECK(request.name.empty() ? manager.addPipeline(request.text)
                                   : manager.addPass(request.name, request.text));
  return Error::success();
}

} // namespace anf
