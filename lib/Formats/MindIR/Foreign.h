#ifndef ANF_LIB_FORMATS_MINDIR_FOREIGN_H
#define ANF_LIB_FORMATS_MINDIR_FOREIGN_H

#include "anf/Support/LLVM.h"

namespace anf::mindir {

/// What the file is, if its first bytes show that it is no readable MindIR; otherwise null.
const char *describeForeignFile(StringRef bytes);

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_FOREIGN_H
