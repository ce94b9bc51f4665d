// What the families of kernels share. A kernel widens its operands to double or to integers,
// computes there, and rounds once to the result's type, so none is compiled for each element type.
// Those that take a model's time hand large f32 tensors to Fast/ instead.
#ifndef ANF_LIB_OPS_FAMILIES_COMMON_H
#define ANF_LIB_OPS_FAMILIES_COMMON_H

#include "../Fast/Vectors.h"
#include "../Indexing.h"
#include "../Table.h"

#include "anf/IR/Limits.h"
#include "anf/Ops/CommonRules.h"
#include "anf/Ops/Elements.h"

#include <cmath>

namespace anf::ops {

using Result = Expected<Literal>;
using Doubles = std::vector<double>;

/// Holds every i64 and every u64, so that one rule compares and divides them all.
using Wide = __int128;
std::vector<Wide> readWide(const Tensor &tensor);

inline constexpr unsigned Pointwise = Elementwise | CannotFail;

Literal doubleResult(DType dtype, Dims shape, ArrayRef<double> values);
Literal integerResult(DType dtype, Dims shape, ArrayRef<int64_t> values);
Literal wideResult(DType dtype, Dims shape, ArrayRef<Wide> values);
Literal tupleResult(ArrayRef<Tensor> tensors);
Result tensorResult(Expected<Tensor> tensor);

Expected<Tensor> floatOperand(const OpCall &call, unsigned index);
Expected<Tensor> integerOperand(const OpCall &call, unsigned index);
/// A number, or a tensor of one element, as a tensor of rank 0.
Expected<Tensor> singleOperand(const OpCall &call, unsigned index);
/// The elements of a float operand that must have this shape.
Expected<Doubles> doublesOfShape(const OpCall &call, unsigned index, Dims shape);
Expected<ArrayRef<Literal>> sequenceOperand(const OpCall &call, unsigned index);
Expected<unsigned> axisOption(const OpCall &call, StringRef name, size_t rank);
/// By the option `data_format`.
Expected<unsigned> channelAxis(const OpCall &call, Dims shape);
/// Counts a negative index from the end.
Expected<int64_t> resolveIndex(int64_t index, int64_t size);
/// Refuses a sequence that would be too long to build.
Error checkLength(const OpCall &call, int64_t length, int64_t copies = 1);
Error unsupportedType(DType dtype);

/// The type that MindSpore computes in. A number yields to a tensor of its own kind or a higher.
Expected<DType> commonType(ArrayRef<Literal> values);
Expected<DType> commonType(ArrayRef<Fact> facts);
/// Each value as a tensor of the common type.
Expected<std::vector<Tensor>> promoteAll(const OpCall &call, ArrayRef<Literal> values);
/// A tensor of this shape with one value throughout.
Expected<Tensor> filledTensor(const OpCall &call, DType dtype, Dims shape, const Literal &value);

/// An operation on two numbers.
struct BinaryRule {
  enum Flag : uint8_t {
    GivesBool = 1,
    /// An integer on the right must not be zero.
    Divides = 2,
  };
  /// Null if floats are refused.
  double (*onFloats)(double, double);
  /// Null if integers are converted to f32. The result wraps around.
  Wide (*onIntegers)(Wide, Wide);
  unsigned flags = 0;
  fast::Arithmetic onVectors = fast::Arithmetic::None;
};
extern const BinaryRule Sum, Difference, Product, Quotient, SameTypeQuotient, FlooredQuotient,
    FlooredRemainder, Power, Larger, Smaller, Both, Either, IsEqual, IsLess, IsLessOrEqual,
    IsGreater, IsGreaterOrEqual;

/// Applies the rule to each pair of elements, after promotion and broadcasting.
Expected<Tensor> combine(const OpCall &call, const BinaryRule &rule, const Literal &left,
                         const Literal &right);

template <const BinaryRule &Rule> Result binary(OpCall &call) {
  return tensorResult(combine(call, Rule, call.operand(0), call.operand(1)));
}

/// A function of each element. Booleans and integers become f32.
Result mapFloats(const OpCall &call, function_ref<double(double)> function);
template <double (*Function)(double)> Result onFloats(OpCall &call) {
  return mapFloats(call, Function);
}
Inferred inferFloats(ShapeCall &call);

/// Writes `value`, which must have the first operand's shape, there, and returns it.
Result storeInTarget(OpCall &call, Result value);

/// The in-place form of an operator.
template <Kernel Compute> Result inPlace(OpCall &call) {
  return storeInTarget(call, Compute(call));
}

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// The type that `combine` gives.
Inferred inferCombined(const BinaryRule &rule, const Fact &left, const Fact &right);
template <const BinaryRule &Rule> Inferred inferBinary(ShapeCall &call) {
  return inferCombined(Rule, call.fact(0), call.fact(1));
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_COMMON_H
