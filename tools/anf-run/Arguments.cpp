// Reads an input from the command line, and holds it to the input's type.
#include "Arguments.h"

#include "Arrays.h"

#include "anf/Formats/Npy.h"

#include "anf/IR/Layout.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>

#include <variant>

namespace anf {

namespace json = llvm::json;

namespace {
/// The numbers of a nested array, in order.
struct Numbers {
  Shape shape;
  std::vector<const json::Value *> values;
};
} // namespace

static Expected<Numbers> flatten(const json::Value &root) {
  Numbers numbers{{}, {&root}};
  while (!numbers.values.empty() && numbers.values.front()->getAsArray()) {
    size_t length = numbers.values.front()->getAsArray()->size();
    numbers.shape.push_back(static_cast<int64_t>(length));
    for (const json::Value *row : std::exchange(numbers.values, {})) {
      if (!row->getAsArray() || row->getAsArray()->size() != length)
        return makeError("the rows of the array differ in length");
      for (const json::Value &element : *row->getAsArray())
        numbers.values.push_back(&element);
    }
  }
  return numbers;
}

/// Python's spelling of a word, or NumPy's, as JSON. A number that JSON lacks becomes a string.
static std::string wordAsJson(StringRef word) {
  std::string lower = word.lower();
  if (lower == "true" || lower == "false")
    return lower;
  if (lower == "none")
    return "null";
  if (lower == "nan" || lower == "inf" || lower == "-inf")
    return '"' + lower + '"';
  if (lower == "infinity" || lower == "-infinity")
    return lower.front() == '-' ? "\"-inf\"" : "\"inf\"";
  int64_t integer = 0;
  bool isWhole = word != "-" && llvm::all_of(word.drop_front(word.front() == '-'), llvm::isDigit);
  return isWhole && word.getAsInteger(10, integer) ? '"' + lower + '"' : word.str();
}

static std::string asJson(StringRef text) {
  std::string result;
  for (bool isQuoted = false; !text.empty();) {
    StringRef word = isQuoted ? "" : text.take_front(text.find_first_of("[], \t\r\n\""));
    StringRef taken = word.empty() ? text.take_front(text.front() == '\\' ? 2 : 1) : word;
    isQuoted ^= taken == "\"";
    result += word.empty() ? taken.str() : wordAsJson(word);
    text = text.drop_front(taken.size());
  }
  return result;
}

static std::optional<double> realIn(const json::Value &value) {
  if (auto number = value.getAsNumber())
    return *number;
  auto text = value.getAsString();
  double real = 0;
  return text && !text->empty() && llvm::to_float(*text, real) ? std::optional(real) : std::nullopt;
}

/// Gives the bits of a `u64`.
static std::optional<int64_t> integerIn(const json::Value &value, DType dtype) {
  if (auto flag = value.getAsBoolean(); flag && dtype == DType::Bool)
    return *flag;
  if (auto integer = value.getAsInteger(); integer && (*integer >= 0 || !isUnsigned(dtype)))
    return *integer;
  uint64_t large = 0;
  if (auto text = value.getAsString();
      text && dtype == DType::U64 && !text->getAsInteger(10, large))
    return static_cast<int64_t>(large);
  return std::nullopt;
}

static Expected<Tensor> makeTensor(const Numbers &numbers, DType dtype) {
  auto refuse = [&] { return makeError("an element is no value of type " + dtypeName(dtype)); };
  if (isFloat(dtype)) {
    std::vector<double> reals;
    for (const json::Value *value : numbers.values) {
      std::optional<double> real = realIn(*value);
      if (!real)
        return refuse();
      reals.push_back(*real);
    }
    Tensor tensor = tensorOfDoubles(dtype, numbers.shape, reals);
    for (auto [value, stored] : llvm::zip(numbers.values, readDoubles(tensor)))
      if (std::isinf(stored) && *value != "inf" && *value != "-inf")
        return makeError("an element is too large for " + dtypeName(dtype));
    return tensor;
  }
  std::vector<int64_t> integers;
  for (const json::Value *value : numbers.values) {
    std::optional<int64_t> integer = integerIn(*value, dtype);
    if (!integer)
      return refuse();
    integers.push_back(*integer);
  }
  Tensor tensor = tensorOfIntegers(dtype, numbers.shape, integers);
  if (readIntegers(tensor) != integers)
    return refuse();
  return tensor;
}

/// For an input without a type: the types that MindSpore gives Python's numbers in a tensor.
static DType guessDType(StringRef text) {
  if (text.contains("true") || text.contains("false"))
    return DType::Bool;
  return text.find_first_of(".eEn") == StringRef::npos ? DType::I32 : DType::F32;
}

static Expected<Literal> holdToType(Tensor tensor, const Type &type) {
  if (!type.isKnown())
    return Literal::tensor(std::move(tensor));
  auto fits = [](int64_t wanted, int64_t dim) { return wanted == UnknownDim || wanted == dim; };
  ArrayRef<int64_t> shape = type.shape();
  bool hasAnyRank = shape.size() == 1 && shape.front() == UnknownRank;
  if (!(type.isTensor() || type.isScalar()) || type.dtype() != tensor.dtype() ||
      !(hasAnyRank ||
        std::equal(shape.begin(), shape.end(), tensor.shape().begin(), tensor.shape().end(), fits)))
    return makeError("the value is " + Type::tensor(tensor.dtype(), tensor.shape()).str() +
                     ", not " + type.str());
  return type.isScalar() ? scalarAt(tensor, 0) : Literal::tensor(std::move(tensor));
}

static Expected<Literal> fromJson(const json::Value &value, const Type &type, DType guess) {
  if (type.isSequence()) {
    const json::Array *array = value.getAsArray();
    if (!array || (!type.hasDynamicLength() && array->size() != type.elements().size()))
      return makeError("the value must be an array with an element for each of " + type.str());
    std::vector<Literal> elements(array->size());
    for (size_t index = 0; index < elements.size(); ++index) {
      Type item = type.hasDynamicLength() ? type.dynamicItem() : type.elements()[index];
      ANF_CHECK(fromJson((*array)[index], item, guess).moveInto(elements[index]));
    }
    return type.kind() == Type::Kind::List ? Literal::list(std::move(elements))
                                           : Literal::tuple(std::move(elements));
  }
  if (type.kind() == Type::Kind::None && value.kind() == json::Value::Null)
    return Literal::none();
  if (auto text = value.getAsString(); text && type.kind() == Type::Kind::String)
    return Literal::string(*text);
  if (type.isKnown() && !((type.isTensor() || type.isScalar()) && isNumeric(type.dtype())))
    return makeError("this cannot be a value of type " + type.str());

  ANF_TRY(numbers, flatten(value));
  if (numbers.shape.empty() && type.hasStaticShape()) {
    int64_t count = *countElements(type.shape());
    if (count > OpCall::DefaultElementLimit)
      return makeError(type.str() + " is too large to fill");
    numbers.shape.assign(type.shape().begin(), type.shape().end());
    numbers.values.assign(count, &value);
  }
  ANF_TRY(tensor, makeTensor(numbers, type.isKnown() ? type.dtype() : guess));
  return holdToType(std::move(tensor), type);
}

static Expected<Literal> fromArray(const Tensor &array, const Type &type) {
  // NumPy has no bf16.
  bool narrows = type.isTensor() && type.dtype() == DType::BF16 && array.dtype() == DType::F32;
  return holdToType(narrows ? castTensor(array, DType::BF16) : array, type);
}

static Expected<Literal> parseValue(StringRef text, const Type &type) {
  if (endsWith(text, ".npy")) {
    ANF_TRY(array, readNpy(text));
    return fromArray(array, type);
  }
  // The JSON parser recurses.
  constexpr int deepest = 64;
  int depth = 0;
  for (char letter : text)
    if ((depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}')) > deepest)
      return makeError("the value is nested more than " + Twine(deepest) + " deep");
  std::string source = asJson(text);
  Expected<json::Value> value = json::parse(source);
  if (llvm::errorToBool(value.takeError()))
    return makeError(quote(text) + " is not a number, an array, 'random' or a .npy file");
  return fromJson(*value, type, guessDType(source));
}

/// The text of an --arg, or an array from the archive that it names.
using Argument = std::variant<StringRef, Tensor>;

static Expected<Literal> valueOf(const Argument &argument, const Parameter &input, uint64_t seed) {
  const StringRef *text = std::get_if<StringRef>(&argument);
  if (text && *text == "random")
    return randomInput(input, seed);
  Expected<Literal> value =
      text ? parseValue(*text, input.type()) : fromArray(std::get<Tensor>(argument), input.type());
  if (!value)
    return withContext(describe(input), value.takeError());
  return value;
}

static StringRef shortName(const Parameter &input) {
  return input.name().substr(input.name().rfind(':') + 1);
}

static bool isNamed(const Parameter &input, const NamedArray &array) {
  return shortName(input) == array.name || input.name() == array.name;
}

/// Arrays go to the next inputs by their names, or else in their order. An archive in which only
/// some have an input's name is refused, since either reading may be a mistake.
static Error appendArchive(StringRef path, ArrayRef<Parameter *> inputs,
                           std::vector<Argument> &arguments) {
  ANF_TRY(arrays, readArrays(path));
  ArrayRef<Parameter *> next =
      inputs.drop_front(std::min(arguments.size(), inputs.size())).take_front(arrays.size());
  auto placeOf = [&](const NamedArray &array) {
    return llvm::find_if(next, [&](Parameter *input) { return isNamed(*input, array); });
  };
  auto namesAnInput = [&](const NamedArray &array) {
    return llvm::any_of(inputs, [&](Parameter *input) { return isNamed(*input, array); });
  };
  llvm::SmallPtrSet<Parameter *const *, 8> taken;
  if (next.size() == arrays.size() && llvm::any_of(arrays, namesAnInput))
    for (const NamedArray &array : arrays)
      if (placeOf(array) == next.end() || !taken.insert(placeOf(array)).second)
        return makeError(escape(path) + ": its arrays go by name, but " + quote(array.name) +
                         " is not one of the next " + Twine(next.size()) +
                         " inputs, or comes twice");
  llvm::stable_sort(
      arrays, [&](const NamedArray &a, const NamedArray &b) { return placeOf(a) < placeOf(b); });
  for (const NamedArray &array : arrays)
    arguments.emplace_back(array.value);
  return Error::success();
}

Expected<std::vector<Literal>> readInputs(const Module &module, ArrayRef<std::string> texts,
                                          bool restAreRandom, uint64_t seed) {
  SmallVector<Parameter *> inputs = modelInputs(module);
  std::vector<Argument> arguments;
  for (StringRef text : texts) {
    if (endsWith(text, ".npz"))
      ANF_CHECK(appendArchive(text, inputs, arguments));
    else
      arguments.emplace_back(text);
  }
  if (restAreRandom && arguments.size() < inputs.size())
    arguments.resize(inputs.size(), StringRef("random"));
  if (arguments.size() != inputs.size()) {
    std::vector<std::string> wanted;
    for (const Parameter *input : inputs)
      wanted.push_back(escape(shortName(*input)) + ": " + input->type().str());
    return makeError(
        "the model takes (" + llvm::join(wanted, ", ") + "), but was given " +
        Twine(arguments.size()) + " --arg" +
        (arguments.size() < inputs.size() ? "; --random-inputs makes up the rest" : ""));
  }
  std::vector<Literal> values(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index)
    ANF_CHECK(valueOf(arguments[index], *inputs[index], seed).moveInto(values[index]));
  return values;
}

} // namespace anf
