// Spells a literal for messages in a build that has no Text library, whose definition wins.
#include "anf/IR/Escape.h"
#include "anf/Text/Printer.h"

namespace anf {

[[gnu::weak]] std::string toString(const Literal &literal) {
  if (std::optional<double> real = literal.asFloat())
    return std::to_string(*real);
  if (std::optional<int64_t> integer = literal.asInteger())
    return std::to_string(*integer);
  return literal.asString() ? quote(literal.text()) : literal.type().str();
}

} // namespace anf
