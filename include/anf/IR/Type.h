// The type and shape of a value: what MindSpore calls its abstract.
#ifndef ANF_IR_TYPE_H
#define ANF_IR_TYPE_H

#include "anf/IR/Tensor.h"

#include <vector>

namespace anf {

/// One thing that a function value may be, by its name in the file.
struct Closure {
  enum class Kind : uint8_t { Graph, Partial, Primitive };
  Kind kind;
  std::string name;
  bool operator==(const Closure &) const = default;
};

/// An immutable type, cheap to copy and compared by structure. The default is Unknown.
class Type {
public:
  enum class Kind : uint8_t {
    Unknown,
    Tensor,
    Scalar,
    Tuple,
    List,
    UMonad,
    IOMonad,
    None,
    String,
    Function,
    /// Recorded in the file, but not a type that we model, such as a sparse tensor.
    Opaque,
  };

  Type() = default;
  static Type tensor(DType dtype, ArrayRef<int64_t> shape);
  /// A tensor that refers to the weight with this key.
  static Type reference(DType dtype, ArrayRef<int64_t> shape, StringRef key);
  static Type scalar(DType dtype);
  static Type tuple(std::vector<Type> elements);
  static Type list(std::vector<Type> elements);
  /// A Tuple or List whose length is known only at run time. `elements` is what the file shows
  /// of it, and `item` is the type of every element, or Unknown.
  static Type dynamicSequence(Kind kind, std::vector<Type> elements, Type item);
  static Type uMonad();
  static Type ioMonad();
  static Type none();
  static Type string();
  /// The closures are a file's annotation, not a fact to optimise by: passes leave them stale,
  /// and writers bring them up to date (see FunctionTypes).
  static Type function(std::vector<Closure> closures = {});
  /// `encoded` means something only to the format that made it.
  static Type opaque(std::string encoded);

  Kind kind() const;
  bool isKnown() const { return kind() != Kind::Unknown; }
  bool isTensor() const { return kind() == Kind::Tensor; }
  bool isScalar() const { return kind() == Kind::Scalar; }
  bool isSequence() const { return kind() == Kind::Tuple || kind() == Kind::List; }
  bool isMonad() const { return kind() == Kind::UMonad || kind() == Kind::IOMonad; }
  bool isFunction() const { return kind() == Kind::Function; }
  /// Whether this is a function, or a sequence with one inside.
  bool holdsFunction() const;

  /// Of a Tensor or a Scalar.
  DType dtype() const;
  /// Empty for all but a Tensor.
  ArrayRef<int64_t> shape() const;
  /// None for a Tensor of unknown rank, and for any other type.
  std::optional<size_t> rank() const {
    return isTensor() && shape() != ArrayRef<int64_t>(UnknownRank) ? std::optional(shape().size())
                                                                   : std::nullopt;
  }
  bool hasStaticShape() const { return isTensor() && countElements(shape()).has_value(); }
  /// The key of the weight that a Tensor refers to.
  std::optional<StringRef> refKey() const;
  /// The type of the value that a reference holds; any other type unchanged.
  Type withoutRefKey() const;

  /// Empty for all but a Tuple or List.
  ArrayRef<Type> elements() const;
  bool hasDynamicLength() const;
  Type dynamicItem() const;

  ArrayRef<Closure> closures() const;
  StringRef opaqueBytes() const;

  bool operator==(const Type &other) const;
  /// Not stable between runs: never let it order the output.
  size_t hash() const;
  /// For messages, such as `(f32[2,3], scalar i64)`.
  std::string str() const;

private:
  struct Storage;
  explicit Type(Storage &&storage);
  const Storage &storage() const;
  std::shared_ptr<const Storage> Impl;
};

} // namespace anf

template <> struct std::hash<anf::Type> {
  size_t operator()(const anf::Type &type) const { return type.hash(); }
};

#endif // ANF_IR_TYPE_H
