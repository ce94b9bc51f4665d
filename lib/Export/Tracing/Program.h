// The pure program that tracing builds, with all that is known of each of its values.
#ifndef ANF_LIB_EXPORT_TRACING_PROGRAM_H
#define ANF_LIB_EXPORT_TRACING_PROGRAM_H

#include "Formats/ONNX/Structured.h"

#include "anf/Ops/Fact.h"
#include "anf/Ops/Formula.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::tracing {

using onnx::refuse;
using onnx::take;

class Program {
public:
  explicit Program(Module &module);

  Module &module() const { return Nodes.module(); }
  Builder &nodes() { return Nodes; }
  FormulaBuilder &formulas() { return Formulas; }
  /// A graph that is valid from the start.
  Graph &createGraph();

  /// All tokens are one, since the order of the trace is the order of the effects.
  Value *constant(const Literal &literal);
  Value *truth(bool holds);
  /// Any value of the type, for a place that is never read.
  Value *filler(const Type &type);

  /// The program's copy of an operator of the model, with any attributes that `site` adds to it.
  Primitive &copyOf(const Primitive &original, const CNode &site);
  /// A node with no type yet, which `infer` must be given next.
  CNode &add(Primitive &primitive, ArrayRef<Value *> operands) {
    return *Nodes.apply(&primitive, operands);
  }
  /// The node, or its value if that is known. `recorded` makes up for a missing shape rule.
  Value *infer(CNode &node, const Type &recorded = {});
  Value *apply(StringRef opName, ArrayRef<Value *> operands);
  Value *item(Value *sequence, size_t index);
  /// Refuses if any formula so far has failed.
  Value *checked(Formula formula);

  // Conditions are booleans of rank 0.

  /// A number or a tensor of one element, as a tensor of rank 0.
  Value *single(Value *value);
  Value *isAmong(Value *number, int64_t first, int64_t second);
  Value *negation(Value *condition);
  Value *both(Value *first, Value *second);
  Value *either(Value *first, Value *second);
  std::optional<int64_t> integerIn(Value *value) const { return factOf(value).asInteger(); }

  /// What a tensor holds after a write that may or may not have reached it.
  Value *const unclear;
  /// Stands for the result of a node that was refused, and has no type.
  Value *const lost;

private:
  Fact factOf(Value *value) const;
  Value *settle(CNode &node, const Fact &fact);

  Builder Nodes;
  FormulaBuilder Formulas{Nodes};
  llvm::DenseMap<const Primitive *, Primitive *> Primitives;
  llvm::DenseMap<const Value *, Fact> Facts;
};

/// Whether an If or a Loop can hand on a value of this type.
inline bool isCarried(const Type &type) {
  return type.isTensor() || type.isScalar() || type.dynamicItem().isScalar();
}

/// The type that covers both.
inline Type joinTypes(const Type &first, const Type &second) {
  return Fact(first).join(second).type();
}

} // namespace anf::tracing

#endif // ANF_LIB_EXPORT_TRACING_PROGRAM_H
