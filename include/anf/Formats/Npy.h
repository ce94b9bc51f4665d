// NumPy's file format for one array.
#ifndef ANF_FORMATS_NPY_H
#define ANF_FORMATS_NPY_H

#include "anf/IR/Tensor.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

/// Reads an array of booleans, integers or floats. Errors name the file.
Expected<Tensor> readNpy(StringRef path);
Expected<Tensor> parseNpy(std::shared_ptr<llvm::MemoryBuffer> buffer);
/// The tensor must be numeric. NumPy has no bf16, so that is written as f32.
void writeNpy(const Tensor &tensor, raw_ostream &stream);

} // namespace anf

#endif // ANF_FORMATS_NPY_H
