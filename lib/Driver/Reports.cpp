#include "Reports.h"

#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace anf {

void printTable(ArrayRef<TableRow> rows) {
  std::vector<size_t> widths(rows.front().size() - 1);
  for (const TableRow &row : rows)
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const TableRow &row : rows) {
    for (size_t column = 0; column < widths.size(); ++column)
      out << llvm::right_justify(row[column], widths[column] + 2);
    out << "  " << row.back() << "\n";
  }
  messages() << text << "\n";
}

std::string withCommas(uint64_t number) { return llvm::formatv("{0:N}", number); }

std::string signedChange(uint64_t before, uint64_t after) {
  if (before == after)
    return "";
  return after > before ? "+" + withCommas(after - before) : "-" + withCommas(before - after);
}

Error writeJSONReport(StringRef path, function_ref<void(llvm::json::OStream &)> writeAttributes) {
  auto write = [&](raw_ostream &out) -> Error {
    llvm::json::OStream json(out, /*IndentSize=*/2);
    json.object([&] { writeAttributes(json); });
    out << "\n";
    return Error::success();
  };
  return path.empty() ? write(messages()) : writeFile(path, write);
}

std::string validUTF8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

} // namespace anf
