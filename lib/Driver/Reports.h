// The two forms of a report: a table for people, and JSON for programs.
#ifndef ANF_LIB_DRIVER_REPORTS_H
#define ANF_LIB_DRIVER_REPORTS_H

#include "anf/Support/LLVM.h"

#include "llvm/Support/JSON.h"

namespace anf {

using TableRow = std::vector<std::string>;

/// Prints to standard error. The last cell of a row is its label, so that labels of any length
/// leave the figures before them aligned.
void printTable(ArrayRef<TableRow> rows);

/// Such as `1,234,567`.
std::string withCommas(uint64_t number);
/// Such as `+12` or `-1,000`; empty for no change.
std::string signedChange(uint64_t before, uint64_t after);

/// Writes one object, to standard error if `path` is empty.
Error writeJSONReport(StringRef path, function_ref<void(llvm::json::OStream &)> writeAttributes);
/// JSON holds only valid UTF-8.
std::string validUTF8(StringRef text);

} // namespace anf

#endif // ANF_LIB_DRIVER_REPORTS_H
