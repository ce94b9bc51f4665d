#include "Interner.h"

namespace anf::mindir {

template <typename T, typename Make>
T Interner::intern(Table<T> &table, StringRef bytes, bool isCopy, Make make) {
  if (bytes.empty())
    return T{};
  if (bytes == table.lastKey)
    return table.last;
  llvm::CachedHashStringRef key(bytes);
  auto entry = table.entries.find(key);
  if (entry == table.entries.end()) {
    StringRef kept = isCopy ? TheModule.save(bytes) : bytes;
    entry = table.entries.try_emplace({kept, key.hash()}, make(kept)).first;
  }
  table.lastKey = entry->first.val();
  return table.last = entry->second;
}

template <typename Proto> bool Interner::check(Proto &scratch, StringRef bytes) {
  if (Damaged || parse(scratch, bytes))
    return !Damaged;
  Damaged = true;
  if (nestsDeeperThan(bytes, LevelsBelow<Proto>))
    Cause = "a value or a type nests past protobuf's limit of 100 messages";
  return false;
}

const TypeRecord *Interner::nodeType(StringRef attribute) {
  return intern(NodeTypes, attribute, false, [&](StringRef bytes) -> const TypeRecord * {
    if (!check(ScratchAttribute, bytes) || !isTypeAttribute(ScratchAttribute))
      return nullptr;
    return TheModule.encodedType({bytes, static_cast<uint8_t>(TypeSlot::Node)},
                                 holdsFunction(ScratchAttribute));
  });
}

const TypeRecord *Interner::interfaceType(const FieldRun &fields) {
  auto make = [&](StringRef bytes) -> const TypeRecord * {
    if (!check(ScratchInfo, bytes))
      return nullptr;
    return TheModule.encodedType({bytes, static_cast<uint8_t>(TypeSlot::Interface)},
                                 holdsFunction(ScratchInfo.attr_info()));
  };
  return intern(InterfaceTypes, fields.bytes(), fields.isCopy(), make);
}

const LiteralRecord *Interner::literal(StringRef attribute) {
  return intern(Literals, attribute, false, [&](StringRef bytes) {
    return check(ScratchAttribute, bytes) ? TheModule.encodedLiteral({bytes}) : nullptr;
  });
}

/// Whether the attribute is well formed, and holds only text and whole numbers. A training step has
/// one on each node that no other has, and the parser would take most of the time of reading.
static bool isPlainAttribute(StringRef bytes) {
  FieldReader field(bytes);
  while (field.next())
    if (field.tag() != varintTag(field.number()) &&
        field.tag() != bytesTag(AttributeProto::kNameFieldNumber) &&
        field.tag() != bytesTag(AttributeProto::kSFieldNumber))
      return false;
  return !field.damage();
}

AttributeList Interner::attributes(const FieldRun &fields) {
  return intern(Lists, fields.bytes(), fields.isCopy(), [&](StringRef bytes) {
    for (FieldReader field(bytes); field.next();) {
      if (isPlainAttribute(field.bytes()))
        continue;
      if (!check(ScratchAttribute, field.bytes()))
        return AttributeList();
      if (Error error = checkTensors(ScratchAttribute)) {
        Damaged = true;
        Cause = llvm::toString(std::move(error));
        return AttributeList();
      }
    }
    return TheModule.encodedAttributes({bytes});
  });
}

const NodeNotes *Interner::notes(const FieldRun &fields) {
  return intern(Notes, fields.bytes(), fields.isCopy(), [&](StringRef bytes) {
    NodeNotes notes;
    FieldRun hints, primal, own, extra;
    for (FieldReader field(bytes); field.next();) {
      switch (field.tag()) {
      case bytesTag(NodeProto::kNameFieldNumber):
        notes.label = field.bytes();
        break;
      case bytesTag(NodeProto::kAttributeFieldNumber):
        own.add(field.whole());
        break;
      case bytesTag(NodeProto::kNodeAttrFieldNumber):
        hints.add(field.whole());
        break;
      case bytesTag(NodeProto::kPrimalAttrFieldNumber):
        primal.add(field.whole());
        break;
      default:
        extra.add(field.whole());
      }
    }
    notes.hints = attributes(hints);
    notes.primal = attributes(primal);
    notes.attributes = attributes(own);
    notes.extra = keep(extra);
    return TheModule.save(notes);
  });
}

Primitive *Interner::primitive(StringRef opName, AttributeList attributes,
                               Primitive::Placement placement) {
  bool isPython = placement == Primitive::Placement::Python;
  Primitive *&shared = Primitives[isPython ? 1 : 0][{opName, attributes.record()}];
  if (!shared)
    shared = TheModule.createPrimitive(
        {.opName = opName, .attributes = attributes, .placement = placement});
  return shared;
}

} // namespace anf::mindir
