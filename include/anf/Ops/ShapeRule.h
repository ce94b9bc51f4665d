// Inferring the result of one operator from what is known of its operands.
//
//   Expected<Fact> inferRowSums(ShapeCall &call) {
//     ANF_TRY(input, call.rankedType(0));
//     return Fact::tensor(input.dtype(), input.shape().take_front(1));
//   }
//
// Asking for something that is not known gives a NotKnown error. A rule just passes it on, and its
// result is then the last that it gave to `fallBackTo`.
#ifndef ANF_OPS_SHAPERULE_H
#define ANF_OPS_SHAPERULE_H

#include "anf/Ops/Fact.h"
#include "anf/Ops/Kernel.h"

namespace anf {

/// Options are read as a kernel reads them.
class ShapeCall : public OpCall {
public:
  /// Integers, of which some may be unknown.
  using Sizes = SmallVector<std::optional<int64_t>, 4>;

  /// There are at least `OpInfo::numInputs`.
  ArrayRef<Fact> facts() const { return Facts; }
  const Fact &fact(unsigned index) const { return Facts[index]; }
  /// The type of an operand that is a tensor of booleans, integers or floats, or a number as one
  /// of rank 0. It has no key of a weight.
  Expected<Type> tensorType(unsigned index) const;
  /// Likewise for a value inside an operand, or in an option.
  static Expected<Type> tensorTypeOf(const Fact &fact);
  /// Like `tensorType`, but the rank must be known.
  Expected<Type> rankedType(unsigned index) const;

  /// The operand, else the attribute, else the default; not decoded.
  Expected<Fact> optionFact(StringRef name) const;
  /// Unlike a kernel's, this may be any element type, such as a complex one.
  Expected<DType> dtype(StringRef name, DType fallback) const;
  /// Like `integers`, but only their number must be known.
  Expected<Sizes> sizes(StringRef name) const;

  void fallBackTo(Fact fact) { Fallback = std::move(fact); }
  /// For an operator that only copies the elements of its first operand about: `result`, with
  /// those of its elements that come from known ones.
  Fact withCopiedElements(const Fact &result) const;

private:
  friend Expected<Fact> inferOperator(const CNode &, ArrayRef<Fact>, const OpInfo &);
  ShapeCall(const CNode &node, ArrayRef<Fact> facts, ArrayRef<Literal> values, const OpInfo &info)
      : OpCall(node, values, &info), Facts(facts) {}

  ArrayRef<Fact> Facts;
  Fact Fallback;
};

/// Applies the operator's rule to `operands`, which leave out the node's tokens, and computes the
/// value too if it is small and they are all known. The result says nothing if there is no rule
/// for these operands. An error names the operator, but not the node.
Expected<Fact> inferOperator(const CNode &node, ArrayRef<Fact> operands, const OpInfo &info);

} // namespace anf

#endif // ANF_OPS_SHAPERULE_H
