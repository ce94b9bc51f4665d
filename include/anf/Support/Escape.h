// Text from a model is arbitrary bytes. These make it safe to show.
#ifndef ANF_SUPPORT_ESCAPE_H
#define ANF_SUPPORT_ESCAPE_H

#include "anf/Support/LLVM.h"

#include <string>

namespace anf {

/// Keeps printable UTF-8, puts a backslash before `\` and `"`, and writes every other byte as
/// `\xNN`, so that the text cannot steer a terminal.
std::string escape(StringRef text);

/// The escaped text in single quotes, shortened if it is very long. For messages.
std::string quote(StringRef text);

} // namespace anf

#endif // ANF_SUPPORT_ESCAPE_H
