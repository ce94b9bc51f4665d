#include "anf/Pass/ModelInputs.h"

#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

Expected<Parameter *> findModelInput(const Module &module, StringRef name) {
  ArrayRef<Parameter *> inputs = module.main().parameters();
  SmallVector<StringRef> names;
  for (Parameter *input : inputs) {
    auto [first, rest] = input->name().split(':');
    names.push_back(rest.empty() ? first : rest);
    if (name == input->name() || name == names.back())
      return input;
  }
  if (unsigned position = 0; !name.getAsInteger(10, position) && position < inputs.size())
    return inputs[position];
  return makeError("the model has no input " + quote(name) + "; its inputs are " +
                   (names.empty() ? "none" : escape(llvm::join(names, ", "))));
}

} // namespace anf
