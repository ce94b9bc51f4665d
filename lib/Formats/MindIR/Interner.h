// Gives equal bytes one record, so that each distinct attribute, type and primitive of a file is
// checked once and decoded at most once.
#ifndef ANF_LIB_FORMATS_MINDIR_INTERNER_H
#define ANF_LIB_FORMATS_MINDIR_INTERNER_H

#include "Schema.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/DenseMap.h"

namespace anf::mindir {

/// What is damaged yields null or an empty list, and sets `sawDamage`.
class Interner {
public:
  explicit Interner(Module &module) : TheModule(module) {}

  bool sawDamage() const { return Damaged; }
  /// What the damage is, unless it is just malformed protobuf.
  StringRef cause() const { return Cause; }

  /// The bytes, in storage that lasts as long as the module.
  StringRef keep(const FieldRun &run) {
    return run.isCopy() ? TheModule.save(run.bytes()) : run.bytes();
  }

  /// Null if this AttributeProto of a node is not its type.
  const TypeRecord *nodeType(StringRef attribute);
  /// From the fields of a ValueInfoProto other than its name.
  const TypeRecord *interfaceType(const FieldRun &fields);
  const LiteralRecord *literal(StringRef attribute);
  AttributeList attributes(const FieldRun &fields);
  /// From the fields of a NodeProto that a CNode has no place of its own for.
  const NodeNotes *notes(const FieldRun &fields);
  /// A primitive that is spelled on its nodes.
  Primitive *primitive(StringRef opName, AttributeList attributes, Primitive::Placement placement);

private:
  /// Neighbouring nodes mostly repeat each other, so the last entry is tried before hashing.
  template <typename T> struct Table {
    llvm::DenseMap<llvm::CachedHashStringRef, T> entries;
    StringRef lastKey;
    T last{};
  };
  template <typename T, typename Make>
  T intern(Table<T> &table, StringRef bytes, bool isCopy, Make make);
  template <typename Proto> bool check(Proto &scratch, StringRef bytes);

  Module &TheModule;
  bool Damaged = false;
  std::string Cause;
  AttributeProto ScratchAttribute;
  ValueInfoProto ScratchInfo;
  Table<const TypeRecord *> NodeTypes;
  Table<const TypeRecord *> InterfaceTypes;
  Table<const LiteralRecord *> Literals;
  Table<AttributeList> Lists;
  Table<const NodeNotes *> Notes;
  llvm::DenseMap<std::pair<StringRef, const AttributesRecord *>, Primitive *> Primitives[2];
};

} // namespace anf::mindir

#endif // ANF_LIB_FORMATS_MINDIR_INTERNER_H
