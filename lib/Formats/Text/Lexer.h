// Splits `.anf` text into tokens, and keeps the first error.
#ifndef ANF_LIB_FORMATS_TEXT_LEXER_H
#define ANF_LIB_FORMATS_TEXT_LEXER_H

#include "anf/Support/LLVM.h"

#include "llvm/Support/Allocator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace anf::text {

struct Token {
  enum Kind : uint8_t {
    End,
    Word,
    Number,
    String,
    /// `x"0A1B"`
    Bytes,
    /// A name with its sigil: `%`, `@`, `$` or `#`.
    Name,
    Punctuation,
  };
  Kind kind = End;
  /// As it stands in the source.
  StringRef text;
};

/// A name without its sigil and quotes.
struct NameParts {
  /// What comes before `::`, if that is there.
  std::optional<StringRef> qualifier;
  StringRef name;
};

/// After an error every token is End, so the parser's loops run out by themselves.
class Lexer {
public:
  explicit Lexer(llvm::MemoryBufferRef source);

  const Token &peek() const { return Current; }
  const char *place() const { return Current.text.data(); }
  /// Where the last token that was taken ends.
  const char *endOfTaken() const { return TakenEnd; }
  Token take();
  bool atEnd() const { return Current.kind == Token::End; }
  /// Whether the next token is this word or punctuation.
  bool at(StringRef text) const { return Current.text == text; }
  bool atName(char sigil) const { return Current.kind == Token::Name && Current.text[0] == sigil; }
  bool accept(StringRef text) { return at(text) && (take(), true); }
  /// Whether the token after the next one is `(`.
  bool isBeforeParenthesis() const;

  void expect(StringRef text);
  /// Fails with "expected `what`", and says what is there instead.
  void expected(const Twine &what);
  std::string takeString();
  /// A word or a string.
  std::string takeKey(const Twine &what);
  std::string takeBytes();
  int64_t takeInteger();
  /// The parts last until the lexer ends.
  NameParts takeName();

  /// Parses `element, element...` up to and including `close`. A last comma is allowed.
  void list(StringRef close, function_ref<void()> element);

  void fail(const char *place, const Twine &message);
  /// Reports `error`, if it is one, at `place`.
  bool check(const char *place, Error error);
  bool failed() const { return !Message.empty(); }
  Error takeError() const { return failed() ? makeError(Message) : Error::success(); }

private:
  void advance();
  size_t quotedLength(StringRef text);
  size_t nameLength(StringRef text);
  std::string unquote(StringRef quoted);

  StringRef FileName;
  StringRef Source;
  StringRef Rest;
  Token Current;
  const char *TakenEnd = nullptr;
  std::string Message;
  llvm::BumpPtrAllocator Unquoted;
};

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_LEXER_H
