// Help with a mistyped name.
#ifndef ANF_SUPPORT_SUGGEST_H
#define ANF_SUPPORT_SUGGEST_H

#include "anf/Support/LLVM.h"

namespace anf {

/// The end of a message: `; did you mean 'x'?` for the nearest of `names`, or nothing if none is
/// near. Of equally near names, the first wins.
std::string suggest(StringRef typed, ArrayRef<StringRef> names);

} // namespace anf

#endif // ANF_SUPPORT_SUGGEST_H
