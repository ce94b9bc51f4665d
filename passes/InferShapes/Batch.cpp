// What cannot be traced is left as it is, for the check of baked sizes to refuse.
#include "Batch.h"
#include "BatchTrace.h"

#include "anf/Analysis/Constants.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/IR/Describe.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"

#include "llvm/ADT/StringSwitch.h"

namespace anf {

using ops::Dims;

namespace {

/// Each function that mends a node gives whether it did, and is called with the insertion point
/// just before the node.
class BatchMender {
public:
  BatchMender(Rewriter &rewriter, ArrayRef<Parameter *> inputs, int64_t size)
      : TheRewriter(rewriter), Trace(rewriter.module().main(), inputs, size) {}
  TracedNodes run();

private:
  using Mend = bool (BatchMender::*)(CNode &, BatchPlace);
  static Mend mendFor(const OpInfo &info);
  bool mendNode(CNode &node);

  bool reshape(CNode &node, BatchPlace batch);
  bool broadcast(CNode &node, BatchPlace batch);
  bool stridedSlice(CNode &node, BatchPlace batch);
  bool slice(CNode &node, BatchPlace batch);
  bool imageShape(CNode &node, BatchPlace batch);
  bool indices(CNode &node, BatchPlace batch);
  bool states(CNode &node, BatchPlace batch);
  bool join(CNode &node);
  bool combine(CNode &node);

  /// A tensor that is the same for each sample, repeated for as many as `model` has.
  Value *repeatLike(Value *value, int64_t axis, Value *model, BatchPlace batch);
  bool repeatOperand(Use &use, int64_t axis, Value *model, BatchPlace batch);
  Value *firstSample(Value *value, int64_t axis, Dims sizes);
  Value *sizeOf(Value *value, int64_t axis);
  Value *tupleWith(Dims sizes, int64_t position, Value *element);
  std::optional<Tensor> contentOf(Value *value) const;
  Value *op(StringRef name, ArrayRef<Value *> inputs, ArrayRef<Attribute> options = {},
            ArrayRef<Value *> leading = {}) {
    return llvm::cantFail(buildOp(TheRewriter, name, inputs, options, {}, leading));
  }

  Rewriter &TheRewriter;
  BatchTrace Trace;
  TracedNodes Traced;
  /// The nodes that a batch of 1 leaves in doubt.
  SmallVector<const CNode *> Guessed;
};

} // namespace

static std::optional<Shape> fixedOption(const CNode &node, StringRef name) {
  return llvm::expectedToOptional(OptionReader(node).integers(name));
}

static bool set(CNode &node, StringRef name, const Literal &value) {
  return readOption(node, name) != value && !llvm::errorToBool(setOption(node, name, value));
}

Value *BatchMender::sizeOf(Value *value, int64_t axis) {
  return TheRewriter.getItem(op("Shape", {value}), axis);
}

Value *BatchMender::tupleWith(Dims sizes, int64_t position, Value *element) {
  SmallVector<Value *> elements;
  for (int64_t size : sizes)
    elements.push_back(TheRewriter.constant(Literal::integer(size)));
  elements[position] = element;
  return TheRewriter.makeTuple(elements);
}

/// An export builds the indices of `x[..., a:b] = y` from a few constants.
std::optional<Tensor> BatchMender::contentOf(Value *value) const {
  Fuel fuel(limits::SpelledNodes);
  auto evaluate = [&](auto &self, Value *part) -> std::optional<Literal> {
    auto *node = dyn_cast<CNode>(part);
    if (TheRewriter.analysis<MemoryAnalysis>().mayBeWritten(part))
      return std::nullopt;
    if (!node)
      return literalOf(part) ? std::optional(*literalOf(part)) : std::nullopt;
    std::optional<ValueRange> needed = fuel.spend() ? evaluatedOperands(*node) : std::nullopt;
    SmallVector<Literal> operands;
    for (Value *operand : needed.value_or(ValueRange())) {
      std::optional<Literal> content = self(self, operand);
      if (!content)
        return std::nullopt;
      operands.push_back(*content);
    }
    return needed ? llvm::expectedToOptional(
                        evaluateNode(*node, operands, OpCall::DefaultElementLimit))
                  : std::nullopt;
  };
  std::optional<Literal> content = evaluate(evaluate, value);
  return content && content->asTensor() ? llvm::expectedToOptional(toTensor(*content))
                                        : std::nullopt;
}

//===--- Sizes in options -------------------------------------------------------------------===//

/// A batch of one fits on either side of a boundary between two axes. Gives the likeliest, and
/// whether another is nearly as likely.
static std::pair<int64_t, bool> chooseAxis(Dims fitting, Dims sizes, Dims target, BatchPlace batch,
                                           bool isLeading) {
  SmallVector<int64_t, 2> ones;
  llvm::copy_if(fitting, std::back_inserter(ones), [&](int64_t axis) { return sizes[axis] == 1; });
  if (!ones.empty())
    return {llvm::is_contained(ones, batch.axis) ? batch.axis : ones.front(), ones.size() > 1};
  const int64_t *open = llvm::find_if(fitting, [&](int64_t axis) { return target[axis] == -1; });
  if (isLeading || fitting.size() == 1 || open != fitting.end())
    return {open == fitting.end() ? fitting.front() : *open, false};
  // Attention makes (T, B * heads, D) and (T * B, C): the last axis holds features.
  return {fitting.back() + 1 == std::ssize(sizes) ? fitting.front() : fitting.back(), true};
}

bool BatchMender::reshape(CNode &node, BatchPlace batch) {
  std::optional<Shape> target = fixedOption(node, "shape");
  Type input = Trace.typeOf(node.arg(0));
  std::optional<Shape> sizes =
      target ? llvm::expectedToOptional(ops::reshapedShape(input.shape(), *target)) : std::nullopt;
  // How many runs of the batch there are in the whole tensor.
  int64_t ahead = *countElements(input.shape().take_front(batch.axis)) * batch.laps;
  if (!sizes || ahead == 0 || llvm::is_contained(*sizes, 0))
    return false;

  SmallVector<int64_t, 2> fitting;
  for (int64_t axis = 0, count = 1; axis < std::ssize(*sizes); count *= (*sizes)[axis++])
    if (ahead % count == 0 && count * (*sizes)[axis] % (ahead * Trace.size()) == 0)
      fitting.push_back(axis);
  // With (-1, 4, 2), the model may as well mean groups of four samples.
  if (fitting.empty() ||
      (ahead == 1 && llvm::is_contained(Dims(*target).take_front(fitting.front()), -1)))
    return false;
  auto [axis, isGuess] = chooseAxis(fitting, *sizes, *target, batch, ahead == 1);
  if (isGuess)
    Guessed.push_back(&node);
  Traced.insert(&node);
  Trace.setLaps(node, ahead / *countElements(Dims(*sizes).take_front(axis)));
  (*sizes)[axis] = -1;
  return set(node, "shape", Literal::integers(*sizes));
}

bool BatchMender::broadcast(CNode &node, BatchPlace batch) {
  std::optional<Shape> target = fixedOption(node, "shape");
  Type input = Trace.typeOf(node.arg(0));
  int64_t axis = target ? batch.axis + std::ssize(*target) - std::ssize(input.shape()) : -1;
  if (axis < 0 || (*target)[axis] != input.shape()[batch.axis])
    return false;
  (*target)[axis] = -1;
  return set(node, "shape", Literal::integers(*target));
}

// A slice that takes the whole batch and cuts another axis takes the whole of any batch. One that
// cuts nothing at all can only have been meant to cut the batch.

bool BatchMender::stridedSlice(CNode &node, BatchPlace batch) {
  auto cut = llvm::expectedToOptional(ops::readStridedSlice(OptionReader(node)));
  Type input = Trace.typeOf(node.arg(0));
  SmallVector<ops::Span> spans;
  auto shape = cut ? llvm::expectedToOptional(ops::stridedSliceShape(input.shape(), *cut, spans))
                   : std::nullopt;
  if (!shape || Dims(*shape) == input.shape() || cut->ellipsisMask != 0 || cut->newAxisMask != 0 ||
      batch.axis >= std::ssize(cut->end))
    return false;
  int64_t bit = int64_t(1) << batch.axis, length = input.shape()[batch.axis];
  // An export that writes a mask for `:` has written this bound on purpose.
  return cut->begin[batch.axis] == 0 && cut->end[batch.axis] == length &&
         spans[batch.axis].step == 1 && (cut->shrinkAxisMask & bit) == 0 &&
         (cut->beginMask | cut->endMask) == 0 && set(node, "end_mask", Literal::integer(bit));
}

bool BatchMender::slice(CNode &node, BatchPlace batch) {
  std::optional<Shape> sizes = fixedOption(node, "size");
  Type input = Trace.typeOf(node.arg(0));
  if (!sizes || sizes->size() != input.shape().size() || Dims(*sizes) == input.shape() ||
      (*sizes)[batch.axis] != input.shape()[batch.axis])
    return false;
  (*sizes)[batch.axis] = -1;
  return set(node, "size", Literal::integers(*sizes));
}

/// A transposed convolution is told the shape of its result.
bool BatchMender::imageShape(CNode &node, BatchPlace batch) {
  std::optional<Shape> sizes = node.numArgs() > 2 ? fixedOption(node, "shape") : std::nullopt;
  if (!sizes || sizes->empty() || batch.axis != 0)
    return false;
  TheRewriter.setUse(node.operandUses()[3], tupleWith(*sizes, 0, sizeOf(node.arg(0), 0)));
  return true;
}

//===--- Constants with a row for each sample -----------------------------------------------===//

/// Indices whose first coordinate counts the samples, and whose others are the same for each.
bool BatchMender::indices(CNode &node, BatchPlace batch) {
  std::optional<Tensor> all =
      batch.axis == 0 && Trace.isFixed(node.arg(1)) ? contentOf(node.arg(1)) : std::nullopt;
  int64_t length = Trace.typeOf(node.arg(0)).shape()[0];
  if (!all || all->shape().size() < 2 || all->shape()[0] != length || all->numElements() == 0)
    return false;
  std::vector<int64_t> values = readIntegers(*all);
  size_t perSample = values.size() / length, width = all->shape().back();
  for (size_t index = 0; index < values.size(); ++index)
    if (values[index] !=
        (index % width == 0 ? static_cast<int64_t>(index / perSample) : values[index % perSample]))
      return false;

  // With one sample, `x[:, 1]` and `x[[0], [1]]` have the same indices.
  if (length == 1 && all->shape().size() == 2)
    Guessed.push_back(&node);

  Shape ofOne = ops::shapeOf(all->shape()), column(ofOne.size(), 1), firstOnly(width);
  ofOne[0] = firstOnly[0] = 1;
  column[0] = -1;
  auto integer = [&](int64_t number) { return TheRewriter.constant(Literal::integer(number)); };
  auto tensor = [&](Dims shape, Dims elements) {
    return TheRewriter.constant(Literal::tensor(tensorOfIntegers(all->dtype(), shape, elements)));
  };
  Value *samples = op("Range", {integer(0), sizeOf(node.arg(0), 0), integer(1)});
  samples = op("Reshape", {op("Cast", {samples}, {{"dtype", all->dtype()}})}, {{"shape", column}});
  Value *steps = op("Mul", {samples, tensor(std::ssize(firstOnly), firstOnly)});
  TheRewriter.setUse(node.operandUses()[2],
                     op("Add", {tensor(ofOne, Dims(values).take_front(perSample)), steps}));
  if (node.numArgs() > 2 && !isMonad(node.arg(2)))
    repeatOperand(node.operandUses()[3], 0, node.arg(0), batch);
  return true;
}

/// Null unless every sample is the same. `sizes` is the shape of one.
Value *BatchMender::firstSample(Value *value, int64_t axis, Dims sizes) {
  int64_t length = Trace.typeOf(value).shape()[axis], fromEnd = std::ssize(sizes) - axis;
  auto *node = dyn_cast<CNode>(value);
  StringRef name = node && findOp(*node) ? StringRef(findOp(*node)->name) : "";
  if (name == "Tile" || name == "BroadcastTo") {
    StringRef option = name == "Tile" ? "multiples" : "shape";
    std::optional<Shape> counts = fixedOption(*node, option);
    Type single = Trace.typeOf(node->arg(0));
    if (!counts || std::ssize(*counts) < fromEnd || !single.hasStaticShape() ||
        (fromEnd <= std::ssize(single.shape()) && single.shape().end()[-fromEnd] != 1))
      return nullptr;
    counts->end()[-fromEnd] = 1;
    return op(name, {node->arg(0)}, {{option, *counts}});
  }
  std::optional<Tensor> content = contentOf(value);
  if (!content || content->numElements() == 0)
    return nullptr;
  size_t row = dtypeSize(content->dtype()) * *countElements(sizes.drop_front(axis + 1));
  std::string first;
  for (size_t start = 0; start < content->bytes().size(); start += row) {
    StringRef bytes = content->bytes().substr(start, row);
    if (start % (row * length) == 0)
      first += bytes;
    else if (!endsWith(first, bytes))
      return nullptr;
  }
  return TheRewriter.constant(
      Literal::tensor(Tensor::fromBytes(content->dtype(), sizes, std::move(first))));
}

/// Null unless it is such a tensor. With one sample, integers may as well have counted the samples.
Value *BatchMender::repeatLike(Value *value, int64_t axis, Value *model, BatchPlace batch) {
  Type type = Trace.typeOf(value);
  int64_t length = Trace.typeOf(model).shape()[batch.axis];
  if (!Trace.isFixed(value) || axis < 0 || axis >= std::ssize(type.shape()) ||
      type.shape()[axis] != length || (length == 1 && !isFloat(type.dtype())))
    return nullptr;
  Shape sizes = ops::shapeOf(type.shape());
  sizes[axis] = 1;
  if (length != 1)
    value = firstSample(value, axis, sizes);
  return value ? op("Tile", {value}, {},
                    tupleWith(Shape(sizes.size(), 1), axis, sizeOf(model, batch.axis)))
               : nullptr;
}

bool BatchMender::repeatOperand(Use &use, int64_t axis, Value *model, BatchPlace batch) {
  Value *repeated = repeatLike(use.get(), axis, model, batch);
  if (repeated)
    TheRewriter.setUse(use, repeated);
  return repeated != nullptr;
}

/// The hidden state and the cell that a recurrent layer starts from.
bool BatchMender::states(CNode &node, BatchPlace batch) {
  bool isMended = false;
  for (Use &use : node.operandUses().slice(2, 2))
    isMended |= batch.axis == 1 && repeatOperand(use, 1, node.arg(0), batch);
  return isMended;
}

/// Such as a class token that is put ahead of each sample's patches.
bool BatchMender::join(CNode &node) {
  CNode *parts = asBuiltin(node.arg(0), Builtin::MakeTuple);
  SmallVector<Value *> elements = parts ? parts->args().vector() : SmallVector<Value *>();
  auto *found =
      llvm::find_if(elements, [&](Value *each) { return Trace.placeIn(each).has_value(); });
  if (found == elements.end())
    return false;
  Value *model = *found;
  BatchPlace batch = *Trace.placeIn(model);
  if (findOp(node)->name == "Concat" &&
      llvm::expectedToOptional(
          OptionReader(node).axis("axis", std::ssize(Trace.typeOf(model).shape())))
              .value_or(batch.axis) == batch.axis)
    return false;
  for (Value *&element : elements)
    if (Value *repeated = repeatLike(element, batch.axis, model, batch))
      element = repeated;
  if (llvm::equal(elements, parts->args()))
    return false;
  TheRewriter.setUse(node.operandUses()[1], TheRewriter.makeTuple(elements));
  return true;
}

/// An elementwise operator broadcasts a single sample by itself, and BatchMatMul does not.
bool BatchMender::combine(CNode &node) {
  const OpInfo &info = *findOp(node);
  ValueRange inputs = node.args().take_front(info.numInputs);
  auto model = llvm::find_if(inputs, [&](Value *each) { return Trace.placeIn(each).has_value(); });
  if (model == inputs.end())
    return false;
  BatchPlace batch = *Trace.placeIn(*model);
  Type type = Trace.typeOf(*model);
  int64_t fromEnd = std::ssize(type.shape()) - batch.axis;
  if (info.has(OpInfo::Elementwise) ? type.shape()[batch.axis] == 1 : fromEnd <= 2)
    return false;
  bool isMended = false;
  for (Use &use : node.operandUses().slice(1, inputs.size()))
    isMended |=
        repeatOperand(use, std::ssize(Trace.typeOf(use.get()).shape()) - fromEnd, *model, batch);
  return isMended;
}

//===--- The walk ---------------------------------------------------------------------------===//

BatchMender::Mend BatchMender::mendFor(const OpInfo &info) {
  return llvm::StringSwitch<Mend>(info.name)
      .Cases("Reshape", "View", &BatchMender::reshape)
      .Cases("BroadcastTo", "BroadcastToView", &BatchMender::broadcast)
      .Case("StridedSlice", &BatchMender::stridedSlice)
      .Case("Slice", &BatchMender::slice)
      .Cases("Conv2DTranspose", "Conv2DBackpropInput", &BatchMender::imageShape)
      .Case("LSTM", &BatchMender::states)
      .Cases("GatherNd", "TensorScatterUpdate", "TensorScatterAdd", &BatchMender::indices)
      .Default(nullptr);
}

bool BatchMender::mendNode(CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || info->numInputs == 0 || node.numArgs() < info->numInputs ||
      !TheRewriter.mayRewrite())
    return false;
  if (info->name == "Concat" || startsWith(info->name, "Stack"))
    return join(node);
  if (info->has(OpInfo::Elementwise) || startsWith(info->name, "BatchMatMul"))
    return combine(node);
  std::optional<BatchPlace> batch = Trace.placeIn(node.arg(0));
  Mend mend = mendFor(*info);
  return batch && mend && (this->*mend)(node, *batch);
}

TracedNodes BatchMender::run() {
  for (CNode &node : TheRewriter.module().main().nodes()) {
    uint32_t firstNew = TheRewriter.module().idLimit();
    TheRewriter.insertBefore(node);
    if (mendNode(node)) {
      Traced.insert(&node);
      TheRewriter.applied(node, "sizes traced to the batch");
    }
    CNode *first = &node;
    while (first->previous() && first->previous()->id() >= firstNew)
      first = first->previous();
    for (; first != node.next(); first = first->next())
      Trace.visit(*first);
  }
  if (!Guessed.empty())
    TheRewriter.reachedLimit(
        "guessed where the batch of 1 is in " + describe(*Guessed.front()) +
        (Guessed.size() > 1 ? " and " + std::to_string(Guessed.size() - 1) + " more" : "") +
        "; check the results, or export with a larger batch");
  return std::move(Traced);
}

std::optional<TracedNodes> releaseBatchSize(Rewriter &rewriter, const InferenceOptions &options) {
  SmallVector<Parameter *> inputs;
  for (auto [input, wanted] : llvm::zip(rewriter.module().main().parameters(), options.inputs)) {
    Type type = input->type();
    if (!wanted.isKnown() || wanted.shape() == type.shape())
      continue;
    // With other sizes changing too, a constant could follow any of them.
    if (!type.hasStaticShape() || type.shape().empty() ||
        wanted.shape().size() != type.shape().size() ||
        wanted.shape().drop_front() != type.shape().drop_front() ||
        (!inputs.empty() && inputs.front()->type().shape()[0] != type.shape()[0]))
      return std::nullopt;
    inputs.push_back(input);
  }
  int64_t size = inputs.empty() ? 0 : inputs.front()->type().shape()[0];
  if (size <= 0 || size > INT32_MAX)
    return std::nullopt;
  return BatchMender(rewriter, inputs, size).run();
}

} // namespace anf
