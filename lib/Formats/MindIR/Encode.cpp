// Spells literals and types as MindSpore's exporter does, in both spellings.
#include "Schema.h"

namespace anf::mindir {

Spelling defaultSpelling(const ModelInfo &info) {
  if (info.isLegacy())
    return Spelling::Legacy;
  std::string release = info.modelVersion.value_or("");
  bool isEarly = startsWith(release, "1.") || startsWith(release, "2.0.0a");
  return isEarly ? Spelling::EarlyTyped : Spelling::Typed;
}

static void setShape(TensorProto &to, DType dtype, ArrayRef<int64_t> shape) {
  to.mutable_dims()->Add(shape.begin(), shape.end());
  to.set_data_type(dtypeToWire(dtype));
}

//===--- Literals -------------------------------------------------------------------------===//

/// Writes what is no container. A scalar in a sequence goes to a repeated field. Returns false
/// for a literal that has no payload of this kind.
static bool putScalar(const Literal &literal, bool isElement, AttributeProto &to) {
  using Kind = Literal::Kind;
  auto type = static_cast<AttributeProto::AttributeType>(dtypeToWire(literal.dtype()));
  switch (literal.kind()) {
  case Kind::Bool:
  case Kind::Integer: {
    int64_t value = literal.asInteger().value_or(literal.isSet() ? 1 : 0);
    isElement ? to.add_ints(value) : to.set_i(value);
    break;
  }
  case Kind::Float: {
    double value = *literal.asFloat();
    if (literal.dtype() == DType::F64)
      isElement ? to.add_doubles(value) : to.set_d(value);
    else
      isElement ? to.add_floats(static_cast<float>(value)) : to.set_f(static_cast<float>(value));
    break;
  }
  case Kind::String:
    *(isElement ? to.add_strings() : to.mutable_s()) = literal.text().str();
    type = AttributeProto::STRING;
    break;
  case Kind::Tensor:
  case Kind::DType:
  case Kind::TensorDType: {
    TensorProto &tensor = *to.add_tensors();
    const Tensor *data = literal.asTensor();
    if (data)
      parse(tensor, data->extra());
    setShape(tensor, literal.dtype(), data ? data->shape() : ArrayRef<int64_t>());
    tensor.set_name(literal.kind() == Kind::TensorDType ? "tensor0" : "value0");
    if (data)
      tensor.set_raw_data(data->bytes().str());
    type = AttributeProto::TENSORS;
    break;
  }
  default:
    return false;
  }
  to.set_type(type);
  return true;
}

static void putTyped(const Literal &literal, bool isElement, AttributeProto &to) {
  using Kind = Literal::Kind;
  auto putName = [&](AttributeProto::AttributeType type) {
    to.set_type(type);
    to.set_s(literal.text().str());
  };
  switch (literal.kind()) {
  case Kind::Tuple:
  case Kind::List:
    to.set_type(literal.kind() == Kind::Tuple ? AttributeProto::TUPLE : AttributeProto::LIST);
    for (const Literal &element : literal.elements())
      putTyped(element, true, *to.add_values());
    return;
  case Kind::Dict:
    to.set_type(AttributeProto::DICT);
    for (size_t i = 0; i < literal.keys().size(); ++i) {
      AttributeProto &entry = *to.add_values();
      entry.set_name(literal.keys()[i]);
      putTyped(literal.elements()[i], true, *entry.add_values());
    }
    return;
  case Kind::None:
    return to.set_type(AttributeProto::NONE);
  case Kind::UMonad:
    return to.set_type(AttributeProto::UMONAD);
  case Kind::IOMonad:
    return to.set_type(AttributeProto::IOMONAD);
  case Kind::TypeNull:
    return to.set_type(AttributeProto::TYPE_NULL);
  case Kind::ClassType:
    return putName(AttributeProto::CLASS_TYPE);
  case Kind::NameSpace:
    return putName(AttributeProto::NAME_SPACE);
  case Kind::Symbol:
    return putName(AttributeProto::SYMBOL);
  case Kind::Opaque:
    parse(to, literal.text());
    return;
  default:
    putScalar(literal, isElement, to);
  }
}

/// Fails unless all the elements, at any depth, have one type.
static bool putLegacySequence(const Literal &literal, int &count, AttributeProto &to) {
  std::string &layout = *to.mutable_ref_attr_name();
  if (!literal.isSequence()) {
    AttributeProto::AttributeType earlier = to.type();
    layout += "value" + std::to_string(++count) + ",";
    return putScalar(literal, true, to) && (count == 1 || to.type() == earlier);
  }
  layout += literal.kind() == Literal::Kind::Tuple ? "Tuple[" : "List[";
  for (const Literal &element : literal.elements())
    if (!putLegacySequence(element, count, to))
      return false;
  layout += "],";
  return true;
}

static bool putLegacy(const Literal &literal, AttributeProto &to) {
  switch (literal.kind()) {
  case Literal::Kind::None:
    to.set_ref_attr_name("none");
    return true;
  case Literal::Kind::UMonad:
  case Literal::Kind::IOMonad:
    to.set_ref_attr_name(literal.kind() == Literal::Kind::UMonad ? "Monad:UMonad"
                                                                 : "Monad:IOMonad");
    return true;
  case Literal::Kind::Tuple:
  case Literal::Kind::List: {
    int count = 0;
    to.set_ref_attr_name("scalar:");
    return putLegacySequence(literal, count, to);
  }
  default:
    if (!putScalar(literal, false, to))
      return false;
    if (to.tensors_size() == 0)
      to.set_ref_attr_name("scalar:value0");
    else
      to.set_ref_attr_name((literal.asTensor() ? "tensor:" : "type:") + to.tensors(0).name());
    return true;
  }
}

std::string encodeAttribute(StringRef name, const Literal &value, Spelling spelling) {
  AttributeProto attribute;
  if (spelling != Spelling::Legacy || !putLegacy(value, attribute)) {
    attribute.Clear();
    putTyped(value, false, attribute);
  }
  // An attribute with no field at all has no bytes to be kept by, and must come out as it came.
  if (!name.empty())
    attribute.set_name(name.str());
  return attribute.SerializePartialAsString();
}

//===--- Types ----------------------------------------------------------------------------===//

static void putTensorType(const Type &type, TensorProto &to) {
  setShape(to, type.dtype(), type.shape());
  if (std::optional<StringRef> key = type.refKey())
    to.set_ref_key(key->str());
}

/// The name of the type's class in MindSpore.
static std::string denotation(const Type &type) {
  switch (type.kind()) {
  case Type::Kind::Scalar:
    if (type.dtype() == DType::Bool)
      return "Bool";
    return isUnsigned(type.dtype()) ? "UInt" : isInteger(type.dtype()) ? "Int" : "Float";
  case Type::Kind::Tuple:
    return "Tuple";
  case Type::Kind::List:
    return "List";
  case Type::Kind::UMonad:
    return "UMonadType";
  case Type::Kind::IOMonad:
    return "IOMonadType";
  case Type::Kind::None:
    return "TypeNone";
  case Type::Kind::String:
    return "String";
  case Type::Kind::Function:
    return "Function";
  default:
    return "";
  }
}

static bool isDenotationEnough(const Type &type) {
  return type.isMonad() || type.isFunction() || type.kind() == Type::Kind::String;
}

static bool putLegacyType(const Type &type, AttributeProto &to) {
  std::string &layout = *to.mutable_ref_attr_name();
  if (type.isTensor()) {
    TensorProto &tensor = *to.add_tensors();
    putTensorType(type, tensor);
    tensor.set_name("shape" + std::to_string(to.tensors_size()));
    layout += tensor.name() + ",";
    return true;
  }
  if (isDenotationEnough(type)) {
    if (type.isFunction())
      to.set_type(AttributeProto::GRAPH);
    layout += denotation(type) + ",";
    return true;
  }
  if (!type.isSequence() || type.hasDynamicLength())
    return false;
  layout += denotation(type) + "[";
  for (const Type &element : type.elements())
    if (!putLegacyType(element, to))
      return false;
  layout += "],";
  return true;
}

static void putClosure(const Closure &closure, AttributeProto &to) {
  to.set_s(closure.name);
  to.set_type(closure.kind == Closure::Kind::Graph     ? AttributeProto::FUNCGRAPHCLOSURE
              : closure.kind == Closure::Kind::Partial ? AttributeProto::PARTIALCLOSURE
                                                       : AttributeProto::PRIMITIVECLOSURE);
}

static bool putTypedType(const Type &type, Spelling spelling, AttributeProto &to) {
  auto bare = [&](AttributeProto::AttributeType kind) {
    to.set_type(kind);
    return true;
  };
  switch (type.kind()) {
  case Type::Kind::Unknown:
    return false;
  case Type::Kind::Tensor:
    putTensorType(type, *to.add_tensors());
    return bare(AttributeProto::TENSORS);
  case Type::Kind::Scalar:
    setShape(*to.add_tensors(), type.dtype(), {0});
    return bare(AttributeProto::SCALAR);
  case Type::Kind::Tuple:
  case Type::Kind::List:
    for (const Type &element : type.elements())
      if (!putTypedType(element, spelling, *to.add_values()))
        return false;
    if (spelling == Spelling::Typed || type.hasDynamicLength())
      to.mutable_seq_info()->set_is_dyn_len(type.hasDynamicLength());
    if (type.dynamicItem().isKnown() &&
        !putTypedType(type.dynamicItem(), spelling,
                      *to.mutable_seq_info()->mutable_tuple_elem_item()))
      return false;
    return bare(type.kind() == Type::Kind::Tuple ? AttributeProto::TUPLE : AttributeProto::LIST);
  case Type::Kind::UMonad:
    return bare(AttributeProto::UMONAD);
  case Type::Kind::IOMonad:
    return bare(AttributeProto::IOMONAD);
  case Type::Kind::None:
    return bare(AttributeProto::NONE);
  case Type::Kind::String:
    return bare(AttributeProto::STRING);
  case Type::Kind::Function:
    if (type.closures().size() == 1) {
      putClosure(type.closures().front(), to);
      return true;
    }
    for (const Closure &closure : type.closures())
      putClosure(closure, *to.add_values());
    return !type.closures().empty() && bare(AttributeProto::UNIONFUNCCLOSURE);
  case Type::Kind::Opaque:
    return type.opaqueBytes().take_front() == std::string{opaqueMarker(TypeSlot::Node)} &&
           parse(to, type.opaqueBytes().drop_front());
  }
  llvm_unreachable("unknown kind of type");
}

static std::string encodeNodeType(const Type &type, Spelling spelling) {
  AttributeProto attribute;
  if (spelling == Spelling::Legacy) {
    attribute.set_ref_attr_name("shape:");
    bool isBool = type == Type::scalar(DType::Bool);
    if (isBool)
      attribute.set_type(AttributeProto::BOOL);
    if (isBool || putLegacyType(type, attribute))
      return attribute.SerializePartialAsString();
    attribute.Clear();
  }
  if (!putTypedType(type, spelling, attribute))
    return {};
  if (!attribute.has_ref_attr_name())
    attribute.set_name("shape");
  return attribute.SerializePartialAsString();
}

static std::string encodeInterfaceType(const Type &type, Spelling spelling) {
  if (type.opaqueBytes().take_front() == std::string{opaqueMarker(TypeSlot::Interface)})
    return type.opaqueBytes().drop_front().str();
  ValueInfoProto info;
  if (type.isTensor()) {
    putTensorType(type, *info.add_tensor());
    return info.SerializePartialAsString();
  }
  bool needsDetail = spelling != Spelling::Legacy || !isDenotationEnough(type);
  if (needsDetail && !putTypedType(type, spelling, *info.mutable_attr_info()))
    return {};
  if (std::string name = denotation(type); !name.empty())
    info.set_denotation(name);
  return info.SerializePartialAsString();
}

std::string encodeType(const Type &type, TypeSlot slot, Spelling spelling) {
  bool isNode = slot == TypeSlot::Node;
  std::string bytes = isNode ? encodeNodeType(type, spelling) : encodeInterfaceType(type, spelling);
  // A pass may have put a tuple around the deepest type that a file can hold.
  if (nestsDeeperThan(bytes, isNode ? LevelsBelow<AttributeProto> : LevelsBelow<ValueInfoProto>))
    return {};
  return bytes;
}

} // namespace anf::mindir
