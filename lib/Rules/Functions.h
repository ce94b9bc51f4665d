// The functions and the infix operators that rules compute with.
#ifndef ANF_LIB_RULES_FUNCTIONS_H
#define ANF_LIB_RULES_FUNCTIONS_H

#include "Sizes.h"
#include "Terms.h"

#include "anf/IR/Module.h"

namespace anf::rules {

/// Asking for what an argument is not, or is not known to be, gives an error, and the rule then
/// does not apply.
struct Arguments {
  Expected<Literal> literal(size_t index) const;
  Expected<bool> flag(size_t index) const;
  Expected<int64_t> integer(size_t index) const;
  Expected<Shape> integers(size_t index) const;
  Expected<std::vector<Literal>> elements(size_t index) const;
  /// A number counts as a tensor of rank 0.
  Expected<Tensor> tensor(size_t index) const;
  /// Of a tensor or a number, or the element type that the argument is.
  Expected<DType> dtype(size_t index) const;
  /// Its dimensions may be unknown.
  Expected<Shape> shape(size_t index) const;
  /// A node that applies this operator.
  Expected<CNode *> node(size_t index, StringRef opName) const;

  ArrayRef<Term> terms;
  Sizes &sizes;
  const ModelInfo &dialect;
};

struct Function {
  static constexpr unsigned AnyArity = ~0U;
  StringRef name;
  unsigned arity;
  /// Null for `and` and `or`, which need not look at both sides.
  Expected<Literal> (*run)(const Arguments &);
};

const Function *findFunction(StringRef name);
SmallVector<StringRef> functionNames();

} // namespace anf::rules

#endif // ANF_LIB_RULES_FUNCTIONS_H
