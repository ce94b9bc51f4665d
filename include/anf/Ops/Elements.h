// A tensor's elements as plain numbers, whatever its element type.
#ifndef ANF_OPS_ELEMENTS_H
#define ANF_OPS_ELEMENTS_H

#include "anf/IR/Literal.h"

namespace anf {

/// Booleans, integers and real floats: the types that the functions below take.
inline bool isNumeric(DType dtype) { return dtype <= DType::F64; }

/// A numeric tensor whose data is as long as its shape says, or a number as a tensor of rank 0.
/// Anything else is an error.
Expected<Tensor> toTensor(const Literal &literal);
/// One element as a Bool, an Integer or a Float. The 16-bit floats widen to f32.
Literal scalarAt(const Tensor &tensor, size_t index);

std::vector<double> readDoubles(const Tensor &tensor);
/// Floats are truncated, and a u64 keeps its bits.
std::vector<int64_t> readIntegers(const Tensor &tensor);

/// Rounds to a float type, and truncates to an integer type. There must be one value an element.
Tensor tensorOfDoubles(DType dtype, ArrayRef<int64_t> shape, ArrayRef<double> values);
/// Wraps around where a value does not fit an integer type.
Tensor tensorOfIntegers(DType dtype, ArrayRef<int64_t> shape, ArrayRef<int64_t> values);

/// Converts as Cast does.
Tensor castTensor(const Tensor &tensor, DType dtype);

} // namespace anf

#endif // ANF_OPS_ELEMENTS_H
