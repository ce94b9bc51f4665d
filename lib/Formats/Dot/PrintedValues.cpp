#include "PrintedValues.h"

#include "anf/Ops/Elements.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::dot {

std::string replaceAll(StringRef text, StringRef from, StringRef to) {
  SmallVector<StringRef> pieces;
  text.split(pieces, from);
  return llvm::join(pieces, to);
}

std::string restoreText(StringRef cell) {
  return replaceAll(replaceAll(replaceAll(cell, "<br/>", ", "), "「", "<"), "」", ">");
}

/// Such as `Float32`, or the `FP32` of a class's name.
static std::optional<DType> parseTypeName(StringRef name) {
  if (name == "Bool")
    return DType::Bool;
  for (auto [prefix, ours] :
       {std::pair{"Int", "i"}, {"UInt", "u"}, {"Float", "f"}, {"FP", "f"}, {"BFloat", "bf"}})
    if (name.consume_front(prefix))
      return parseDType((ours + name).str());
  return std::nullopt;
}

std::optional<Shape> parseDimensions(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, ", ");
  Shape shape;
  for (StringRef word : words)
    if (word.getAsInteger(10, shape.emplace_back()))
      return std::nullopt;
  return countElements(shape) ? std::optional(shape) : std::nullopt;
}

static std::optional<Literal> parseNumber(StringRef word, DType dtype) {
  if (dtype == DType::Bool) {
    bool isTrue = word == "true" || word == "True" || word == "1";
    bool isFalse = word == "false" || word == "False" || word == "0";
    return isTrue || isFalse ? std::optional(Literal::boolean(isTrue)) : std::nullopt;
  }
  if (double real = 0; isFloat(dtype) && llvm::to_float(word, real) && !word.empty())
    return Literal::real(real, dtype == DType::F64 ? DType::F64 : DType::F32);
  if (int64_t integer = 0; isInteger(dtype) && !word.getAsInteger(10, integer))
    return Literal::integer(integer, dtype);
  return std::nullopt;
}

/// What follows `Tensor(` in `Tensor(shape=[2], dtype=Int32, value=[1 2])`.
static std::optional<Literal> parseTensor(StringRef &text) {
  auto [body, rest] = text.split(')');
  text = rest;
  auto [header, data] = body.split(", value=");
  auto [dimensions, typeName] = header.split("], dtype=");
  std::optional<Shape> shape =
      dimensions.consume_front("shape=[") ? parseDimensions(dimensions) : std::nullopt;
  std::optional<DType> dtype = parseTypeName(typeName);
  SmallVector<StringRef> words;
  llvm::SplitString(data, words, "[], \t\n");
  if (!shape || !dtype || countElements(*shape) != static_cast<int64_t>(words.size()))
    return std::nullopt;
  std::vector<double> reals;
  std::vector<int64_t> integers;
  for (StringRef word : words) {
    std::optional<Literal> number = parseNumber(word, *dtype);
    if (!number)
      return std::nullopt;
    reals.push_back(number->asFloat().value_or(0));
    integers.push_back(number->asInteger().value_or(number->isSet()));
  }
  return Literal::tensor(isFloat(*dtype) ? tensorOfDoubles(*dtype, *shape, reals)
                                         : tensorOfIntegers(*dtype, *shape, integers));
}

/// An element has no class beside it, so its look decides.
static Literal parseWord(StringRef word) {
  if (word == "None")
    return Literal::none();
  for (DType dtype : {DType::I64, DType::F32, DType::Bool})
    if (std::optional<Literal> number = parseNumber(word, dtype))
      return *number;
  std::optional<DType> dtype = parseTypeName(word);
  return dtype ? Literal::elementType(*dtype) : Literal::string(word);
}

/// Consumes one value from the front of the text.
static std::optional<Literal> parseElement(StringRef &text, unsigned depth) {
  constexpr unsigned deepest = 32;
  if (text.consume_front("Tensor("))
    return parseTensor(text);
  bool isTuple = text.consume_front("(");
  if (!isTuple && !text.consume_front("[")) {
    StringRef word = text.take_until([](char c) { return StringRef(",()[]").contains(c); });
    text = text.drop_front(word.size());
    return word.empty() ? std::nullopt : std::optional(parseWord(word));
  }
  std::vector<Literal> elements;
  while (!text.consume_front(isTuple ? ")" : "]")) {
    std::optional<Literal> element = depth < deepest ? parseElement(text, depth + 1) : std::nullopt;
    if (!element)
      return std::nullopt;
    elements.push_back(*element);
    text = text.ltrim(", ");
  }
  return isTuple ? Literal::tuple(elements) : Literal::list(elements);
}

static std::optional<Literal> parseWhole(StringRef text) {
  std::optional<Literal> value = parseElement(text, 0);
  return text.empty() ? value : std::nullopt;
}

std::optional<Literal> parseConstant(StringRef className, StringRef text) {
  if (className == "StringImm")
    return Literal::string(text);
  if (className.consume_back("Imm")) {
    std::optional<DType> dtype = parseTypeName(className);
    return dtype ? parseNumber(text, *dtype) : std::nullopt;
  }
  if (className == "None")
    return Literal::none();
  if (className == "UMonad" || className == "IOMonad")
    return className == "UMonad" ? Literal::uMonad() : Literal::ioMonad();
  if (className == "Tensor" || className == "ValueTuple" || className == "ValueList")
    return parseWhole(text);
  if (className == "Symbol" || className == "NameSpace")
    return Literal::pythonName(
        className == "Symbol" ? Literal::Kind::Symbol : Literal::Kind::NameSpace, text);
  if (className == "ClassType")
    return Literal::pythonName(Literal::Kind::ClassType, text);
  // The class of `Float32` is `Float`.
  if (std::optional<DType> dtype = parseTypeName(text); dtype && startsWith(text, className))
    return Literal::elementType(*dtype);
  return std::nullopt;
}

std::vector<Attribute> parseAttributes(StringRef text) {
  SmallVector<StringRef> pairs;
  text.split(pairs, "<br/>", -1, /*KeepEmpty=*/false);
  std::vector<Attribute> attributes;
  for (StringRef pair : pairs) {
    auto [name, value] = pair.split(' ');
    attributes.emplace_back(name, parseWhole(value).value_or(Literal::string(value)));
  }
  return attributes;
}

} // namespace anf::dot
