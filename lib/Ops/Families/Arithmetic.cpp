// Elementwise operators of two or more tensors: arithmetic, comparisons, logic and selection.
#include "ArithmeticGradients.h"
#include "Common.h"

namespace anf::ops {

static Wide wrappingProduct(Wide a, Wide b) {
  uint64_t bits = static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
  return bits;
}

static Wide integerPower(Wide base, Wide exponent) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  Wide result = 1;
  for (; exponent > 0; exponent /= 2, base = wrappingProduct(base, base))
    if (exponent % 2 != 0)
      result = wrappingProduct(result, base);
  return result;
}

/// Has the sign of the divisor.
static Wide flooredRemainder(Wide dividend, Wide divisor) {
  Wide remainder = dividend % divisor;
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

/// A rule that one generic lambda states for floats and integers.
template <typename Function> static constexpr BinaryRule forAll(Function, unsigned flags = 0) {
  return {[](double a, double b) -> double { return Function()(a, b); },
          [](Wide a, Wide b) -> Wide { return Function()(a, b); }, flags};
}

static constexpr BinaryRule vectorised(BinaryRule rule, fast::Arithmetic arithmetic) {
  rule.onVectors = arithmetic;
  return rule;
}

static constexpr unsigned GivesBool = BinaryRule::GivesBool;
static constexpr unsigned Divides = BinaryRule::Divides;

constexpr BinaryRule Sum = vectorised(forAll(std::plus()), fast::Arithmetic::Add);
constexpr BinaryRule Difference = vectorised(forAll(std::minus()), fast::Arithmetic::Subtract);
constexpr BinaryRule Product = vectorised(
    {[](double a, double b) { return a * b; }, wrappingProduct}, fast::Arithmetic::Multiply);
constexpr BinaryRule Quotient =
    vectorised({[](double a, double b) { return a / b; }, nullptr}, fast::Arithmetic::Divide);
constexpr BinaryRule FlooredQuotient = {
    [](double a, double b) { return std::floor(a / b); },
    [](Wide a, Wide b) { return (a - flooredRemainder(a, b)) / b; }, Divides};
constexpr BinaryRule FlooredRemainder = {
    [](double a, double b) { return a - std::floor(a / b) * b; }, flooredRemainder, Divides};
constexpr BinaryRule Power = {[](double a, double b) { return std::pow(a, b); }, integerPower};
// As on MindSpore's CPU, the right side wins if either is a NaN.
constexpr BinaryRule Larger =
    vectorised(forAll([](auto a, auto b) { return a > b ? a : b; }), fast::Arithmetic::Larger);
constexpr BinaryRule Smaller =
    vectorised(forAll([](auto a, auto b) { return a < b ? a : b; }), fast::Arithmetic::Smaller);
constexpr BinaryRule Both = forAll([](auto a, auto b) { return a != 0 && b != 0; }, GivesBool);
constexpr BinaryRule Either = forAll([](auto a, auto b) { return a != 0 || b != 0; }, GivesBool);
constexpr BinaryRule IsEqual = forAll(std::equal_to(), GivesBool);
constexpr BinaryRule IsLess = forAll(std::less(), GivesBool);
constexpr BinaryRule IsLessOrEqual = forAll(std::less_equal(), GivesBool);
constexpr BinaryRule IsGreater = forAll(std::greater(), GivesBool);
constexpr BinaryRule IsGreaterOrEqual = forAll(std::greater_equal(), GivesBool);

static constexpr BinaryRule IsUnequal = forAll(std::not_equal_to(), GivesBool);
static constexpr BinaryRule JustOne =
    forAll([](auto a, auto b) { return (a != 0) != (b != 0); }, GivesBool);
constexpr BinaryRule SameTypeQuotient =
    vectorised(forAll(std::divides(), Divides), fast::Arithmetic::Divide);
static constexpr BinaryRule TruncatedQuotient = {
    [](double a, double b) { return std::trunc(a / b); }, SameTypeQuotient.onIntegers, Divides};
static constexpr BinaryRule TruncatedRemainder = {
    [](double a, double b) { return std::fmod(a, b); }, [](Wide a, Wide b) { return a % b; },
    Divides};
static constexpr BinaryRule QuotientOrZero =
    forAll([](auto a, auto b) { return b == 0 ? 0 : a / b; });
static constexpr BinaryRule Angle = {[](double a, double b) { return std::atan2(a, b); }, nullptr};
static constexpr BinaryRule BitsOfBoth = {nullptr, [](Wide a, Wide b) { return a & b; }};
static constexpr BinaryRule BitsOfEither = {nullptr, [](Wide a, Wide b) { return a | b; }};
static constexpr BinaryRule BitsOfJustOne = {nullptr, [](Wide a, Wide b) { return a ^ b; }};

// The gradients that MindSpore has operators for. `dy` is the gradient of the output `y`.
static constexpr BinaryRule ReluSlope = vectorised(
    forAll([](auto dy, auto y) { return y > 0 ? dy : 0; }), fast::Arithmetic::IfPositive);
static constexpr BinaryRule SigmoidSlope = {[](double y, double dy) { return dy * y * (1 - y); }};
static constexpr BinaryRule TanhSlope = {[](double y, double dy) { return dy * (1 - y * y); }};
static constexpr BinaryRule SqrtSlope = {[](double y, double dy) { return dy / (2 * y); }};

/// `input + alpha * other`, or the difference.
template <const BinaryRule &Rule> static Result scaled(OpCall &call) {
  ANF_TRY(alpha, call.option("alpha"));
  ANF_TRY(terms, promoteAll(call, call.operands().take_front(2)));
  ANF_TRY(factor, filledTensor(call, terms[0].dtype(), {}, alpha));
  ANF_TRY(other, alpha.asInteger() == 1
                     ? terms[1]
                     : combine(call, Product, Literal::tensor(terms[1]), Literal::tensor(factor)));
  return tensorResult(combine(call, Rule, Literal::tensor(terms[0]), Literal::tensor(other)));
}

/// Unlike FloorDiv, MindSpore rounds this quotient to its type first, so 1 over 0.1 is 10.
static Result divideAndTruncate(OpCall &call) {
  ANF_TRY(quotient, binary<SameTypeQuotient>(call));
  return isFloat(quotient.dtype())
             ? tensorResult(combine(call, TruncatedQuotient, quotient, Literal::integer(1)))
             : quotient;
}

static Result divideWithRounding(OpCall &call) {
  ANF_TRY(mode, call.option("rounding_mode"));
  if (mode.isNone())
    return binary<Quotient>(call);
  if (mode.asInteger() == 1)
    return divideAndTruncate(call);
  if (mode.asInteger() == 2)
    return binary<FlooredQuotient>(call);
  return makeError("'rounding_mode' must be None, 1 to truncate, or 2 to floor");
}

/// A square is common, and takes one multiplication.
static Result power(OpCall &call) {
  ANF_TRY(base, call.tensor(0));
  ANF_TRY(exponent, call.tensor(1));
  ANF_TRY(dtype, commonType(call.operands()));
  if (fast::suits(call, base) && dtype == DType::F32 && exponent.shape().empty() &&
      readDoubles(exponent)[0] == 2)
    return tensorResult(combine(call, Product, call.operand(0), call.operand(0)));
  return binary<Power>(call);
}

static Result squaredDifference(OpCall &call) {
  ANF_TRY(difference, binary<Difference>(call));
  return tensorResult(combine(call, Product, difference, difference));
}

static Result addN(OpCall &call) {
  ANF_TRY(terms, sequenceOperand(call, 0));
  if (terms.empty())
    return makeError("there are no tensors");
  ANF_TRY(total, call.checkedTensor(terms[0]));
  for (const Literal &term : terms.drop_front()) {
    ANF_TRY(next, combine(call, Sum, Literal::tensor(total), term));
    total = next;
  }
  return Literal::tensor(total);
}

static Result clamp(OpCall &call) {
  ANF_TRY(result, call.tensor(0));
  for (auto [name, rule] : {std::pair("min", &Larger), std::pair("max", &Smaller)}) {
    ANF_TRY(bound, call.option(name));
    if (bound.isNone())
      continue;
    ANF_TRY(bounded, combine(call, *rule, Literal::tensor(result), bound));
    result = bounded;
  }
  return Literal::tensor(result);
}

static Result choose(const OpCall &call, const Tensor &condition, const Tensor &whenTrue,
                     const Tensor &whenFalse) {
  if (condition.dtype() != DType::Bool)
    return makeError("the condition must be of type bool, not " + dtypeName(condition.dtype()));
  ANF_TRY(ofValues, broadcastShapes(whenTrue.shape(), whenFalse.shape()));
  ANF_TRY(shape, broadcastShapes(condition.shape(), ofValues));
  ANF_TRY(count, call.checkedCount(shape));
  Tensor holds = broadcastTensor(condition, shape), chosen = broadcastTensor(whenTrue, shape);
  Buffer result(broadcastTensor(whenFalse, shape));
  size_t size = dtypeSize(chosen.dtype());
  for (int64_t index = 0; index < count; ++index)
    if (holds.bytes()[index] != 0)
      std::memcpy(result.bytes() + index * size, chosen.bytes().data() + index * size, size);
  return Literal::tensor(result.tensor());
}

static Result select(OpCall &call) {
  ANF_TRY(condition, call.tensor(0));
  ANF_TRY(values, promoteAll(call, call.operands().drop_front()));
  return choose(call, condition, values[0], values[1]);
}

static Result maskedFill(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(mask, call.tensor(1));
  ANF_TRY(value, call.tensor(2));
  return choose(call, mask, castTensor(value, input.dtype()), input);
}

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferDivideWithRounding(ShapeCall &call) {
  ANF_TRY(mode, call.optionFact("rounding_mode"));
  if (!mode.type().isKnown())
    return notKnown();
  return mode.type() == Type::none() ? inferBinary<Quotient>(call)
                                     : inferBinary<FlooredQuotient>(call);
}

static Inferred inferAddN(ShapeCall &call) {
  if (call.fact(0).type().hasDynamicLength())
    return ShapeCall::tensorTypeOf(call.fact(0).item());
  ANF_TRY(terms, elementFacts(call, 0));
  if (terms.empty())
    return makeError("there are no tensors");
  Inferred total = ShapeCall::tensorTypeOf(terms[0]);
  for (const Fact &term : terms.drop_front())
    if (total)
      total = inferCombined(Sum, *total, term);
  return total;
}

static Inferred inferClamp(ShapeCall &call) {
  ANF_TRY(result, inferSame(call));
  for (const char *name : {"min", "max"}) {
    ANF_TRY(bound, call.optionFact(name));
    if (bound.type() != Type::none())
      ANF_CHECK(inferCombined(Larger, result, bound).moveInto(result));
  }
  return result;
}

static Inferred inferSelect(ShapeCall &call) {
  ANF_TRY(dtype, commonType(call.facts().drop_front()));
  ANF_TRY(shape, broadcastAll(call.facts()));
  return Fact::tensor(dtype, shape);
}

static Expected<Shape> maskedFillShape(ShapeCall &call, Dims) { return broadcastAll(call.facts()); }

//===--- The table ----------------------------------------------------------------------===//

static void addSumsAndProducts(Table &table) {
  table.add("Add", 2, binary<Sum>, inferBinary<Sum>, byShares<addShares>, Pointwise | Commutative)
      .alsoSpelled("TensorAdd")
      .alsoSpelled("AddV2");
  table.add("Sub", 2, binary<Difference>, inferBinary<Difference>, byShares<subShares>, Pointwise);
  table.add("Mul", 2, binary<Product>, inferBinary<Product>, byShares<mulShares>,
            Pointwise | Commutative);
  table.add("Muls", 2, binary<Product>, inferBinary<Product>, byShares<mulShares>, Pointwise);
  table.add("AddExt", 2, scaled<Sum>, inferBinary<Sum>, scaledGradient<1>, Pointwise)
      .operand("alpha", 1);
  table.add("AddScalar", 2, scaled<Sum>, inferBinary<Sum>, scaledGradient<1>, Pointwise)
      .operand("alpha", 1);
  table.add("SubExt", 2, scaled<Difference>, inferBinary<Difference>, scaledGradient<-1>, Pointwise)
      .operand("alpha", 1);
  table
      .add("SubScalar", 2, scaled<Difference>, inferBinary<Difference>, scaledGradient<-1>,
           Pointwise)
      .operand("alpha", 1);
  table.add("AddN", 1, addN, inferAddN, addNGradient, CannotFail);
  table.add("SquaredDifference", 2, squaredDifference, inferBinary<Difference>,
            byShares<squaredDifferenceShares>, Pointwise | Commutative);
  table.add("Pow", 2, power, inferBinary<Power>, byShares<powShares>, Pointwise);
  table.add("PowTensorScalar", 2, power, inferBinary<Power>, byShares<powShares>, Pointwise);
  table.add("PowScalarTensor", 2, binary<Power>, inferBinary<Power>, byShares<powShares>,
            Pointwise);
  table.add("Atan2", 2, binary<Angle>, inferBinary<Angle>, byShares<atan2Shares>, Pointwise)
      .alsoSpelled("Atan2Ext");

  table.add("AssignAdd", 2, inPlace<binary<Sum>>, inferInPlace<inferBinary<Sum>>).inPlace();
  table.add("AssignSub", 2, inPlace<binary<Difference>>, inferInPlace<inferBinary<Difference>>)
      .inPlace();
  table.add("InplaceAddExt", 2, inPlace<scaled<Sum>>, inferInPlace<inferBinary<Sum>>)
      .inPlace()
      .operand("alpha", 1);
  table.add("InplaceAddsExt", 2, inPlace<scaled<Sum>>, inferInPlace<inferBinary<Sum>>)
      .inPlace()
      .operand("alpha", 1);
  table.add("InplaceSubExt", 2, inPlace<scaled<Difference>>, inferInPlace<inferBinary<Difference>>)
      .inPlace()
      .operand("alpha", 1);
  table
      .add("InplaceSubScalar", 2, inPlace<scaled<Difference>>,
           inferInPlace<inferBinary<Difference>>)
      .inPlace()
      .operand("alpha", 1);
  table.add("InplaceMul", 2, inPlace<binary<Product>>, inferInPlace<inferBinary<Product>>)
      .inPlace();
  table.add("InplaceMuls", 2, inPlace<binary<Product>>, inferInPlace<inferBinary<Product>>)
      .inPlace();
}

static void addDivisions(Table &table) {
  constexpr unsigned dividing = Elementwise | CannotFailOnFloats;
  table.add("Div", 2, binary<Quotient>, inferBinary<Quotient>, byShares<divShares>, dividing);
  table.add("Divs", 2, binary<Quotient>, inferBinary<Quotient>, byShares<divShares>, dividing);
  table.add("RealDiv", 2, binary<SameTypeQuotient>, inferBinary<SameTypeQuotient>,
            byShares<divShares>, dividing);
  table.add("DivNoNan", 2, binary<QuotientOrZero>, inferBinary<QuotientOrZero>,
            byShares<safeDivShares>, Pointwise);
  table.add("DivMod", 2, divideWithRounding, inferDivideWithRounding, roundedDivGradient, dividing)
      .operand("rounding_mode", Literal::none());
  table.add("DivMods", 2, divideWithRounding, inferDivideWithRounding, roundedDivGradient, dividing)
      .operand("rounding_mode", Literal::none());
  table.add("FloorDiv", 2, binary<FlooredQuotient>, inferBinary<FlooredQuotient>, zeroGradient,
            dividing);
  table.add("FloorDivScalar", 2, binary<FlooredQuotient>, inferBinary<FlooredQuotient>,
            zeroGradient, dividing);
  table.add("TruncateDiv", 2, divideAndTruncate, inferBinary<TruncatedQuotient>, zeroGradient,
            dividing);
  table.add("FloorMod", 2, binary<FlooredRemainder>, inferBinary<FlooredRemainder>,
            byShares<remainderShares>, dividing);
  table.add("RemainderTensorTensor", 2, binary<FlooredRemainder>, inferBinary<FlooredRemainder>,
            byShares<remainderShares>, dividing);
  table.add("RemainderTensorScalar", 2, binary<FlooredRemainder>, inferBinary<FlooredRemainder>,
            byShares<remainderShares>, dividing);
  table.add("RemainderScalarTensor", 2, binary<FlooredRemainder>, inferBinary<FlooredRemainder>,
            byShares<remainderShares>, dividing);
  table
      .add("Mod", 2, binary<TruncatedRemainder>, inferBinary<TruncatedRemainder>,
           byShares<remainderShares>, dividing)
      .alsoSpelled("TruncateMod");

  table.add("InplaceDiv", 2, inPlace<binary<Quotient>>, inferInPlace<inferBinary<Quotient>>)
      .inPlace();
  table.add("InplaceDivs", 2, inPlace<binary<Quotient>>, inferInPlace<inferBinary<Quotient>>)
      .inPlace();
  table
      .add("InplaceFloorDivide", 2, inPlace<binary<FlooredQuotient>>,
           inferInPlace<inferBinary<FlooredQuotient>>)
      .inPlace();
  table
      .add("InplaceFloorDivides", 2, inPlace<binary<FlooredQuotient>>,
           inferInPlace<inferBinary<FlooredQuotient>>)
      .inPlace();
  table
      .add("InplaceRemainderTensorTensor", 2, inPlace<binary<FlooredRemainder>>,
           inferInPlace<inferBinary<FlooredRemainder>>)
      .inPlace();
  table
      .add("InplaceRemainderTensorScalar", 2, inPlace<binary<FlooredRemainder>>,
           inferInPlace<inferBinary<FlooredRemainder>>)
      .inPlace();
}

static void addComparisonsAndLogic(Table &table) {
  table.add("Equal", 2, binary<IsEqual>, inferBinary<IsEqual>, Pointwise | Commutative);
  table.add("EqScalar", 2, binary<IsEqual>, inferBinary<IsEqual>, Pointwise);
  table.add("NotEqual", 2, binary<IsUnequal>, inferBinary<IsUnequal>, Pointwise | Commutative);
  table.add("Less", 2, binary<IsLess>, inferBinary<IsLess>, Pointwise);
  table.add("LessScalar", 2, binary<IsLess>, inferBinary<IsLess>, Pointwise);
  table.add("LessEqual", 2, binary<IsLessOrEqual>, inferBinary<IsLessOrEqual>, Pointwise);
  table.add("Greater", 2, binary<IsGreater>, inferBinary<IsGreater>, Pointwise);
  table.add("GreaterEqual", 2, binary<IsGreaterOrEqual>, inferBinary<IsGreaterOrEqual>, Pointwise);
  table.add("GreaterEqualScalar", 2, binary<IsGreaterOrEqual>, inferBinary<IsGreaterOrEqual>,
            Pointwise);
  table.add("LogicalAnd", 2, binary<Both>, inferBinary<Both>, Pointwise | Commutative);
  table.add("LogicalOr", 2, binary<Either>, inferBinary<Either>, Pointwise | Commutative);
  table.add("LogicalXor", 2, binary<JustOne>, inferBinary<JustOne>, Pointwise | Commutative);
  table.add("BitwiseAnd", 2, binary<BitsOfBoth>, inferBinary<BitsOfBoth>, Pointwise | Commutative);
  table.add("BitwiseOr", 2, binary<BitsOfEither>, inferBinary<BitsOfEither>,
            Pointwise | Commutative);
  table.add("BitwiseXor", 2, binary<BitsOfJustOne>, inferBinary<BitsOfJustOne>,
            Pointwise | Commutative);

  // These two do not commute, since what they give for a NaN depends on the order.
  table.add("Maximum", 2, binary<Larger>, inferBinary<Larger>, byShares<extremeShares>, Pointwise);
  table.add("Minimum", 2, binary<Smaller>, inferBinary<Smaller>, byShares<extremeShares>,
            Pointwise);
  table.add("ClampScalar", 1, clamp, inferClamp, clampGradient, Pointwise)
      .operand("min", Literal::none())
      .operand("max", Literal::none());
  table.add("ClampTensor", 1, clamp, inferClamp, clampGradient)
      .operand("min", Literal::none())
      .operand("max", Literal::none());
  table.add("Select", 3, select, inferSelect, selectGradient<0, 1, 2>, Pointwise)
      .alsoSpelled("SelectV2");
  table.add("MaskedFill", 3, maskedFill, inferShaped<maskedFillShape>, selectGradient<1, 2, 0>,
            Pointwise);
}

void addArithmeticOps(Table &table) {
  addSumsAndProducts(table);
  addDivisions(table);
  addComparisonsAndLogic(table);
  table.add("ReluGrad", 2, binary<ReluSlope>, inferBinary<ReluSlope>, byShares<reluGradShares>,
            Pointwise);
  table.add("SigmoidGrad", 2, binary<SigmoidSlope>, inferBinary<SigmoidSlope>,
            byShares<sigmoidGradShares>, Pointwise);
  table.add("TanhGrad", 2, binary<TanhSlope>, inferBinary<TanhSlope>, byShares<tanhGradShares>,
            Pointwise);
  table.add("SqrtGrad", 2, binary<SqrtSlope>, inferBinary<SqrtSlope>, byShares<sqrtGradShares>,
            Pointwise);
}

} // namespace anf::ops
