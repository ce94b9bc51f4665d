// The passes, as --help and --list-passes show them.
#include "PassFlags.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

/// Writes `text` in a column beside `label`, broken after spaces and commas.
static void printBeside(raw_ostream &out, StringRef label, StringRef text) {
  constexpr size_t indent = 34, width = 100 - indent;
  out << label;
  if (label.size() + 2 > indent)
    (out << "\n").indent(indent);
  else
    out.indent(indent - label.size());
  while (text.size() > width) {
    size_t end = text.find_last_of(" ,", width);
    if (end == StringRef::npos)
      break;
    (out << text.take_front(end + 1).rtrim() << "\n").indent(indent);
    text = text.drop_front(end + 1).ltrim();
  }
  out << text << "\n";
}

static std::string summaryWithTraits(const PassInfo &info) {
  SmallVector<StringRef> traits;
  if (info.has(PassInfo::ChangesInterface))
    traits.push_back("changes the interface");
  if (info.has(PassInfo::FreezesWeights))
    traits.push_back("freezes weights");
  if (info.has(PassInfo::Lowers))
    traits.push_back("lowers");
  return traits.empty() ? info.summary : info.summary + " [" + llvm::join(traits, ", ") + "]";
}

static void printPassOption(raw_ostream &out, const PassOption &option) {
  std::string label = "      " + option.name().str(), help = option.help().str();
  if (!option.valueName().empty())
    label += "=<" + option.valueName().str() + ">";
  if (std::string initial = option.str(); !initial.empty() && initial != "false")
    help += " (default " + initial + ")";
  printBeside(out, label, help);
}

std::string describePasses(const PassRegistry &registry, bool asFlags) {
  std::string passes, pipelines;
  llvm::raw_string_ostream passList(passes), pipelineList(pipelines);
  for (const PassInfo *info : registry.all()) {
    std::string label = "  " + (asFlags ? spellFlag(info->name) : info->name);
    printBeside(info->create ? passList : pipelineList, label, summaryWithTraits(*info));
    if (!info->create) {
      printBeside(pipelineList, "", "= " + info->pipeline);
      continue;
    }
    std::unique_ptr<Pass> pass = info->create();
    for (PassOption *option : pass->options())
      printPassOption(passList, *option);
  }
  return "Passes:\n\n" + passes + (pipelines.empty() ? "" : "\nPipelines:\n\n" + pipelines);
}

} // namespace anf
