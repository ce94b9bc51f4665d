// The values of a running program. They are counted references, and never form a cycle.
#ifndef ANF_LIB_INTERPRETER_OBJECT_H
#define ANF_LIB_INTERPRETER_OBJECT_H

#include "Domain.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace anf::eval {

class Object {
public:
  enum class Kind : uint8_t { Data, Token, Sequence, Function, Scope };

  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  virtual ~Object() = default;
  Kind kind() const { return ObjectKind; }

  // For IntrusiveRefCntPtr.
  void Retain() { ++References; }
  void Release() {
    if (--References == 0)
      destroy();
  }

protected:
  explicit Object(Kind kind) : ObjectKind(kind) {}

private:
  /// Takes constant stack, however long a chain it frees.
  void destroy();

  Kind ObjectKind;
  uint32_t References = 0;
  Object *NextToFree = nullptr;
};

template <typename T> using Ref = llvm::IntrusiveRefCntPtr<T>;

template <Object::Kind Which> struct ObjectOfKind : Object {
  ObjectOfKind() : Object(Which) {}
  static bool classof(const Object *object) { return object->kind() == Which; }
};

/// A value, and the step that made it ready.
struct Slot {
  Ref<Object> object;
  Moment ready = 0;
};

/// Anything but a token, a function or a sequence built at run time. It has an identity, because
/// any tensor can be written in place, and it either owns its storage or is an alias.
struct Data : ObjectOfKind<Object::Kind::Data> {
  Data(Datum value, uint64_t storage) : value(std::move(value)), storage(storage) {}

  /// For an alias, as of `version`.
  Datum value;
  /// Names the storage within the run.
  uint64_t storage;
  /// The number of writes to the storage that `value` reflects.
  uint64_t version = 0;
  Data *owner = this;
  /// What an alias was made from. Without a `view`, it shows all of that unchanged.
  Ref<Data> source;
  std::unique_ptr<View> view;
  /// Set on the reference to a weight.
  const Weight *weight = nullptr;
  /// An alias that stands for the value at the time of a Load, whatever is written later.
  bool isLoaded = false;
  /// A literal that is no tensor, and so has no storage.
  bool isConstant = false;
};

struct Token : ObjectOfKind<Object::Kind::Token> {
  explicit Token(bool isIO) : isIO(isIO) {}
  bool isIO;
};

struct Sequence : ObjectOfKind<Object::Kind::Sequence> {
  Sequence(bool isList, uint64_t storage) : isList(isList), storage(storage) {}
  bool isList;
  /// As in Data, for a list that is changed in place.
  uint64_t storage;
  uint64_t version = 0;
  SmallVector<Ref<Object>, 4> elements;
};

/// What a graph captures from its parent (see ScopeLayout.h).
struct Scope : ObjectOfKind<Object::Kind::Scope> {
  explicit Scope(Ref<Scope> enclosing);
  /// The enclosing scope at that depth, in logarithmic time.
  Scope &at(uint32_t wanted);

  Ref<Scope> outer;
  /// An enclosing scope, at a distance that makes the links a skew-binary skip list.
  Scope *shortcut = this;
  uint32_t depth = 1;
  SmallVector<Slot, 2> entries;
};

/// A graph or a primitive with arguments bound. If it has neither, the first bound value is an
/// unknown function.
struct Function : ObjectOfKind<Object::Kind::Function> {
  const Plan *plan = nullptr;
  Ref<Scope> scope;
  const Primitive *primitive = nullptr;
  SmallVector<Ref<Object>, 6> bound;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_OBJECT_H
