// Turns the text of an --arg into the value of an input.
#ifndef ANF_TOOLS_RUN_ARGUMENTS_H
#define ANF_TOOLS_RUN_ARGUMENTS_H

#include "anf/IR/Module.h"

namespace anf {

/// `text` is `random`, the name of a .npy file, or JSON, which the input's type gives a meaning.
Expected<Literal> parseArgument(StringRef text, const Parameter &input, uint64_t seed);

} // namespace anf

#endif // ANF_TOOLS_RUN_ARGUMENTS_H
