// Compares the shapes at the old and the new sizes, node by node. A file does not say where a
// constant came from, so one that could be an old size is taken for one.
#include "BakedSizes.h"

#include "anf/Analysis/CallSites.h"
#include "anf/IR/Layout.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

namespace anf {

namespace {

/// The shape of a value at the old sizes and at the new. Both are empty unless both ranks are known
/// and the same.
struct Resize {
  Resize(const Type &oldType, const Type &newType) {
    auto isRanked = [](const Type &type) {
      return type.isTensor() && !llvm::is_contained(type.shape(), UnknownRank);
    };
    if (!isRanked(oldType) || !isRanked(newType))
      return;
    changesRank = oldType.shape().size() != newType.shape().size();
    if (!changesRank) {
      before.assign(oldType.shape().begin(), oldType.shape().end());
      after.assign(newType.shape().begin(), newType.shape().end());
    }
  }

  int64_t rank() const { return std::ssize(before); }
  /// A negative axis counts from the end. False for one that is out of range.
  bool changes(int64_t axis) const {
    axis += axis < 0 ? rank() : 0;
    return axis >= 0 && axis < rank() && before[axis] >= 0 && before[axis] != after[axis];
  }
  int64_t oldSize(int64_t axis) const { return before[axis < 0 ? axis + rank() : axis]; }
  SmallVector<int64_t> changedAxes() const {
    SmallVector<int64_t> axes;
    for (int64_t axis = 0; axis < rank(); ++axis)
      if (changes(axis))
        axes.push_back(axis);
    return axes;
  }
  bool changesAny() const { return !changedAxes().empty(); }
  /// The product of the old sizes of the axes ahead of this one.
  double countAhead(int64_t axis) const {
    double count = 1;
    for (int64_t size : ArrayRef<int64_t>(before).take_front(axis))
      count *= static_cast<double>(size);
    return count;
  }

  Shape before, after;
  bool changesRank = false;
};

class BakedSizeFinder {
public:
  BakedSizeFinder(const Module &module, const ShapeInference *original,
                  const ShapeInference &resized, llvm::DenseSet<int64_t> oldSizes)
      : TheModule(module), Original(original), Resized(resized), OldSizes(std::move(oldSizes)),
        Sites(module) {}
  Error run(const TracedNodes &traced);

private:
  /// Whether the node, applied to its first operand, seems to hold an old size.
  using Test = bool (BakedSizeFinder::*)(CNode &, const Resize &input, const Resize &result) const;
  static Test testFor(const OpInfo &info);
  Error check(CNode &node) const;

  std::pair<Fact, Fact> factsOf(const Value *value) const;
  Resize resizeOf(const Value *value) const;
  /// A value that is known, and the same at both sizes.
  std::optional<Literal> fixedValue(const Value *value) const;
  std::optional<Shape> fixedOption(const CNode &node, StringRef name) const;
  /// None for an element that follows the sizes.
  std::optional<int64_t> fixedElement(const CNode &node, StringRef name, size_t index = 0) const;
  bool wasInputSize(int64_t size) const { return OldSizes.contains(size); }

  bool regroups(CNode &, const Resize &, const Resize &) const;
  bool cutsStrided(CNode &, const Resize &, const Resize &) const;
  bool cutsBlock(CNode &, const Resize &, const Resize &) const;
  bool cutsAxis(CNode &, const Resize &, const Resize &) const;
  bool gathers(CNode &, const Resize &, const Resize &) const;
  bool splits(CNode &, const Resize &, const Resize &) const;
  bool joins(CNode &, const Resize &, const Resize &) const;
  bool repeats(CNode &, const Resize &, const Resize &) const;
  bool creates(CNode &, const Resize &, const Resize &) const;
  bool broadcasts(CNode &, const Resize &, const Resize &) const;
  bool pools(CNode &, const Resize &, const Resize &) const;
  bool upsamples(CNode &, const Resize &, const Resize &) const;
  bool takesAll(CNode &, const Resize &, const Resize &) const;

  SmallVector<double> countsSummedBy(CNode &node, StringRef opName) const;
  bool scalesBy(CNode &node, ArrayRef<double> factors) const;
  CNode *findScaling(CNode &sum, ArrayRef<double> factors, bool looksForward) const;

  const Module &TheModule;
  /// Null if the model fails at its old sizes, which leaves the recorded types.
  const ShapeInference *Original;
  const ShapeInference &Resized;
  llvm::DenseSet<int64_t> OldSizes;
  CallSites Sites;
  /// The versions that are being compared, if the two inferences have the same.
  const GraphVersion *OldVersion = nullptr, *NewVersion = nullptr;
  ValueMap<uint32_t> Positions;
};

} // namespace

std::pair<Fact, Fact> BakedSizeFinder::factsOf(const Value *value) const {
  if (OldVersion && isa<CNode, Parameter>(value) && value->graph() == OldVersion->graph)
    return {OldVersion->facts[Positions.lookup(value)].value_or(Fact()),
            NewVersion->facts[Positions.lookup(value)].value_or(Fact())};
  std::optional<Fact> before = Original ? Original->factOf(value) : Fact(value->type());
  return {before.value_or(Fact()), Resized.factOf(value).value_or(Fact())};
}

Resize BakedSizeFinder::resizeOf(const Value *value) const {
  auto [before, after] = factsOf(value);
  return {before.type(), after.type()};
}

std::optional<Literal> BakedSizeFinder::fixedValue(const Value *value) const {
  if (const Literal *literal = literalOf(value))
    return *literal;
  auto [before, after] = factsOf(value);
  return after.value() && before == after ? std::optional(*after.value()) : std::nullopt;
}

static std::optional<Shape> integersOf(const std::optional<Literal> &value) {
  const Tensor *tensor = value ? value->asTensor() : nullptr;
  if (!tensor || !isInteger(tensor->dtype()))
    return value ? value->asIntegers() : std::nullopt;
  std::vector<int64_t> elements = readIntegers(*tensor);
  return Shape(elements.begin(), elements.end());
}

/// The operand that holds an option; null if an attribute or the default does.
static Value *operandFor(const CNode &node, StringRef name) {
  const OpInfo &info = *findOp(node);
  const OptionInfo *option = info.findOption(name);
  if (!option || option->operandSince == OptionInfo::Never)
    return nullptr;
  size_t index = info.numInputs + (option - info.options.data());
  return index < node.numArgs() && !isMonad(node.arg(index)) ? node.arg(index) : nullptr;
}

std::optional<Shape> BakedSizeFinder::fixedOption(const CNode &node, StringRef name) const {
  Value *operand = operandFor(node, name);
  return integersOf(operand && !isa<Constant>(operand) ? fixedValue(operand)
                                                       : readOption(node, name));
}

std::optional<int64_t> BakedSizeFinder::fixedElement(const CNode &node, StringRef name,
                                                     size_t index) const {
  if (std::optional<Shape> all = fixedOption(node, name))
    return index < all->size() ? std::optional((*all)[index]) : std::nullopt;
  Value *operand = operandFor(node, name);
  auto [before, after] = operand ? factsOf(operand) : std::pair<Fact, Fact>();
  if (index >= before.elements().size() || index >= after.elements().size() ||
      before.elements()[index] != after.elements()[index])
    return std::nullopt;
  return after.elements()[index].asInteger();
}

//===--- Operators that move elements -------------------------------------------------------===//

/// Each axis spans a range of the products of the sizes ahead of it. One that changes must meet one
/// of the result's that does, and none that has kept an old size.
bool BakedSizeFinder::regroups(CNode &, const Resize &input, const Resize &result) const {
  if (!countElements(input.before) || !countElements(result.before) || result.rank() == 0)
    return false;
  return llvm::any_of(input.changedAxes(), [&](int64_t axis) {
    double begin = input.countAhead(axis), end = input.countAhead(axis + 1);
    bool isFollowed = false, isFollowedExactly = false;
    for (int64_t other = 0; other < result.rank(); ++other) {
      double from = result.countAhead(other), to = result.countAhead(other + 1);
      bool contains = from <= begin && end <= to, isInside = begin <= from && to <= end;
      int64_t size = result.before[other];
      auto divides = [&](int64_t old) { return old > 1 && size % old == 0; };
      if (result.changes(other)) {
        isFollowed |= contains || isInside;
        isFollowedExactly |= contains && isInside;
      } else if (isInside && !isFollowedExactly &&
                 (wasInputSize(size) || (!isFollowed && llvm::any_of(OldSizes, divides)))) {
        return true;
      }
    }
    return !isFollowed;
  });
}

/// Whether a slice of an axis that changes has a bound which may stand for its old size, or a part
/// of that. Only the first element, all but the first, and bounds from the end are beyond doubt.
static bool hasBakedBound(const Resize &input, int64_t axis, std::optional<int64_t> begin,
                          std::optional<int64_t> end) {
  if (!input.changes(axis))
    return false;
  int64_t before = input.oldSize(axis), after = input.after[axis < 0 ? axis + input.rank() : axis];
  if (begin > 1 || (begin == 1 && before <= 2))
    return true;
  bool takesFirst = begin.value_or(0) == 0 && end == 1 && before > 1;
  bool reachesEnd = end >= before && (after == UnknownDim ? end > before : end >= after);
  return end > 0 && !takesFirst && !reachesEnd;
}

bool BakedSizeFinder::cutsStrided(CNode &node, const Resize &input, const Resize &) const {
  auto mask = [&](StringRef name) {
    return static_cast<uint64_t>(fixedElement(node, name).value_or(0));
  };
  auto count =
      std::min<int64_t>(std::ssize(fixedOption(node, "strides").value_or(Shape(input.rank()))), 64);
  // Past an ellipsis, axes count from the end.
  for (int64_t entry = 0, axis = 0; entry < count; ++entry) {
    auto isSet = [&](StringRef name) { return (mask(name) >> entry & 1) != 0; };
    if (isSet("ellipsis_mask")) {
      axis = entry + 1 - count + llvm::popcount(mask("new_axis_mask") >> entry);
    } else if (!isSet("new_axis_mask")) {
      std::optional<int64_t> begin = fixedElement(node, "begin", entry), end;
      if (isSet("shrink_axis_mask"))
        end = begin == 0 ? 1 : begin;
      else if (!isSet("end_mask"))
        end = fixedElement(node, "end", entry);
      if (isSet("begin_mask") && !isSet("shrink_axis_mask"))
        begin.reset();
      bool picksSecond = isSet("shrink_axis_mask") && begin == 1 && input.changes(axis);
      if (picksSecond || hasBakedBound(input, axis++, begin, end))
        return true;
    }
  }
  return false;
}

/// A length that is fixed from a start that is not gives no fixed end.
static std::optional<int64_t> endOf(std::optional<int64_t> begin, std::optional<int64_t> length) {
  int64_t end = 0;
  return begin && length >= 0 && !llvm::AddOverflow(*begin, *length, end) ? std::optional(end)
                                                                          : std::nullopt;
}

bool BakedSizeFinder::cutsBlock(CNode &node, const Resize &input, const Resize &) const {
  return llvm::any_of(input.changedAxes(), [&](int64_t axis) {
    std::optional<int64_t> begin = fixedElement(node, "begin", axis);
    return hasBakedBound(input, axis, begin, endOf(begin, fixedElement(node, "size", axis)));
  });
}

bool BakedSizeFinder::cutsAxis(CNode &node, const Resize &input, const Resize &) const {
  std::optional<int64_t> axis = fixedElement(node, "dim"), begin = fixedElement(node, "start");
  std::optional<int64_t> end = fixedElement(node, "end");
  if (std::optional<int64_t> index = fixedElement(node, "index"))
    end = endOf(begin = index, 1);
  else if (!end)
    end = endOf(begin, fixedElement(node, "length"));
  return axis && hasBakedBound(input, *axis, begin, end);
}

/// Fixed indices, such as a range or a permutation, along an axis that changes.
bool BakedSizeFinder::gathers(CNode &node, const Resize &input, const Resize &) const {
  StringRef name = findOp(node)->name;
  if (!input.changesAny())
    return false;
  std::optional<Shape> indices =
      name == "GatherD" ? fixedOption(node, "index") : integersOf(fixedValue(node.arg(1)));
  int64_t axis = fixedElement(node, name == "GatherD" ? "dim" : "axis").value_or(0);
  if (name == "GatherD" && !input.changes(axis))
    return indices.has_value();
  return indices && input.changes(axis) && llvm::any_of(*indices, [&](int64_t index) {
           return index > 0 || (index == 0 && input.oldSize(axis) == 1);
         });
}

/// Only what was joined from several inputs can be split again into pieces of their size.
bool BakedSizeFinder::splits(CNode &node, const Resize &input, const Resize &) const {
  std::optional<int64_t> axis = fixedElement(node, "axis");
  if (!axis || !input.changes(*axis))
    return false;
  auto [before, after] = factsOf(&node);
  if (before.elements().empty() || before.elements().size() != after.elements().size())
    return true;
  if (findOp(node)->name != "Split")
    return llvm::any_of(llvm::zip(before.elements(), after.elements()), [&](auto pieces) {
      Resize piece(std::get<0>(pieces).type(), std::get<1>(pieces).type());
      return piece.rank() == input.rank() && !piece.changes(*axis) &&
             wasInputSize(piece.oldSize(*axis));
    });
  int64_t size = input.oldSize(*axis);
  return wasInputSize(size) || !wasInputSize(size / std::ssize(before.elements()));
}

bool BakedSizeFinder::joins(CNode &node, const Resize &, const Resize &result) const {
  std::optional<int64_t> axis = fixedElement(node, "axis");
  auto [before, after] = factsOf(node.arg(0));
  return axis && result.changes(*axis) &&
         llvm::any_of(llvm::zip(before.elements(), after.elements()), [&](auto parts) {
           Resize part(std::get<0>(parts).type(), std::get<1>(parts).type());
           return part.rank() == result.rank() && !part.changes(*axis) &&
                  wasInputSize(part.oldSize(*axis));
         });
}

/// Tile and BroadcastTo, where they make as many copies as an input had elements along an axis.
bool BakedSizeFinder::repeats(CNode &node, const Resize &input, const Resize &result) const {
  for (int64_t axis = -result.rank(); axis < 0; ++axis) {
    if (input.changes(axis) && !result.changes(axis))
      return true;
    bool isNew = axis < -input.rank();
    int64_t before = isNew ? 1 : input.oldSize(axis),
            after = isNew ? 1 : input.after[axis + input.rank()];
    int64_t copies = before > 0 ? result.oldSize(axis) / before : 0;
    // A size that becomes unknown says nothing of the number of copies.
    bool keepsCopies = after == UnknownDim
                           ? fixedOption(node, "multiples").has_value()
                           : result.after[axis + result.rank()] == llvm::checkedMul(after, copies);
    if (copies > 1 && wasInputSize(copies) && keepsCopies)
      return true;
  }
  return false;
}

//===--- Operators that compute -------------------------------------------------------------===//

/// A new tensor of an old size. Where it meets a resized one, their shapes tell if that is right.
bool BakedSizeFinder::creates(CNode &node, const Resize &, const Resize &result) const {
  if (result.rank() == 0 || result.changesAny() || !wasInputSize(result.before[0]))
    return false;
  // One row is broadcast, which is right unless the rows would have differed.
  if (StringRef name = findOp(node)->name; result.before[0] == 1)
    return name == "Eye" || name == "Range" || name == "Arange";
  return llvm::any_of(node.uses(),
                      [&](Use &use) { return !use.user() || !resizeOf(use.user()).changesAny(); });
}

/// An axis that becomes or was 1 is broadcast against one that has stayed.
bool BakedSizeFinder::broadcasts(CNode &node, const Resize &, const Resize &result) const {
  return llvm::any_of(node.args(), [&](Value *arg) {
    Resize operand = resizeOf(arg);
    return operand.rank() <= result.rank() &&
           llvm::any_of(operand.changedAxes(), [&](int64_t axis) {
             int64_t fromEnd = axis - operand.rank();
             return result.oldSize(fromEnd) >= 0 && !result.changes(fromEnd);
           });
  });
}

/// A window that was the whole image.
bool BakedSizeFinder::pools(CNode &node, const Resize &input, const Resize &result) const {
  Shape window = fixedOption(node, "kernel_size").value_or(Shape());
  return input.rank() == result.rank() && llvm::any_of(input.changedAxes(), [&](int64_t axis) {
           return axis > 0 && result.before[axis] == 1 &&
                  llvm::is_contained(window, input.before[axis]);
         });
}

/// A fixed size that was a multiple of the input's.
bool BakedSizeFinder::upsamples(CNode &, const Resize &input, const Resize &result) const {
  return input.rank() == result.rank() && llvm::any_of(input.changedAxes(), [&](int64_t axis) {
           return !result.changes(axis) && input.before[axis] > 0 &&
                  result.before[axis] % input.before[axis] == 0;
         });
}

/// A TopK that sorted whole rows.
bool BakedSizeFinder::takesAll(CNode &node, const Resize &input, const Resize &) const {
  return input.changes(-1) && fixedElement(node, "k") == input.oldSize(-1);
}

//===--- Means that are spelled out ---------------------------------------------------------===//

/// How many elements the node added up at the old sizes, if that changes: in all, and by axis.
SmallVector<double> BakedSizeFinder::countsSummedBy(CNode &node, StringRef opName) const {
  static constexpr StringRef sums[] = {"ReduceSum",   "SumExt",         "ReduceMean",
                                       "MeanExt",     "MatMul",         "MatMulExt",
                                       "BatchMatMul", "BatchMatMulExt", "BiasAddGrad"};
  if (!llvm::is_contained(sums, opName))
    return {};
  Resize input = resizeOf(node.arg(0)), result = resizeOf(&node);
  if (opName.contains("MatMul")) {
    int64_t axis = readOption(node, "transpose_a").value_or(Literal()).isSet() ? -2 : -1;
    return input.changes(axis) ? SmallVector<double>{static_cast<double>(input.oldSize(axis))}
                               : SmallVector<double>();
  }
  if (input.changedAxes().size() <= result.changedAxes().size())
    return {};
  SmallVector<double> counts{input.countAhead(input.rank()) / result.countAhead(result.rank())};
  for (int64_t axis : input.changedAxes())
    counts.push_back(static_cast<double>(input.before[axis]));
  return counts;
}

/// What makes a mean or a variance of a sum of so many terms, or a sum or a variance of their mean.
static SmallVector<double> factorsFor(ArrayRef<double> counts, bool isMean) {
  SmallVector<double> factors;
  for (double count : counts) {
    factors.push_back(isMean ? count : 1 / count);
    if (count > 2)
      factors.push_back((isMean ? count : 1) / (count - 1));
  }
  return factors;
}

/// Whether it multiplies by one of the factors, or divides by its reciprocal, as a fixed number.
bool BakedSizeFinder::scalesBy(CNode &node, ArrayRef<double> factors) const {
  static constexpr StringRef scalings[] = {"Mul",      "Muls",        "Div",
                                           "Divs",     "RealDiv",     "DivNoNan",
                                           "FloorDiv", "InplaceMuls", "InplaceDivs"};
  const OpInfo *info = findOp(node);
  if (!info || !llvm::is_contained(scalings, info->name))
    return false;
  return llvm::any_of(node.args().take_front(2), [&](Value *arg) {
    std::optional<Literal> value = fixedValue(arg);
    std::optional<Tensor> tensor =
        value ? llvm::expectedToOptional(toTensor(*value)) : std::nullopt;
    if (!tensor || tensor->numElements() != 1)
      return false;
    double number = std::abs(readDoubles(*tensor).front());
    bool divides = StringRef(info->name).contains("Div");
    // Loose enough for a factor in half precision.
    return (divides || number != 1) && llvm::any_of(factors, [&](double factor) {
             return std::abs((divides ? number * factor : number / factor) - 1) < 1e-3;
           });
  });
}

/// Looks near the sum, through operators that keep its scale, and through calls.
CNode *BakedSizeFinder::findScaling(CNode &sum, ArrayRef<double> factors, bool looksForward) const {
  llvm::SetVector<Value *> near;
  auto add = [&](Value *value) {
    return limits::ScalingSearch.allowsAnother(near.size()) && (near.insert(value), true);
  };
  auto addUser = [&](Use &use) {
    if (const ParameterSlot *slot = Sites.slotOf(use))
      return llvm::all_of(slot->parameters, add);
    if (use.user())
      return add(use.user());
    const CallGroup *group = Sites.groupOf(&use.graph());
    return !group || llvm::all_of(group->calls, add);
  };
  add(&sum);
  for (size_t next = 0; next < near.size(); ++next) {
    auto *node = dyn_cast<CNode>(near[next]);
    if (node && scalesBy(*node, factors))
      return node;
    const OpInfo *info = node && node != &sum ? findOp(*node) : nullptr;
    bool keepsScale = !info || info->has(OpInfo::Elementwise) || info->has(OpInfo::MayAlias) ||
                      StringRef(info->name).contains("Sum") || info->name == "AddN";
    if (keepsScale && looksForward)
      (void)llvm::all_of(near[next]->uses(), addUser);
    else if (keepsScale && node)
      (void)llvm::all_of(node->args(),
                         [&](Value *arg) { return !resizeOf(arg).changesAny() || add(arg); });
  }
  return nullptr;
}

//===--- The walk ---------------------------------------------------------------------------===//

BakedSizeFinder::Test BakedSizeFinder::testFor(const OpInfo &info) {
  using Self = BakedSizeFinder;
  return llvm::StringSwitch<Test>(info.name)
      .Case("Reshape", &Self::regroups)
      .Case("StridedSlice", &Self::cutsStrided)
      .Case("Slice", &Self::cutsBlock)
      .Cases("SliceExt", "SliceExtView", "Narrow", "NarrowView", "SelectExtView", &Self::cutsAxis)
      .Cases("Gather", "GatherD", "GatherNd", "TensorScatterUpdate", "TensorScatterAdd",
             &Self::gathers)
      .Cases("Split", "SplitTensor", "SplitWithSize", "Unstack", &Self::splits)
      .Case("Concat", &Self::joins)
      .Cases("Tile", "BroadcastTo", "BroadcastToView", &Self::repeats)
      .Cases("Zeros", "Ones", "FillV2", "FillScalar", "FillTensor", "Eye", &Self::creates)
      .Cases("Range", "Arange", "StandardNormal", "StandardLaplace", "UniformReal", "UniformInt",
             &Self::creates)
      .Cases("AvgPool", "MaxPool", &Self::pools)
      .StartsWith("Upsample", &Self::upsamples)
      .Case("TopK", &Self::takesAll)
      .Default(info.has(OpInfo::Elementwise) ? &Self::broadcasts : nullptr);
}

static Error refuse(const Value &value, const Twine &what) {
  return makeError(describe(value) + ": " + what +
                   "; export the model with a dynamic dimension, or give trust-constants if the "
                   "new size is right for it");
}

Error BakedSizeFinder::check(CNode &node) const {
  const OpInfo *info = findOp(node);
  if (!info || !info->shapeRule || node.numArgs() == 0 || !factsOf(&node).second.type().isKnown() ||
      (info->numInputs != OpInfo::AnyNumber && node.numArgs() < info->numInputs))
    return Error::success();
  Resize input = resizeOf(node.arg(0)), result = resizeOf(&node);
  if (info->name == "Squeeze" && result.changesRank && input.changesAny())
    return refuse(node, "which axes its Squeeze removes depends on the size of an input");
  if (Test test = testFor(*info); test && (this->*test)(node, input, result))
    return refuse(node, "its " + info->name + " seems to hold the old size of an input");
  if (SmallVector<double> counts = countsSummedBy(node, info->name); !counts.empty())
    for (bool looksForward : {true, false})
      if (CNode *scaling = findScaling(
              node, factorsFor(counts, StringRef(info->name).contains("Mean")), looksForward))
        return refuse(*scaling, "its factor seems to be the old number of elements that " +
                                    describe(node) + " adds up");
  return Error::success();
}

Error BakedSizeFinder::run(const TracedNodes &traced) {
  auto graphOf = [](const GraphVersion &version) { return version.graph; };
  bool haveSameVersions = Original && llvm::equal(llvm::map_range(Original->versions(), graphOf),
                                                  llvm::map_range(Resized.versions(), graphOf));
  for (size_t index = 0; index < Resized.versions().size(); ++index) {
    NewVersion = &Resized.versions()[index];
    OldVersion = haveSameVersions ? &Original->versions()[index] : nullptr;
    uint32_t position = 0;
    for (Parameter *parameter : NewVersion->graph->parameters())
      Positions[parameter] = position++;
    for (CNode &node : NewVersion->graph->nodes())
      Positions[&node] = position++;
    for (CNode &node : NewVersion->graph->nodes())
      ANF_CHECK(traced.contains(&node) ? Error::success() : check(node));
  }
  OldVersion = nullptr;

  // The exporter folds what depends on shapes alone, such as a state of zeros.
  Value *output = TheModule.main().output();
  if (auto results = SequenceView::match(output))
    for (Value *result : results->elements())
      if (Resize constant = resizeOf(result); isa<Constant>(result) && constant.rank() > 0 &&
                                              constant.before[0] > 1 &&
                                              wasInputSize(constant.before[0]))
        return refuse(*output, "it returns a constant that has the old size of an input");
  return Error::success();
}

Error checkForBakedSizes(const Module &module, const InferenceOptions &options,
                         const TracedNodes &traced) {
  llvm::DenseSet<int64_t> oldSizes;
  InferenceOptions asExported = options;
  for (auto [parameter, type] : llvm::zip(module.main().parameters(), asExported.inputs)) {
    Resize input(parameter->type(), type);
    for (int64_t axis : input.changedAxes()) {
      oldSizes.insert(input.before[axis]);
      input.after[axis] = input.before[axis];
    }
    // What the export left unknown gets its new size in both.
    if (input.rank() > 0)
      type = Type::tensor(type.dtype(), input.after);
    else if (input.changesRank)
      type = {};
  }
  if (oldSizes.empty())
    return Error::success();
  ANF_TRY(resized, ShapeInference::run(module, options));
  std::optional<ShapeInference> original =
      llvm::expectedToOptional(ShapeInference::run(module, asExported));
  return BakedSizeFinder(module, original ? &*original : nullptr, resized, std::move(oldSizes))
      .run(traced);
}

} // namespace anf
