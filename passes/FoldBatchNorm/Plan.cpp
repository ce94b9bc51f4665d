#include "Plan.h"

#include "anf/IR/Limits.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace anf::folding {

using ops::Dims;

static std::optional<size_t> rankOf(const Value *value) { return value->type().rank(); }

static bool isProduct(StringRef name) {
  return name.contains("MatMul") || name == "Mm" || name == "Dense";
}

static Expected<std::optional<Layer>> readLayer(CNode &node, const OpInfo &info) {
  StringRef name = info.name;
  OptionReader options(node);
  Layer layer{&node, rankOf(&node)};
  layer.takesBias = info.findOption("bias") && node.numArgs() > 2;
  if (isProduct(name) && info.kernel && info.numInputs == 2) {
    ANF_TRY(isTurned,
            info.findOption("transpose_b") ? options.flag("transpose_b") : name == "Dense");
    layer.filterAxis = isTurned ? -2 : -1;
    layer.rank = name == "MatMul" ? 2 : layer.rank;
    return layer;
  }
  int64_t numAxes =
      llvm::StringSwitch<int64_t>(name)
          .Cases("Conv1DExt", "Conv1DPadding", 1)
          .Cases("Conv2D", "Conv2DExt", "Conv2DPadding", 2)
          .Cases("Conv2DTranspose", "Conv2DBackpropInput", "ConvTranspose2D", 2)
          .Cases("Conv3D", "Conv3DExt", "Conv3DPadding", "Conv3DTranspose", 3)
          .Case("Convolution", static_cast<int64_t>(rankOf(node.arg(1)).value_or(2)) - 2)
          .Default(0);
  if (numAxes <= 0)
    return std::nullopt;
  // mint's convolutions also take an image without a batch.
  bool isMint = info.findOption("bias") != nullptr;
  layer.rank = !isMint ? numAxes + 2 : layer.rank ? layer.rank : rankOf(node.arg(0));
  bool hasChannelsLast = readOption(node, "data_format") == Literal::string("NHWC");
  layer.channelAxis = hasChannelsLast ? -1 : -numAxes - 1;
  ANF_TRY(isTransposed, name == "Convolution"
                            ? options.flag("transposed")
                            : name.contains("Transpose") || name.contains("Backprop"));
  if (isTransposed) {
    layer.filterAxis = hasChannelsLast ? -1 : 1;
    ANF_CHECK(options.integer(isMint ? "groups" : "group").moveInto(layer.groups));
  }
  return layer;
}

namespace {

class Planner {
public:
  Planner(const AffineNode &last, const ConstantWeights &constants)
      : Constants(constants), Effect(last.effect), Removed{last} {}
  Expected<Plan> run();

private:
  /// Each of these gives the value to which `Effect` then applies.
  Expected<Value *> step(CNode &node);
  Expected<Value *> crossRegrouping(CNode &node);
  Expected<Value *> crossTranspose(CNode &node);
  Expected<Value *> crossItem(CNode &item);
  Error fitTo(const Value &value);
  Expected<Plan> finish(const Layer &layer);

  const ConstantWeights &Constants;
  Affine Effect;
  SmallVector<AffineNode, 2> Removed;
  /// Whether a Cast to another type than f16 was crossed.
  bool IsWidened = false;
};

} // namespace

static Error findsNoLayer(const Value &value) {
  const auto *node = dyn_cast<CNode>(&value);
  return llvm::make_error<NotKnown>("its input comes from " +
                                    (node && findOp(*node) ? findOp(*node)->name : "elsewhere") +
                                    ", and not from a convolution or a matrix product");
}

static Error losesChannels() { return makeError("its layout is not that of the convolution"); }

Error Planner::fitTo(const Value &value) {
  if (!rankOf(&value))
    return makeError("a shape is not recorded, which --infer-shapes mends");
  bool fits = Effect.resolveAxis(*rankOf(&value)) &&
              (!Effect.axis || value.type().shape()[*Effect.axis] == std::ssize(Effect.scale));
  return fits ? Error::success() : losesChannels();
}

/// The channels must lie within one axis of the input. That shows from either end of the shapes.
Expected<Value *> Planner::crossRegrouping(CNode &node) {
  ANF_CHECK(fitTo(node));
  if (!Effect.axis)
    return node.arg(0);
  Type input = node.arg(0)->type(), result = node.type();
  int64_t count = std::ssize(Effect.scale);
  for (int64_t axis = 0; axis < static_cast<int64_t>(rankOf(node.arg(0)).value_or(0)); ++axis) {
    int64_t length = input.shape()[axis];
    for (bool fromEnd : {true, false}) {
      auto beyond = [&](Dims shape, int64_t place) {
        return countElements(fromEnd ? shape.drop_front(place + 1) : shape.take_front(place))
            .value_or(0);
      };
      int64_t ofInput = beyond(input.shape(), axis),
              ofResult = beyond(result.shape(), *Effect.axis);
      if (length <= 0 || ofInput == 0 || ofResult == 0 || ofResult % ofInput != 0 ||
          length % (ofResult / ofInput * count) != 0 || (count == 1 && length != 1))
        continue;
      Effect.spread(length, fromEnd ? ofResult / ofInput : length / (ofResult / ofInput * count));
      Effect.axis = axis;
      return node.arg(0);
    }
  }
  return losesChannels();
}

Expected<Value *> Planner::crossTranspose(CNode &node) {
  ANF_TRY(order, OptionReader(node).integers("perm"));
  if (!Effect.resolveAxis(order.size()))
    return losesChannels();
  if (Effect.axis)
    Effect.axis = order[*Effect.axis];
  return node.arg(0);
}

/// What is done to one part, such as the queries, is done to its rows of the whole.
Expected<Value *> Planner::crossItem(CNode &item) {
  GetItemView view = *GetItemView::match(&item);
  auto *whole = dyn_cast<CNode>(view.sequence());
  const OpInfo *info = whole ? findOp(*whole) : nullptr;
  if (!info || (info->name != "Unstack" && info->name != "Split") || Effect.axis ||
      whole->graph() != item.graph() || !rankOf(whole->arg(0)))
    return findsNoLayer(*view.sequence());
  ANF_CHECK(fitTo(item));
  size_t numParts = whole->type().elements().size();
  if (!limits::FoldedParts.allows(numParts))
    return findsNoLayer(*whole);
  std::optional<size_t> part = view.position(numParts);
  for (Use &use : whole->uses()) {
    auto other = use.user() ? GetItemView::match(use.user()) : std::nullopt;
    if (!other || !other->position(numParts) ||
        (use.user() != &item && other->position(numParts) == part))
      return makeError("something else uses the convolution");
  }
  Type input = whole->arg(0)->type();
  ANF_TRY(axis, OptionReader(*whole).axis("axis", std::ssize(input.shape())));
  int64_t length = input.shape()[axis];
  if (length <= 0 || length % numParts != 0)
    return losesChannels();
  Affine parts{axis};
  parts.spread(static_cast<int64_t>(numParts));
  parts.scale[*part] = Effect.scale.front();
  parts.shift[*part] = Effect.shift.front();
  parts.spread(length, length / static_cast<int64_t>(numParts));
  Effect = std::move(parts);
  return whole->arg(0);
}

Expected<Value *> Planner::step(CNode &node) {
  if (DependView::match(&node))
    return node.arg(0);
  if (GetItemView::match(&node))
    return crossItem(node);
  const OpInfo *info = findOp(node);
  StringRef name = info ? StringRef(info->name) : "";
  if (name == "Transpose")
    return crossTranspose(node);
  if (llvm::is_contained(llvm::split("Reshape View Squeeze ExpandDims Flatten FlattenExt", ' '),
                         name))
    return crossRegrouping(node);
  if (name == "Cast") {
    // The layer computes in floats, since its filter holds them.
    ANF_TRY(dtype, OptionReader(node).dtype("dtype", DType::Bool));
    IsWidened |= dtype != DType::F16;
    return isFloat(dtype) ? Expected<Value *>(node.arg(0)) : findsNoLayer(node);
  }
  ANF_TRY(earlier, readAffine(node, Constants));
  if (!earlier || isBatchNorm(node))
    return findsNoLayer(node);
  if (!Effect.follow(earlier->effect, rankOf(&node)))
    return losesChannels();
  // That was by the rank of its result, which its constant may have raised.
  Effect.leastRank = std::max(Effect.leastRank, earlier->effect.leastRank);
  return Removed.emplace_back(*earlier).input();
}

/// The model did this arithmetic in a wider type. A norm's results are small whatever its factors,
/// and those of other factors need not be.
static Error checkFitsHalf(const Affine &effect, bool isNorm) {
  auto exceeds = [](ArrayRef<double> values, double most) {
    return llvm::any_of(values, [&](double value) { return std::abs(value) > most; });
  };
  return exceeds(effect.shift, 256) || exceeds(effect.scale, isNorm ? 1024 : 16)
             ? makeError("its results could overflow, or lose their digits, in f16")
             : Error::success();
}

Expected<Plan> Planner::finish(const Layer &layer) {
  ANF_TRY(filter, readStored(layer.node->arg(1), Constants));
  Dims shape = filter.data.shape();
  std::optional<size_t> filterAxis = pickedBy(layer.filterAxis, shape.size());
  bool isConvolution = !isProduct(findOp(*layer.node)->name);
  if (shape.size() < 2 || layer.groups < 1 || shape[0] % layer.groups != 0 ||
      (isConvolution && layer.rank && shape.size() < *layer.rank))
    return makeError("the weights' shapes do not fit together");
  Plan plan{layer, filter, {}, Removed};
  plan.layer.filterAxis = static_cast<int64_t>(*filterAxis);
  int64_t numChannels = shape[*filterAxis] * layer.groups;

  if (!layer.rank && (Effect.leastRank > 1 || Effect.axis.value_or(-1) >= 0))
    return makeError("a shape is not recorded, which --infer-shapes mends");
  // BiasAdd would take the second axis for the channels.
  if (isConvolution && !layer.takesBias && layer.rank != shape.size())
    return makeError("the convolution may have no batch, and has no operand for a bias");
  if (IsWidened && filter.data.dtype() == DType::F16)
    ANF_CHECK(checkFitsHalf(Effect, isBatchNorm(*Removed.front().node)));
  plan.effect.axis = layer.channelAxis;
  plan.effect.spread(numChannels);
  if (layer.takesBias &&
      !(literalOf(layer.node->arg(2)) && literalOf(layer.node->arg(2))->isNone())) {
    plan.bias = layer.node->arg(2);
    ANF_TRY(bias, readStored(plan.bias, Constants));
    if (bias.data.shape() != Dims(numChannels))
      return makeError("the weights' shapes do not fit together");
    plan.effect.shift = readDoubles(bias.data);
  }
  if (Effect.axis && layer.rank && Effect.resolveAxis(*layer.rank) &&
      pickedBy(layer.channelAxis, *layer.rank) == Effect.axis &&
      std::ssize(Effect.scale) != numChannels)
    return makeError("the weights' shapes do not fit together");
  if (!Effect.follow(plan.effect, layer.rank))
    return losesChannels();
  plan.effect = std::move(Effect);
  return plan;
}

Expected<Plan> Planner::run() {
  Graph *graph = Removed.front().node->graph();
  Value *value = Removed.front().input();
  // These wait until there is a layer to speak of.
  const char *obstacle = nullptr;
  for (unsigned steps = 0; limits::Chain.allowsAnother(steps); ++steps) {
    auto *node = dyn_cast<CNode>(value);
    if (!node || node->numArgs() == 0)
      break;
    if (countReaders(*node) > 1)
      obstacle = "something else uses the convolution";
    else if (node->graph() != graph)
      obstacle = "the convolution is in another graph";
    const OpInfo *info = node->numArgs() >= 2 ? findOp(*node) : nullptr;
    ANF_TRY(layer, info ? readLayer(*node, *info) : std::optional<Layer>());
    // A factor passes through a product of two activations, as in attention.
    if (layer && isProduct(info->name) && !layer->takesBias && !Effect.axis && !Effect.shifts() &&
        Effect.leastRank == 0 && llvm::errorToBool(readStored(node->arg(1), Constants).takeError()))
      value = node->arg(0);
    else if (layer)
      return obstacle ? makeError(obstacle) : finish(*layer);
    else
      ANF_CHECK(step(*node).moveInto(value));
  }
  return findsNoLayer(*value);
}

Expected<Plan> planFold(const AffineNode &last, const ConstantWeights &constants) {
  return Planner(last, constants).run();
}

} // namespace anf::folding
