// Values and the use-def chains between them.
#ifndef ANF_IR_VALUE_H
#define ANF_IR_VALUE_H

#include "anf/IR/Record.h"

#include "llvm/ADT/iterator.h"

namespace anf {

class CNode;
class Graph;
class Module;
class Value;

/// For a pass that breaks the rules of this API, in any kind of build. Throws a Misuse.
[[noreturn]] void reportMisuse(const Value &where, const Twine &mistake);

/// One edge: an operand of a CNode, or the output of a Graph. It is linked into its value's
/// list of uses, so changing it takes constant time.
class Use {
public:
  Use() = default;
  Use(const Use &) = delete;
  Use &operator=(const Use &) = delete;

  Value *get() const { return Used; }
  void set(Value *value);
  /// For messages: the value or, once that was dropped, the one that it had.
  Value *lastValue() const { return Used ? Used : Dropped; }

  /// The node that has this operand; null for a graph's output.
  CNode *user() const;
  /// The graph that this use sits in.
  Graph &graph() const;
  /// The position among the user's operands, where 0 is the callee. There must be a user.
  unsigned operandNumber() const;
  bool isCallee() const { return user() && operandNumber() == 0; }
  /// Whether the value belongs to another graph than the use: a free variable.
  bool isCapture() const;

  Use *nextUse() const { return Next; }

private:
  friend class CNode;
  friend class Graph;
  friend class Value;
  friend class Verifier;
  void link(Value *value);
  void unlink();

  Value *Used = nullptr;
  Use *Next = nullptr;
  union {
    Use **Previous;
    Value *Dropped = nullptr;
  };
  Value *Holder = nullptr;
};

class UseIterator : public llvm::iterator_facade_base<UseIterator, std::forward_iterator_tag, Use> {
public:
  explicit UseIterator(Use *use = nullptr) : Current(use) {}
  Use &operator*() const { return *Current; }
  bool operator==(const UseIterator &other) const { return Current == other.Current; }
  using iterator_facade_base::operator++;
  UseIterator &operator++() {
    Current = Current->nextUse();
    return *this;
  }

private:
  Use *Current;
};

/// Anything that can be an operand. Values live as long as their module, even once erased, so a
/// worklist may hold one and ask `isErased`.
class Value {
public:
  enum class Kind : uint8_t { CNode, Parameter, Weight, Constant, Primitive, Graph };

  Value(const Value &) = delete;
  Value &operator=(const Value &) = delete;

  Kind kind() const { return ValueKind; }
  /// Dense within the module and never reused: an index for side tables (see ValueMap).
  uint32_t id() const { return Id; }
  bool isErased() const { return Erased; }
  void checkNotErased() const {
    if (Erased)
      reportMisuse(*this, "it is used after it was erased");
  }
  Module &module() const;
  /// The graph of a CNode, Parameter or Weight. Null for the rest, which belong to the module.
  Graph *graph() const { return ValueKind <= Kind::Weight ? static_cast<Graph *>(Owner) : nullptr; }

  /// The name in the file, or a hint for one. May be empty.
  StringRef name() const { return {NameData, NameSize}; }
  /// Suggests a name. Writers add a suffix to make it unique.
  void setName(StringRef hint);
  /// Sets the name that writers will use. It must be unique in the module and outlive it (see
  /// `Module::save`).
  void setExactName(StringRef name);
  bool hasExactName() const { return ExactName; }
  /// Moves the name of `other` here, and leaves it there only as a hint.
  void takeName(Value &other);
  /// Uses the name of `other`, or that part of it, as a hint.
  void nameAfter(const Value &other, size_t start = 0, size_t length = StringRef::npos);

  /// The recorded type of a CNode or Parameter, which may be Unknown; the evident type of the rest.
  Type type() const;
  void setType(const Type &type);
  /// The recorded type without decoding it; null if there is none.
  const TypeRecord *typeRecord() const { return RecordedType; }
  void setTypeRecord(const TypeRecord *record);
  void copyTypeFrom(const Value &other);

  /// The most recent use comes first. To edit while walking, use `llvm::make_early_inc_range`.
  llvm::iterator_range<UseIterator> uses() const { return {UseIterator(FirstUse), UseIterator()}; }
  bool hasUses() const { return FirstUse != nullptr; }
  bool hasOneUse() const { return FirstUse && !FirstUse->Next; }
  /// Takes time linear in the number of uses.
  size_t countUses() const;

  /// `replacement` must be defined before each of the users that share its graph.
  void replaceAllUsesWith(Value *replacement);
  void replaceUsesIf(Value *replacement, function_ref<bool(Use &)> shouldReplace);

protected:
  Value(Kind kind, Module &module, Graph *graph);
  ~Value() = default;

private:
  friend class CNode;
  friend class Graph;
  friend class Module;
  friend class Use;

  Kind ValueKind;
  bool Erased : 1 = false;
  bool ExactName : 1 = false;
  uint32_t Id;
  Use *FirstUse = nullptr;
  /// A Graph or the Module, by kind.
  void *Owner;
  const TypeRecord *RecordedType = nullptr;
  const char *NameData = nullptr;
  uint32_t NameSize = 0;
};

inline void Use::link(Value *value) {
  Used = value;
  if (!value)
    return;
  Next = value->FirstUse;
  if (Next)
    Next->Previous = &Next;
  Previous = &value->FirstUse;
  value->FirstUse = this;
}

inline void Use::unlink() {
  if (!Used)
    return;
  *Previous = Next;
  if (Next)
    Next->Previous = Previous;
  Dropped = std::exchange(Used, nullptr);
}

} // namespace anf

#endif // ANF_IR_VALUE_H
