#include "Lexer.h"

#include "Syntax.h"
#include "anf/Support/Escape.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/Unicode.h"

namespace anf::text {

Lexer::Lexer(llvm::MemoryBufferRef source)
    : FileName(source.getBufferIdentifier()), Source(source.getBuffer()) {
  Source.consume_front("\xEF\xBB\xBF");
  Rest = Source;
  advance();
}

static StringRef skipBlanks(StringRef text) {
  while (true) {
    while (!text.empty() && llvm::isSpace(text.front()))
      text = text.drop_front();
    if (startsWith(text, "//"))
      text = text.substr(text.find_first_of("\r\n"));
    else
      return text;
  }
}

bool Lexer::isBeforeParenthesis() const { return startsWith(skipBlanks(Rest), "("); }

size_t Lexer::quotedLength(StringRef text) {
  for (size_t i = 1; i < text.size() && text[i] != '\n' && text[i] != '\r';
       i += text[i] == '\\' ? 2 : 1)
    if (text[i] == '"')
      return i + 1;
  fail(text.data(), "this string has no closing quote");
  return 0;
}

size_t Lexer::nameLength(StringRef text) {
  return startsWith(text, "\"") ? quotedLength(text) : bareNameLength(text);
}

static size_t numberLength(StringRef text) {
  size_t length = 1;
  auto isExponentSign = [&] {
    return (text[length] == '-' || text[length] == '+') && llvm::toLower(text[length - 1]) == 'e';
  };
  while (length < text.size() && (isWordCharacter(text[length]) || isExponentSign()))
    ++length;
  return length;
}

void Lexer::advance() {
  StringRef text = skipBlanks(Rest);
  Token::Kind kind = Token::Punctuation;
  size_t length = 1;
  char first = text.empty() ? '\0' : text.front();
  if (text.empty()) {
    kind = Token::End;
  } else if (first == '%' || first == '@' || first == '$' || first == '#') {
    kind = Token::Name;
    size_t last = nameLength(text.drop_front());
    length += last;
    if (first == '%' && startsWith(text.substr(length), "::")) {
      last = nameLength(text.substr(length + 2));
      length += 2 + last;
    }
    if (last == 0)
      fail(text.data() + length, "expected a name after " + quote(text.take_front(length)));
  } else if (first == '"') {
    kind = Token::String;
    length = quotedLength(text);
  } else if (startsWith(text, "x\"")) {
    kind = Token::Bytes;
    length += quotedLength(text.drop_front());
  } else if (startsWith(text, "->") || startsWith(text, "=>") ||
             (StringRef("=!<>").contains(first) && startsWith(text.drop_front(), "="))) {
    length = 2;
  } else if (startsWith(text, "...")) {
    length = 3;
  } else if (llvm::isDigit(first) || first == '-' || first == '.') {
    kind = Token::Number;
    length = numberLength(text);
  } else if (isWordCharacter(first)) {
    kind = Token::Word;
    length = text.take_while(isWordCharacter).size();
  }
  if (failed())
    return;
  Current = {kind, text.take_front(length)};
  Rest = text.substr(length);
}

Token Lexer::take() {
  Token taken = Current;
  TakenEnd = taken.text.end();
  if (!atEnd())
    advance();
  return taken;
}

void Lexer::expect(StringRef text) {
  if (!accept(text))
    expected("'" + text + "'");
}

/// Such as `the character U+00A0`, if `text` starts with one that is not plain ASCII. Many of those
/// show as a space, as nothing, or as a letter that they are not.
static std::optional<std::string> spellCharacter(StringRef text) {
  const llvm::UTF8 *cursor = text.bytes_begin();
  llvm::UTF32 code = 0;
  if (text.empty() || llvm::isPrint(text.front()) || llvm::isSpace(text.front()) ||
      llvm::convertUTF8Sequence(&cursor, text.bytes_end(), &code, llvm::strictConversion) !=
          llvm::conversionOK)
    return std::nullopt;
  std::string digits = llvm::utohexstr(code);
  return "the character U+" + std::string(4 - std::min<size_t>(digits.size(), 4), '0') + digits;
}

void Lexer::expected(const Twine &what) {
  constexpr size_t shown = 40;
  std::string found = atEnd() ? "the end of the file"
                              : spellCharacter(Source.substr(place() - Source.begin()))
                                    .value_or(quote(Current.text.take_front(shown)));
  fail(place(), "expected " + what + ", but found " + found);
}

std::string Lexer::unquote(StringRef quoted) {
  std::string result;
  for (StringRef rest = quoted.drop_front().drop_back(); !rest.empty();) {
    StringRef plain = rest.take_until([](char c) { return c == '\\'; });
    result += plain;
    rest = rest.drop_front(plain.size());
    unsigned byte = 0;
    if (rest.empty())
      break;
    if (size_t known = StringRef("\\\"nt").find(rest[1]); known != StringRef::npos) {
      result += "\\\"\n\t"[known];
      rest = rest.drop_front(2);
    } else if (rest[1] == 'x' && rest.size() >= 4 && !rest.substr(2, 2).getAsInteger(16, byte)) {
      result += static_cast<char>(byte);
      rest = rest.drop_front(4);
    } else {
      fail(rest.data(), R"(unknown escape; there are \\, \", \n, \t and \xNN)");
      break;
    }
  }
  return result;
}

std::string Lexer::takeString() {
  if (Current.kind == Token::String)
    return unquote(take().text);
  expected("a string in double quotes");
  return {};
}

std::string Lexer::takeKey(const Twine &what) {
  if (Current.kind == Token::Word)
    return take().text.str();
  if (Current.kind != Token::String)
    expected(what);
  return takeString();
}

std::string Lexer::takeBytes() {
  std::string bytes;
  if (Current.kind != Token::Bytes) {
    expected("bytes, such as x\"0A1B\"");
    return bytes;
  }
  StringRef digits = Current.text.drop_front(2).drop_back();
  if (digits.size() % 2 != 0 || !llvm::tryGetFromHex(digits, bytes))
    fail(place(), "bytes are pairs of hexadecimal digits");
  take();
  return bytes;
}

int64_t Lexer::takeInteger() {
  int64_t value = 0;
  if (Current.kind != Token::Number || Current.text.getAsInteger(10, value))
    expected("an integer");
  take();
  return value;
}

NameParts Lexer::takeName() {
  assert(Current.kind == Token::Name && "not at a name");
  auto plain = [&](StringRef part) {
    return startsWith(part, "\"") ? llvm::StringSaver(Unquoted).save(unquote(part)) : part;
  };
  StringRef text = take().text.drop_front();
  size_t length = nameLength(text);
  if (length == text.size())
    return {std::nullopt, plain(text)};
  return {plain(text.take_front(length)), plain(text.drop_front(length + 2))};
}

void Lexer::list(StringRef close, function_ref<void()> element) {
  while (!failed() && !accept(close)) {
    element();
    if (!accept(",") && !at(close))
      expected("',' or '" + close + "'");
  }
}

/// Source text as it is safe to show, with tabs as spaces so that the caret lines up.
static std::string showable(StringRef source) {
  std::string shown;
  for (; !source.empty(); source = source.drop_front()) {
    // Only these would be changed by `escape`, and yet are harmless.
    StringRef run = source.take_front(source.find_first_of("\t\"\\"));
    shown += escape(run);
    source = source.drop_front(run.size());
    if (source.empty())
      break;
    shown += source.front() == '\t' ? ' ' : source.front();
  }
  return shown;
}

void Lexer::fail(const char *place, const Twine &message) {
  Current = {Token::End, StringRef(Source.end(), 0)};
  if (failed())
    return;
  constexpr size_t context = 100;
  StringRef before = Source.take_front(place - Source.begin());
  StringRef start = before.substr(before.find_last_of("\r\n") + 1);
  StringRef end = Source.drop_front(before.size());
  end = end.take_front(std::min(end.find_first_of("\r\n"), context));
  size_t line = 1 + before.count('\n') + before.count('\r') - before.count("\r\n");
  auto column = 1 + llvm::count_if(start, [](char c) { return (c & 0xC0) != 0x80; });
  std::string lead = showable(start.take_back(context));
  llvm::raw_string_ostream stream(Message);
  stream << FileName << ':' << line << ':' << column << ": " << message;
  // One inside a name ends the name, and the error is then about the part before it.
  StringRef odd = end.drop_while(llvm::isPrint);
  if (auto spelled = spellCharacter(odd); spelled &&
                                          !end.take_front(end.size() - odd.size()).contains(' ') &&
                                          !StringRef(Message).contains(*spelled))
    stream << " (column " << column + (end.size() - odd.size()) << " has " << *spelled << ')';
  stream << '\n' << lead << showable(end) << '\n';
  stream.indent(std::max(0, llvm::sys::unicode::columnWidthUTF8(lead))) << '^';
}

bool Lexer::check(const char *place, Error error) {
  if (!error)
    return true;
  fail(place, llvm::toString(std::move(error)));
  return false;
}

} // namespace anf::text
