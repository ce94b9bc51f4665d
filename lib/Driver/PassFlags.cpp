#include "PassFlags.h"

#include "anf/IR/Escape.h"

namespace anf {

namespace cl = llvm::cl;

static std::string describeWithOptions(const PassInfo &info) {
  std::string help = info.summary;
  std::unique_ptr<Pass> pass = info.create ? info.create() : nullptr;
  for (PassOption *option : pass ? pass->options() : ArrayRef<PassOption *>()) {
    help += ("\n  " + option->name()).str();
    if (!option->valueName().empty())
      help += ("=<" + option->valueName() + ">").str();
    help += (": " + option->help()).str();
    if (std::string initial = option->str(); !option->valueName().empty() && !initial.empty())
      help += " (default " + initial + ")";
  }
  return help;
}

void PassFlags::createFlag(StringRef flag, StringRef passName, std::string help,
                           StringRef valueName) {
  static cl::OptionCategory category(
      "Passes", "They run in the order given. Options follow an equals sign, as in\n"
                "--inline-partials=keep-partial-arms,budget=500");
  cl::list<std::string> &option = Flags.emplace_back(
      flag, cl::desc(Help.emplace_back(std::move(help))), cl::value_desc(valueName),
      cl::cat(category), cl::ZeroOrMore, passName.empty() ? cl::ValueRequired : cl::ValueOptional);
  option.setCallback(
      [this, passName](const std::string &text) { Requests.push_back({passName.str(), text}); });
}

Error PassFlags::create(const PassRegistry &registry) {
  createFlag("passes", "", "A pipeline, such as 'inline-partials,fixpoint(cse,dce)'", "pipeline");
  for (const PassInfo *info : registry.all()) {
    if (cl::getRegisteredOptions().count(info->name))
      return makeError("the pass " + quote(info->name) + " has the name of an option");
    createFlag(info->name, info->name, describeWithOptions(*info), "options");
  }
  return Error::success();
}

Error PassFlags::addTo(PassManager &manager) const {
  for (const Request &request : Requests)
    if (Error error = request.name.empty() ? manager.addPipeline(request.text)
                                           : manager.addPass(request.name, request.text))
      return error;
  return Error::success();
}

} // namespace anf
