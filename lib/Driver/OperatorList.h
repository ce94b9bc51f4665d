// --list-operators.
#ifndef ANF_LIB_DRIVER_OPERATORLIST_H
#define ANF_LIB_DRIVER_OPERATORLIST_H

#include "anf/Support/LLVM.h"

namespace anf {

/// A Markdown table of all that is known of each operator, a plugin's too.
void listOperators(raw_ostream &out);

} // namespace anf

#endif // ANF_LIB_DRIVER_OPERATORLIST_H
