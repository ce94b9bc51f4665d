// Operand checks, type promotion and broadcasting for all kernels.
#include "Common.h"

namespace anf::ops {

std::vector<Wide> readWide(const Tensor &tensor) {
  std::vector<int64_t> bits = readIntegers(tensor);
  std::vector<Wide> values(bits.begin(), bits.end());
  if (tensor.dtype() == DType::U64)
    for (Wide &value : values)
      value = static_cast<uint64_t>(value);
  return values;
}

Literal doubleResult(DType dtype, Dims shape, ArrayRef<double> values) {
  return Literal::tensor(tensorOfDoubles(dtype, shape, values));
}

Literal integerResult(DType dtype, Dims shape, ArrayRef<int64_t> values) {
  return Literal::tensor(tensorOfIntegers(dtype, shape, values));
}

Literal wideResult(DType dtype, Dims shape, ArrayRef<Wide> values) {
  return integerResult(dtype, shape, std::vector<int64_t>(values.begin(), values.end()));
}

Literal tupleResult(ArrayRef<Tensor> tensors) {
  std::vector<Literal> elements;
  for (const Tensor &tensor : tensors)
    elements.push_back(Literal::tensor(tensor));
  return Literal::tuple(std::move(elements));
}

Result tensorResult(Expected<Tensor> tensor) {
  if (!tensor)
    return tensor.takeError();
  return Literal::tensor(std::move(*tensor));
}

static Error wrongOperand(const OpCall &call, unsigned index, const Twine &wanted) {
  Type type = call.operand(index).type();
  return makeError("operand " + Twine(index) + " must be " + wanted +
                   (type.isKnown() ? ", not " + type.str() : ""));
}

Expected<Tensor> floatOperand(const OpCall &call, unsigned index) {
  ANF_TRY(tensor, call.tensor(index));
  if (!isFloat(tensor.dtype()))
    return wrongOperand(call, index, "a tensor of floats");
  return std::move(tensor);
}

Expected<Tensor> integerOperand(const OpCall &call, unsigned index) {
  ANF_TRY(tensor, call.tensor(index));
  if (!isInteger(tensor.dtype()))
    return wrongOperand(call, index, "a tensor of integers");
  return std::move(tensor);
}

Expected<Tensor> singleOperand(const OpCall &call, unsigned index) {
  ANF_TRY(tensor, call.tensor(index));
  if (tensor.numElements() != 1)
    return wrongOperand(call, index, "one number");
  return tensor.reshaped({});
}

Expected<Doubles> doublesOfShape(const OpCall &call, unsigned index, Dims shape) {
  ANF_TRY(tensor, floatOperand(call, index));
  if (tensor.shape() != shape)
    return wrongOperand(call, index, "of shape " + shapeToString(shape));
  return readDoubles(tensor);
}

Expected<ArrayRef<Literal>> sequenceOperand(const OpCall &call, unsigned index) {
  if (!call.operand(index).isSequence())
    return wrongOperand(call, index, "a tuple or a list");
  return call.operand(index).elements();
}

Expected<unsigned> axisOption(const OpCall &call, StringRef name, size_t rank) {
  return call.axis(name, static_cast<int64_t>(rank));
}

Expected<unsigned> channelAxis(const OpCall &call, Dims shape) {
  ANF_TRY(format, call.option("data_format"));
  if (shape.size() < 2)
    return makeError("the input must have rank 2 or more");
  return resolveAxis(format.text() == "NCHW" ? 1 : -1, shape.size());
}

Expected<int64_t> resolveIndex(int64_t index, int64_t size) {
  if (index < -size || index >= size)
    return makeError("index " + Twine(index) + " is out of range for size " + Twine(size));
  return index < 0 ? index + size : index;
}

Error checkLength(const OpCall &call, int64_t length, int64_t copies) {
  // An element of a sequence takes some thirty times the memory of one in a tensor.
  constexpr int64_t weight = 32;
  if (llvm::errorToBool(call.checkedCount({length, copies, weight}).takeError()))
    return makeError("the sequence would be too long");
  return Error::success();
}

Error unsupportedType(DType dtype) {
  return makeError("elements of type " + dtypeName(dtype) + " are not supported");
}

/// Booleans, then integers, then floats.
static int kindOf(DType dtype) { return isFloat(dtype) ? 2 : isInteger(dtype) ? 1 : 0; }

static Expected<DType> promote(DType a, DType b) {
  if (kindOf(a) != kindOf(b))
    return kindOf(a) > kindOf(b) ? a : b;
  if (a > b)
    std::swap(a, b);
  if (a == DType::F16 && b == DType::BF16)
    return DType::F32;
  if (isUnsigned(a) == isUnsigned(b))
    return b;
  if (b == DType::U8)
    return std::max(a, DType::I16);
  return makeError(dtypeName(a) + " and " + dtypeName(b) + " have no common type");
}

namespace {
/// Works out the common type of some tensors and numbers.
struct Promotion {
  Error add(DType dtype, bool isTensor) {
    if (isTensor)
      return promote(ofTensors, dtype).moveInto(ofTensors);
    if (dtype != DType::Bool)
      ofNumbers = std::max(ofNumbers, isFloat(dtype) ? DType::F32 : DType::I64);
    return Error::success();
  }
  DType result() const { return kindOf(ofNumbers) > kindOf(ofTensors) ? ofNumbers : ofTensors; }

  DType ofTensors = DType::Bool;
  DType ofNumbers = DType::Bool;
};
} // namespace

Expected<DType> commonType(ArrayRef<Literal> values) {
  Promotion promotion;
  for (const Literal &value : values)
    if (value.asTensor() || value.asFloat() || value.asInteger())
      ANF_CHECK(promotion.add(value.dtype(), value.asTensor() != nullptr));
  return promotion.result();
}

Expected<DType> commonType(ArrayRef<Fact> facts) {
  Promotion promotion;
  for (const Fact &fact : facts) {
    ANF_TRY(type, ShapeCall::tensorTypeOf(fact));
    ANF_CHECK(promotion.add(type.dtype(), fact.type().isTensor()));
  }
  return promotion.result();
}

Expected<std::vector<Tensor>> promoteAll(const OpCall &call, ArrayRef<Literal> values) {
  std::vector<Tensor> tensors;
  for (const Literal &value : values) {
    ANF_TRY(tensor, call.checkedTensor(value));
    tensors.push_back(std::move(tensor));
  }
  ANF_TRY(dtype, commonType(values));
  for (Tensor &tensor : tensors)
    tensor = castTensor(tensor, dtype);
  return tensors;
}

Expected<Tensor> filledTensor(const OpCall &call, DType dtype, Dims shape, const Literal &value) {
  ANF_TRY(element, toTensor(value));
  if (element.numElements() != 1)
    return makeError("the value to fill with must be one number");
  ANF_CHECK(call.checkedCount(shape).takeError());
  return broadcastTensor(castTensor(element.reshaped({}), dtype), shape);
}

Expected<Tensor> combine(const OpCall &call, const BinaryRule &rule, const Literal &left,
                         const Literal &right) {
  ANF_TRY(a, call.checkedTensor(left));
  ANF_TRY(b, call.checkedTensor(right));
  ANF_TRY(dtype, commonType({left, right}));
  if (isFloat(dtype) && !rule.onFloats)
    return unsupportedType(dtype);
  if (!isFloat(dtype) && !rule.onIntegers)
    dtype = DType::F32;
  ANF_TRY(shape, broadcastShapes(a.shape(), b.shape()));
  ANF_TRY(count, call.checkedCount(shape));
  if (rule.onVectors != fast::Arithmetic::None && fast::isLarge(dtype, count))
    return fast::combine(rule.onVectors, castTensor(a, dtype), castTensor(b, dtype), shape);
  a = broadcastTensor(castTensor(a, dtype), shape);
  b = broadcastTensor(castTensor(b, dtype), shape);
  DType resultType = rule.flags & BinaryRule::GivesBool ? DType::Bool : dtype;

  if (isFloat(dtype)) {
    Doubles values = readDoubles(a);
    Doubles others = readDoubles(b);
    for (int64_t index = 0; index < count; ++index)
      values[index] = rule.onFloats(values[index], others[index]);
    return tensorOfDoubles(resultType, shape, values);
  }
  std::vector<Wide> lefts = readWide(a);
  std::vector<Wide> rights = readWide(b);
  if (rule.flags & BinaryRule::Divides && llvm::is_contained(rights, 0))
    return makeError("integer division by zero");
  std::vector<int64_t> values(count);
  for (int64_t index = 0; index < count; ++index)
    values[index] = static_cast<int64_t>(rule.onIntegers(lefts[index], rights[index]));
  return tensorOfIntegers(resultType, shape, values);
}

Result storeInTarget(OpCall &call, Result value) {
  if (!value)
    return value;
  ANF_TRY(target, call.tensor(0));
  ANF_TRY(computed, toTensor(*value));
  if (!call.operand(0).asTensor())
    return wrongOperand(call, 0, "a tensor");
  if (computed.shape() != target.shape())
    return makeError("cannot store a value of shape " + shapeToString(computed.shape()) +
                     " in one of " + shapeToString(target.shape()));
  Tensor stored = castTensor(computed, target.dtype());
  call.write(0, stored);
  return Literal::tensor(stored);
}

Inferred inferCombined(const BinaryRule &rule, const Fact &left, const Fact &right) {
  const Fact both[] = {left, right};
  ANF_TRY(dtype, commonType(both));
  ANF_TRY(shape, broadcastAll(both));
  if (isFloat(dtype) && !rule.onFloats)
    return unsupportedType(dtype);
  if (rule.flags & BinaryRule::GivesBool)
    dtype = DType::Bool;
  else if (!isFloat(dtype) && !rule.onIntegers)
    dtype = DType::F32;
  if (const Type &type = left.type();
      type.isTensor() && !type.refKey() && type.dtype() == dtype && type.shape() == Dims(shape))
    return type;
  return Fact::tensor(dtype, shape);
}

Result mapFloats(const OpCall &call, function_ref<double(double)> function) {
  ANF_TRY(input, call.tensor(0));
  DType dtype = isFloat(input.dtype()) ? input.dtype() : DType::F32;
  Doubles values = readDoubles(castTensor(input, dtype));
  for (double &value : values)
    value = function(value);
  return doubleResult(dtype, input.shape(), values);
}

Inferred inferFloats(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return isFloat(input.dtype()) ? input : Type::tensor(DType::F32, input.shape());
}

} // namespace anf::ops
