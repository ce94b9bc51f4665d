// Prints results, or writes them as .npy files.
#include "Results.h"

#include "anf/Formats/Npy.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/SignalBlock.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <charconv>
#include <cmath>

namespace anf {

static std::optional<Tensor> numbersIn(const Literal &value) {
  Expected<Tensor> tensor = toTensor(value);
  return llvm::errorToBool(tensor.takeError()) ? std::nullopt : std::optional(*tensor);
}

/// Floats get the fewest digits that read back exactly. JSON has no NaN or infinity, so there
/// they are strings.
static void printNumber(const Literal &number, bool asJson, raw_ostream &stream) {
  if (std::optional<bool> flag = number.asBool()) {
    stream << (*flag ? "true" : "false");
  } else if (std::optional<int64_t> integer = number.asInteger()) {
    isUnsigned(number.dtype()) ? stream << static_cast<uint64_t>(*integer) : stream << *integer;
  } else if (double real = *number.asFloat(); !std::isfinite(real)) {
    const char *mark = asJson ? "\"" : "";
    stream << mark << (std::isnan(real) ? "nan" : real < 0 ? "-inf" : "inf") << mark;
  } else {
    char text[32];
    char *end = number.dtype() == DType::F32
                    ? std::to_chars(text, std::end(text), static_cast<float>(real)).ptr
                    : std::to_chars(text, std::end(text), real).ptr;
    stream << StringRef(text, end - text);
  }
}

static void printTensor(const Tensor &tensor, bool asJson, raw_ostream &stream) {
  constexpr int64_t mostShownWhole = 100;
  constexpr int64_t shownAtEachEnd = 3;
  bool shortens = !asJson && tensor.numElements() > mostShownWhole;
  ArrayRef<int64_t> shape = tensor.shape();
  // The open arrays, each with the position of its next element.
  Shape position;
  do {
    if (position.size() == shape.size()) {
      int64_t index = 0;
      for (size_t axis = 0; axis < shape.size(); ++axis)
        index = index * shape[axis] + position[axis] - 1;
      printNumber(scalarAt(tensor, index), asJson, stream);
    } else {
      stream << '[';
      position.push_back(0);
    }
    for (; !position.empty() && position.back() == shape[position.size() - 1]; position.pop_back())
      stream << ']';
    if (position.empty())
      break;
    int64_t tail = shape[position.size() - 1] - shownAtEachEnd;
    if (shortens && position.back() == shownAtEachEnd && tail > shownAtEachEnd) {
      stream << ", ...";
      position.back() = tail;
    }
    if (position.back()++ != 0)
      stream << ", ";
  } while (true);
}

/// The parts of the result that are no sequences, in order.
static void flatten(const Literal &value, std::vector<Literal> &leaves) {
  if (!value.isSequence())
    return leaves.push_back(value);
  for (const Literal &element : value.elements())
    flatten(element, leaves);
}

void printResults(const RunResult &result, bool withWeights, raw_ostream &stream) {
  auto printLine = [&](const Twine &label, const Literal &value) {
    stream << label << ": ";
    if (std::optional<Tensor> tensor = numbersIn(value)) {
      stream << value.type().str() << " = ";
      printTensor(*tensor, /*asJson=*/false, stream);
    } else {
      stream << toString(value);
    }
    stream << '\n';
  };
  std::vector<Literal> leaves;
  flatten(result.value, leaves);
  for (size_t index = 0; index < leaves.size(); ++index)
    printLine("output " + Twine(index), leaves[index]);
  if (withWeights)
    for (const RunResult::FinalWeight &weight : result.weights)
      printLine("weight " + escape(weight.key), Literal::tensor(weight.value));
}

static llvm::json::Value jsonString(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static void printJson(const Literal &value, raw_ostream &stream) {
  if (value.isSequence()) {
    stream << '[';
    llvm::interleaveComma(value.elements(), stream,
                          [&](const Literal &element) { printJson(element, stream); });
    stream << ']';
  } else if (std::optional<Tensor> tensor = numbersIn(value)) {
    printTensor(*tensor, /*asJson=*/true, stream);
  } else if (value.isNone() || value.isMonad()) {
    stream << "null";
  } else {
    stream << jsonString(value.asString() ? *value.asString() : StringRef(toString(value)));
  }
}

void printResultsAsJson(const RunResult &result, bool withWeights, raw_ostream &stream) {
  if (withWeights)
    stream << "{\"result\": ";
  printJson(result.value, stream);
  if (withWeights) {
    stream << ", \"weights\": {";
    llvm::interleaveComma(result.weights, stream, [&](const RunResult::FinalWeight &weight) {
      stream << jsonString(weight.key) << ": ";
      printJson(Literal::tensor(weight.value), stream);
    });
    stream << "}}";
  }
  stream << '\n';
}

static Error compareOutput(const Literal &output, const Tensor &expected, double tolerance,
                           raw_ostream &stream) {
  std::optional<Tensor> actual = numbersIn(output);
  // NumPy has no bf16.
  if (actual && actual->dtype() == DType::BF16 && expected.dtype() == DType::F32)
    actual = castTensor(*actual, DType::F32);
  bool hasFloats = actual && isFloat(expected.dtype()) && actual->dtype() == expected.dtype() &&
                   actual->shape() == expected.shape();
  if (!hasFloats) {
    if (auto difference =
            findDifference(Literal::tensor(expected), actual ? Literal::tensor(*actual) : output))
      return makeError(*difference);
    stream << "is as expected";
    return Error::success();
  }
  Distance distance = measureDistance(expected, *actual);
  std::string error = llvm::formatv("{0:e1} of the largest element", distance.ofLargest());
  if (distance.ofLargest() <= tolerance) {
    stream << "is within " << error;
    return Error::success();
  }
  std::optional<std::string> first = findDifference(
      Literal::tensor(expected), Literal::tensor(*actual), {0, tolerance * distance.largest});
  return makeError("it is off by " + error + (first ? "; " + *first : ""));
}

Error compareResults(const RunResult &result, ArrayRef<Tensor> expected, double tolerance,
                     raw_ostream &stream) {
  std::vector<Literal> leaves;
  flatten(result.value, leaves);
  if (leaves.size() != expected.size())
    return makeError("--expect gives " + Twine(expected.size()) + " arrays for " +
                     Twine(leaves.size()) + " outputs");
  Error errors = Error::success();
  for (size_t index = 0; index < leaves.size(); ++index) {
    std::string label = "output " + std::to_string(index), verdict;
    llvm::raw_string_ostream words(verdict);
    if (Error error = compareOutput(leaves[index], expected[index], tolerance, words))
      errors = llvm::joinErrors(std::move(errors),
                                withContext(label + " is not as expected", std::move(error)));
    else
      stream << label << ' ' << verdict << '\n';
  }
  return errors;
}

/// A key is the model's text, so it must not be able to name another directory.
static std::string encodeForFileName(StringRef key) {
  std::string name;
  for (char letter : key)
    name += llvm::isAlnum(letter) || StringRef("._-").contains(letter)
                ? std::string(1, letter)
                : "%" + llvm::toHex(StringRef(&letter, 1));
  return name;
}

Error writeResults(const RunResult &result, bool withWeights, StringRef prefix) {
  std::vector<std::pair<std::string, Literal>> arrays;
  std::vector<Literal> leaves;
  flatten(result.value, leaves);
  for (const Literal &leaf : leaves)
    arrays.emplace_back("out" + std::to_string(arrays.size()), leaf);
  if (withWeights)
    for (const RunResult::FinalWeight &weight : result.weights)
      arrays.emplace_back("weight." + encodeForFileName(weight.key), Literal::tensor(weight.value));

  for (const auto &[name, value] : arrays)
    if (!numbersIn(value))
      return makeError(name + " is " + toString(value) + ", which a .npy file cannot hold");
  // All are written before any is renamed, so that results of two runs are never mixed.
  std::vector<std::unique_ptr<OutputFile>> files;
  for (const auto &[name, value] : arrays) {
    ANF_CHECK(
        OutputFile::open((prefix + "." + name + ".npy").str()).moveInto(files.emplace_back()));
    writeNpy(*numbersIn(value), files.back()->stream());
    ANF_CHECK(files.back()->close());
  }
  SignalBlock untilDone;
  for (std::unique_ptr<OutputFile> &file : files)
    ANF_CHECK(file->commit());
  return Error::success();
}

} // namespace anf
