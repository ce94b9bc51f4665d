#include "Verdict.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"

#include <cmath>

namespace anf::rules {

namespace {

/// What rounding can do in an instance. It follows the largest number on the way to the result,
/// which may have cancelled.
struct Rounding {
  void add(const Literal &content, bool isGiven);

  double largest = 0, precision = 0;
  /// Whether an input or a constant is NaN or infinite.
  bool hasSpecials = false;
};

} // namespace

void Rounding::add(const Literal &content, bool isGiven) {
  for (const Literal &element : content.elements())
    add(element, isGiven);
  std::optional<Tensor> tensor = llvm::expectedToOptional(toTensor(content));
  if (!tensor)
    return;
  DType dtype = tensor->dtype();
  // The numbers in a rule have the digits of f32.
  if (isFloat(dtype))
    precision = std::max(precision, dtype == DType::BF16  ? 0x1p-6
                                    : dtype == DType::F16 ? 0x1p-9
                                                          : 0x1p-20);
  for (double number : readDoubles(*tensor)) {
    hasSpecials |= isGiven && !std::isfinite(number);
    largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
  }
}

std::string spellNumber(const Literal &number) {
  return std::isnan(number.asFloat().value_or(0))
             ? "nan"
             : StringRef(toString(number)).split('_').first.str();
}

static bool isAllowed(double expected, double actual, const Rounding *rounding) {
  if (std::isnan(expected) && std::isnan(actual))
    return true;
  if (!rounding)
    return expected == actual && std::signbit(expected) == std::signbit(actual);
  // Another order of operations may avoid an overflow.
  if (!std::isfinite(expected))
    return expected == actual || !rounding->hasSpecials;
  return std::abs(expected - actual) <= rounding->precision * rounding->largest;
}

static std::optional<std::string> compare(const Literal &expected, const Literal &actual,
                                          const Rounding *rounding) {
  if (expected == actual)
    return std::nullopt;
  if (expected.type() != actual.type())
    return "the type " + expected.type().str() + " becomes " + actual.type().str();
  for (auto [before, after] : llvm::zip(expected.elements(), actual.elements()))
    if (std::optional<std::string> fault = compare(before, after, rounding))
      return fault;
  std::optional<Tensor> before = llvm::expectedToOptional(toTensor(expected));
  if (!before)
    return expected.isSequence() ? std::nullopt : std::optional("the results differ");
  Tensor after = llvm::cantFail(toTensor(actual));
  for (int64_t index = 0; index < before->numElements(); ++index) {
    Literal old = scalarAt(*before, index), now = scalarAt(after, index);
    if (old.asFloat() ? !isAllowed(*old.asFloat(), *now.asFloat(), rounding) : old != now)
      return "element " + std::to_string(index) + " is " + spellNumber(old) + ", and becomes " +
             spellNumber(now);
  }
  return std::nullopt;
}

std::optional<std::string> findFault(const Instance &instance, const Literal &actual,
                                     bool isExact) {
  const Literal &expected = instance.contents.back();
  if (expected == actual)
    return std::nullopt;
  Rounding rounding;
  for (const Literal &content : instance.contents)
    rounding.add(content, /*isGiven=*/false);
  for (const Literal &argument : instance.arguments)
    rounding.add(argument, /*isGiven=*/true);
  for (const Constant *constant : instance.module->constants())
    rounding.add(constant->literal().asTensor() || constant->literal().asFloat()
                     ? constant->literal()
                     : Literal(),
                 /*isGiven=*/true);
  std::optional<std::string> fault = compare(expected, actual, isExact ? nullptr : &rounding);
  if (fault && isExact && !compare(expected, actual, &rounding))
    *fault += "; a rule that only changes rounding, or the sign of zero, is declared inexact";
  return fault;
}

} // namespace anf::rules
