#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

namespace anf {

/// The length of the printable character that starts `text`, or 0.
static size_t printableLength(StringRef text) {
  if (llvm::isASCII(text.front()))
    return llvm::isPrint(text.front()) ? 1 : 0;
  const llvm::UTF8 *cursor = text.bytes_begin();
  llvm::UTF32 codePoint = 0;
  if (llvm::convertUTF8Sequence(&cursor, text.bytes_end(), &codePoint, llvm::strictConversion) !=
      llvm::conversionOK)
    return 0;
  bool printable = llvm::sys::unicode::isPrintable(static_cast<int>(codePoint));
  return printable ? cursor - text.bytes_begin() : 0;
}

std::string escape(StringRef text) {
  std::string result;
  while (!text.empty()) {
    size_t length = printableLength(text);
    if (length == 0) {
      result += "\\x" + llvm::toHex(text.take_front());
      length = 1;
    } else {
      if (text.front() == '\\' || text.front() == '"')
        result += '\\';
      result += text.take_front(length);
    }
    text = text.drop_front(length);
  }
  return result;
}

std::string quote(StringRef text) {
  constexpr size_t longest = 200;
  return "'" + escape(text.take_front(longest)) + (text.size() > longest ? "...'" : "'");
}

} // namespace anf
