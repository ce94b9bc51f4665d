// The value of a constant or an attribute, the same in every dialect.
#ifndef ANF_IR_LITERAL_H
#define ANF_IR_LITERAL_H

#include "anf/IR/Type.h"

namespace anf {

/// An immutable value, cheap to copy and compared by content, bit for bit. The default is None.
class Literal {
public:
  enum class Kind : uint8_t {
    None,
    Bool,
    Integer,
    Float,
    String,
    Tuple,
    List,
    Dict,
    Tensor,
    /// An element type as a value, such as Cast's operand in old files.
    DType,
    /// Likewise, but meaning "a tensor of this element type".
    TensorDType,
    UMonad,
    IOMonad,
    // Python names, found in gradient functions.
    ClassType,
    NameSpace,
    Symbol,
    TypeNull,
    /// In the file, but not a value that we model, such as a functor.
    Opaque,
  };

  Literal() = default;
  static Literal none() { return {}; }
  static Literal boolean(bool value);
  static Literal integer(int64_t value, DType width = DType::I64);
  /// `width` is F32 or F64.
  static Literal real(double value, DType width = DType::F32);
  static Literal string(StringRef text);
  static Literal tuple(std::vector<Literal> elements);
  static Literal list(std::vector<Literal> elements);
  /// A tuple of i64, as shapes and axes are written.
  static Literal integers(ArrayRef<int64_t> values);
  static Literal dict(std::vector<std::string> keys, std::vector<Literal> values);
  static Literal tensor(Tensor tensor);
  static Literal elementType(DType dtype);
  static Literal tensorElementType(DType dtype);
  static Literal uMonad();
  static Literal ioMonad();
  /// `kind` is ClassType, NameSpace or Symbol.
  static Literal pythonName(Kind kind, StringRef name);
  static Literal typeNull();
  /// `encoded` means something only to the format that made it.
  static Literal opaque(std::string encoded);

  /// The usual literal for a C++ value: a bool, an i64, an f32, a string, an element type, or a
  /// tuple of i64 for a Shape.
  template <typename T> static Literal of(const T &value) {
    if constexpr (std::is_same_v<T, bool>)
      return boolean(value);
    else if constexpr (std::is_integral_v<T>)
      return integer(static_cast<int64_t>(value));
    else if constexpr (std::is_floating_point_v<T>)
      return real(value);
    else if constexpr (std::is_same_v<T, DType>)
      return elementType(value);
    else if constexpr (std::is_convertible_v<T, StringRef>)
      return string(value);
    else if constexpr (std::is_convertible_v<T, Literal>)
      return value;
    else
      return integers(value);
  }

  Kind kind() const;
  bool isNone() const { return kind() == Kind::None; }
  bool isSequence() const { return kind() == Kind::Tuple || kind() == Kind::List; }
  bool isMonad() const { return kind() == Kind::UMonad || kind() == Kind::IOMonad; }

  // Each of these gives nothing for a literal of another kind.
  std::optional<bool> asBool() const;
  std::optional<int64_t> asInteger() const;
  std::optional<double> asFloat() const;
  std::optional<StringRef> asString() const;
  /// A sequence of integers, or one integer as a sequence of one.
  std::optional<Shape> asIntegers() const;
  const Tensor *asTensor() const;
  /// Whether this is true or a nonzero integer. Files spell flags both ways.
  bool isSet() const;

  /// Of a Bool, Integer, Float, Tensor, DType or TensorDType.
  DType dtype() const;
  /// Of a Tuple or List, or the values of a Dict. Otherwise empty.
  ArrayRef<Literal> elements() const;
  ArrayRef<std::string> keys() const;
  /// Of a String or a Python name, or the bytes of an Opaque.
  StringRef text() const;

  /// Unknown where MindIR has no type for the value.
  Type type() const;

  bool operator==(const Literal &other) const;
  /// Not stable between runs: never let it order the output.
  size_t hash() const;

private:
  struct Storage;
  explicit Literal(Storage &&storage);
  const Storage &storage() const;
  std::shared_ptr<const Storage> Impl;
};

/// What `Literal::of` takes, besides a literal.
template <typename T>
concept PlainValue =
    std::is_arithmetic_v<T> || std::is_same_v<T, DType> || std::is_convertible_v<T, StringRef> ||
    std::is_convertible_v<T, ArrayRef<int64_t>>;

} // namespace anf

template <> struct std::hash<anf::Literal> {
  size_t operator()(const anf::Literal &literal) const { return literal.hash(); }
};

#endif // ANF_IR_LITERAL_H
