// Checks MindIR bytes that come from somewhere other than a MindIR file.
#include "Schema.h"

namespace anf::mindir {

static Error malformed(const char *what) {
  return makeError(Twine("the bytes are not a well-formed MindIR ") + what);
}

Expected<const TypeRecord *> importType(Module &module, StringRef bytes, TypeSlot slot) {
  AttributeProto attribute;
  ValueInfoProto info;
  bool isNode = slot == TypeSlot::Node;
  if (isNode ? !parse(attribute, bytes) || !isTypeAttribute(attribute)
             : !parse(info, bytes) || info.has_name() || bytes.empty())
    return malformed("type");
  module.setDecoder(decoder(module.info()));
  return module.encodedType({module.save(bytes), static_cast<uint8_t>(slot)},
                            holdsFunction(isNode ? attribute : info.attr_info()));
}

Expected<const LiteralRecord *> importLiteral(Module &module, StringRef bytes) {
  AttributeProto attribute;
  if (bytes.empty() || !parse(attribute, bytes))
    return malformed("value");
  module.setDecoder(decoder(module.info()));
  return module.encodedLiteral({module.save(bytes)});
}

Expected<Attribute> importAttribute(Module &module, StringRef bytes) {
  AttributeProto attribute;
  if (!parse(attribute, bytes))
    return malformed("attribute");
  ANF_CHECK(checkTensors(attribute));
  return Attribute(attribute.name(), decodeLiteral(attribute, isBigEndian(module.info())),
                   module.save(bytes));
}

bool canSpellOperator(StringRef opName, Primitive::Placement placement) {
  if (placement == Primitive::Placement::Python)
    return startsWith(opName, "MetaFuncGraph::") || startsWith(opName, "ClassType::");
  return !opName.empty() && (placement == Primitive::Placement::Table ||
                             (opName != ConstantOpType && !startsWith(opName, ReferencePrefix)));
}

namespace {
/// A set of tags.
class Tags {
public:
  Tags(std::initializer_list<int> bytesFields, std::initializer_list<int> varintFields = {}) {
    for (int number : bytesFields)
      Members.push_back(bytesTag(number));
    for (int number : varintFields)
      Members.push_back(varintTag(number));
  }
  bool contains(uint32_t tag) const { return llvm::is_contained(Members, tag); }

private:
  SmallVector<uint32_t> Members;
};
} // namespace

template <typename Proto> static Error checkFields(StringRef bytes, const Tags &modelled) {
  Proto message;
  if (!parse(message, bytes))
    return malformed("message");
  FieldReader field(bytes);
  while (field.next())
    if (modelled.contains(field.tag()))
      return makeError("field " + Twine(field.number()) + " cannot be given as extra bytes");
  return field.damage() ? malformed("message") : Error::success();
}

Error checkExtra(StringRef bytes, Message message) {
  // The numbers are those of MindIR.proto.
  switch (message) {
  case Message::Model:
    return checkFields<ModelProto>(bytes, {{1, 2, 3, 4, 5, 6, 7, 8, 12}, {10, 13}});
  case Message::Graph:
    return checkFields<GraphProto>(bytes, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  case Message::Node:
    return checkFields<NodeProto>(bytes, {1, 3, 4, 5, 7, 8, 9});
  case Message::Constant:
    return checkFields<NodeProto>(bytes, {1, 4});
  case Message::Weight:
    return checkFields<TensorProto>(bytes, {{1, 7, 9, 12, 13}, {1, 2}});
  case Message::MapWeight:
    return checkFields<MapTensorProto>(bytes, {1});
  case Message::Primitive:
    return checkFields<PrimitiveProto>(bytes, {{1, 2, 3, 4}, {5}});
  }
  llvm_unreachable("unknown message");
}

} // namespace anf::mindir
