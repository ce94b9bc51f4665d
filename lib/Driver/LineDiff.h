#ifndef ANF_LIB_DRIVER_LINEDIFF_H
#define ANF_LIB_DRIVER_LINEDIFF_H

#include "anf/Support/LLVM.h"

namespace anf {

/// Prints the hunks of a unified diff of two printed models, each headed by the graph it is in.
/// It takes n log n time, and for that may print more lines than the least possible.
void printLineDiff(StringRef before, StringRef after, raw_ostream &out);

} // namespace anf

#endif // ANF_LIB_DRIVER_LINEDIFF_H
