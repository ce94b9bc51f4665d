// The LLVM utilities that our headers use unqualified.
#ifndef ANF_SUPPORT_LLVM_H
#define ANF_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Casting.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <string_view>

namespace anf {

using llvm::ArrayRef;
using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::Error;
using llvm::Expected;
using llvm::function_ref;
using llvm::isa;
using llvm::MutableArrayRef;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;
using llvm::Twine;

/// An error whose message is meant for the user.
inline Error makeError(const Twine &message) {
  return llvm::make_error<llvm::StringError>(message, llvm::inconvertibleErrorCode());
}

/// Turns an error into `context: cause`. Success stays success.
inline Error withContext(const Twine &context, Error error) {
  return error ? makeError(context + ": " + llvm::toString(std::move(error))) : Error::success();
}

// StringRef spells these two differently in LLVM 14 and 19.
inline bool startsWith(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix);
}
inline bool endsWith(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix);
}

} // namespace anf

/// Declares `name` as the value of an Expected, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define ANF_TRY(name, ...)                                                                         \
  auto name##OrError = (__VA_ARGS__);                                                              \
  if (!name##OrError)                                                                              \
    return name##OrError.takeError();                                                              \
  auto &name = *name##OrError
// NOLINTEND(bugprone-macro-parentheses)

/// Returns the Error if it is a failure.
#define ANF_CHECK(...)                                                                             \
  do {                                                                                             \
    if (::llvm::Error failure = (__VA_ARGS__))                                                     \
      return failure;                                                                              \
  } while (false)

#endif // ANF_SUPPORT_LLVM_H
