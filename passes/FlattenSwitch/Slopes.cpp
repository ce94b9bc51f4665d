#include "Slopes.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace anf {

namespace {
enum class Slope : uint8_t {
  /// The derivative reads no operand, or only compares them.
  Constant,
  /// It is finite where the operands are, and so is the result, short of the very largest floats.
  Finite,
  /// Likewise, but the result may overflow.
  Product,
  Unbounded,
};
} // namespace

static Slope slopeOf(StringRef opName) {
  static const llvm::StringMap<Slope> slopes = [] {
    llvm::StringMap<Slope> table;
    auto add = [&](Slope slope, StringRef names) {
      for (StringRef name : llvm::split(names, ' '))
        table[name] = slope;
    };
    add(Slope::Constant,
        "Add Sub Neg AddN AddExt SubExt AddScalar SubScalar BiasAdd BiasAddGrad ReduceSum SumExt "
        "ReduceMean MeanExt CumSum AvgPool Cast Select MaskedFill Concat Stack StackExt Tile "
        "ReverseV2 "
        "Pad PadV3 Triu Tril TrilExt Zeros Ones ZerosLike OnesLike ZerosLikeExt OnesLikeExt FillV2 "
        "FillScalar FillTensor OneHot Sign Floor Ceil Trunc Rint Round ReLU ScalarToTensor "
        "ScalarCast "
        "ScalarUadd TensorToScalar TupleToTensor ListToTensor TensorToTuple TensorToList");
    add(Slope::Finite,
        "Abs Maximum Minimum ScalarMax ScalarMin ClampScalar MaxPool ReLU6 LeakyReLUExt "
        "HSigmoid HSwish Sigmoid SiLU Tanh Softsign Softmax Sin Cos Atan Erf Erfc");
    add(Slope::Product, "Mul Muls Square SquaredDifference PReLU MatMul MatMulExt BatchMatMul "
                        "BatchMatMulExt Dense Conv2D");
    return table;
  }();
  auto entry = slopes.find(opName);
  return entry == slopes.end() ? Slope::Unbounded : entry->second;
}

/// Whether the value is one constant number that satisfies the predicate.
static bool isNumberThat(const Value *value, bool (*holds)(double)) {
  const Literal *literal = literalOf(value);
  std::optional<Tensor> tensor =
      literal ? llvm::expectedToOptional(toTensor(*literal)) : std::nullopt;
  return tensor && tensor->numElements() == 1 && holds(readDoubles(*tensor).front());
}

static bool isNonFinite(double number) { return !std::isfinite(number); }

static Slope slopeOf(const OpInfo &info, ArrayRef<Value *> operands) {
  auto isOrdinary = [](double number) {
    return std::abs(number) >= 0x1p-14 && std::abs(number) <= 0x1p14;
  };
  bool scales =
      llvm::is_contained({"Mul", "Muls"}, info.name) &&
      llvm::any_of(operands, [&](Value *operand) { return isNumberThat(operand, isOrdinary); });
  bool divides = info.has(OpInfo::CannotFailOnFloats) && info.has(OpInfo::Elementwise) &&
                 operands.size() > 1 && isNumberThat(operands[1], isOrdinary);
  if (scales || divides || info.has(OpInfo::MayAlias))
    return Slope::Constant;
  bool squares = llvm::is_contained({"Pow", "PowTensorScalar"}, info.name) && operands.size() > 1 &&
                 isNumberThat(operands[1], [](double exponent) { return exponent == 2; });
  return squares ? Slope::Product : slopeOf(info.name);
}

static bool mayHoldFloats(const Type &type) {
  return type.isTensor() || type.isScalar()
             ? isFloat(type.dtype())
             : !type.isSequence() || llvm::any_of(type.elements(), mayHoldFloats);
}

bool hasFiniteSlopes(Graph &arm, ArrayRef<Value *> args, bool argsMayBeNonFinite) {
  llvm::SmallDenseSet<Value *> doubtful;
  auto mayBeNonFinite = [&](Value *value) {
    if (isa<Constant>(value))
      return isNumberThat(value, isNonFinite);
    return isa<CNode>(value) && value->graph() == &arm
               ? doubtful.contains(value)
               : argsMayBeNonFinite && mayHoldFloats(value->type());
  };
  for (CNode &node : arm.nodes()) {
    if (!mayHoldFloats(node.type()))
      continue;
    SmallVector<Value *> operands = node.args().vector();
    for (Value *&operand : operands)
      if (auto *parameter = dyn_cast<Parameter>(operand); parameter && parameter->graph() == &arm)
        operand = args[parameter->index()];
    const OpInfo *info = findOp(node);
    // What has no gradient has none to spoil.
    Slope slope = info && info->gradient ? slopeOf(*info, operands) : Slope::Constant;
    bool readsNonFinite = llvm::any_of(operands, mayBeNonFinite);
    if (slope == Slope::Unbounded || (slope != Slope::Constant && readsNonFinite))
      return false;
    bool narrows = info && info->name == "Cast" && node.type().isTensor() &&
                   operands[0]->type().isTensor() &&
                   dtypeSize(node.type().dtype()) < dtypeSize(operands[0]->type().dtype());
    if (readsNonFinite || slope == Slope::Product || narrows)
      doubtful.insert(&node);
  }
  return true;
}

bool testsForNonFinite(Value *condition) {
  constexpr size_t farthest = limits::GuardSearch.most;
  llvm::SmallSetVector<Value *, farthest> near;
  near.insert(condition);
  for (size_t next = 0; next < near.size() && limits::GuardSearch.allowsAnother(next); ++next) {
    auto *node = dyn_cast<CNode>(near[next]);
    if (!node || (node->type().isKnown() && mayHoldFloats(node->type())))
      continue;
    bool comparesWithItself =
        node->numArgs() == 2 && node->arg(0) == node->arg(1) && mayHoldFloats(node->arg(0)->type());
    ValueRange args = node->args().take_front(farthest);
    if (llvm::is_contained({"IsNan", "IsInf", "IsFinite"}, node->opName()) || comparesWithItself ||
        llvm::any_of(args, [](Value *arg) { return isNumberThat(arg, isNonFinite); }))
      return true;
    near.insert(args.begin(), args.end());
  }
  return false;
}

} // namespace anf
