#include "anf/IR/Literal.h"

#include "llvm/ADT/Hashing.h"

#include <bit>

namespace anf {

struct Literal::Storage {
  Kind kind = Kind::None;
  DType dtype = DType::F32;
  /// An integer, or the bits of a double.
  int64_t bits = 0;
  std::string text = {};
  std::vector<Literal> elements = {};
  std::vector<std::string> keys = {};
  Tensor tensor = {};
  size_t hash = 0;
};

Literal::Literal(Storage &&storage) {
  // The ends of a large tensor tell most apart, and the rest need not be paged in.
  constexpr size_t sampled = 1024;
  StringRef data = storage.tensor.bytes();
  llvm::hash_code hash = llvm::hash_combine(storage.kind, storage.dtype, storage.bits, storage.text,
                                            storage.tensor.shape(), data.take_front(sampled),
                                            data.take_back(sampled), storage.tensor.extra());
  for (const Literal &element : storage.elements)
    hash = llvm::hash_combine(hash, element.hash());
  storage.hash = hash;
  Impl = std::make_shared<const Storage>(std::move(storage));
}

const Literal::Storage &Literal::storage() const {
  static const Storage none;
  return Impl ? *Impl : none;
}

Literal Literal::boolean(bool value) {
  return Literal({.kind = Kind::Bool, .dtype = DType::Bool, .bits = value ? 1 : 0});
}

Literal Literal::integer(int64_t value, DType width) {
  assert(isInteger(width) && "not an integer type");
  return Literal({.kind = Kind::Integer, .dtype = width, .bits = value});
}

Literal Literal::real(double value, DType width) {
  assert((width == DType::F32 || width == DType::F64) && "MindIR has no such scalar");
  if (width == DType::F32)
    value = static_cast<float>(value);
  return Literal({.kind = Kind::Float, .dtype = width, .bits = std::bit_cast<int64_t>(value)});
}

Literal Literal::string(StringRef text) {
  return Literal({.kind = Kind::String, .text = text.str()});
}

Literal Literal::tuple(std::vector<Literal> elements) {
  return Literal({.kind = Kind::Tuple, .elements = std::move(elements)});
}

Literal Literal::list(std::vector<Literal> elements) {
  return Literal({.kind = Kind::List, .elements = std::move(elements)});
}

Literal Literal::integers(ArrayRef<int64_t> values) {
  std::vector<Literal> elements;
  for (int64_t value : values)
    elements.push_back(integer(value));
  return tuple(std::move(elements));
}

Literal Literal::dict(std::vector<std::string> keys, std::vector<Literal> values) {
  assert(keys.size() == values.size() && "each key needs a value");
  return Literal({.kind = Kind::Dict, .elements = std::move(values), .keys = std::move(keys)});
}

Literal Literal::tensor(Tensor tensor) {
  DType dtype = tensor.dtype();
  return Literal({.kind = Kind::Tensor, .dtype = dtype, .tensor = std::move(tensor)});
}

Literal Literal::elementType(DType dtype) { return Literal({.kind = Kind::DType, .dtype = dtype}); }

Literal Literal::tensorElementType(DType dtype) {
  return Literal({.kind = Kind::TensorDType, .dtype = dtype});
}

Literal Literal::uMonad() { return Literal(Storage{.kind = Kind::UMonad}); }
Literal Literal::ioMonad() { return Literal(Storage{.kind = Kind::IOMonad}); }
Literal Literal::typeNull() { return Literal(Storage{.kind = Kind::TypeNull}); }

Literal Literal::pythonName(Kind kind, StringRef name) {
  assert(kind >= Kind::ClassType && kind <= Kind::Symbol && "not a Python name");
  return Literal({.kind = kind, .text = name.str()});
}

Literal Literal::opaque(std::string encoded) {
  return Literal({.kind = Kind::Opaque, .text = std::move(encoded)});
}

Literal::Kind Literal::kind() const { return Impl ? Impl->kind : Kind::None; }

std::optional<bool> Literal::asBool() const {
  return kind() == Kind::Bool ? std::optional(Impl->bits != 0) : std::nullopt;
}

std::optional<int64_t> Literal::asInteger() const {
  return kind() == Kind::Integer ? std::optional(Impl->bits) : std::nullopt;
}

std::optional<double> Literal::asFloat() const {
  return kind() == Kind::Float ? std::optional(std::bit_cast<double>(Impl->bits)) : std::nullopt;
}

std::optional<StringRef> Literal::asString() const {
  return kind() == Kind::String ? std::optional(text()) : std::nullopt;
}

std::optional<Shape> Literal::asIntegers() const {
  Shape values;
  for (const Literal &element : isSequence() ? elements() : ArrayRef<Literal>(*this)) {
    if (element.kind() != Kind::Integer)
      return std::nullopt;
    values.push_back(element.Impl->bits);
  }
  return values;
}

const Tensor *Literal::asTensor() const { return kind() == Kind::Tensor ? &Impl->tensor : nullptr; }

bool Literal::isSet() const {
  return (kind() == Kind::Bool || kind() == Kind::Integer) && Impl->bits != 0;
}

DType Literal::dtype() const { return storage().dtype; }
ArrayRef<Literal> Literal::elements() const { return storage().elements; }
ArrayRef<std::string> Literal::keys() const { return storage().keys; }
StringRef Literal::text() const { return storage().text; }
size_t Literal::hash() const { return storage().hash; }

Type Literal::type() const {
  switch (kind()) {
  case Kind::None:
    return Type::none();
  case Kind::Bool:
  case Kind::Integer:
  case Kind::Float:
    return Type::scalar(dtype());
  case Kind::String:
    return Type::string();
  case Kind::Tuple:
  case Kind::List: {
    std::vector<Type> types;
    for (const Literal &element : elements()) {
      types.push_back(element.type());
      if (!types.back().isKnown())
        return {};
    }
    return kind() == Kind::Tuple ? Type::tuple(std::move(types)) : Type::list(std::move(types));
  }
  case Kind::Tensor:
    return Type::tensor(dtype(), Impl->tensor.shape());
  case Kind::UMonad:
    return Type::uMonad();
  case Kind::IOMonad:
    return Type::ioMonad();
  default:
    return {};
  }
}

bool Literal::operator==(const Literal &other) const {
  if (Impl == other.Impl)
    return true;
  const Storage &a = storage();
  const Storage &b = other.storage();
  return a.hash == b.hash && a.kind == b.kind && a.dtype == b.dtype && a.bits == b.bits &&
         a.text == b.text && a.elements == b.elements && a.keys == b.keys && a.tensor == b.tensor;
}

} // namespace anf
