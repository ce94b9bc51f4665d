#include "Terms.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"

#include <cmath>

namespace anf::rules {

Value *seenThrough(Value *value) {
  bool handsOn = asBuiltin(value, Builtin::Load) || asBuiltin(value, Builtin::Depend);
  return handsOn ? lookThrough(value, {.loads = true}).target : value;
}

std::optional<Literal> constantIn(Value *value) {
  std::optional<Literal> literal = spelledLiteral(seenThrough(value));
  // What a file holds and we do not model must not pass for a symbol.
  return literal && holdsSymbol(*literal) ? std::nullopt : literal;
}

/// A tensor of rank 0 as its element; anything else as it is.
static Literal unwrapped(const Literal &literal) {
  const Tensor *tensor = literal.asTensor();
  bool isNumber = tensor && tensor->shape().empty() && tensor->extra().empty() &&
                  !llvm::errorToBool(toTensor(literal).takeError());
  return isNumber ? scalarAt(*tensor, 0) : literal;
}

std::optional<double> numberIn(const Literal &literal) {
  Literal number = unwrapped(literal);
  if (std::optional<int64_t> integer = number.asInteger())
    return static_cast<double>(*integer);
  if (std::optional<bool> flag = number.asBool())
    return *flag;
  return number.asFloat();
}

bool holdsSymbol(const Literal &literal) {
  return isSymbol(literal) || llvm::any_of(literal.elements(), holdsSymbol);
}

std::optional<bool> areEqual(const Literal &left, const Literal &right) {
  if (isSymbol(left) || isSymbol(right))
    return left == right ? std::optional(true) : std::nullopt;
  if (left.isSequence() && right.isSequence()) {
    if (left.elements().size() != right.elements().size())
      return false;
    std::optional<bool> result = true;
    for (auto [first, second] : llvm::zip(left.elements(), right.elements()))
      if (std::optional<bool> same = areEqual(first, second); !same)
        result.reset();
      else if (!*same)
        return false;
    return result;
  }
  std::optional<double> first = numberIn(left), second = numberIn(right);
  if (!first || !second)
    return left == right;
  // A double does not hold every integer.
  if (auto a = unwrapped(left).asInteger(), b = unwrapped(right).asInteger(); a && b)
    return a == b;
  return *first == *second && std::signbit(*first) == std::signbit(*second);
}

uint64_t hashByValue(const Literal &literal) {
  if (std::optional<double> number = numberIn(literal))
    return llvm::hash_value(llvm::bit_cast<uint64_t>(*number));
  // The data of a tensor may be large.
  llvm::hash_code hash = llvm::hash_value(literal.text());
  for (const Literal &element : literal.elements())
    hash = llvm::hash_combine(hash, hashByValue(element));
  return hash;
}

} // namespace anf::rules
