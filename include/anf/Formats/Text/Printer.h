// Writes the `.anf` text form (docs/text-format.md).
#ifndef ANF_FORMATS_TEXT_PRINTER_H
#define ANF_FORMATS_TEXT_PRINTER_H

#include "anf/IR/Module.h"

namespace anf {

struct PrintOptions {
  /// Leaves out the header, scopes, hints and large data, and writes constants and operators
  /// where they are used. Otherwise the text holds everything that a file holds.
  bool brief = false;
  /// Prints just the graphs that this accepts. Such text is for reading, and may not parse.
  function_ref<bool(const Graph &)> onlyGraphs = nullptr;
};

void printText(const Module &module, raw_ostream &stream, const PrintOptions &options = {});

/// One literal in brief form.
std::string toString(const Literal &literal);

} // namespace anf

#endif // ANF_FORMATS_TEXT_PRINTER_H
