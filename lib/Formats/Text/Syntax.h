// What the printer and the parser must agree on.
#ifndef ANF_LIB_FORMATS_TEXT_SYNTAX_H
#define ANF_LIB_FORMATS_TEXT_SYNTAX_H

#include "anf/Formats/MindIR/Encoding.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf::text {

using mindir::Spelling;
using mindir::TypeSlot;

/// Text that gives no `format` is of version 1.
inline constexpr int64_t FormatVersion = 1;

/// How deeply a value or a type may nest. It keeps their encodings within protobuf's limit.
inline constexpr unsigned ValueDepthLimit = 32;
inline constexpr unsigned CallDepthLimit = 200;
/// Larger tensors are printed as bytes.
inline constexpr int64_t ListedElementLimit = 64;
/// The bytes that one file may ask for by giving a single number for a larger tensor.
inline constexpr int64_t FillByteLimit = int64_t{256} << 20;

inline constexpr std::array<std::pair<Spelling, llvm::StringLiteral>, 3> SpellingKeywords = {
    {{Spelling::Typed, "typed"}, {Spelling::EarlyTyped, "early"}, {Spelling::Legacy, "legacy"}}};

inline constexpr std::array<std::pair<Literal::Kind, llvm::StringLiteral>, 3> PythonKeywords = {
    {{Literal::Kind::ClassType, "class"},
     {Literal::Kind::NameSpace, "namespace"},
     {Literal::Kind::Symbol, "symbol"}}};

/// What text without a header means. Stored files rely on this, so it must never change.
inline ModelInfo impliedHeader() {
  ModelInfo info = ModelInfo::empty();
  info.irVersion = "0.1.1";
  info.producerName = "anf-opt";
  info.modelVersion = "2.10.0";
  info.littleEndian = true;
  info.mindIRVersion = 3;
  return info;
}

using HeaderText = std::optional<std::string> ModelInfo::*;
inline constexpr std::array<std::pair<llvm::StringLiteral, HeaderText>, 6> HeaderTexts = {
    {{"ir_version", &ModelInfo::irVersion},
     {"producer_name", &ModelInfo::producerName},
     {"producer_version", &ModelInfo::producerVersion},
     {"domain", &ModelInfo::domain},
     {"model_version", &ModelInfo::modelVersion},
     {"doc_string", &ModelInfo::docString}}};

using GraphText = std::optional<StringRef> GraphNotes::*;
inline constexpr std::array<std::pair<llvm::StringLiteral, GraphText>, 3> GraphTexts = {
    {{"doc_string", &GraphNotes::docString},
     {"bprop_hash", &GraphNotes::bpropHash},
     {"bprop_filepath", &GraphNotes::bpropFilepath}}};

inline constexpr std::array<std::pair<llvm::StringLiteral, AttributeList NodeNotes::*>, 3>
    NodeLists = {{{"attributes", &NodeNotes::attributes},
                  {"hints", &NodeNotes::hints},
                  {"primal", &NodeNotes::primal}}};

/// The attributes of an operator that is written without braces: those that MindSpore exports.
inline ArrayRef<Attribute> impliedAttributes(StringRef opName) {
  static const Attribute propagates("side_effect_propagate", Literal::integer(1));
  return opName == "Partial" || opName == "Depend" ? ArrayRef(propagates) : ArrayRef<Attribute>();
}

/// Where an operator that is written by its name alone is stored.
inline Primitive::Placement impliedPlacement(const ModelInfo &info) {
  return info.isLegacy() ? Primitive::Placement::Node : Primitive::Placement::Table;
}

inline bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || !llvm::isASCII(c);
}

/// The length of the unquoted name that starts `text`. A colon belongs to it before a digit.
inline size_t bareNameLength(StringRef text) {
  size_t length = 0;
  while (length < text.size() && (isWordCharacter(text[length]) ||
                                  (length > 0 && text[length] == ':' && length + 1 < text.size() &&
                                   llvm::isDigit(text[length + 1]))))
    ++length;
  return length;
}

/// Whether a value of this integer type may be written as a number. A u64 keeps its bits.
inline bool fitsInteger(int64_t value, DType width) {
  unsigned bits = 8 * dtypeSize(width);
  return isUnsigned(width) ? llvm::isUIntN(bits, value) : llvm::isIntN(bits, value);
}

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_SYNTAX_H
