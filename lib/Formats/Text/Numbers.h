// The elements of a tensor as decimal text, and back, bit for bit.
#ifndef ANF_LIB_FORMATS_TEXT_NUMBERS_H
#define ANF_LIB_FORMATS_TEXT_NUMBERS_H

#include "anf/IR/Tensor.h"

namespace anf::text {

inline bool hasDecimalForm(DType dtype) { return dtype <= DType::F64; }

/// The shortest text for one element. None if no text gives these bits, as for most NaNs.
std::optional<std::string> formatElement(DType dtype, StringRef bytes);

/// Appends the element's bytes. Returns false if the text is no value of the type.
bool parseElement(DType dtype, StringRef text, std::string &bytes);

} // namespace anf::text

#endif // ANF_LIB_FORMATS_TEXT_NUMBERS_H
