// The random generator's own types. They say more than MindIR's, which have no signatures.
#ifndef ANF_GENERATE_RANDOM_SORT_H
#define ANF_GENERATE_RANDOM_SORT_H

#include "anf/IR/Type.h"

namespace anf::generate {

struct Sort {
  enum Kind : uint8_t {
    // Tensors of f32, i32 and bool.
    Float,
    Int,
    Bool,
    /// An i64 that is no tensor.
    Scalar,
    /// A weight of f32 that may be assigned.
    Reference,
    /// A tensor of f32 that may be written in place.
    Buffer,
    /// The i32 of a loop's `i += 1`, which nothing else may write.
    Counter,
    Tuple,
    List,
    Function,
    // The two tokens.
    Memory,
    IO,
  };
  static constexpr int AnyWeight = -1;
  static constexpr unsigned MaxRank = 2;

  Kind kind = Float;
  /// Stands for the shape [], [3] or [2,3], so that any two broadcast.
  unsigned rank = 0;
  /// Which weight a Reference always is.
  int weight = AnyWeight;
  /// The elements of a sequence; or a function's parameters, and then its result.
  std::vector<Sort> parts;

  static Sort function(std::vector<Sort> parameters, const Sort &result);
  ArrayRef<Sort> parameters() const { return ArrayRef<Sort>(parts).drop_back(); }
  const Sort &result() const { return parts.back(); }
  /// What is left of a function once its first `count` arguments are bound.
  Sort afterBinding(size_t count) const;

  bool isNumeric() const { return kind == Float || kind == Int; }
  bool isSequence() const { return kind == Tuple || kind == List; }
  bool isToken() const { return kind == Memory || kind == IO; }
  /// Whether this is of the kind, or is a sequence with such an element at any depth.
  bool holds(Kind wanted) const;
  /// Whether a function has a parameter that holds the kind.
  bool takes(Kind wanted) const;
  /// Whether a value of this sort may be passed as `wanted`.
  bool fits(const Sort &wanted) const;

  DType dtype() const;
  Shape shape() const;
  Type type() const;

  bool operator==(const Sort &other) const;
};

std::string weightKey(int index);

} // namespace anf::generate

#endif // ANF_GENERATE_RANDOM_SORT_H
