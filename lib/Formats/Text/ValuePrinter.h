// Prints names, types, literals and attributes.
#ifndef ANF_LIB_FORMATS_TEXT_VALUEPRINTER_H
#define ANF_LIB_FORMATS_TEXT_VALUEPRINTER_H

#include "Syntax.h"

namespace anf::text {

void printQuoted(raw_ostream &out, StringRef text);
/// What follows a sigil, in quotes if it must be.
void printName(raw_ostream &out, StringRef name);
/// An operator's name or a key, in quotes if it must be.
void printWord(raw_ostream &out, StringRef word);
void printBytes(raw_ostream &out, StringRef bytes);

/// Brief text shows what a value means. Full text also says how the file spelled it, where the
/// writer would not choose the same: by a keyword or, failing that, as raw bytes.
class ValuePrinter {
public:
  ValuePrinter(raw_ostream &out, bool brief) : Out(out), Brief(brief) {}

  /// `encoded` is the file's own bytes, if there are any, and `usual` is the writer's spelling.
  void type(const Type &type, StringRef encoded, TypeSlot slot, Spelling usual);
  void value(StringRef name, const Literal &literal, StringRef encoded, Spelling usual);
  /// With their braces.
  void attributes(ArrayRef<Attribute> attributes, Spelling usual);

  void literal(const Literal &literal);
  void tensorType(DType dtype, ArrayRef<int64_t> shape);
  /// What goes between the brackets.
  void tensorData(const Tensor &tensor, bool mayBeDecimal = true);

private:
  bool announce(bool hasText, StringRef encoded, Spelling usual,
                function_ref<std::string(Spelling)> encode);
  void plainType(const Type &type);
  void number(const Literal &literal);

  raw_ostream &Out;
  bool Brief;
};

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_VALUEPRINTER_H
