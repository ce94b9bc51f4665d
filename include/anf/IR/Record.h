// Types, literals and attribute lists as a module holds them: shared between values, and left
// in the file's own bytes until something asks what they say.
#ifndef ANF_IR_RECORD_H
#define ANF_IR_RECORD_H

#include "anf/IR/Literal.h"

#include <atomic>

namespace anf {

struct Attribute {
  Attribute(StringRef name, Literal value, StringRef encoded = {})
      : name(name), value(std::move(value)), encoded(encoded) {}
  template <PlainValue T>
  Attribute(StringRef name, const T &value) : Attribute(name, Literal::of(value)) {}

  std::string name;
  Literal value;
  /// How the file spelled this attribute; empty for a new one. Writers prefer it to `value`, so
  /// change an attribute by making a new one.
  StringRef encoded;
};

/// Undecoded bytes, and a tag that tells their decoder how to read them.
struct Encoded {
  StringRef bytes;
  uint8_t form = 0;
};

/// What a file format supplies so that the IR can hold its bytes without knowing it. A reader
/// checks the bytes, so decoding cannot fail: what it does not model becomes Opaque. It may be
/// called from any thread.
class Decoder {
public:
  virtual ~Decoder() = default;
  virtual void decode(Encoded encoded, Type &type) const = 0;
  virtual void decode(Encoded encoded, Literal &literal) const = 0;
  virtual void decode(Encoded encoded, std::vector<Attribute> &attributes) const = 0;
};

class RecordStore;

/// An immutable `T` that belongs to a module. Reading it is thread-safe.
template <typename T> class Record {
public:
  const T &get() const {
    const T *value = Decoded.load(std::memory_order_acquire);
    return value ? *value : decode();
  }
  /// The bytes are empty unless this came from a file.
  Encoded encoded() const { return {Bytes, Form}; }
  /// Whether a type holds a function, known without decoding it.
  bool holdsFunction() const { return HoldsFunction; }

private:
  friend class RecordStore;
  const T &decode() const;

  StringRef Bytes;
  RecordStore *Store = nullptr;
  mutable std::atomic<const T *> Decoded = nullptr;
  uint8_t Form = 0;
  bool HoldsFunction = false;
};

using TypeRecord = Record<Type>;
using LiteralRecord = Record<Literal>;
using AttributesRecord = Record<std::vector<Attribute>>;

/// A handle to an immutable list of attributes. `Module::attributes` makes one.
class AttributeList {
public:
  AttributeList() = default;
  explicit AttributeList(const AttributesRecord *record) : Entries(record) {}

  bool empty() const { return !Entries; }
  ArrayRef<Attribute> entries() const {
    return Entries ? ArrayRef<Attribute>(Entries->get()) : ArrayRef<Attribute>();
  }
  const Attribute *begin() const { return entries().begin(); }
  const Attribute *end() const { return entries().end(); }

  /// The last attribute of this name, which is the one MindSpore keeps; or null.
  const Literal *find(StringRef name) const;
  /// Whether the flag is present and true.
  bool isSet(StringRef name) const;

  /// A copy of the entries in which `name` has this value.
  std::vector<Attribute> with(StringRef name, Literal value) const;
  std::vector<Attribute> without(StringRef name) const;

  /// Compares names and values, whatever their order and spelling.
  bool sameAs(AttributeList other) const;

  const AttributesRecord *record() const { return Entries; }

private:
  const AttributesRecord *Entries = nullptr;
};

} // namespace anf

#endif // ANF_IR_RECORD_H
