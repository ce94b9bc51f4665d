#include "ValuePrinter.h"

#include "Numbers.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"

namespace anf::text {

static bool needsEscapes(StringRef text) {
  auto isPlain = [](char c) { return llvm::isPrint(c) && c != '"' && c != '\\'; };
  return !llvm::all_of(text, isPlain) && escape(text) != text;
}

void printQuoted(raw_ostream &out, StringRef text) {
  if (needsEscapes(text))
    out << '"' << escape(text) << '"';
  else
    out << '"' << text << '"';
}

void printName(raw_ostream &out, StringRef name) {
  if (name.empty() || bareNameLength(name) != name.size() || needsEscapes(name))
    printQuoted(out, name);
  else
    out << name;
}

void printWord(raw_ostream &out, StringRef word) {
  bool isBare = !word.empty() && (llvm::isAlpha(word.front()) || word.front() == '_') &&
                llvm::all_of(word, isWordCharacter) && !needsEscapes(word);
  if (isBare)
    out << word;
  else
    printQuoted(out, word);
}

void printBytes(raw_ostream &out, StringRef bytes) {
  constexpr size_t chunk = 4096;
  out << "x\"";
  for (; !bytes.empty(); bytes = bytes.substr(chunk))
    out << llvm::toHex(bytes.take_front(chunk));
  out << '"';
}

/// Prints what must precede a value's text. Returns false if it printed raw bytes instead.
bool ValuePrinter::announce(bool hasText, StringRef encoded, Spelling usual,
                            function_ref<std::string(Spelling)> encode) {
  if (Brief || (hasText && (encoded.empty() || encode(usual) == encoded)))
    return true;
  for (auto [spelling, keyword] : SpellingKeywords)
    if (hasText && encode(spelling) == encoded) {
      Out << keyword << ' ';
      return true;
    }
  printBytes(Out << "raw ", encoded.empty() ? encode(usual) : encoded);
  return false;
}

//===--- Types ----------------------------------------------------------------------------===//

static bool hasText(const Type &type, unsigned depth = 0) {
  auto nested = [&](const Type &inner) { return hasText(inner, depth + 1); };
  return depth <= ValueDepthLimit && type.kind() != Type::Kind::Opaque &&
         (!type.isTensor() || isWellFormedShape(type.shape())) &&
         llvm::all_of(type.elements(), nested) &&
         (!type.dynamicItem().isKnown() || nested(type.dynamicItem()));
}

void ValuePrinter::tensorType(DType dtype, ArrayRef<int64_t> shape) {
  Out << dtypeName(dtype) << (shape.empty() ? "" : shapeToString(shape));
}

void ValuePrinter::plainType(const Type &type) {
  llvm::ListSeparator comma;
  if (type.isSequence()) {
    bool isTuple = type.kind() == Type::Kind::Tuple;
    Out << (isTuple ? '(' : '[');
    for (const Type &element : type.elements()) {
      Out << comma;
      plainType(element);
    }
    if (type.hasDynamicLength())
      Out << comma << (type.dynamicItem().isKnown() ? "... " : "...");
    if (type.dynamicItem().isKnown())
      plainType(type.dynamicItem());
    Out << (isTuple ? ')' : ']');
    return;
  }
  Out << type.str();
  if (std::optional<StringRef> key = type.refKey())
    printQuoted(Out << " ref ", *key);
  if (Brief || type.closures().empty())
    return;
  Out << '(';
  for (const Closure &closure : type.closures()) {
    if (closure.kind == Closure::Kind::Graph)
      printName(Out << comma << '@', closure.name);
    else
      printQuoted(Out << comma
                      << (closure.kind == Closure::Kind::Partial ? "partial " : "primitive "),
                  closure.name);
  }
  Out << ')';
}

void ValuePrinter::type(const Type &type, StringRef encoded, TypeSlot slot, Spelling usual) {
  auto encode = [&](Spelling spelling) { return mindir::encodeType(type, slot, spelling); };
  if (!Brief && encoded.empty() && !hasText(type) && encode(usual).empty())
    Out << '?';
  else if (announce(hasText(type), encoded, usual, encode))
    plainType(type);
}

//===--- Literals -------------------------------------------------------------------------===//

static std::optional<std::string> formatScalar(const Literal &literal) {
  auto format = [&](auto value) {
    return formatElement(literal.dtype(), {reinterpret_cast<const char *>(&value), sizeof(value)});
  };
  if (std::optional<int64_t> value = literal.asInteger())
    return fitsInteger(*value, literal.dtype()) ? format(*value) : std::nullopt;
  double value = literal.asFloat().value_or(0);
  return literal.dtype() == DType::F64 ? format(value) : format(static_cast<float>(value));
}

static bool hasText(const Literal &literal, unsigned depth = 0) {
  if (depth > ValueDepthLimit || literal.kind() == Literal::Kind::Opaque)
    return false;
  if (const Tensor *tensor = literal.asTensor())
    return tensor->extra().empty();
  if (literal.kind() == Literal::Kind::Integer || literal.kind() == Literal::Kind::Float)
    return formatScalar(literal).has_value();
  llvm::StringSet<> keys;
  auto isNew = [&](StringRef key) { return keys.insert(key).second; };
  return (literal.kind() != Literal::Kind::Dict || llvm::all_of(literal.keys(), isNew)) &&
         llvm::all_of(literal.elements(),
                      [&](const Literal &element) { return hasText(element, depth + 1); });
}

void ValuePrinter::number(const Literal &literal) {
  std::optional<int64_t> whole = literal.asInteger();
  std::string digits = formatScalar(literal).value_or(whole ? std::to_string(*whole) : "nan");
  Out << digits;
  if (!whole && llvm::all_of(StringRef(digits).ltrim('-'), llvm::isDigit))
    Out << ".0";
  if (literal.dtype() != DType::I64 && literal.dtype() != DType::F32)
    Out << '_' << dtypeName(literal.dtype());
}

void ValuePrinter::tensorData(const Tensor &tensor, bool mayBeDecimal) {
  constexpr int64_t briefLimit = 8;
  int64_t count = tensor.numElements();
  bool isDecimal = mayBeDecimal && hasDecimalForm(tensor.dtype()) && count <= ListedElementLimit &&
                   !llvm::errorToBool(tensor.checkSize());
  SmallVector<std::string> numbers;
  for (int64_t i = 0; isDecimal && i < count; ++i) {
    std::optional<std::string> number =
        formatElement(tensor.dtype(), tensor.bytes().substr(i * dtypeSize(tensor.dtype())));
    isDecimal = number.has_value();
    numbers.push_back(number.value_or(""));
  }
  if (!numbers.empty() && llvm::count(numbers, numbers.front()) == count)
    numbers.resize(1);
  if (isDecimal && (!Brief || numbers.size() <= briefLimit))
    Out << llvm::join(numbers, ", ");
  else if (Brief)
    Out << "...";
  else
    printBytes(Out, tensor.bytes());
}

void ValuePrinter::literal(const Literal &literal) {
  using Kind = Literal::Kind;
  auto elements = [&](char open, StringRef close) {
    llvm::ListSeparator comma;
    Out << open;
    for (size_t i = 0; i < literal.elements().size(); ++i) {
      Out << comma;
      if (literal.kind() == Kind::Dict) {
        printWord(Out, literal.keys()[i]);
        Out << " = ";
      }
      this->literal(literal.elements()[i]);
    }
    Out << close;
  };
  switch (literal.kind()) {
  case Kind::Integer:
  case Kind::Float:
    return number(literal);
  case Kind::String:
    return printQuoted(Out, literal.text());
  case Kind::Tuple:
    return elements('(', literal.elements().size() == 1 ? ",)" : ")");
  case Kind::List:
    return elements('[', "]");
  case Kind::Dict:
    return elements('{', "}");
  case Kind::Tensor:
    tensorType(literal.dtype(), literal.asTensor()->shape());
    Out << '(';
    tensorData(*literal.asTensor());
    Out << ')';
    return;
  case Kind::ClassType:
  case Kind::NameSpace:
  case Kind::Symbol:
    for (auto [kind, keyword] : PythonKeywords)
      if (kind == literal.kind())
        printQuoted(Out << keyword << ' ', literal.text());
    return;
  case Kind::TensorDType:
    Out << "tensor ";
    [[fallthrough]];
  case Kind::DType:
    Out << dtypeName(literal.dtype());
    return;
  case Kind::Bool:
    Out << (literal.isSet() ? "true" : "false");
    return;
  case Kind::None:
  case Kind::UMonad:
  case Kind::IOMonad:
    Out << literal.type().str();
    return;
  case Kind::TypeNull:
    Out << "type_null";
    return;
  case Kind::Opaque:
    Out << "opaque";
    return;
  }
}

void ValuePrinter::value(StringRef name, const Literal &literal, StringRef encoded,
                         Spelling usual) {
  auto encode = [&](Spelling spelling) { return mindir::encodeAttribute(name, literal, spelling); };
  if (announce(hasText(literal), encoded, usual, encode))
    this->literal(literal);
}

void ValuePrinter::attributes(ArrayRef<Attribute> attributes, Spelling usual) {
  llvm::ListSeparator comma;
  llvm::SmallDenseSet<StringRef, 16> seen;
  Out << '{';
  for (const Attribute &attribute : attributes) {
    printWord(Out << comma, attribute.name);
    Out << " = ";
    if (Brief || seen.insert(attribute.name).second)
      value(attribute.name, attribute.value, attribute.encoded, usual);
    else if (attribute.encoded.empty())
      printBytes(Out << "raw ", mindir::encodeAttribute(attribute.name, attribute.value, usual));
    else
      printBytes(Out << "raw ", attribute.encoded);
  }
  Out << '}';
}

} // namespace anf::text
