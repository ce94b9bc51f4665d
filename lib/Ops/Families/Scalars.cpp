// Operators on Python's numbers, and conversions between those and tensors.
#include "ArithmeticGradients.h"
#include "Common.h"
#include "ReductionGradients.h"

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

//===--- Shape rules --------------------------------------------------------------------===//

/// The type of an element, as `scalarAt` gives it.
static Fact scalarFor(DType dtype) {
  return Type::scalar(isFloat(dtype) && dtype != DType::F64 ? DType::F32 : dtype);
}

static Inferred inferScalarsCombined(const BinaryRule &rule, const Fact &a, const Fact &b) {
  if (rule.flags & BinaryRule::GivesBool)
    return Type::scalar(DType::Bool);
  ANF_TRY(left, ShapeCall::tensorTypeOf(a));
  ANF_TRY(right, ShapeCall::tensorTypeOf(b));
  if (left.dtype() == DType::Bool && right.dtype() == DType::Bool)
    left = Type::tensor(DType::I32, {});
  ANF_TRY(result, inferCombined(rule, left, right));
  return scalarFor(result.type().dtype());
}

template <const BinaryRule &Rule> static Inferred inferScalar(ShapeCall &call) {
  return inferScalarsCombined(Rule, call.fact(0), call.fact(1));
}

static Inferred inferScaledScalar(ShapeCall &call) {
  return inferScalarsCombined(Product, call.fact(0), Type::scalar(DType::I32));
}

static Inferred inferTruth(ShapeCall &) { return Type::scalar(DType::Bool); }
static Inferred inferTensorToScalar(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return scalarFor(input.dtype());
}

static Inferred inferScalarToTensor(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dtype, call.dtype("dtype", input.dtype()));
  return Fact::tensor(dtype, {});
}

static Inferred inferScalarCast(ShapeCall &call) {
  ANF_TRY(converted, inferScalarToTensor(call));
  return scalarFor(converted.type().dtype());
}

static Inferred inferSequenceToTensor(ShapeCall &call) {
  bool isDynamic = call.fact(0).type().hasDynamicLength();
  Fact item = isDynamic ? call.fact(0).item() : Fact();
  ANF_TRY(elements, isDynamic ? ArrayRef<Fact>(item) : elementFacts(call, 0));
  ANF_TRY(common, commonType(elements));
  ANF_TRY(dtype, call.dtype("dtype", elements.empty() ? DType::I64 : common));
  return Fact::tensor(dtype, isDynamic ? UnknownDim : std::ssize(elements));
}

template <Type::Kind Kind> static Inferred inferTensorToSequence(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  if (!call.fact(0).elements().empty())
    return Fact::sequence(Kind, call.fact(0).elements().vec());
  std::optional<int64_t> length = countElements(input.shape());
  if (!length || !limits::SequenceLength.allows(*length))
    return Fact::dynamicSequence(Kind, scalarFor(input.dtype()));
  return Fact::sequence(Kind, std::vector<Fact>(*length, scalarFor(input.dtype())));
}

static Fact sizeFact(int64_t size) {
  return size < 0 ? Type::scalar(DType::I64) : Fact::of(Literal::integer(size));
}

static Inferred inferShape(ShapeCall &call) {
  call.fallBackTo(Fact::dynamicSequence(Type::Kind::Tuple, sizeFact(UnknownDim)));
  ANF_TRY(input, call.rankedType(0));
  std::vector<Fact> dims;
  for (int64_t dim : input.shape())
    dims.push_back(sizeFact(dim));
  return Fact::tuple(std::move(dims));
}

static Inferred inferTensorShape(ShapeCall &call) {
  Inferred dims = inferShape(call);
  call.fallBackTo(Fact::tensor(DType::I64, UnknownDim));
  if (!dims)
    return dims;
  return Fact::vector(DType::I64, dims->elements().vec());
}

static Inferred inferRank(ShapeCall &call) {
  call.fallBackTo(sizeFact(UnknownDim));
  ANF_TRY(input, call.rankedType(0));
  return sizeFact(std::ssize(input.shape()));
}

static Inferred inferSize(ShapeCall &call) {
  call.fallBackTo(sizeFact(UnknownDim));
  ANF_TRY(input, call.rankedType(0));
  return sizeFact(countElements(input.shape()).value_or(UnknownDim));
}

static Inferred inferLength(ShapeCall &call) {
  return sizeFact(call.fact(0).hasLength() ? std::ssize(call.fact(0).elements()) : UnknownDim);
}

template <const BinaryRule &Rule> static Inferred inferFolded(ShapeCall &call) {
  if (call.fact(0).type().dynamicItem() == Type::scalar(DType::I64))
    return sizeFact(UnknownDim);
  ANF_TRY(elements, elementFacts(call, 0));
  Inferred result = elements.empty() ? sizeFact(UnknownDim) : elements[0];
  for (size_t index = 1; index < elements.size() && result; ++index)
    result = inferScalarsCombined(Rule, *result, elements[index]);
  return result;
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error sequenceToTensorGradient(GradientCall &call) {
  return giveUnstacked(call, call.adjoint(), 0);
}

static Error tensorToSequenceGradient(GradientCall &call) {
  SmallVector<Formula> elements;
  for (unsigned index = 0; index < call.node().type().elements().size(); ++index)
    elements.push_back(call.adjoint(index));
  Formula stacked = call.tuple(elements).apply("Stack");
  call.give(0, stacked.reshapeLike(call.operand(0)));
  return Error::success();
}

template <Spread Of> static Error foldedGradient(GradientCall &call) {
  Formula y = call.result();
  SmallVector<Formula> elements;
  for (unsigned index = 0; index < call.operand(0).type().elements().size(); ++index)
    elements.push_back(call.operand(0).item(index).castTo(y.dtype()));
  Formula stacked = call.tuple(elements).apply("Stack");
  return giveUnstacked(call, Of(stacked, y, call.adjoint(), 0), 0);
}

//===--- The table ----------------------------------------------------------------------===//

static void addScalarArithmetic(Table &table) {
  table.add("ScalarAdd", 2, scalar<Sum>, inferScalar<Sum>, byShares<addShares>, Commutative)
      .alsoSpelled("scalar_add");
  table.add("ScalarSub", 2, scalar<Difference>, inferScalar<Difference>, byShares<subShares>)
      .alsoSpelled("scalar_sub");
  table.add("ScalarMul", 2, scalar<Product>, inferScalar<Product>, byShares<mulShares>, Commutative)
      .alsoSpelled("scalar_mul");
  table.add("ScalarDiv", 2, scalar<Quotient>, inferScalar<Quotient>, byShares<divShares>)
      .alsoSpelled("scalar_div");
  table
      .add("ScalarFloorDiv", 2, scalar<FlooredQuotient>, inferScalar<FlooredQuotient>, zeroGradient)
      .alsoSpelled("scalar_floordiv");
  table
      .add("ScalarMod", 2, scalar<FlooredRemainder>, inferScalar<FlooredRemainder>,
           byShares<remainderShares>)
      .alsoSpelled("scalar_mod");
  table.add("ScalarPow", 2, scalar<Power>, inferScalar<Power>, byShares<powShares>)
      .alsoSpelled("scalar_pow");
  table.add("ScalarMax", 2, scalar<Larger>, inferScalar<Larger>, byShares<extremeShares>,
            CannotFail);
  table.add("ScalarMin", 2, scalar<Smaller>, inferScalar<Smaller>, byShares<extremeShares>,
            CannotFail);
  table.add("ScalarUadd", 1, scaleScalar<1>, inferScaledScalar, passGradient, CannotFail)
      .alsoSpelled("scalar_uadd");
  table.add("ScalarUsub", 1, scaleScalar<-1>, inferScaledScalar, negGradient)
      .alsoSpelled("scalar_usub");
  table.add("ScalarEq", 2, scalar<IsEqual>, inferScalar<IsEqual>, CannotFail | Commutative)
      .alsoSpelled("scalar_eq");
  table.add("ScalarLt", 2, scalar<IsLess>, inferScalar<IsLess>, CannotFail)
      .alsoSpelled("scalar_lt");
  table.add("ScalarLe", 2, scalar<IsLessOrEqual>, inferScalar<IsLessOrEqual>, CannotFail)
      .alsoSpelled("scalar_le");
  table.add("ScalarGt", 2, scalar<IsGreater>, inferScalar<IsGreater>, CannotFail)
      .alsoSpelled("scalar_gt");
  table.add("ScalarGe", 2, scalar<IsGreaterOrEqual>, inferScalar<IsGreaterOrEqual>, CannotFail)
      .alsoSpelled("scalar_ge");
  table.add("ScalarBool", 1, truth<false>, inferTruth, CannotFail);
  table.add("BoolNot", 1, truth<true>, inferTruth, CannotFail).alsoSpelled("bool_not");
  table.add("bool_and", 2, scalar<Both>, inferScalar<Both>, CannotFail | Commutative);
  table.add("bool_or", 2, scalar<Either>, inferScalar<Either>, CannotFail | Commutative);
}

template <const BinaryRule &Rule> static Result overloaded(OpCall &call) {
  bool hasTensor = call.operand(0).asTensor() || call.operand(1).asTensor();
  return hasTensor ? binary<Rule>(call) : scalar<Rule>(call);
}

template <const BinaryRule &Rule> static Inferred inferOverloaded(ShapeCall &call) {
  Type left = call.fact(0).type();
  Type right = call.fact(1).type();
  if (left.isScalar() && right.isScalar())
    return inferScalar<Rule>(call);
  return left.isTensor() || right.isTensor() ? inferBinary<Rule>(call) : Type();
}

/// Python's operators as dumps show them, such as `S-Prim-add`, before the front end has picked
/// the operator for the operands' types.
static void addOverloadedOps(Table &table) {
  table.add("add", 2, overloaded<Sum>, inferOverloaded<Sum>, byShares<addShares>);
  table.add("sub", 2, overloaded<Difference>, inferOverloaded<Difference>, byShares<subShares>);
  table.add("mul", 2, overloaded<Product>, inferOverloaded<Product>, byShares<mulShares>);
  table.add("less", 2, overloaded<IsLess>, inferOverloaded<IsLess>);
  table.add("less_equal", 2, overloaded<IsLessOrEqual>, inferOverloaded<IsLessOrEqual>);
  table.add("greater", 2, overloaded<IsGreater>, inferOverloaded<IsGreater>);
  table.add("greater_equal", 2, overloaded<IsGreaterOrEqual>, inferOverloaded<IsGreaterOrEqual>);
}

void addScalarOps(Table &table) {
  addScalarArithmetic(table);
  addOverloadedOps(table);
  table.add("ScalarCast", 1, scalarCast, inferScalarCast, passGradient, CannotFail)
      .operand("dtype", {}, Encoding::DType);
  table.add("ScalarToTensor", 1, scalarToTensor, inferScalarToTensor, passGradient, CannotFail)
      .operand("dtype", DType::F32, Encoding::DType);
  table.add("TensorToScalar", 1, tensorToScalar, inferTensorToScalar, reshapeGradient, CannotFail);
  table
      .add("TupleToTensor", 1, sequenceToTensor, inferCopied<inferSequenceToTensor>,
           sequenceToTensorGradient, CannotFail)
      .operand("dtype", Literal::none(), Encoding::DType);
  table
      .add("ListToTensor", 1, sequenceToTensor, inferCopied<inferSequenceToTensor>,
           sequenceToTensorGradient, CannotFail)
      .operand("dtype", Literal::none(), Encoding::DType);
  table.add("TensorToTuple", 1, tensorToSequence<Literal::tuple>,
            inferTensorToSequence<Type::Kind::Tuple>, tensorToSequenceGradient, CannotFail);
  table.add("TensorToList", 1, tensorToSequence<Literal::list>,
            inferTensorToSequence<Type::Kind::List>, tensorToSequenceGradient, CannotFail);

  table.add("Shape", 1, shape, inferShape, CannotFail);
  table.add("TensorShape", 1, tensorShape, inferTensorShape, CannotFail)
      .alsoSpelled("DynamicShape");
  table.add("Rank", 1, rank, inferRank, CannotFail);
  table.add("Size", 1, size, inferSize, CannotFail);

  table.add("sequence_len", 1, length, inferLength, CannotFail);
  table.add("shape_mul", 1, foldSequence<Product>, inferFolded<Product>,
            foldedGradient<spreadProduct>);
  table.add("SequenceMax", 1, foldSequence<Larger>, inferFolded<Larger>,
            foldedGradient<spreadExtreme>);
  table.add("SequenceMin", 1, foldSequence<Smaller>, inferFolded<Smaller>,
            foldedGradient<spreadExtreme>);
}

} // namespace anf::ops
