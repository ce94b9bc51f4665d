#include "anf/Pass/Pass.h"

#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace anf {

PassOption::PassOption(Pass &pass, StringRef name, StringRef help) : Name(name), Help(help) {
  pass.Options.push_back(this);
}

template <typename T> StringRef Option<T>::valueName() const {
  if constexpr (std::is_same_v<T, bool>)
    return {};
  else
    return std::is_arithmetic_v<T> ? "number" : "text";
}

template <typename T> std::string Option<T>::str() const {
  if constexpr (std::is_same_v<T, bool>) {
    return Current ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    char digits[32];
    return {digits, std::to_chars(digits, std::end(digits), Current).ptr};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Current;
  } else {
    return llvm::join(Current, " ");
  }
}

template <typename T> Error Option<T>::parse(std::optional<StringRef> text) {
  auto expected = [&](const char *what) {
    return makeError("option " + quote(name()) + " needs " + what +
                     (text ? ", not " + quote(*text) : ""));
  };
  if constexpr (std::is_same_v<T, bool>) {
    StringRef word = text.value_or("true");
    if (word != "true" && word != "false" && word != "1" && word != "0")
      return expected("true or false");
    Current = word == "true" || word == "1";
  } else if (!text) {
    return expected("a value");
  } else if constexpr (std::is_arithmetic_v<T>) {
    auto [end, error] = std::from_chars(text->begin(), text->end(), Current);
    if (error != std::errc() || end != text->end())
      return expected(std::is_unsigned_v<T>   ? "a whole number from 0 up"
                      : std::is_integral_v<T> ? "a whole number"
                                              : "a number");
  } else if constexpr (std::is_same_v<T, std::string>) {
    Current = *text;
  } else {
    Current.emplace_back(*text);
  }
  return Error::success();
}

template class Option<bool>;
template class Option<int64_t>;
template class Option<uint64_t>;
template class Option<double>;
template class Option<std::string>;
template class Option<std::vector<std::string>>;

} // namespace anf
