#ifndef ANF_LIB_FILE_MINDIRFILE_H
#define ANF_LIB_FILE_MINDIRFILE_H

#include "anf/IR/Module.h"

namespace anf {

/// Writes the model, and beside it the data file of its External weights, all or nothing.
Error writeMindIRFile(const Module &module, StringRef path);

} // namespace anf

#endif // ANF_LIB_FILE_MINDIRFILE_H
