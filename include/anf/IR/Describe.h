// Names values in messages.
#ifndef ANF_IR_DESCRIBE_H
#define ANF_IR_DESCRIBE_H

#include "anf/IR/Value.h"

#include <stdexcept>

namespace anf {

/// Such as `Add of layer 'Default/Add-op0' (node 'f:sum' in graph 'f')`. Long names are shortened.
std::string describe(const Value &value);

/// What `reportMisuse` throws. The pass manager makes it the error of the pass.
struct Misuse final : std::logic_error {
  Misuse(const Value &where, const Twine &mistake)
      : logic_error((describe(where) + ": " + mistake).str()), where(&where) {}
  const Value *where;
};

} // namespace anf

#endif // ANF_IR_DESCRIBE_H
