// Values as MindSpore prints them in a dump.
#ifndef ANF_LIB_FORMATS_DOT_PRINTEDVALUES_H
#define ANF_LIB_FORMATS_DOT_PRINTEDVALUES_H

#include "anf/IR/Record.h"

namespace anf::dot {

/// A constant of a class such as `Int32Imm`. None if the text does not give the whole value, or
/// the IR has no such value.
std::optional<Literal> parseConstant(StringRef className, StringRef text);

/// `name value` pairs between `<br/>`s. A value that is nothing else is a string.
std::vector<Attribute> parseAttributes(StringRef text);

/// Such as `6,1,5,5,`.
std::optional<Shape> parseDimensions(StringRef text);

std::string replaceAll(StringRef text, StringRef from, StringRef to);

/// The text as it was before MindSpore fitted it into a table.
std::string restoreText(StringRef cell);

} // namespace anf::dot

#endif // ANF_LIB_FORMATS_DOT_PRINTEDVALUES_H
