// Builds tensor arithmetic as it is written, in the module's dialect and with inferred types.
//
//   Formula slope = 1 - y * y;
//   Formula rows = formulas.op("ReduceSum", {slope}, {{"axis", 1}});
#ifndef ANF_OPS_FORMULA_H
#define ANF_OPS_FORMULA_H

#include "anf/Ops/Options.h"

namespace anf {

class FormulaBuilder;

/// A value, and the builder to which operators on it go.
class Formula {
public:
  Formula(FormulaBuilder &builder, Value *value) : Owner(&builder), Held(value) {}

  FormulaBuilder &builder() const { return *Owner; }
  Value *value() const { return Held; }
  Type type() const { return Held->type().withoutRefKey(); }
  DType dtype() const;
  /// Dimensions may be unknown. An unknown rank is a failure.
  Shape shape() const;
  int64_t rank() const { return static_cast<int64_t>(shape().size()); }

  /// An operator of which this is the only input.
  Formula apply(StringRef opName, ArrayRef<Attribute> options = {}) const;
  /// A number as a tensor of rank 0, of this element type.
  Formula number(double value) const;
  /// 1 where a comparison such as "Less" holds and 0 elsewhere, in this element type.
  Formula mask(StringRef comparison, Formula other) const;
  Formula mask(StringRef comparison, double other) const { return mask(comparison, number(other)); }

  // These build nothing where they would change nothing.

  /// Also makes a tensor of a scalar.
  Formula castTo(DType dtype) const;
  /// No axes means none.
  Formula sum(ArrayRef<int64_t> axes, bool keepDims) const;
  /// At most one dimension is unknown.
  Formula reshape(ArrayRef<int64_t> shape) const;
  Formula reshapeLike(Formula model) const;
  Formula broadcastLike(Formula model) const;
  /// A tensor of this type and shape with one value throughout.
  Formula filled(double value) const;

  Formula item(int64_t index) const;
  /// The size of a dimension, as a scalar.
  Formula dim(int64_t axis) const;

private:
  FormulaBuilder *Owner;
  Value *Held;
};

Formula operator+(Formula a, Formula b);
Formula operator-(Formula a, Formula b);
Formula operator*(Formula a, Formula b);
Formula operator/(Formula a, Formula b);
inline Formula operator-(Formula a) { return a.apply("Neg"); }
inline Formula operator+(Formula a, double b) { return a + a.number(b); }
inline Formula operator-(Formula a, double b) { return a - a.number(b); }
inline Formula operator*(Formula a, double b) { return a * a.number(b); }
inline Formula operator/(Formula a, double b) { return a / a.number(b); }
inline Formula operator-(double a, Formula b) { return b.number(a) - b; }
inline Formula operator/(double a, Formula b) { return b.number(a) / b; }

/// The first failure is kept for `takeError`, so that formulas need no checks. What is built
/// after it is meaningless.
class FormulaBuilder {
public:
  explicit FormulaBuilder(Builder &builder) : Nodes(builder) {}

  Builder &nodes() const { return Nodes; }
  Formula of(Value *value) { return {*this, value}; }
  Formula constant(const Literal &value) { return of(Nodes.constant(value)); }
  Formula tuple(ArrayRef<Formula> elements);

  /// As `buildOp`. `computed` gives the first options, which must be operands.
  Formula op(StringRef opName, ArrayRef<Formula> inputs, ArrayRef<Attribute> options = {},
             ArrayRef<Formula> computed = {});
  /// The operator of `node`, with its other operands, but these first.
  Formula repeat(const CNode &node, ArrayRef<Formula> inputs);

  void fail(const Twine &reason);
  Error takeError();

private:
  Formula withInferredType(CNode &node);

  Builder &Nodes;
  std::optional<std::string> Failure;
};

} // namespace anf

#endif // ANF_OPS_FORMULA_H
