// Parses types, literals and attributes.
#ifndef ANF_LIB_FORMATS_TEXT_VALUEPARSER_H
#define ANF_LIB_FORMATS_TEXT_VALUEPARSER_H

#include "Lexer.h"
#include "Syntax.h"

#include "llvm/ADT/StringMap.h"

namespace anf::text {

/// After an error, the results are harmless placeholders.
class ValueParser {
public:
  ValueParser(Lexer &lexer, Module &module) : Tokens(lexer), TheModule(module) {}

  /// These three take `raw` bytes and spelling keywords too. A type may be null.
  const TypeRecord *typeRecord(TypeSlot slot);
  const LiteralRecord &literalRecord();
  /// From `{` to `}`.
  std::vector<Attribute> attributes();

  /// Whether a word that is followed by `(` starts a literal, rather than naming an operator.
  bool atTensor() const { return parseDType(Tokens.peek().text).has_value(); }
  bool atEncoding() const;
  Literal literal(unsigned depth = 0);
  /// The dimensions in brackets, if there are any.
  Shape shape();
  /// Numbers up to `close`, or bytes.
  Tensor tensorData(DType dtype, ArrayRef<int64_t> shape, StringRef close);
  DType dtype();

  /// Parses `{name = ..., ...}`. `field` parses what follows `=`, or returns false for a name
  /// that it does not know.
  void fields(function_ref<bool(StringRef)> field);
  /// A string or `none`, kept in the module.
  std::optional<StringRef> optionalText();
  bool flag();
  int32_t smallInteger();
  /// Fields of `message` that the IR does not model, kept in the module.
  StringRef extra(mindir::Message message);

private:
  std::optional<Spelling> spelling();
  bool mayNest(unsigned depth);
  Type type(unsigned depth);
  Type sequenceType(unsigned depth);
  Type functionType();
  Literal number();
  Literal wordLiteral();

  Lexer &Tokens;
  Module &TheModule;
  int64_t FillBytesLeft = FillByteLimit;
  /// By their bytes, for each slot.
  std::array<llvm::StringMap<const TypeRecord *>, 2> ImportedTypes;
};

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_VALUEPARSER_H
