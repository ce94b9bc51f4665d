// What the parts of a rule stand for, once it has matched.
#ifndef ANF_LIB_RULES_TERMS_H
#define ANF_LIB_RULES_TERMS_H

#include "anf/IR/Nodes.h"

namespace anf::rules {

/// A value of the model, a constant, both, or a run of values.
struct Term {
  Value *value = nullptr;
  std::optional<Literal> literal;
  std::optional<SmallVector<Value *, 0>> run;

  bool isSet() const { return value || literal || run; }
};

/// What is behind any Loads and Depends.
Value *seenThrough(Value *value);
/// The content of a constant, or of a small MakeTuple of them.
std::optional<Literal> constantIn(Value *value);
/// A number or a boolean, or a tensor of rank 0 that holds one.
std::optional<double> numberIn(const Literal &literal);

/// Stands for a size that is known only when the model runs. Equal symbols are equal sizes, and
/// others may be.
inline bool isSymbol(const Literal &literal) { return literal.kind() == Literal::Kind::Opaque; }
bool holdsSymbol(const Literal &literal);

/// Compares numbers by value and sign, whatever their types. None if a symbol leaves it open.
std::optional<bool> areEqual(const Literal &left, const Literal &right);
/// The same for literals that `areEqual`.
uint64_t hashByValue(const Literal &literal);

} // namespace anf::rules

#endif // ANF_LIB_RULES_TERMS_H
