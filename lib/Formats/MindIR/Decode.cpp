// Turns MindIR's attributes into literals and types, in both spellings.
#include "Schema.h"

#include "anf/Support/Escape.h"

#include "llvm/Support/MathExtras.h"

#include <array>

namespace anf::mindir {

// In the order of DType.
static constexpr std::array WireDTypes = {
    TensorProto::BOOL,   TensorProto::INT8,      TensorProto::INT16,      TensorProto::INT32,
    TensorProto::INT64,  TensorProto::UINT8,     TensorProto::UINT16,     TensorProto::UINT32,
    TensorProto::UINT64, TensorProto::FLOAT16,   TensorProto::BFLOAT16,   TensorProto::FLOAT,
    TensorProto::DOUBLE, TensorProto::COMPLEX64, TensorProto::COMPLEX128, TensorProto::QINT4X2,
    TensorProto::STRING};

int dtypeToWire(DType dtype) { return WireDTypes[static_cast<size_t>(dtype)]; }

std::optional<DType> dtypeFromWire(int number) {
  const auto *found =
      llvm::find(WireDTypes, number == TensorProto::FLOAT64 ? TensorProto::DOUBLE : number);
  if (found == WireDTypes.end())
    return std::nullopt;
  return static_cast<DType>(found - WireDTypes.begin());
}

static ArrayRef<int64_t> dimsOf(const TensorProto &tensor) {
  return {tensor.dims().data(), static_cast<size_t>(tensor.dims_size())};
}

/// Reads one item of a legacy layout such as `Tuple[value1,List[value2,],],`. `leaf` decodes a
/// word, and `T` is Literal or Type.
template <typename T>
static std::optional<T> parseLayout(StringRef &text, function_ref<std::optional<T>(StringRef)> leaf,
                                    unsigned depth = 0) {
  // Shallow enough to be written in the typed spelling, where protobuf counts the levels.
  constexpr unsigned deepest = 90;
  std::optional<T> item;
  bool isTuple = text.consume_front("Tuple[");
  if (isTuple || text.consume_front("List[")) {
    std::vector<T> elements;
    while (!text.consume_front("]")) {
      std::optional<T> element =
          depth < deepest ? parseLayout(text, leaf, depth + 1) : std::nullopt;
      if (!element)
        return std::nullopt;
      elements.push_back(std::move(*element));
    }
    item = isTuple ? T::tuple(std::move(elements)) : T::list(std::move(elements));
  } else {
    StringRef word = text.take_until([](char c) { return c == ',' || c == ']'; });
    text = text.drop_front(word.size());
    item = leaf(word);
  }
  text.consume_front(",");
  return item;
}

//===--- Literals -------------------------------------------------------------------------===//

/// What a tensor says beyond its type and data. Copying the whole message would copy the data.
static std::string extraOf(const TensorProto &tensor) {
  TensorProto extra;
  if (tensor.has_doc_string())
    extra.set_doc_string(tensor.doc_string());
  *extra.mutable_min_dims() = tensor.min_dims();
  *extra.mutable_max_dims() = tensor.max_dims();
  *extra.mutable_quant_params() = tensor.quant_params();
  *extra.mutable_unknown_fields() = tensor.unknown_fields();
  return extra.SerializePartialAsString();
}

/// A tensor, or an element type if there is no data.
static std::optional<Literal> tensorLiteral(const TensorProto &tensor) {
  std::optional<DType> dtype = dtypeFromWire(tensor.data_type());
  if (!dtype || tensor.compression_type() != TensorProto::NO_COMPRESSION ||
      tensor.has_external_data())
    return std::nullopt;
  if (tensor.has_raw_data())
    return Literal::tensor(
        Tensor::fromBytes(*dtype, dimsOf(tensor), tensor.raw_data()).withExtra(extraOf(tensor)));
  return tensor.name() == "tensor0" ? Literal::tensorElementType(*dtype)
                                    : Literal::elementType(*dtype);
}

/// Every integer is stored in 64 bits, and MindSpore's loader casts it to its width.
static int64_t narrowed(int64_t value, DType width) {
  unsigned bits = 8 * dtypeSize(width);
  return isUnsigned(width) ? static_cast<int64_t>(value & llvm::maskTrailingOnes<uint64_t>(bits))
                           : llvm::SignExtend64(value, bits);
}

/// A lone scalar has a field of its own. One in a sequence is element `index` of a repeated one.
static std::optional<Literal> scalarLiteral(const AttributeProto &from, std::optional<int> index) {
  auto pick = [&](bool hasLone, const auto &lone, const auto &repeated) {
    using Result = std::optional<std::decay_t<decltype(lone)>>;
    if (!index)
      return hasLone ? Result(lone) : std::nullopt;
    return *index < repeated.size() ? Result(repeated[*index]) : std::nullopt;
  };
  switch (from.type()) {
  case AttributeProto::FLOAT:
    if (auto value = pick(true, from.f(), from.floats()))
      return Literal::real(*value, DType::F32);
    break;
  case AttributeProto::DOUBLE:
    if (auto value = pick(true, from.d(), from.doubles()))
      return Literal::real(*value, DType::F64);
    break;
  case AttributeProto::STRING:
    if (auto value = pick(true, from.s(), from.strings()))
      return Literal::string(*value);
    break;
  case AttributeProto::TENSORS:
    if (index.value_or(0) < from.tensors_size())
      return tensorLiteral(from.tensors(index.value_or(0)));
    break;
  default:
    std::optional<DType> width = dtypeFromWire(from.type());
    auto value = pick(from.has_i(), from.i(), from.ints());
    if (value && width == DType::Bool)
      return Literal::boolean(*value != 0);
    if (value && width && isInteger(*width))
      return Literal::integer(narrowed(*value, *width), *width);
  }
  return std::nullopt;
}

static std::optional<Literal> legacyLiteral(const AttributeProto &from) {
  StringRef layout = from.ref_attr_name();
  if (layout == "none")
    return Literal::none();
  if (layout == "Monad:UMonad")
    return Literal::uMonad();
  if (layout == "Monad:IOMonad")
    return Literal::ioMonad();
  if ((startsWith(layout, "tensor:") || startsWith(layout, "type:")) && from.tensors_size() == 1)
    return tensorLiteral(from.tensors(0));
  if (layout == "scalar:value0")
    return scalarLiteral(from, std::nullopt);
  if (!layout.consume_front("scalar:"))
    return std::nullopt;
  // Elements are taken in turn, so that a short layout cannot repeat a large one.
  int taken = 0;
  return parseLayout<Literal>(layout, [&](StringRef word) {
    bool isNext = word == "value" + std::to_string(taken + 1);
    return isNext ? scalarLiteral(from, taken++) : std::nullopt;
  });
}

static std::optional<Literal> typedLiteral(const AttributeProto &from, bool isElement) {
  switch (from.type()) {
  case AttributeProto::TUPLE:
  case AttributeProto::LIST:
  case AttributeProto::DICT: {
    bool isDict = from.type() == AttributeProto::DICT;
    std::vector<std::string> keys;
    std::vector<Literal> elements;
    for (const AttributeProto &entry : from.values()) {
      if (isDict && entry.values_size() != 1)
        return std::nullopt;
      std::optional<Literal> element = typedLiteral(isDict ? entry.values(0) : entry, true);
      if (!element)
        return std::nullopt;
      elements.push_back(std::move(*element));
      if (isDict)
        keys.push_back(entry.name());
    }
    if (isDict)
      return Literal::dict(std::move(keys), std::move(elements));
    return from.type() == AttributeProto::TUPLE ? Literal::tuple(std::move(elements))
                                                : Literal::list(std::move(elements));
  }
  case AttributeProto::NONE:
    return Literal::none();
  case AttributeProto::UMONAD:
    return Literal::uMonad();
  case AttributeProto::IOMONAD:
    return Literal::ioMonad();
  case AttributeProto::CLASS_TYPE:
    return Literal::pythonName(Literal::Kind::ClassType, from.s());
  case AttributeProto::NAME_SPACE:
    return Literal::pythonName(Literal::Kind::NameSpace, from.s());
  case AttributeProto::SYMBOL:
    return Literal::pythonName(Literal::Kind::Symbol, from.s());
  case AttributeProto::TYPE_NULL:
    return Literal::typeNull();
  default:
    return scalarLiteral(from, isElement ? std::optional(0) : std::nullopt);
  }
}

static bool dependsOnByteOrder(const Literal &literal) {
  return (literal.asTensor() && dtypeSize(literal.dtype()) > 1) ||
         llvm::any_of(literal.elements(), dependsOnByteOrder);
}

Literal decodeLiteral(AttributeProto attribute, bool isBigEndian) {
  std::optional<Literal> literal =
      attribute.has_ref_attr_name() ? legacyLiteral(attribute) : typedLiteral(attribute, false);
  if (literal && !(isBigEndian && dependsOnByteOrder(*literal)))
    return *literal;
  attribute.clear_name();
  return Literal::opaque(attribute.SerializePartialAsString());
}

static Error checkTensorsIn(const AttributeProto &from) {
  for (const TensorProto &tensor : from.tensors())
    if (std::optional<Literal> literal = tensorLiteral(tensor); literal && literal->asTensor())
      ANF_CHECK(literal->asTensor()->checkSize());
  for (const AttributeProto &element : from.values())
    ANF_CHECK(checkTensorsIn(element));
  return Error::success();
}

Error checkTensors(const AttributeProto &attribute) {
  if (Error error = checkTensorsIn(attribute))
    return withContext("attribute " + quote(attribute.name()), std::move(error));
  return Error::success();
}

//===--- Types ----------------------------------------------------------------------------===//

bool isTypeAttribute(const AttributeProto &attribute) {
  if (attribute.has_ref_attr_name())
    return StringRef(attribute.ref_attr_name()).contains("shape:");
  return attribute.name() == "shape";
}

bool holdsFunction(const AttributeProto &type) {
  return (type.type() >= AttributeProto::PRIMITIVECLOSURE &&
          type.type() <= AttributeProto::UNIONFUNCCLOSURE) ||
         StringRef(type.ref_attr_name()).contains("Function") ||
         llvm::any_of(type.values(), holdsFunction);
}

static std::optional<Type> tensorType(const TensorProto &tensor) {
  std::optional<DType> dtype = dtypeFromWire(tensor.data_type());
  if (!dtype)
    return std::nullopt;
  return tensor.has_ref_key() ? Type::reference(*dtype, dimsOf(tensor), tensor.ref_key())
                              : Type::tensor(*dtype, dimsOf(tensor));
}

/// The types that the legacy spelling gives by name alone.
static std::optional<Type> namedType(StringRef name) {
  if (name == "UMonadType")
    return Type::uMonad();
  if (name == "IOMonadType")
    return Type::ioMonad();
  if (name == "Function")
    return Type::function();
  if (name == "String")
    return Type::string();
  return std::nullopt;
}

static std::optional<Type> legacyType(const AttributeProto &from) {
  StringRef layout = StringRef(from.ref_attr_name()).split("shape:").second;
  if (layout.empty() && from.type() == AttributeProto::BOOL)
    return Type::scalar(DType::Bool);
  int taken = 0;
  return parseLayout<Type>(layout, [&](StringRef word) {
    bool isNext = taken < from.tensors_size() && from.tensors(taken).name() == word;
    return isNext ? tensorType(from.tensors(taken++)) : namedType(word);
  });
}

static bool collectClosures(const AttributeProto &from, std::vector<Closure> &closures) {
  if (from.type() == AttributeProto::UNIONFUNCCLOSURE)
    return llvm::all_of(from.values(), [&](const AttributeProto &member) {
      return collectClosures(member, closures);
    });
  if (from.type() == AttributeProto::FUNCGRAPHCLOSURE)
    closures.push_back({Closure::Kind::Graph, from.s()});
  else if (from.type() == AttributeProto::PARTIALCLOSURE)
    closures.push_back({Closure::Kind::Partial, from.s()});
  else if (from.type() == AttributeProto::PRIMITIVECLOSURE)
    closures.push_back({Closure::Kind::Primitive, from.s()});
  else
    return false;
  return true;
}

static Type decodeType(const AttributeProto &from);

static std::optional<Type> typedType(const AttributeProto &from) {
  switch (from.type()) {
  case AttributeProto::TENSORS:
    return from.tensors_size() == 1 ? tensorType(from.tensors(0)) : std::nullopt;
  case AttributeProto::SCALAR:
    if (from.tensors_size() == 1)
      if (std::optional<DType> dtype = dtypeFromWire(from.tensors(0).data_type()))
        return Type::scalar(*dtype);
    return std::nullopt;
  case AttributeProto::BOOL:
    return Type::scalar(DType::Bool);
  case AttributeProto::TUPLE:
  case AttributeProto::LIST: {
    std::vector<Type> elements;
    for (const AttributeProto &element : from.values())
      elements.push_back(decodeType(element));
    bool isTuple = from.type() == AttributeProto::TUPLE;
    const AttributeProto::SeqInfoProto &info = from.seq_info();
    if (!info.is_dyn_len())
      return isTuple ? Type::tuple(std::move(elements)) : Type::list(std::move(elements));
    return Type::dynamicSequence(
        isTuple ? Type::Kind::Tuple : Type::Kind::List, std::move(elements),
        info.has_tuple_elem_item() ? decodeType(info.tuple_elem_item()) : Type());
  }
  case AttributeProto::UMONAD:
    return Type::uMonad();
  case AttributeProto::IOMONAD:
    return Type::ioMonad();
  case AttributeProto::NONE:
    return Type::none();
  case AttributeProto::STRING:
    return Type::string();
  default:
    std::vector<Closure> closures;
    if (collectClosures(from, closures))
      return Type::function(std::move(closures));
    return std::nullopt;
  }
}

static Type decodeType(const AttributeProto &from) {
  if (std::optional<Type> type = from.has_ref_attr_name() ? legacyType(from) : typedType(from))
    return *type;
  AttributeProto unnamed = from;
  unnamed.clear_name();
  return Type::opaque(opaqueMarker(TypeSlot::Node) + unnamed.SerializePartialAsString());
}

static Type decodeInterfaceType(const ValueInfoProto &from, StringRef bytes) {
  if (from.tensor_size() == 0 && from.has_attr_info())
    return decodeType(from.attr_info());
  if (from.tensor_size() == 0 && !from.has_denotation())
    return {};
  std::optional<Type> type =
      from.tensor_size() == 1 ? tensorType(from.tensor(0)) : namedType(from.denotation());
  return type ? *type : Type::opaque(opaqueMarker(TypeSlot::Interface) + bytes.str());
}

//===--- The decoder ----------------------------------------------------------------------===//

template <typename Proto> static Proto parseChecked(StringRef bytes) {
  Proto message;
  [[maybe_unused]] bool parsed = parse(message, bytes);
  assert(parsed && "the reader let damaged bytes through");
  return message;
}

namespace {
struct MindIRDecoder final : Decoder {
  explicit MindIRDecoder(bool isBigEndian) : isBigEndian(isBigEndian) {}

  void decode(Encoded encoded, Type &type) const override {
    if (static_cast<TypeSlot>(encoded.form) == TypeSlot::Node)
      type = decodeType(parseChecked<AttributeProto>(encoded.bytes));
    else
      type = decodeInterfaceType(parseChecked<ValueInfoProto>(encoded.bytes), encoded.bytes);
  }

  void decode(Encoded encoded, Literal &literal) const override {
    literal = decodeLiteral(parseChecked<AttributeProto>(encoded.bytes), isBigEndian);
  }

  void decode(Encoded encoded, std::vector<Attribute> &attributes) const override {
    for (FieldReader field(encoded.bytes); field.next();) {
      auto attribute = parseChecked<AttributeProto>(field.bytes());
      std::string name = attribute.name();
      attributes.emplace_back(name, decodeLiteral(std::move(attribute), isBigEndian),
                              field.bytes());
    }
  }

  bool isBigEndian;
};
} // namespace

const Decoder &decoder(const ModelInfo &info) {
  static const MindIRDecoder little(/*isBigEndian=*/false), big(/*isBigEndian=*/true);
  return isBigEndian(info) ? big : little;
}

} // namespace anf::mindir
