#include "anf/IR/Type.h"

#include "llvm/ADT/Hashing.h"

namespace anf {

struct Type::Storage {
  Kind kind = Kind::Unknown;
  DType dtype = DType::F32;
  bool dynamicLength = false;
  Shape shape = {};
  /// A reference's key, or an opaque type's bytes.
  std::optional<std::string> text = {};
  std::vector<Type> elements = {};
  Type item = {};
  std::vector<Closure> closures = {};
  size_t hash = 0;
};

Type::Type(Storage &&storage) {
  llvm::hash_code hash = llvm::hash_combine(
      storage.kind, storage.dtype, ArrayRef<int64_t>(storage.shape), storage.text.value_or(""));
  for (const Type &element : storage.elements)
    hash = llvm::hash_combine(hash, element.hash());
  for (const Closure &closure : storage.closures)
    hash = llvm::hash_combine(hash, closure.name);
  storage.hash = hash;
  Impl = std::make_shared<const Storage>(std::move(storage));
}

const Type::Storage &Type::storage() const {
  static const Storage unknown;
  return Impl ? *Impl : unknown;
}

Type Type::tensor(DType dtype, ArrayRef<int64_t> shape) {
  return Type({.kind = Kind::Tensor, .dtype = dtype, .shape = Shape(shape.begin(), shape.end())});
}

Type Type::reference(DType dtype, ArrayRef<int64_t> shape, StringRef key) {
  return Type({.kind = Kind::Tensor,
               .dtype = dtype,
               .shape = Shape(shape.begin(), shape.end()),
               .text = key.str()});
}

Type Type::scalar(DType dtype) { return Type({.kind = Kind::Scalar, .dtype = dtype}); }

Type Type::tuple(std::vector<Type> elements) {
  return Type({.kind = Kind::Tuple, .elements = std::move(elements)});
}

Type Type::list(std::vector<Type> elements) {
  return Type({.kind = Kind::List, .elements = std::move(elements)});
}

Type Type::dynamicSequence(Kind kind, std::vector<Type> elements, Type item) {
  assert((kind == Kind::Tuple || kind == Kind::List) && "not a sequence");
  return Type({.kind = kind,
               .dynamicLength = true,
               .elements = std::move(elements),
               .item = std::move(item)});
}

Type Type::uMonad() {
  static const Type type(Storage{.kind = Kind::UMonad});
  return type;
}

Type Type::ioMonad() {
  static const Type type(Storage{.kind = Kind::IOMonad});
  return type;
}

Type Type::none() { return Type(Storage{.kind = Kind::None}); }
Type Type::string() { return Type(Storage{.kind = Kind::String}); }

Type Type::function(std::vector<Closure> closures) {
  return Type({.kind = Kind::Function, .closures = std::move(closures)});
}

Type Type::opaque(std::string encoded) {
  return Type({.kind = Kind::Opaque, .text = std::move(encoded)});
}

Type::Kind Type::kind() const { return Impl ? Impl->kind : Kind::Unknown; }

bool Type::holdsFunction() const {
  return isFunction() ||
         llvm::any_of(elements(), [](const Type &element) { return element.holdsFunction(); });
}

DType Type::dtype() const {
  assert((isTensor() || isScalar()) && "no element type");
  return Impl->dtype;
}

ArrayRef<int64_t> Type::shape() const { return storage().shape; }

std::optional<StringRef> Type::refKey() const {
  if (!isTensor() || !Impl->text)
    return std::nullopt;
  return StringRef(*Impl->text);
}

Type Type::withoutRefKey() const { return refKey() ? tensor(dtype(), shape()) : *this; }
ArrayRef<Type> Type::elements() const { return storage().elements; }
bool Type::hasDynamicLength() const { return storage().dynamicLength; }
Type Type::dynamicItem() const { return storage().item; }
ArrayRef<Closure> Type::closures() const { return storage().closures; }

StringRef Type::opaqueBytes() const {
  return kind() == Kind::Opaque && Impl->text ? StringRef(*Impl->text) : StringRef();
}

size_t Type::hash() const { return storage().hash; }

bool Type::operator==(const Type &other) const {
  if (Impl == other.Impl)
    return true;
  const Storage &a = storage();
  const Storage &b = other.storage();
  return a.hash == b.hash && a.kind == b.kind && a.dtype == b.dtype && a.shape == b.shape &&
         a.text == b.text && a.dynamicLength == b.dynamicLength && a.elements == b.elements &&
         a.item == b.item && a.closures == b.closures;
}

std::string Type::str() const {
  switch (kind()) {
  case Kind::Unknown:
    return "?";
  case Kind::Tensor:
    return (dtypeName(dtype()) + (shape().empty() ? "" : shapeToString(shape()))).str();
  case Kind::Scalar:
    return ("scalar " + dtypeName(dtype())).str();
  case Kind::Tuple:
  case Kind::List: {
    std::string text;
    for (const Type &element : elements())
      text += (text.empty() ? "" : ", ") + element.str();
    if (hasDynamicLength())
      text += text.empty() ? "..." : ", ...";
    return kind() == Kind::Tuple ? "(" + text + ")" : "[" + text + "]";
  }
  case Kind::UMonad:
    return "U";
  case Kind::IOMonad:
    return "IO";
  case Kind::None:
    return "none";
  case Kind::String:
    return "string";
  case Kind::Function:
    return "fn";
  case Kind::Opaque:
    return "opaque";
  }
  llvm_unreachable("unknown kind of type");
}

} // namespace anf
