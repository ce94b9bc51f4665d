// How the options of passes name a model's inputs.
#ifndef ANF_PASS_MODELINPUTS_H
#define ANF_PASS_MODELINPUTS_H

#include "anf/IR/Module.h"

namespace anf {

/// By its position, its whole name, or its name without the graph's.
Expected<Parameter *> findModelInput(const Module &module, StringRef name);

} // namespace anf

#endif // ANF_PASS_MODELINPUTS_H
