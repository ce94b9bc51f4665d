// Where a kernel's result is that of every device. Ours compute in double or in wide integers and
// round once. MindSpore's take detours through other types, flush subnormal numbers, and treat
// special values each in its own way. test/mindspore/test_fold_edges.py finds these limits.
#include "Families/Common.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf {

using namespace ops;

namespace {

/// What the numbers in some values have in common.
struct Summary {
  void add(const Literal &value);
  void add(const Tensor &tensor);

  /// Magnitudes. The least is of the floats other than zero.
  double largestInteger = 0, largestFloat = 0, leastFloat = HUGE_VAL;
  double lowest = 0;
  bool hasFloats = false, hasHalves = false, hasFractions = false, hasZero = false;
  bool hasNaN = false, hasSubnormal = false, hasNegativeZero = false;

  double largest() const { return std::max(largestInteger, largestFloat); }
  bool isFinite() const { return !hasNaN && largestFloat != HUGE_VAL; }
};

struct Evaluation {
  /// A number counts as a tensor of rank 0.
  Tensor operand(unsigned index) const { return llvm::cantFail(call.tensor(index)); }
  Summary summaryOf(unsigned index) const {
    Summary summary;
    summary.add(call.operand(index));
    return summary;
  }

  const OpCall &call;
  const Literal &value;
  /// Without the options.
  Summary inputs;
  Summary result;
};

/// Whether the evaluation is beyond doubt in one respect.
struct Condition {
  bool (*holds)(const Evaluation &);
  /// Ends "devices may differ on ...".
  const char *otherwise;
};

} // namespace

void Summary::add(const Literal &value) {
  for (const Literal &element : value.elements())
    add(element);
  if (value.asTensor() || value.asFloat() || value.asInteger() || value.asBool())
    if (std::optional<Tensor> tensor = llvm::expectedToOptional(toTensor(value)))
      add(*tensor);
}

void Summary::add(const Tensor &tensor) {
  bool isReal = isFloat(tensor.dtype());
  hasFloats |= isReal;
  hasHalves |= isReal && dtypeSize(tensor.dtype()) == 2;
  for (double number : readDoubles(tensor)) {
    double magnitude = std::abs(number);
    lowest = std::min(lowest, number);
    hasZero |= number == 0;
    if (!isReal) {
      largestInteger = std::max(largestInteger, magnitude);
      continue;
    }
    largestFloat = std::max(largestFloat, magnitude);
    leastFloat = number == 0 ? leastFloat : std::min(leastFloat, magnitude);
    hasNaN |= std::isnan(number);
    hasFractions = hasFractions || number != std::trunc(number);
    hasNegativeZero |= number == 0 && std::signbit(number);
    // Some kernels for f64 compute in f32.
    hasSubnormal |= number != 0 && magnitude < std::numeric_limits<float>::min();
  }
}

/// Up to here, f32 holds every integer.
static constexpr double ExactInSingle = 0x1p24;

/// The largest magnitude of an integer type.
static double limitOf(DType dtype) {
  return std::ldexp(1, 8 * static_cast<int>(dtypeSize(dtype)) - (isUnsigned(dtype) ? 0 : 1)) - 1;
}

//===--- Conditions -------------------------------------------------------------------------===//

static constexpr Condition Normal = {
    [](const Evaluation &it) { return !it.inputs.hasSubnormal && !it.result.hasSubnormal; },
    "subnormal numbers"};
static constexpr Condition NoNaN = {[](const Evaluation &it) { return !it.inputs.hasNaN; }, "NaN"};
static constexpr Condition Finite = {
    [](const Evaluation &it) { return it.inputs.isFinite() && it.result.isFinite(); },
    "infinities and NaN"};
static constexpr Condition NoNegativeZero = {
    [](const Evaluation &it) { return !it.inputs.hasNegativeZero && !it.result.hasNegativeZero; },
    "the sign of zero"};
static constexpr Condition NoZeroOfNegatives = {[](const Evaluation &it) {
                                                  return !it.result.hasFloats ||
                                                         !it.result.hasZero ||
                                                         it.inputs.lowest >= 0;
                                                },
                                                "the sign of zero"};
static constexpr Condition Floats = {[](const Evaluation &it) { return it.summaryOf(0).hasFloats; },
                                     "elements that are no floats"};
static constexpr Condition Booleans = {
    [](const Evaluation &it) { return it.operand(0).dtype() == DType::Bool; },
    "elements that are no booleans"};
static constexpr Condition NoHalves = {[](const Evaluation &it) { return !it.inputs.hasHalves; },
                                       "the steps of a computation in half precision"};
static constexpr Condition SmallIntegers = {
    [](const Evaluation &it) {
      return it.inputs.largestInteger <= ExactInSingle && it.result.largestInteger <= ExactInSingle;
    },
    "integers that a float cannot hold",
};
/// Squares and sums of these cannot overflow.
static constexpr Condition Moderate = {
    [](const Evaluation &it) { return it.inputs.largestFloat <= 0x1p40; }, "very large numbers"};
/// Nor can exponentials of these, or of their differences.
static constexpr Condition Small = {
    [](const Evaluation &it) { return it.inputs.largestFloat <= 40; }, "large numbers"};
static constexpr Condition NoTail = {[](const Evaluation &it) { return it.inputs.lowest >= -3; },
                                     "the tail of the function"};
static constexpr Condition NotNearZero = {
    [](const Evaluation &it) { return it.inputs.leastFloat >= 0x1p-7; }, "numbers near zero"};
static constexpr Condition ResultNotNearZero = {
    [](const Evaluation &it) { return it.result.leastFloat >= 0x1p-7 && !it.result.hasZero; },
    "results near zero"};

static constexpr Condition OneType = {
    [](const Evaluation &it) {
      std::optional<DType> common;
      auto agrees = [&](const Literal &value) {
        return !value.asTensor() ||
               std::exchange(common, value.dtype()).value_or(value.dtype()) == value.dtype();
      };
      return llvm::all_of(it.call.operands().take_front(it.call.info()->numInputs),
                          [&](const Literal &operand) {
                            return agrees(operand) && llvm::all_of(operand.elements(), agrees);
                          });
    },
    "tensors of different element types"};

/// A number may or may not be rounded to half precision first.
static constexpr Condition NoNumberWithHalves = {
    [](const Evaluation &it) {
      return !it.inputs.hasHalves || llvm::none_of(it.call.operands(), [](const Literal &operand) {
        return operand.asFloat().has_value();
      });
    },
    "a number that meets half precision"};

static constexpr Condition SafeDivisor = {
    [](const Evaluation &it) {
      Summary divisor = it.summaryOf(1);
      DType dtype = it.operand(0).dtype();
      bool mayOverflow =
          isInteger(dtype) && it.summaryOf(0).lowest <= -limitOf(dtype) && divisor.lowest < 0;
      return !divisor.hasZero && !mayOverflow;
    },
    "a division by zero, or one that overflows",
};
static constexpr Condition NoTinyDivisor = {
    [](const Evaluation &it) { return it.summaryOf(1).leastFloat >= 0x1p-9; }, "a tiny divisor"};

/// Whether rounding the quotient to this many bits could change its whole part.
template <int Bits> static double isNearlyWhole(double a, double b) {
  double quotient = a / b;
  return std::abs(quotient) > std::ldexp(1, Bits) ||
         (std::fmod(a, b) != 0 &&
          std::abs(quotient - std::round(quotient)) <= std::abs(std::ldexp(quotient, -Bits)));
}

static constexpr Condition ClearQuotient = {
    [](const Evaluation &it) {
      if (!it.inputs.hasFloats)
        return true;
      BinaryRule rule{it.inputs.hasHalves ? isNearlyWhole<6> : isNearlyWhole<20>, nullptr};
      Summary doubts;
      doubts.add(llvm::cantFail(combine(it.call, rule, it.call.operand(0), it.call.operand(1))));
      return doubts.largest() == 0;
    },
    "a quotient that is nearly whole"};

static constexpr Condition PowerFits = {
    [](const Evaluation &it) {
      Summary base = it.summaryOf(0), exponent = it.summaryOf(1);
      return it.result.hasFloats ||
             (exponent.lowest >= 0 && std::pow(base.largest(), exponent.largest()) <=
                                          std::min(limitOf(it.value.dtype()), 0x1p53));
    },
    "a power of integers that overflows, or is negative"};

static constexpr Condition SumFits = {
    [](const Evaluation &it) {
      double bound = 0;
      for (double number : readDoubles(it.operand(0)))
        bound += std::abs(number);
      return it.result.hasFloats || bound <= std::min(limitOf(it.value.dtype()), 0x1p53);
    },
    "a sum that overflows",
};

static constexpr Condition ProductFits = {
    [](const Evaluation &it) {
      double exponents = 0;
      for (double number : readDoubles(it.operand(0)))
        exponents += number == 0 ? 0 : std::abs(std::log2(std::abs(number)));
      return !it.inputs.hasFloats || exponents < 120;
    },
    "a product that may overflow on its way"};

/// Whether rounding terms of this size leaves the result nearly as it is.
static bool outweighsRounding(const Evaluation &it, double term) {
  bool isExact = !it.inputs.hasFractions && term <= 0x1p16;
  return !it.inputs.hasFloats || isExact || it.result.largest() >= term * 0x1p-8;
}
static constexpr Condition TermsDoNotCancel = {
    [](const Evaluation &it) { return outweighsRounding(it, it.inputs.largest()); },
    "terms that cancel"};
static constexpr Condition ProductsDoNotCancel = {
    [](const Evaluation &it) {
      return outweighsRounding(it, it.summaryOf(0).largest() * it.summaryOf(1).largest());
    },
    "terms that cancel"};

static bool convertsWithinRange(const Summary &from, const Literal &to) {
  DType dtype = to.dtype();
  return !isInteger(dtype) ||
         (from.isFinite() && from.largest() <= std::min(limitOf(dtype), 0x1p62) &&
          (!isUnsigned(dtype) || from.lowest > -1));
}
/// A tensor of integers wraps around everywhere, but a float or a number need not.
static constexpr Condition CastFits = {
    [](const Evaluation &it) {
      return !it.inputs.hasFloats || convertsWithinRange(it.inputs, it.value);
    },
    "a conversion that is out of range",
};
static constexpr Condition NumberFits = {
    [](const Evaluation &it) {
      return (!it.inputs.hasFloats && it.value.dtype() == DType::I64) ||
             convertsWithinRange(it.inputs, it.value);
    },
    "a conversion that is out of range",
};

/// MindSpore takes two floats for equal if they are near enough.
static constexpr Condition ClearlyEqualOrNot = {
    [](const Evaluation &it) {
      double distance = std::abs(readDoubles(it.operand(0))[0] - readDoubles(it.operand(1))[0]);
      return distance == 0 || distance > 1e-6;
    },
    "numbers that are nearly equal"};
static constexpr Condition NotEmpty = {
    [](const Evaluation &it) { return it.value.asTensor()->numElements() > 0; }, "an empty result"};
static constexpr Condition NoRoundedInteger = {
    [](const Evaluation &it) {
      return !it.inputs.hasFloats || it.inputs.largestInteger <= ExactInSingle;
    },
    "integers that a float cannot hold",
};

static constexpr Condition OneOrder = {
    [](const Evaluation &it) {
      Tensor input = it.operand(0);
      Doubles values = readDoubles(input);
      for (auto row = values.begin(); row != values.end(); row += input.shape().back()) {
        auto end = row + input.shape().back();
        std::sort(row, end);
        if (std::adjacent_find(row, end) != end)
          return false;
      }
      return llvm::expectedToOptional(it.call.flag("sorted")).value_or(false);
    },
    "the order of ties, or of results that are not sorted"};

/// Then no step is rounded, however the elements are computed.
static constexpr Condition ExactSteps = {
    [](const Evaluation &it) {
      double unit = it.inputs.hasFractions ? 0x1p-10 : 1;
      return !it.inputs.hasFloats ||
             (it.inputs.largest() / unit < ExactInSingle / 2 &&
              llvm::all_of(
                  std::array{0U, 1U, 2U},
                  [&](unsigned index) {
                    return std::fmod(readDoubles(it.operand(index))[0], unit) == 0;
                  }));
    },
    "steps that are rounded"};

/// The CPU reads past the end where a backward slice starts there.
static constexpr Condition StartsInside = {
    [](const Evaluation &it) {
      Shape begin = llvm::cantFail(it.call.integers("begin"));
      Shape strides = llvm::cantFail(it.call.integers("strides"));
      auto mask = [&](StringRef name) {
        return static_cast<uint64_t>(llvm::cantFail(it.call.integer(name)));
      };
      Tensor input = it.operand(0);
      bool isAligned = (mask("ellipsis_mask") | mask("new_axis_mask")) == 0;
      for (size_t entry = 0; entry < std::min<size_t>(begin.size(), 64); ++entry)
        if (strides[entry] < 0 && (mask("begin_mask") >> entry & 1) == 0 &&
            llvm::any_of(
                isAligned ? input.shape().slice(entry, 1) : input.shape(),
                [&](int64_t size) { return begin[entry] >= size; }))
          return false;
      return true;
    },
    "a backward slice that starts past the end"};

template <unsigned Operand>
static constexpr Condition NoNegativeIndex = {
    [](const Evaluation &it) { return it.summaryOf(Operand).lowest >= 0; }, "negative indices"};

//===--- The table --------------------------------------------------------------------------===//

using Conditions = SmallVector<Condition, 0>;

/// One of our operators that is not listed has not been tried at the edges, and is not folded.
static llvm::StringMap<Conditions> listConditions() {
  llvm::StringMap<Conditions> table;
  auto add = [&](StringRef names, std::initializer_list<Condition> conditions) {
    for (StringRef name : llvm::split(names, ' '))
      table.try_emplace(name, Conditions{Normal}).first->second.append(conditions);
  };
  // These only copy or count elements, or have effects.
  for (StringRef name : llvm::split(
           "Adam AdamWeightDecay ApplyAdagrad ApplyGradientDescent ApplyMomentum Assign "
           "AssignAdd AssignSub BitwiseAnd BitwiseOr BitwiseXor BroadcastTo BroadcastToView "
           "ChunkView Clone Concat Contiguous Diagonal DiagonalView Dropout ExpandDims "
           "ExpandDimsView Eye FillV2 Flatten FlattenExt Gather GatherD Identity InplaceAddExt "
           "InplaceAddsExt InplaceCopy InplaceDiv InplaceDivs InplaceFillScalar "
           "InplaceFillTensor InplaceFloorDivide InplaceFloorDivides InplaceMul InplaceMuls "
           "InplaceReLU InplaceRemainderTensorScalar InplaceRemainderTensorTensor InplaceSubExt "
           "InplaceSubScalar InplaceZero IsFinite IsNan MaskedFill MaskedSelect Narrow "
           "NarrowView Ones OnesLike OnesLikeExt Pad PadV3 Print Rank Reshape ReverseV2 SGD "
           "ScatterAdd ScatterNdAdd ScatterNdUpdate ScatterSub ScatterUpdate Select "
           "SelectExtView SequenceAdd SequenceMul SequenceSlice Shape Size Slice SliceExt "
           "SliceExtView Split SplitTensor SplitTensorView SplitWithSize SplitWithSizeView "
           "Squeeze Stack StackExt StandardLaplace StandardNormal StopGradient TensorCopySlices "
           "TensorMove TensorShape Tile Transpose TransposeExtView TransposeView Tril TrilExt "
           "Triu UniformInt UniformReal Unstack UnstackExtView UpsampleNearest1D "
           "UpsampleNearest2D UpsampleNearest3D Zeros ZerosLike ZerosLikeExt bool_and bool_or "
           "list_setitem sequence_len shape_mul tuple_setitem",
           ' '))
    table[name];
  add("Add Sub Mul Muls SquaredDifference add sub mul LogicalAnd LogicalOr LogicalXor BiasAdd",
      {OneType});
  add("Equal NotEqual Less LessEqual Greater GreaterEqual less less_equal greater greater_equal",
      {OneType, NoNumberWithHalves});
  add("Neg Abs Square Trunc Reciprocal Sqrt LogicalNot EqScalar LessScalar GreaterEqualScalar "
      "ScalarBool BoolNot TensorToScalar TensorToTuple TensorToList",
      {});
  add("NonZero", {NoNaN, NotNearZero});
  add("AddExt SubExt AddScalar SubScalar AddN", {OneType, Finite, TermsDoNotCancel});
  add("Sign ReLU ReluGrad Maximum Minimum ClampScalar ClampTensor ReduceMax ReduceMin Max Min "
      "Argmax Argmin ArgMaxExt ArgMinExt ArgMaxWithValue ArgMinWithValue",
      {NoNaN, OneType});
  add("TopK", {NoNaN, OneOrder});
  add("Cast", {CastFits});

  add("Div Divs RealDiv", {OneType, SafeDivisor});
  add("DivNoNan", {OneType, Floats, NoTinyDivisor});
  add("FloorDiv FloorDivScalar TruncateDiv DivMod DivMods FloorMod Mod RemainderTensorTensor "
      "RemainderTensorScalar RemainderScalarTensor ScalarFloorDiv ScalarMod",
      {OneType, Finite, SafeDivisor, SmallIntegers, NoNegativeZero, ClearQuotient});
  add("ScalarFloorDiv ScalarMod", {Moderate, NoZeroOfNegatives});
  add("Pow PowTensorScalar PowScalarTensor ScalarPow", {OneType, SmallIntegers, PowerFits});

  add("Floor Ceil Rint Round Rsqrt Exp Log Erf Erfc Sin Cos Tan Sinh Cosh Tanh Asin ACos Atan "
      "Atan2 Asinh Acosh Atanh IsInf Sigmoid Softsign",
      {Floats, OneType});
  add("Sigmoid", {NoHalves});
  add("ReLU6 HSigmoid HSwish LeakyReLUExt PReLU", {Floats, Finite, NoNegativeZero});
  add("Expm1 Log1p Elu CeLU SeLU", {Floats, Finite, Small, NoHalves, NoNegativeZero, NotNearZero});
  add("SiLU GeLU GeluExt FastGeLU Softplus Mish", {Floats, Finite, Small, NoHalves, NoTail});
  add("SigmoidGrad TanhGrad SqrtGrad", {Floats, Finite, Moderate, NoHalves});

  add("ReduceAll ReduceAny", {Booleans});
  add("ReduceSum SumExt CumSum BiasAddGrad ReduceMean MeanExt AvgPool AvgPoolGrad",
      {Finite, Moderate, NoHalves, NoNegativeZero, SumFits, TermsDoNotCancel});
  add("ReduceMean MeanExt AvgPool AvgPoolGrad", {Floats});
  add("ReduceProd ProdExt CumProd", {Finite, NoHalves, ProductFits});
  add("MatMul MatMulExt BatchMatMul BatchMatMulExt Dense Conv2D Conv2DBackpropInput "
      "Conv2DBackpropFilter",
      {OneType, Finite, Moderate, NoHalves, NoNegativeZero, NoZeroOfNegatives, SmallIntegers,
       ProductsDoNotCancel});
  add("MaxPool MaxPoolGrad MaxPoolGradGrad BatchNorm L2Normalize",
      {Floats, Finite, Moderate, NoHalves});
  add("Softmax LogSoftmax SoftmaxCrossEntropyWithLogits LayerNorm LSTM LSTMGrad",
      {Finite, Small, NoHalves});
  add("LogSoftmax SoftmaxCrossEntropyWithLogits", {ResultNotNearZero});

  add("ScalarAdd ScalarSub ScalarMul ScalarDiv ScalarUadd ScalarUsub ScalarMax ScalarMin ScalarEq "
      "ScalarLt ScalarLe ScalarGt ScalarGe SequenceMax SequenceMin",
      {Finite, NoNegativeZero, NoRoundedInteger});
  add("ScalarEq", {ClearlyEqualOrNot});
  add("ScalarCast ScalarToTensor TupleToTensor ListToTensor FillScalar FillTensor", {NumberFits});
  add("Range Arange", {ExactSteps, NotEmpty, SmallIntegers, NoNegativeZero});
  add("StridedSlice", {StartsInside});
  add("ScatterNd TensorScatterAdd", {Small, NoHalves});
  add("ScatterNd OneHot", {NoNegativeIndex<0>});
  add("GatherNd TensorScatterUpdate TensorScatterAdd", {NoNegativeIndex<1>});
  return table;
}

static const llvm::StringMap<Conditions> &conditions() {
  static const llvm::StringMap<Conditions> table = listConditions();
  return table;
}

bool ops::isUntried(const OpInfo &info) {
  return isBuiltIn(info) && !conditions().count(info.name);
}

static bool hasExtraFields(const Literal &value) {
  return (value.asTensor() && !value.asTensor()->extra().empty()) ||
         llvm::any_of(value.elements(), hasExtraFields);
}

Expected<Literal> runKernelAheadOfTime(OpCall &call) {
  if (llvm::any_of(call.operands(), hasExtraFields))
    return makeError("an operand has quantisation parameters, or other fields that would be lost");
  if (call.info() && call.info()->kernel && isUntried(*call.info()))
    return makeError(call.node().opName() + ": what devices give for it is not known well enough");
  call.setRepeatable();
  ANF_TRY(value, runKernel(call));
  auto entry = conditions().find(call.info()->name);
  if (entry == conditions().end() || entry->second.empty())
    return value;
  Evaluation evaluation{call, value};
  unsigned numInputs = call.info()->numInputs;
  // The shape of a fill and its value are both options.
  for (const Literal &input :
       numInputs == 0 ? call.operands().take_front(2) : call.operands().take_front(numInputs))
    evaluation.inputs.add(input);
  evaluation.result.add(value);
  for (const Condition &condition : entry->second)
    if (!condition.holds(evaluation))
      return makeError(call.node().opName() + ": devices may differ on " + condition.otherwise);
  return value;
}

} // namespace anf
