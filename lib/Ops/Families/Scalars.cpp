// Operators on Python's numbers and sequences, and conversions between those and tensors.
#include "../OptionForms.h"
#include "Common.h"

namespace anf::ops {

/// Unlike a tensor, a scalar may not overflow or be divided by zero.
static Result combineScalars(const OpCall &call, const BinaryRule &rule, const Tensor &a,
                             const Tensor &b) {
  if ((&rule == &Quotient || rule.flags & BinaryRule::Divides) && readDoubles(b)[0] == 0)
    return makeError("division by zero");
  ANF_TRY(dtype, commonType({Literal::tensor(a), Literal::tensor(b)}));
  if (dtype == DType::Bool)
    dtype = DType::I32;
  // An integer is not rounded to f32 to be compared with one.
  if (isFloat(dtype) && rule.flags & BinaryRule::GivesBool)
    dtype = DType::F64;
  Literal left = Literal::tensor(castTensor(a, dtype));
  ANF_TRY(result, combine(call, rule, left, Literal::tensor(b)));
  if (isInteger(result.dtype())) {
    // Wrapping moves a result by far more than floats round it.
    double estimate = rule.onFloats(readDoubles(a)[0], readDoubles(b)[0]);
    bool canWrap = &rule == &Sum || &rule == &Difference || &rule == &Product || &rule == &Power;
    double halfRange = std::ldexp(1, 8 * static_cast<int>(dtypeSize(result.dtype())) - 1);
    if (canWrap && std::abs(estimate - readDoubles(result)[0]) >= halfRange)
      return makeError("the result overflows " + dtypeName(result.dtype()));
  }
  return scalarAt(result, 0);
}

static Result applyToScalars(const OpCall &call, const BinaryRule &rule) {
  ANF_TRY(a, singleOperand(call, 0));
  ANF_TRY(b, singleOperand(call, 1));
  return combineScalars(call, rule, a, b);
}

template <const BinaryRule &Rule> static Result scalar(OpCall &call) {
  return applyToScalars(call, Rule);
}

template <int Factor> static Result scaleScalar(OpCall &call) {
  ANF_TRY(value, singleOperand(call, 0));
  return combineScalars(call, Product, value, tensorOfIntegers(DType::I32, {}, Factor));
}

template <bool Negated> static Result truth(OpCall &call) {
  ANF_TRY(value, singleOperand(call, 0));
  return Literal::boolean((readDoubles(value)[0] != 0) != Negated);
}

static Result tensorToScalar(OpCall &call) {
  ANF_TRY(value, singleOperand(call, 0));
  return scalarAt(value, 0);
}

static Result scalarToTensor(OpCall &call) {
  ANF_TRY(value, singleOperand(call, 0));
  ANF_TRY(dtype, call.dtype("dtype", value.dtype()));
  return Literal::tensor(castTensor(value, dtype));
}

static Result scalarCast(OpCall &call) {
  ANF_TRY(converted, scalarToTensor(call));
  return scalarAt(*converted.asTensor(), 0);
}

static Result sequenceToTensor(OpCall &call) {
  ANF_TRY(elements, sequenceOperand(call, 0));
  ANF_TRY(common, commonType(elements));
  ANF_TRY(dtype, call.dtype("dtype", elements.empty() ? DType::I64 : common));
  std::string bytes;
  for (const Literal &element : elements) {
    ANF_TRY(value, filledTensor(call, dtype, {}, element));
    bytes += value.bytes();
  }
  return Literal::tensor(
      Tensor::fromBytes(dtype, static_cast<int64_t>(elements.size()), std::move(bytes)));
}

static Literal sequenceLike(const Literal &model, std::vector<Literal> elements) {
  return model.kind() == Literal::Kind::List ? Literal::list(std::move(elements))
                                             : Literal::tuple(std::move(elements));
}

template <Literal (*Make)(std::vector<Literal>)> static Result tensorToSequence(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  if (input.shape().size() > 1)
    return makeError("shape " + shapeToString(input.shape()) + " has more than one dimension");
  ANF_CHECK(checkLength(call, input.numElements()));
  std::vector<Literal> elements;
  for (int64_t index = 0; index < input.numElements(); ++index)
    elements.push_back(scalarAt(input, index));
  return Make(std::move(elements));
}

static Result shape(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return Literal::integers(input.shape());
}

static Result tensorShape(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return integerResult(DType::I64, static_cast<int64_t>(input.shape().size()), input.shape());
}

static Result rank(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return Literal::integer(static_cast<int64_t>(input.shape().size()));
}

static Result size(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  return Literal::integer(input.numElements());
}

static Result length(OpCall &call) {
  ANF_TRY(elements, sequenceOperand(call, 0));
  return Literal::integer(static_cast<int64_t>(elements.size()));
}

template <const BinaryRule &Rule> static Result foldSequence(OpCall &call) {
  ANF_TRY(elements, sequenceOperand(call, 0));
  if (elements.empty() && &Rule != &Product)
    return makeError("the sequence is empty");
  Literal result = elements.empty() ? Literal::integer(1) : elements[0];
  for (size_t index = 1; index < elements.size(); ++index) {
    ANF_TRY(a, toTensor(result));
    ANF_TRY(b, toTensor(elements[index]));
    if (!a.shape().empty() || !b.shape().empty())
      return makeError("the elements must be numbers");
    ANF_TRY(next, combineScalars(call, Rule, a, b));
    result = next;
  }
  return result;
}

static Result joinSequences(OpCall &call) {
  ANF_TRY(first, sequenceOperand(call, 0));
  ANF_TRY(second, sequenceOperand(call, 1));
  ANF_CHECK(checkLength(call, static_cast<int64_t>(first.size() + second.size())));
  std::vector<Literal> elements = first.vec();
  llvm::append_range(elements, second);
  return sequenceLike(call.operand(0), std::move(elements));
}

static Result repeatSequence(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  ANF_TRY(times, call.integer("times"));
  times = items.empty() ? 0 : std::max<int64_t>(times, 0);
  ANF_CHECK(checkLength(call, static_cast<int64_t>(items.size()), times));
  std::vector<Literal> elements;
  for (int64_t copy = 0; copy < times; ++copy)
    llvm::append_range(elements, items);
  return sequenceLike(call.operand(0), std::move(elements));
}

static Result sliceSequence(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  ANF_TRY(start, call.integer("start"));
  ANF_TRY(stop, call.integer("stop"));
  ANF_TRY(step, call.integer("step"));
  if (step == 0)
    return makeError("the step is zero");
  Span span = sliceSpan(static_cast<int64_t>(items.size()), start, stop, step);
  std::vector<Literal> elements;
  for (int64_t index = 0; index < span.count; ++index)
    elements.push_back(items[span.start + index * span.step]);
  return sequenceLike(call.operand(0), std::move(elements));
}

static Result setItem(OpCall &call) {
  ANF_TRY(items, sequenceOperand(call, 0));
  std::optional<Shape> given = integersIn(call.operand(1));
  if (!given || given->size() != 1)
    return makeError("the index must be an integer");
  ANF_TRY(index, resolveIndex(given->front(), static_cast<int64_t>(items.size())));
  std::vector<Literal> elements = items.vec();
  elements[index] = call.operand(2);
  return sequenceLike(call.operand(0), std::move(elements));
}

static void addScalarArithmetic(Table &table) {
  table.add("ScalarAdd", 2, scalar<Sum>, Commutative).alsoSpelled("scalar_add");
  table.add("ScalarSub", 2, scalar<Difference>).alsoSpelled("scalar_sub");
  table.add("ScalarMul", 2, scalar<Product>, Commutative).alsoSpelled("scalar_mul");
  table.add("ScalarDiv", 2, scalar<Quotient>).alsoSpelled("scalar_div");
  table.add("ScalarFloorDiv", 2, scalar<FlooredQuotient>).alsoSpelled("scalar_floordiv");
  table.add("ScalarMod", 2, scalar<FlooredRemainder>).alsoSpelled("scalar_mod");
  table.add("ScalarPow", 2, scalar<Power>).alsoSpelled("scalar_pow");
  table.add("ScalarMax", 2, scalar<Larger>, CannotFail);
  table.add("ScalarMin", 2, scalar<Smaller>, CannotFail);
  table.add("ScalarUadd", 1, scaleScalar<1>, CannotFail).alsoSpelled("scalar_uadd");
  table.add("ScalarUsub", 1, scaleScalar<-1>).alsoSpelled("scalar_usub");
  table.add("ScalarEq", 2, scalar<IsEqual>, CannotFail | Commutative).alsoSpelled("scalar_eq");
  table.add("ScalarLt", 2, scalar<IsLess>, CannotFail).alsoSpelled("scalar_lt");
  table.add("ScalarLe", 2, scalar<IsLessOrEqual>, CannotFail).alsoSpelled("scalar_le");
  table.add("ScalarGt", 2, scalar<IsGreater>, CannotFail).alsoSpelled("scalar_gt");
  table.add("ScalarGe", 2, scalar<IsGreaterOrEqual>, CannotFail).alsoSpelled("scalar_ge");
  table.add("ScalarBool", 1, truth<false>, CannotFail);
  table.add("BoolNot", 1, truth<true>, CannotFail).alsoSpelled("bool_not");
  table.add("bool_and", 2, scalar<Both>, CannotFail | Commutative);
  table.add("bool_or", 2, scalar<Either>, CannotFail | Commutative);
}

void addScalarOps(Table &table) {
  addScalarArithmetic(table);
  table.add("ScalarCast", 1, scalarCast, CannotFail).operand("dtype", {}, Encoding::DType);
  table.add("ScalarToTensor", 1, scalarToTensor, CannotFail)
      .operand("dtype", DType::F32, Encoding::DType);
  table.add("TensorToScalar", 1, tensorToScalar, CannotFail);
  table.add("TupleToTensor", 1, sequenceToTensor, CannotFail)
      .operand("dtype", Default::none(), Encoding::DType);
  table.add("ListToTensor", 1, sequenceToTensor, CannotFail)
      .operand("dtype", Default::none(), Encoding::DType);
  table.add("TensorToTuple", 1, tensorToSequence<Literal::tuple>, CannotFail);
  table.add("TensorToList", 1, tensorToSequence<Literal::list>, CannotFail);

  table.add("Shape", 1, shape, CannotFail);
  table.add("TensorShape", 1, tensorShape, CannotFail).alsoSpelled("DynamicShape");
  table.add("Rank", 1, rank, CannotFail);
  table.add("Size", 1, size, CannotFail);

  table.add("sequence_len", 1, length, CannotFail);
  table.add("shape_mul", 1, foldSequence<Product>);
  table.add("SequenceMax", 1, foldSequence<Larger>);
  table.add("SequenceMin", 1, foldSequence<Smaller>);
  table.add("SequenceAdd", 2, joinSequences, CannotFail);
  table.add("SequenceMul", 1, repeatSequence).operand("times");
  table.add("SequenceSlice", 1, sliceSequence).operand("start").operand("stop").operand("step");
  table.add("tuple_setitem", 3, setItem);
  table.add("list_setitem", 3, setItem);
}

} // namespace anf::ops
