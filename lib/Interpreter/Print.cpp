// Formats values as MindSpore's Print does, except that it escapes strings and elides nothing.
#include "Print.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

#include "llvm/Support/Format.h"

namespace anf::eval {

static std::string spellDType(DType dtype) {
  if (dtype == DType::Bool)
    return "Bool";
  const char *family = dtype == DType::BF16 ? "BFloat"
                       : isFloat(dtype)     ? "Float"
                       : isUnsigned(dtype)  ? "UInt"
                                            : "Int";
  return family + std::to_string(dtypeSize(dtype) * 8);
}

static std::string spellInteger(int64_t value, DType dtype) {
  return isUnsigned(dtype) ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
}

static void printNumber(const Literal &number, raw_ostream &stream) {
  if (std::optional<double> real = number.asFloat())
    stream << llvm::format("%g", *real);
  else
    stream << spellInteger(number.asInteger().value_or(number.isSet()), number.dtype());
}

static std::vector<std::string> spellElements(const Tensor &tensor) {
  std::vector<std::string> texts;
  if (isFloat(tensor.dtype())) {
    const char *format = dtypeSize(tensor.dtype()) == 2 ? "%11.4e" : "%15.8e";
    for (double value : readDoubles(tensor))
      llvm::raw_string_ostream(texts.emplace_back()) << llvm::format(format, value);
    return texts;
  }
  for (int64_t value : readIntegers(tensor))
    texts.push_back(tensor.dtype() != DType::Bool ? spellInteger(value, tensor.dtype())
                    : value != 0                  ? " True"
                                                  : "False");
  return texts;
}

static void printTensor(const Tensor &tensor, raw_ostream &stream) {
  ArrayRef<int64_t> shape = tensor.shape();
  stream << "Tensor(shape=[";
  llvm::interleaveComma(shape, stream);
  stream << "], dtype=" << spellDType(tensor.dtype()) << ", value=";
  std::vector<std::string> texts = spellElements(tensor);
  size_t width = 0;
  for (const std::string &text : texts)
    width = std::max(width, text.size());
  // The number of dimensions that begin at an element.
  auto countStarts = [&](size_t index) {
    size_t count = 0;
    for (; count < shape.size() && index % shape[shape.size() - 1 - count] == 0; ++count)
      index /= shape[shape.size() - 1 - count];
    return count;
  };
  for (size_t index = 0; index < texts.size(); ++index) {
    size_t starts = countStarts(index);
    if (starts == 0)
      stream << ' ';
    else if (shape.size() > 1)
      (stream << '\n').indent(shape.size() - starts);
    stream << std::string(starts, '[') << llvm::right_justify(texts[index], width)
           << std::string(countStarts(index + 1), ']');
  }
  stream << (texts.empty() ? "[])" : ")");
}

void printOperand(const Literal &value, raw_ostream &stream) {
  if (std::optional<StringRef> text = value.asString()) {
    stream << escape(*text);
  } else if (value.isNone()) {
    stream << "None";
  } else if (value.isSequence()) {
    bool isList = value.kind() == Literal::Kind::List;
    stream << (isList ? '[' : '(');
    llvm::interleaveComma(value.elements(), stream,
                          [&](const Literal &element) { printOperand(element, stream); });
    stream << (isList ? ']' : ')');
  } else if (Expected<Tensor> tensor = toTensor(value); llvm::errorToBool(tensor.takeError())) {
    stream << toString(value);
  } else if (tensor->shape().empty()) {
    printNumber(scalarAt(*tensor, 0), stream);
  } else {
    printTensor(*tensor, stream);
  }
}

} // namespace anf::eval
