// Turns the text of an --arg into the value of an input.
#ifndef ANF_TOOLS_RUN_ARGUMENTS_H
#define ANF_TOOLS_RUN_ARGUMENTS_H

#include "anf/IR/Module.h"

namespace anf {

/// A value for each of the model's inputs. Each text is `random`, the name of a .npy file or JSON,
/// which the input's type gives a meaning; or the name of a .npz file, which gives several inputs.
Expected<std::vector<Literal>> readInputs(const Module &module, ArrayRef<std::string> texts,
                                          bool restAreRandom, uint64_t seed);
} // namespace anf

#endif // ANF_TOOLS_RUN_ARGUMENTS_H
