// Reads MindIR, in every dialect from MindSpore 1.1 on.
#ifndef ANF_FORMATS_MINDIR_READER_H
#define ANF_FORMATS_MINDIR_READER_H

#include "anf/IR/Module.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

/// Names, attributes and weights stay views of `buffer`, which the module keeps. External data
/// is looked for beside the file that the buffer is named after. Errors name that file. The
/// result is not verified.
Expected<std::unique_ptr<Module>> readMindIR(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// Whether a file that starts with these bytes is for `readMindIR`, to read or to refuse, rather
/// than for a reader of text.
bool looksBinary(StringRef bytes);

} // namespace anf

#endif // ANF_FORMATS_MINDIR_READER_H
