// Compares the outcomes of two runs on real tensors.
#include "anf/Formats/Text/Printer.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace anf {

static bool isClose(double expected, double actual, Tolerance tolerance) {
  if (!std::isfinite(expected) || !std::isfinite(actual))
    return expected == actual || (std::isnan(expected) && std::isnan(actual));
  return std::abs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::abs(expected);
}

template <typename Real>
static Distance distanceBetween(const void *expected, const void *actual, size_t count) {
  auto at = [](const void *elements, size_t index) {
    Real element;
    std::memcpy(&element, static_cast<const char *>(elements) + index * sizeof(Real), sizeof(Real));
    return element;
  };
  Distance distance;
  for (size_t index = 0; index < count; ++index) {
    double x = at(expected, index), y = at(actual, index);
    double size = std::abs(x), gap = std::abs(x - y);
    if (!std::isfinite(gap)) {
      size = std::isfinite(x) ? size : 0;
      gap = isClose(x, y, {}) ? 0 : HUGE_VAL;
    }
    distance = {std::max(distance.largest, size), distance.total + size,
                std::max(distance.largestGap, gap), distance.totalGap + gap};
  }
  return distance;
}

Distance measureDistance(const Tensor &expected, const Tensor &actual) {
  size_t count = expected.numElements();
  if (expected.dtype() == DType::F32)
    return distanceBetween<float>(expected.bytes().data(), actual.bytes().data(), count);
  return distanceBetween<double>(readDoubles(expected).data(), readDoubles(actual).data(), count);
}

/// The position of the first element that differs. The types are equal.
static std::optional<size_t> findElement(const Tensor &expected, const Tensor &actual,
                                         Tolerance tolerance) {
  auto find = [](const auto &left, const auto &right, auto agree) -> std::optional<size_t> {
    auto found = std::mismatch(left.begin(), left.end(), right.begin(), agree).first;
    return found == left.end() ? std::nullopt : std::optional<size_t>(found - left.begin());
  };
  if (!isFloat(expected.dtype()))
    return find(readIntegers(expected), readIntegers(actual), std::equal_to());
  return find(readDoubles(expected), readDoubles(actual),
              [&](double left, double right) { return isClose(left, right, tolerance); });
}

std::optional<std::string> findDifference(const Literal &expected, const Literal &actual,
                                          Tolerance tolerance) {
  if (expected == actual)
    return std::nullopt;
  if (expected.isSequence() && expected.kind() == actual.kind() &&
      expected.elements().size() == actual.elements().size()) {
    for (size_t index = 0; index < expected.elements().size(); ++index)
      if (auto text =
              findDifference(expected.elements()[index], actual.elements()[index], tolerance))
        return "item " + std::to_string(index) + ": " + *text;
    return std::nullopt;
  }
  if (expected.type() != actual.type())
    return "the type is " + actual.type().str() + ", not " + expected.type().str();

  Expected<Tensor> left = toTensor(expected);
  Expected<Tensor> right = toTensor(actual);
  if (llvm::errorToBool(joinErrors(left.takeError(), right.takeError())))
    return "the value is " + toString(actual) + ", not " + toString(expected);
  std::optional<size_t> index = findElement(*left, *right, tolerance);
  if (!index)
    return std::nullopt;
  return "element " + std::to_string(*index) + " is " + toString(scalarAt(*right, *index)) +
         ", not " + toString(scalarAt(*left, *index));
}

std::optional<std::string> findDifference(const RunResult &expected, const RunResult &actual,
                                          Tolerance tolerance) {
  if (auto text = findDifference(expected.value, actual.value, tolerance))
    return "the result: " + *text;

  llvm::StringMap<const Tensor *> weights;
  for (const RunResult::FinalWeight &weight : actual.weights)
    weights[weight.key] = &weight.value;
  for (const RunResult::FinalWeight &weight : expected.weights)
    if (const Tensor *other = weights.lookup(weight.key); other && !(*other == weight.value))
      if (auto text =
              findDifference(Literal::tensor(weight.value), Literal::tensor(*other), tolerance))
        return "weight " + quote(weight.key) + ": " + *text;

  if (expected.inputs.size() == actual.inputs.size())
    for (size_t index = 0; index < expected.inputs.size(); ++index)
      if (auto text = findDifference(expected.inputs[index], actual.inputs[index], tolerance))
        return "what is left in input " + std::to_string(index) + ": " + *text;

  StringRef wanted = expected.printed;
  StringRef printed = actual.printed;
  for (size_t line = 1; !wanted.empty() || !printed.empty(); ++line) {
    auto [wantedLine, wantedRest] = wanted.split('\n');
    auto [printedLine, printedRest] = printed.split('\n');
    if (wantedLine != printedLine || wanted.empty() != printed.empty())
      return "printed line " + std::to_string(line) + " is " +
             (printed.empty() ? "missing" : quote(printedLine)) + ", not " +
             (wanted.empty() ? "absent" : quote(wantedLine));
    wanted = wantedRest;
    printed = printedRest;
  }
  return std::nullopt;
}

} // namespace anf
