#include "PassFlags.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

/// The words whose conditions hold.
static std::string among(std::initializer_list<std::pair<bool, StringRef>> words) {
  SmallVector<StringRef> held;
  for (auto [holds, word] : words)
    if (holds)
      held.push_back(word);
  return llvm::join(held, ", ");
}

void listOperators(raw_ostream &out) {
  out << "| Operator | Inputs | Options | Has | Effects |\n|---|---|---|---|---|\n";
  for (const OpInfo *op : allOps()) {
    out << "| " << op->name;
    for (const std::string &spelling : op->spellings)
      out << ", " << spelling;
    out << " | " << (op->numInputs == OpInfo::AnyNumber ? "" : std::to_string(op->numInputs))
        << " | ";
    llvm::interleaveComma(op->options, out, [&](const OptionInfo &option) {
      std::string text =
          option.name + (option.defaultValue ? "=" + toString(*option.defaultValue) : "");
      out << (option.operandSince == OptionInfo::Never ? "{" + text + "}" : text);
    });
    Effects effects = op->effects;
    std::string writes = "writes";
    for (unsigned operand : op->writtenOperands)
      writes += " " + std::to_string(operand);
    if (!op->writesOnlyIf.empty())
      writes += " if " + op->writesOnlyIf;
    out << " | "
        << among({{op->shapeRule, "shape"}, {op->kernel, "kernel"}, {op->gradient, "gradient"}})
        << " | "
        << among({{effects.has(Effects::Writes), writes},
                  {op->has(OpInfo::MayAlias), op->has(OpInfo::View) ? "view" : "may alias"},
                  {effects.has(Effects::IO), "I/O"},
                  {effects.has(Effects::Random), "random"},
                  {effects.has(Effects::Communicates), "collective"},
                  {effects.has(Effects::Checks), "checks"},
                  {effects.has(Effects::Unknown), "unknown"}})
        << " |\n";
  }
}

} // namespace anf
