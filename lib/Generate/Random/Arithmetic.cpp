// The tensor and scalar operators of a random program.
//
// Two correct kernels may round differently, so nothing here turns a rounding error into a jump:
// a float is only compared with a threshold that arithmetic on our constants does not hit, and
// is never cast to an integer.
#include "Generator.h"

namespace anf::generate {

// MindSpore's numbers for element types.
static constexpr int64_t Int32TypeId = 34;
static constexpr int64_t Float32TypeId = 43;

static constexpr int ConstantBound = 3;

static int64_t typeId(const Sort &sort) {
  return sort.kind == Sort::Int ? Int32TypeId : Float32TypeId;
}

/// MindSpore's Tanh is off by up to 1e-4, which would hide or mimic a real difference.
static const char *tanhOrSubstitute(const RandomProgramOptions &options) {
  return options.runnable ? "Cos" : "Tanh";
}

template <typename T> static Tensor tensorOf(const Sort &sort, function_ref<float()> next) {
  SmallVector<T> elements(*countElements(sort.shape()));
  for (T &element : elements)
    element = static_cast<T>(next());
  return Tensor::fromElements<T>(sort.dtype(), sort.shape(), elements);
}

static Tensor tensorOf(const Sort &sort, function_ref<float()> next) {
  if (sort.kind == Sort::Bool)
    return tensorOf<bool>(sort, next);
  return sort.kind == Sort::Int ? tensorOf<int32_t>(sort, next) : tensorOf<float>(sort, next);
}

Term Generator::op(StringRef name, ArrayRef<Value *> args, const Sort &sort, int bound) {
  return {
      .value = Build.op(name, args, sort.type()), .sort = sort, .bound = bound, .repeatable = true};
}

Tensor Generator::randomTensor(const Sort &sort) {
  return tensorOf(sort, [&] {
    if (sort.kind == Sort::Float)
      return static_cast<float>(Roll.between(-8, 8)) / 4;
    return static_cast<float>(sort.kind == Sort::Int ? Roll.between(-3, 3) : Roll.between(0, 1));
  });
}

Term Generator::filled(const Sort &sort, float value) {
  Tensor tensor = tensorOf(sort, [&] { return value; });
  return {Build.constant(Literal::tensor(tensor)), sort, ConstantBound};
}

Term Generator::constant(const Sort &sort) {
  if (sort.kind == Sort::Scalar)
    return {integer(Roll.between(-3, 3)), sort, ConstantBound};
  // The identities of addition and multiplication invite simplification.
  if (Roll.percent(15))
    return filled(sort, Roll.oneOf({0.0F, 1.0F}));
  return {Build.constant(Literal::tensor(randomTensor(sort))), sort, ConstantBound};
}

Term Generator::squash(const Term &term, int bound) {
  if (term.bound <= bound)
    return term;
  if (term.sort.kind == Sort::Float)
    return op(Roll.oneOf({"Sin", "Sin", tanhOrSubstitute(Options)}), {term.value}, term.sort);
  int modulus = Roll.oneOf({5, 7});
  if (term.sort.kind == Sort::Scalar)
    return op("ScalarMod", {term.value, integer(modulus)}, term.sort, modulus);
  Value *divisor = filled({Sort::Int}, static_cast<float>(modulus)).value;
  return op("FloorMod", {term.value, divisor}, term.sort, modulus);
}

/// From any tensor or scalar to a numeric sort.
Term Generator::convert(Term term, const Sort &sort) {
  if (term.sort.kind == Sort::Scalar)
    term = op("ScalarToTensor", {term.value, integer(typeId(sort))}, {sort.kind}, term.bound);
  if (term.sort.kind == Sort::Float && sort.kind == Sort::Int)
    term = op("Greater", {term.value, filled({Sort::Float}, 0.137F).value},
              {Sort::Bool, term.sort.rank});
  if (term.sort.kind != sort.kind)
    term = op("Cast", {term.value, integer(typeId(sort))}, {sort.kind, term.sort.rank},
              term.sort.kind == Sort::Bool ? 1 : term.bound);
  if (term.sort.rank > sort.rank) {
    term = squash(term, OperandBound);
    Shape axes = term.sort.rank - sort.rank == 1 ? Shape{0} : Shape{0, 1};
    Value *no = Build.constant(Literal::boolean(false));
    int64_t count = *countElements(term.sort.shape()) / *countElements(sort.shape());
    return op("ReduceSum", {term.value, Build.constant(Literal::integers(axes)), no, no}, sort,
              term.bound * static_cast<int>(count));
  }
  if (term.sort.rank < sort.rank)
    return op("Add", {term.value, constant(sort).value}, sort, term.bound + ConstantBound);
  return term;
}

Term Generator::binary(const Term &left, const Term &right) {
  Sort sort{left.sort.kind, std::max(left.sort.rank, right.sort.rank)};
  StringRef name =
      Roll.oneOf({"Add", "Add", "Add", "Sub", "Sub", "Mul", "Mul", "Maximum", "Minimum"});
  int limit = name == "Mul" ? 2 * ArgumentBound : OperandBound;
  Term a = squash(left, limit);
  Term b = squash(right, limit);
  return op(name, {a.value, b.value}, sort, name == "Mul" ? a.bound * b.bound : a.bound + b.bound);
}

Term Generator::unary(const Term &operand) {
  if (operand.sort.kind == Sort::Float && Roll.percent(30))
    return op(Roll.oneOf({tanhOrSubstitute(Options), "Sigmoid"}), {operand.value}, operand.sort);
  StringRef name = Roll.oneOf({"Neg", "Neg", "Abs", "ReLU"});
  return op(name, {operand.value}, operand.sort, operand.bound);
}

Term Generator::compute(const Sort &sort) {
  Term x = obtain(sort);
  bool isFloat = sort.kind == Sort::Float;
  enum { Binary, Broadcast, Unary, Divide, Select, Switch, Depend, Scale, MatMul };
  // MindSpore's backend often fails on a Switch between tensors.
  switch (Roll.weighted({40, 15, 15, 4, 4, Options.runnable ? 0U : 3U, 3, isFloat ? 4U : 0U,
                         isFloat && sort.rank == 2 ? 10U : 0U})) {
  case Binary:
    return binary(x, obtain(sort));
  case Broadcast: {
    Sort smaller{sort.kind, static_cast<unsigned>(Roll.below(sort.rank + 1))};
    return binary(x, Roll.percent(60) ? constant(smaller) : obtain(smaller));
  }
  case Unary:
    return unary(x);
  case Divide: {
    Value *divisor = filled({sort.kind}, Roll.oneOf({1.0F, 2.0F, -2.0F, 4.0F})).value;
    return op(isFloat ? "RealDiv" : "FloorDiv", {x.value, divisor}, sort, x.bound);
  }
  case Select: {
    Term y = obtain(sort);
    Term mask = obtain({Sort::Bool, sort.rank});
    return op("Select", {mask.value, x.value, y.value}, sort, std::max(x.bound, y.bound));
  }
  case Switch: {
    Term y = obtain(sort);
    return op("Switch", {condition(), x.value, y.value}, sort, std::max(x.bound, y.bound));
  }
  case Depend:
    return {Build.depend(x.value, obtain(numericSort()).value), sort, x.bound};
  case Scale: {
    Term factor = obtain({Sort::Scalar}, ArgumentBound);
    x = squash(x, ResultBound);
    return op("Muls", {x.value, factor.value}, sort, x.bound * factor.bound);
  }
  default: {
    x = squash(x, ResultBound);
    SmallVector<float> elements(9);
    for (float &element : elements)
      element = static_cast<float>(Roll.between(-4, 4)) / 4;
    Value *matrix =
        Build.constant(Literal::tensor(Tensor::fromElements<float>(DType::F32, {3, 3}, elements)));
    Value *no = Build.constant(Literal::boolean(false));
    Value *transpose = Build.constant(Literal::boolean(Roll.percent(50)));
    return op("MatMul", {x.value, matrix, no, transpose}, sort, 3 * x.bound);
  }
  }
}

Term Generator::comparison(unsigned rank) {
  Sort sort{numericSort().kind, rank};
  if (rank == Sort::MaxRank)
    sort.kind = Sort::Float;
  Term left = obtain(sort);
  if (sort.kind == Sort::Float) {
    Term threshold = filled({Sort::Float}, Roll.oneOf({-0.613F, 0.137F, 0.419F}));
    return op(Roll.oneOf({"Less", "Greater"}), {left.value, threshold.value}, {Sort::Bool, rank});
  }
  Term right = Roll.percent(60) ? constant({Sort::Int}) : obtain(sort);
  return op(Roll.oneOf({"Less", "Greater", "LessEqual", "GreaterEqual", "Equal", "NotEqual"}),
            {left.value, right.value}, {Sort::Bool, rank});
}

Term Generator::indexBelow(int limit) {
  Sort sort{Sort::Int};
  return op("FloorMod", {obtain(sort).value, filled(sort, static_cast<float>(limit)).value}, sort,
            limit);
}

void Generator::arithmeticStatement() {
  if (!Roll.percent(6)) {
    remember(compute(numericSort()));
    return;
  }
  Sort sort{Sort::Scalar};
  Term left = obtain(sort, ArgumentBound);
  Term right = obtain(sort, ArgumentBound);
  remember(op(Roll.oneOf({"ScalarAdd", "ScalarSub", "ScalarMul"}), {left.value, right.value}, sort,
              (left.bound + 1) * (right.bound + 1)));
}

void Generator::constantStatement() {
  Sort sort = numericSort();
  Term term = constant(sort);
  for (int count = Roll.between(1, 3); count > 0; --count)
    term = Roll.percent(70) ? binary(term, constant(sort)) : unary(term);
  remember(term);
}

} // namespace anf::generate
