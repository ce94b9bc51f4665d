#include "ValueParser.h"

#include "Numbers.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringSet.h"

namespace anf::text {

bool ValueParser::mayNest(unsigned depth) {
  if (depth > ValueDepthLimit)
    Tokens.fail(Tokens.place(), "this nests deeper than the limit of " + Twine(ValueDepthLimit));
  return !Tokens.failed();
}

bool ValueParser::atEncoding() const {
  return Tokens.at("raw") ||
         llvm::any_of(SpellingKeywords, [&](auto &entry) { return Tokens.at(entry.second); });
}

std::optional<Spelling> ValueParser::spelling() {
  for (auto [spelling, keyword] : SpellingKeywords)
    if (Tokens.accept(keyword))
      return spelling;
  return std::nullopt;
}

//===--- Types ----------------------------------------------------------------------------===//

DType ValueParser::dtype() {
  std::optional<DType> dtype = parseDType(Tokens.peek().text);
  if (!dtype)
    Tokens.expected("a type, such as f32 or i64[2,3]");
  Tokens.take();
  return dtype.value_or(DType::F32);
}

Shape ValueParser::shape() {
  const char *place = Tokens.place();
  Shape dims;
  if (Tokens.accept("["))
    Tokens.list("]", [&] {
      dims.push_back(Tokens.accept("?")   ? UnknownDim
                     : Tokens.accept("*") ? UnknownRank
                                          : Tokens.takeInteger());
    });
  if (!isWellFormedShape(dims))
    Tokens.fail(place, "a dimension is a count or '?', and '*' stands alone");
  return dims;
}

Type ValueParser::sequenceType(unsigned depth) {
  bool isTuple = Tokens.take().text == "(";
  StringRef close = isTuple ? ")" : "]";
  std::vector<Type> elements;
  std::optional<Type> item;
  Tokens.list(close, [&] {
    if (item)
      Tokens.expected("'" + close + "'");
    else if (Tokens.accept("..."))
      item = Tokens.at(close) ? Type() : type(depth + 1);
    else
      elements.push_back(type(depth + 1));
  });
  if (item)
    return Type::dynamicSequence(isTuple ? Type::Kind::Tuple : Type::Kind::List,
                                 std::move(elements), *item);
  return isTuple ? Type::tuple(std::move(elements)) : Type::list(std::move(elements));
}

Type ValueParser::functionType() {
  std::vector<Closure> closures;
  if (Tokens.accept("("))
    Tokens.list(")", [&] {
      if (Tokens.atName('@'))
        closures.push_back({Closure::Kind::Graph, Tokens.takeName().name.str()});
      else if (Tokens.accept("partial"))
        closures.push_back({Closure::Kind::Partial, Tokens.takeString()});
      else if (Tokens.accept("primitive"))
        closures.push_back({Closure::Kind::Primitive, Tokens.takeString()});
      else
        Tokens.expected("a graph, 'partial' or 'primitive'");
    });
  return Type::function(std::move(closures));
}

Type ValueParser::type(unsigned depth) {
  if (!mayNest(depth) || Tokens.accept("?"))
    return {};
  if (Tokens.at("(") || Tokens.at("["))
    return sequenceType(depth);
  if (Tokens.accept("scalar"))
    return Type::scalar(dtype());
  if (Tokens.accept("U"))
    return Type::uMonad();
  if (Tokens.accept("IO"))
    return Type::ioMonad();
  if (Tokens.accept("none"))
    return Type::none();
  if (Tokens.accept("string"))
    return Type::string();
  if (Tokens.accept("fn"))
    return functionType();
  DType element = dtype();
  Shape dims = shape();
  return Tokens.accept("ref") ? Type::reference(element, dims, Tokens.takeString())
                              : Type::tensor(element, dims);
}

const TypeRecord *ValueParser::typeRecord(TypeSlot slot) {
  const char *place = Tokens.place();
  std::string bytes;
  if (Tokens.accept("raw"))
    bytes = Tokens.takeBytes();
  else if (std::optional<Spelling> style = spelling())
    bytes = mindir::encodeType(type(0), slot, *style);
  else
    return TheModule.record(type(0));
  const TypeRecord *&record = ImportedTypes[static_cast<size_t>(slot)][bytes];
  if (!record)
    Tokens.check(place, mindir::importType(TheModule, bytes, slot).moveInto(record));
  return record;
}

//===--- Literals -------------------------------------------------------------------------===//

Tensor ValueParser::tensorData(DType dtype, ArrayRef<int64_t> shape, StringRef close) {
  const char *place = Tokens.place();
  if (Tokens.peek().kind == Token::Bytes) {
    Tensor tensor = Tensor::fromBytes(dtype, shape, Tokens.takeBytes());
    Tokens.expect(close);
    return tensor;
  }
  std::string bytes;
  int64_t given = 0;
  Tokens.list(close, [&] {
    if (Tokens.at("..."))
      Tokens.fail(Tokens.place(), "the data was left out: brief text is for reading only");
    else if (!hasDecimalForm(dtype))
      Tokens.expected("bytes, as this type has no decimal form");
    else if (!parseElement(dtype, Tokens.peek().text, bytes))
      Tokens.expected("a value of type " + dtypeName(dtype));
    Tokens.take();
    ++given;
  });
  std::optional<int64_t> count = countElements(shape);
  std::string typeName = Type::tensor(dtype, shape).str();
  if (!count)
    Tokens.fail(place, "the size of " + typeName + " is unknown or overflows");
  else if (given != *count && given != 1)
    Tokens.fail(place, typeName + " has " + Twine(*count) + " elements, but " + Twine(given) +
                           " are given");
  else if (given != *count && *count > ListedElementLimit) {
    if (*count > FillBytesLeft / std::max(1U, dtypeSize(dtype)))
      Tokens.fail(place, "filling " + typeName + " would pass the limit of " +
                             Twine(FillByteLimit >> 20) + " MiB a file");
    else
      FillBytesLeft -= *count * dtypeSize(dtype);
  }
  if (Tokens.failed())
    return {};
  size_t size = *count * dtypeSize(dtype);
  while (bytes.size() < size)
    bytes.append(bytes, 0, size - bytes.size());
  bytes.resize(size);
  return Tensor::fromBytes(dtype, shape, std::move(bytes));
}

Literal ValueParser::number() {
  const char *place = Tokens.place();
  auto [digits, suffix] = Tokens.take().text.split('_');
  bool looksWhole = llvm::all_of(digits.ltrim('-'), llvm::isDigit);
  std::optional<DType> width = looksWhole ? DType::I64 : DType::F32;
  if (!suffix.empty())
    width = parseDType(suffix);
  std::string bytes;
  if (!width || (!isInteger(*width) && width != DType::F32 && width != DType::F64))
    Tokens.fail(place, "the suffix of a number is an integer type, f32 or f64");
  else if (!parseElement(*width, digits, bytes))
    Tokens.fail(place, quote(digits) + " is not a value of type " + dtypeName(*width));
  if (Tokens.failed())
    return {};
  bytes.resize(sizeof(uint64_t));
  Tensor bits = Tensor::fromBytes(*width, {}, bytes);
  if (isFloat(*width))
    return Literal::real(width == DType::F32 ? bits.element<float>(0) : bits.element<double>(0),
                         *width);
  auto value = bits.element<int64_t>(0);
  return Literal::integer(
      isUnsigned(*width) ? value : llvm::SignExtend64(value, 8 * dtypeSize(*width)), *width);
}

Literal ValueParser::wordLiteral() {
  if (Tokens.at("true") || Tokens.at("false"))
    return Literal::boolean(flag());
  if (Tokens.accept("none"))
    return Literal::none();
  if (Tokens.accept("U"))
    return Literal::uMonad();
  if (Tokens.accept("IO"))
    return Literal::ioMonad();
  if (Tokens.accept("type_null"))
    return Literal::typeNull();
  if (Tokens.accept("tensor"))
    return Literal::tensorElementType(dtype());
  for (auto [kind, keyword] : PythonKeywords)
    if (Tokens.accept(keyword))
      return Literal::pythonName(kind, Tokens.takeString());
  if (!atTensor()) {
    Tokens.expected(Tokens.atName('%') ? "a literal (a tuple of values is a MakeTuple)"
                                       : "a value, such as %x, 1.5 or f32(1.5)");
    return {};
  }
  DType element = dtype();
  if (!Tokens.at("[") && !Tokens.at("("))
    return Literal::elementType(element);
  Shape dims = shape();
  Tokens.expect("(");
  return Literal::tensor(tensorData(element, dims, ")"));
}

Literal ValueParser::literal(unsigned depth) {
  if (!mayNest(depth))
    return {};
  StringRef stem = Tokens.peek().text.take_front(4).split('_').first;
  if (Tokens.peek().kind == Token::Number || stem == "inf" || stem == "nan")
    return number();
  if (Tokens.peek().kind == Token::String)
    return Literal::string(Tokens.takeString());

  std::vector<Literal> elements;
  auto element = [&] { elements.push_back(literal(depth + 1)); };
  if (Tokens.accept("(")) {
    Tokens.list(")", element);
    return Literal::tuple(std::move(elements));
  }
  if (Tokens.accept("[")) {
    Tokens.list("]", element);
    return Literal::list(std::move(elements));
  }
  if (!Tokens.accept("{"))
    return wordLiteral();
  std::vector<std::string> keys;
  llvm::StringSet<> seen;
  Tokens.list("}", [&] {
    const char *place = Tokens.place();
    keys.push_back(Tokens.takeKey("a key"));
    if (!seen.insert(keys.back()).second)
      Tokens.fail(place, "the key " + quote(keys.back()) + " is given twice");
    Tokens.expect("=");
    element();
  });
  return Literal::dict(std::move(keys), std::move(elements));
}

const LiteralRecord &ValueParser::literalRecord() {
  const char *place = Tokens.place();
  std::string bytes;
  if (Tokens.accept("raw"))
    bytes = Tokens.takeBytes();
  else if (std::optional<Spelling> style = spelling())
    bytes = mindir::encodeAttribute("value", literal(), *style);
  else
    return *TheModule.record(literal());
  const LiteralRecord *record = nullptr;
  if (!Tokens.check(place, mindir::importLiteral(TheModule, bytes).moveInto(record)))
    record = TheModule.record(Literal());
  return *record;
}

std::vector<Attribute> ValueParser::attributes() {
  std::vector<Attribute> result;
  llvm::StringSet<> seen;
  Tokens.expect("{");
  Tokens.list("}", [&] {
    const char *start = Tokens.place();
    std::string name = Tokens.takeKey("the name of an attribute");
    Tokens.expect("=");
    // A MindIR file may repeat a name, and its text then has the bytes.
    if (!seen.insert(name).second && !Tokens.at("raw"))
      Tokens.fail(start, "the attribute " + quote(name) + " is given twice");
    const char *place = Tokens.place();
    if (Tokens.accept("raw")) {
      Expected<Attribute> imported = mindir::importAttribute(TheModule, Tokens.takeBytes());
      if (!imported)
        Tokens.check(place, imported.takeError());
      else if (imported->name != name)
        Tokens.fail(place, "these bytes are those of the attribute " + quote(imported->name));
      else
        result.push_back(std::move(*imported));
      return;
    }
    std::optional<Spelling> style = spelling();
    Attribute &attribute = result.emplace_back(name, literal());
    if (style)
      attribute.encoded = TheModule.save(mindir::encodeAttribute(name, attribute.value, *style));
  });
  return result;
}

//===--- Fields ---------------------------------------------------------------------------===//

void ValueParser::fields(function_ref<bool(StringRef)> field) {
  SmallVector<StringRef, 8> seen;
  Tokens.expect("{");
  Tokens.list("}", [&] {
    const char *place = Tokens.place();
    if (Tokens.peek().kind != Token::Word)
      return Tokens.expected("the name of a field");
    StringRef name = Tokens.take().text;
    Tokens.expect("=");
    if (llvm::is_contained(seen, name))
      Tokens.fail(place, "the field " + quote(name) + " is given twice");
    else if (!field(name))
      Tokens.fail(place, "there is no field " + quote(name) + " here");
    seen.push_back(name);
  });
}

std::optional<StringRef> ValueParser::optionalText() {
  if (Tokens.accept("none"))
    return std::nullopt;
  return TheModule.save(Tokens.takeString());
}

bool ValueParser::flag() {
  if (Tokens.accept("true"))
    return true;
  if (!Tokens.accept("false"))
    Tokens.expected("true or false");
  return false;
}

int32_t ValueParser::smallInteger() {
  const char *place = Tokens.place();
  int64_t value = Tokens.takeInteger();
  if (!fitsInteger(value, DType::I32))
    Tokens.fail(place, "this does not fit 32 bits");
  return static_cast<int32_t>(value);
}

StringRef ValueParser::extra(mindir::Message message) {
  const char *place = Tokens.place();
  std::string bytes = Tokens.takeBytes();
  Tokens.check(place, mindir::checkExtra(bytes, message));
  return TheModule.save(bytes);
}

} // namespace anf::text
