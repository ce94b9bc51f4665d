// What is known of a value before the program runs: its type, and as much of its content as
// shapes can depend on.
#ifndef ANF_OPS_FACT_H
#define ANF_OPS_FACT_H

#include "anf/IR/Limits.h"
#include "anf/IR/Literal.h"

namespace anf {

/// Immutable, cheap to copy and compared by content. The default says nothing. Facts are of
/// bounded depth and rank, so repeated joining always comes to an end.
class Fact {
public:
  /// Stands for a function. Whoever infers numbers them, from 1.
  using FunctionId = uint32_t;
  static constexpr FunctionId UnknownFunction = 0;
  /// The most elements of a tensor whose content is kept.
  static constexpr int64_t MostElements = limits::FactElements.most;

  Fact() = default;
  /// Any value of this type.
  Fact(const Type &type);
  static Fact of(const Literal &value);
  static Fact tensor(DType dtype, ArrayRef<int64_t> shape);
  /// A tensor of integers and of rank 1. Each element is a scalar, which may be known.
  static Fact vector(DType dtype, std::vector<Fact> elements);
  /// `kind` is Tuple or List.
  static Fact sequence(Type::Kind kind, std::vector<Fact> elements);
  static Fact tuple(std::vector<Fact> elements) {
    return sequence(Type::Kind::Tuple, std::move(elements));
  }
  /// A sequence of unknown length, in which `item` is true of every element.
  static Fact dynamicSequence(Type::Kind kind, const Fact &item);
  /// One of these functions.
  static Fact function(std::vector<FunctionId> functions);

  /// May be Unknown, or have Unknown elements. A function's type names no closures.
  const Type &type() const { return TheType; }
  /// Null unless the whole value is known.
  const Literal *value() const;
  /// The value of a known integer or boolean, or of a tensor that holds just one.
  std::optional<int64_t> asInteger() const;

  /// Whether this is a tuple or a list of known length.
  bool hasLength() const { return TheType.isSequence() && !TheType.hasDynamicLength(); }
  /// Of a sequence of known length, or of a tensor of integers and of rank 1 if any is known.
  ArrayRef<Fact> elements() const;
  /// What is true of every element of a sequence.
  Fact item() const;

  /// In increasing order: the functions that this may be or, if its type or its length is
  /// unknown, that it may hold.
  ArrayRef<FunctionId> functions() const;
  /// Whether this or an element of it, at any depth, has `functions`.
  bool holdsFunctions() const;
  void collectFunctions(std::vector<FunctionId> &found) const;

  /// What is true of a value that either fact describes.
  Fact join(const Fact &other) const;
  /// Adds what `type` says of element types and dimensions, wherever this does not contradict it.
  Fact narrowedTo(const Type &type) const;
  /// Applies `change` to this or, in a sequence of known length, to each element at any depth.
  Fact mapLeaves(function_ref<Fact(const Fact &)> change) const;

  bool operator==(const Fact &other) const;
  /// Not stable between runs: never let it order the output.
  size_t hash() const;

private:
  struct Detail;
  Fact(Type type, Detail &&detail);
  static Fact anythingAmong(ArrayRef<Fact> facts);

  Type TheType;
  /// Null where the type says it all.
  std::shared_ptr<const Detail> Details;
};

/// Whether every value of type `narrow` has type `wide`. Keys of weights and closures are ignored.
bool fitsType(const Type &narrow, const Type &wide);

} // namespace anf

#endif // ANF_OPS_FACT_H
