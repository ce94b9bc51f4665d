#include "anf/Ops/Division.h"

#include "anf/Ops/Elements.h"

namespace anf {

bool dividesSafely(const OpInfo &info, const Literal *divisor) {
  const Tensor *tensor = divisor ? divisor->asTensor() : nullptr;
  // -1 would overflow on the least integer.
  return info.has(OpInfo::CannotFailOnFloats) && info.has(OpInfo::Elementwise) && tensor &&
         isInteger(tensor->dtype()) && tensor->numElements() == 1 &&
         readIntegers(*tensor).front() > 0;
}

} // namespace anf
