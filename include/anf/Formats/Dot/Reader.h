// Reads the Graphviz dumps that MindSpore writes under `save_graphs` (docs/pictures.md).
#ifndef ANF_FORMATS_DOT_READER_H
#define ANF_FORMATS_DOT_READER_H

#include "anf/IR/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

/// What to tell whoever reads a dump.
inline constexpr llvm::StringLiteral DotDumpLimits =
    "a Graphviz dump has no types, weight data, graph flags or scopes, and only the printed digits "
    "of numbers; passes work on it, but MindSpore cannot run the result";

/// Whether this is text with a line that opens a `digraph`, near its start.
bool looksLikeDot(StringRef contents);

/// An error starts with `file:line: `. The result is not verified, and does not point into `text`.
Expected<std::unique_ptr<Module>> readDotDump(llvm::MemoryBufferRef text);

} // namespace anf

#endif // ANF_FORMATS_DOT_READER_H
