// Reads the `.anf` text form (docs/text-format.md).
#ifndef ANF_FORMATS_TEXT_PARSER_H
#define ANF_FORMATS_TEXT_PARSER_H

#include "anf/IR/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

/// An error starts with `file:line:column: `, and shows the line with a caret. The result is not
/// verified, and does not point into `text`.
Expected<std::unique_ptr<Module>> parseText(llvm::MemoryBufferRef text);

} // namespace anf

#endif // ANF_FORMATS_TEXT_PARSER_H
