#include "Affine.h"

#include "anf/Analysis/Constants.h"
#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace anf::folding {

bool Affine::scales() const {
  return llvm::any_of(scale, [](double each) { return each != 1; });
}
bool Affine::shifts() const {
  return llvm::any_of(shift, [](double each) { return each != 0; });
}

bool Affine::resolveAxis(size_t rank) {
  std::optional<size_t> position = pickedBy(axis, rank);
  if (position)
    axis = *position;
  return rank >= std::exchange(leastRank, 0) && (position || !axis);
}

void Affine::spread(int64_t length, int64_t inner) {
  for (std::vector<double> *values : {&scale, &shift}) {
    std::vector<double> longer(length);
    for (int64_t index = 0; index < length; ++index)
      longer[index] = (*values)[index / inner % values->size()];
    *values = std::move(longer);
  }
}

bool Affine::follow(Affine earlier, std::optional<size_t> rank) {
  if (rank && (!resolveAxis(*rank) || !earlier.resolveAxis(*rank)))
    return false;
  if (axis && earlier.axis && (axis != earlier.axis || scale.size() != earlier.scale.size()))
    return false;
  if (!axis)
    spread(std::ssize(earlier.scale));
  else if (!earlier.axis)
    earlier.spread(std::ssize(scale));
  axis = axis ? axis : earlier.axis;
  leastRank = std::max(leastRank, earlier.leastRank);
  for (size_t channel = 0; channel < scale.size(); ++channel) {
    shift[channel] += earlier.shift[channel] * scale[channel];
    scale[channel] *= earlier.scale[channel];
  }
  return true;
}

bool onlyWaits(const Use &use) {
  constexpr auto isWait = isWaitOf<Builtin::UpdateState, Builtin::Depend>;
  CNode *user = use.user();
  return user && user->builtin() == Builtin::MakeTuple
             ? user->hasOneUse() && isWait(*user->uses().begin())
             : isWait(use);
}

size_t countReaders(const Value &value, size_t most) {
  size_t count = 0;
  for (const Use &use : value.uses()) {
    bool isLoad = !isa<CNode>(value) && use.user() && LoadView::match(use.user());
    count += isLoad ? countReaders(*use.user(), most) : !onlyWaits(use);
    if (count >= most)
      break;
  }
  return count;
}

static bool convertsOrMoves(const CNode &node) {
  const OpInfo *info = findOp(node);
  return info && info->numInputs == 1 && info->effects.isPure() &&
         (info->name == "Cast" || info->has(OpInfo::MayAlias));
}

Expected<StoredTensor> readStored(Value *value, const ConstantWeights &constants) {
  constexpr size_t mostSteps = 4;
  SmallVector<CNode *, mostSteps> steps;
  bool isShared = false;
  for (auto *node = dyn_cast<CNode>(value);
       node && convertsOrMoves(*node) && steps.size() < mostSteps; node = dyn_cast<CNode>(value)) {
    steps.push_back(node);
    isShared |= countReaders(*node) > 1;
    value = node->arg(0);
  }
  Value *source = constants.sourceOf(value);
  if (!source)
    return llvm::make_error<NotKnown>("a weight may be written, or is computed at run time");
  std::optional<Tensor> stored = constants.tensorOf(source);
  if (!stored || !isFloat(stored->dtype()) || stored->numElements() == 0)
    return makeError("the file holds no floats for one of the weights");
  if (!stored->extra().empty())
    return makeError("a weight has quantisation parameters, or other fields that would be lost");

  Tensor data = *stored;
  for (CNode *step : llvm::reverse(steps)) {
    SmallVector<Literal> operands = {Literal::tensor(data)};
    for (Value *option : step->args().drop_front())
      operands.push_back(literalOf(option) ? *literalOf(option) : Literal::opaque({}));
    ANF_TRY(result, evaluateNode(*step, operands, data.numElements()));
    if (!result.asTensor() || !isFloat(result.dtype()) ||
        result.asTensor()->bytes().size() > stored->bytes().size())
      return makeError("a weight is stored in fewer bytes than it would need once folded");
    data = *result.asTensor();
  }
  isShared |=
      countReaders(*source) > 1 || countReaders(*lookThrough(value, {.loads = true}).target) > 1;
  return StoredTensor{source, data, isShared};
}

bool isBatchNorm(const CNode &node) {
  const OpInfo *info = findOp(node);
  return info && (info->name == "BatchNorm" || info->name == "BatchNormExt") && node.numArgs() >= 5;
}

static Expected<int64_t> channelAxisOf(const CNode &node) {
  ANF_TRY(format, OptionReader(node).option("data_format"));
  return format.text() == "NHWC" ? -1 : 1;
}

static Expected<AffineNode> readBatchNorm(CNode &norm, const ConstantWeights &constants) {
  std::optional<Literal> training = readOption(norm, findOp(norm)->writesOnlyIf);
  if (!training || training->isSet() || !operatorEffects(norm).isPure())
    return makeError("it may be training");
  std::optional<double> epsilon = readOption(norm, "epsilon").value_or(Literal()).asFloat();
  if (!epsilon || !std::isfinite(*epsilon))
    return makeError("its epsilon is not a constant number");

  AffineNode read{&norm, 0, {}, {norm.arg(2), norm.arg(1), norm.arg(3), norm.arg(4)}};
  SmallVector<std::vector<double>, 4> numbers;
  for (Value *operand : read.operands) {
    ANF_TRY(stored, readStored(operand, constants));
    numbers.push_back(readDoubles(stored.data));
    if (stored.data.shape().size() != 1 || numbers.back().size() != numbers.front().size())
      return makeError("the weights' shapes do not fit together");
  }
  ANF_TRY(axis, channelAxisOf(norm));
  read.effect = {axis, numbers[1], numbers[0]};
  for (auto [scale, shift, mean, variance] :
       llvm::zip(read.effect.scale, read.effect.shift, numbers[2], numbers[3])) {
    scale /= std::sqrt(variance + *epsilon);
    shift -= mean * scale;
  }
  return read;
}

Expected<std::optional<AffineNode>> readAffine(CNode &node, const ConstantWeights &constants) {
  if (isBatchNorm(node))
    return readBatchNorm(node, constants);
  const OpInfo *info = findOp(node);
  char sign = llvm::StringSwitch<char>(info ? StringRef(info->name) : "")
                  .Cases("Add", "AddExt", "AddScalar", "BiasAdd", '+')
                  .Cases("Sub", "SubExt", "SubScalar", '-')
                  .Cases("Mul", "Muls", '*')
                  .Cases("Div", "Divs", "RealDiv", '/')
                  .Default(0);
  if (sign == 0 || node.numArgs() < 2 || !operatorEffects(node).isPure() ||
      (info->findOption("alpha") &&
       llvm::expectedToOptional(OptionReader(node).real("alpha")) != 1))
    return std::nullopt;
  unsigned side = 1;
  Expected<StoredTensor> stored = readStored(node.arg(side), constants);
  if (!stored && sign != '/' && info->name != "BiasAdd" && !literalOf(node.arg(side))) {
    llvm::consumeError(stored.takeError());
    stored = readStored(node.arg(side = 0), constants);
  }
  // The second operand of Muls may be an integer.
  const Literal *number = literalOf(node.arg(1));
  if (llvm::errorToBool(stored.takeError()) && !(number && number->asInteger()))
    return std::nullopt;
  Tensor tensor = stored ? stored->data : llvm::cantFail(toTensor(*number));

  AffineNode read{&node, 1 - side, {.leastRank = tensor.shape().size()}, {node.arg(side)}};
  if (Type type = read.input()->type(); type.isTensor() && node.arg(side)->type().isTensor() &&
                                        type.dtype() != node.arg(side)->type().dtype())
    return makeError("its operands differ in their element types");
  for (int64_t axis = -std::ssize(tensor.shape()); axis < 0; ++axis)
    if (tensor.shape().end()[axis] != 1 && std::exchange(read.effect.axis, axis))
      return makeError("its constant varies along more than one axis");
  if (info->name == "BiasAdd")
    ANF_CHECK(channelAxisOf(node).moveInto(read.effect.axis));

  read.effect.spread(tensor.numElements());
  for (auto [value, scale, shift] :
       llvm::zip(readDoubles(tensor), read.effect.scale, read.effect.shift)) {
    if (sign == '*' || sign == '/')
      scale = sign == '*' ? value : 1 / value;
    else
      shift = sign == '-' && side == 1 ? -value : value;
    if (sign == '-' && side == 0)
      scale = -1;
  }
  return read;
}

} // namespace anf::folding
