#include "Speculation.h"

#include "Slopes.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Operator.h"
#include "anf/Passes/Steps.h"

#include "llvm/Support/MathExtras.h"

namespace anf {

static constexpr const char *ArmsTooCostly = "running every arm would pass the cost limit";

Speculation::Speculation(Value *selector, uint64_t maxCost, const MemoryAnalysis &written)
    : CostLeft(maxCost), MayGuardNonFinite(testsForNonFinite(selector)), Written(written) {}

void Speculation::charge(uint64_t work) {
  uint64_t cost = 1 + (std::max<uint64_t>(work, 1) - 1) / SelectOptions::WorkPerUnit;
  IsTooCostly |= cost > CostLeft;
  CostLeft -= std::min(cost, CostLeft);
}

static uint64_t elementsIn(const Type &type) {
  uint64_t count = type.isTensor() ? countElements(type.shape()).value_or(INT64_MAX) : 0;
  for (const Type &element : type.elements())
    count = llvm::SaturatingAdd(count, elementsIn(element));
  return count;
}

bool hasOrdinaryRank(const Type &type) {
  constexpr size_t mostDimensions = 7;
  return !type.isTensor() || type.shape().size() <= mostDimensions;
}

/// An upper bound on the elements that an operator works on.
static uint64_t workOf(const CNode &node, const OpInfo &info) {
  uint64_t largest = 0;
  unsigned numTensors = 0;
  for (Value *operand : node.args()) {
    largest = std::max(largest, elementsIn(operand->type()));
    numTensors += operand->type().isTensor();
  }
  // As in MatMul or Conv2D, each element of the result may need all of an operand.
  uint64_t result = elementsIn(node.type());
  bool mayContract = !info.has(OpInfo::Elementwise) && numTensors > 1;
  return std::max(largest, mayContract ? llvm::SaturatingMultiply(result, largest) : result);
}

const char *Speculation::addNode(CNode &node) {
  if (llvm::any_of(node.args(), [&](Value *arg) { return Written.mayBeWritten(arg); }))
    return "an arm reads a value that may be written in place";
  if (auto item = GetItemView::match(&node)) {
    Type type = item->sequence()->type();
    if (type.hasDynamicLength() || !item->position(type.elements().size()))
      return "an arm holds an index that may be out of range";
    charge(1);
  } else if (SequenceView::match(&node)) {
    charge(1);
  } else if (node.builtin() != Builtin::None || !operatorEffects(node).isPure()) {
    return "an arm has an effect, or holds more than operators";
  } else if (!canSpeculate(node) || !node.type().isKnown()) {
    return "an arm holds an operator that may fail";
  } else if (!hasOrdinaryRank(node.type())) {
    return "an arm holds an operator that may fail at its rank";
  } else {
    charge(workOf(node, *findOp(node)));
  }
  return nullptr;
}

/// Unknown unless Select can pick the value, tensor by tensor. `value` may be null.
Type Speculation::selectableType(Value *value, const Type &recorded, bool charges) {
  auto sequence = value ? SequenceView::match(value) : std::nullopt;
  if (!sequence && !recorded.isSequence()) {
    // Old files record a number as a tensor of u64, and the CPU lacks a Select for the others.
    DType dtype = recorded.isTensor() ? recorded.dtype() : DType::String;
    bool hasSelect = isNumeric(dtype) && dtype != DType::BF16 && dtype != DType::U64;
    if (!hasSelect || !recorded.hasStaticShape() || elementsIn(recorded) == 0 ||
        !hasOrdinaryRank(recorded))
      return {};
    if (charges)
      charge(elementsIn(recorded));
    return recorded.withoutRefKey();
  }
  // Sequences may share their parts, so this also bounds the walk.
  charge(1);
  std::vector<Type> elements;
  for (size_t i = 0; i < (sequence ? sequence->elements().size() : recorded.elements().size());
       ++i) {
    Value *element = sequence ? sequence->elements()[i] : nullptr;
    if (IsTooCostly)
      return {};
    elements.push_back(
        selectableType(element, element ? element->type() : recorded.elements()[i], charges));
    if (!elements.back().isKnown())
      return {};
  }
  if (recorded.hasDynamicLength())
    return {};
  bool isList = sequence ? sequence->isList() : recorded.kind() == Type::Kind::List;
  return isList ? Type::list(elements) : Type::tuple(elements);
}

const char *Speculation::addBody(Graph &graph, const CNode *tail, ArrayRef<Value *> args) {
  if (inlinePolicy(graph) >= InlinePolicy::KeepCalls)
    return "an arm's flags ask that calls be kept";
  if (graph.numNodes() > CostLeft + (tail ? 1 : 0))
    return ArmsTooCostly;
  if (!llvm::all_of(graph.nodes(), [&](CNode &node) { return node.primitive() || &node == tail; }))
    return "an arm holds a call";
  for (CNode &node : graph.nodes())
    if (const char *reason = &node == tail ? nullptr : addNode(node))
      return reason;
  if (!hasFiniteSlopes(graph, args, MayGuardNonFinite))
    return "an arm's gradient may not be finite where it is not taken";
  if (!tail && Written.mayBeWritten(graph.output()))
    return "an arm's result may be written in place";
  // The condition may be all that makes an argument fit the shape that the arm records.
  for (Parameter *parameter : graph.parameters())
    if (parameter->hasUses() &&
        parameter->type().withoutRefKey() != args[parameter->index()]->type().withoutRefKey())
      return "an argument is not known to have the type that its arm expects";

  return nullptr;
}

const char *Speculation::addArm(Graph &graph, ArrayRef<Value *> args) {
  if (const char *reason = addBody(graph, nullptr, args))
    return reason;
  // Each arm but the first needs a Select for each tensor.
  return addResult(selectableType(graph.output(), graph.output()->type(), Result.isKnown()));
}

static bool holdsIntegers(const Type &type) {
  return type.isTensor() ? isInteger(type.dtype()) : llvm::any_of(type.elements(), holdsIntegers);
}

const char *Speculation::addArmUpTo(Graph *graph, const CNode *tail, ArrayRef<Value *> args,
                                    ArrayRef<Value *> results) {
  if (const char *reason = graph ? addBody(*graph, tail, args) : nullptr)
    return reason;
  std::vector<Type> types;
  for (Value *result : results) {
    if (Written.mayBeWritten(result) || result->type().refKey())
      return "an arm passes on a weight, or a value that may be written in place";
    types.push_back(selectableType(result, result->type(), Result.isKnown()));
    if (holdsIntegers(types.back()))
      return "the arms pass on different integers, which an operator may need as constants";
  }
  return addResult(llvm::all_of(types, std::mem_fn(&Type::isKnown)) ? Type::tuple(types) : Type());
}

const char *Speculation::addResult(const Type &result) {
  if (IsTooCostly)
    return ArmsTooCostly;
  if (!result.isKnown() || (Result.isKnown() && result != Result))
    return "the arms do not give tensors of one type and static shape";
  Result = result;
  return nullptr;
}

/// The least and the greatest that an integer tensor of one element can be.
static std::pair<int64_t, int64_t> boundsOf(Value *value, unsigned depth) {
  constexpr std::pair<int64_t, int64_t> anything{INT64_MIN, INT64_MAX};
  Type type = value->type();
  if (!type.isTensor() || type.dtype() != DType::I32 || !limits::IndexBounds.allows(depth))
    return anything;
  if (const Literal *literal = literalOf(value); literal && elementsIn(type) == 1) {
    int64_t number = readIntegers(*literal->asTensor()).front();
    return {number, number};
  }
  auto *node = dyn_cast<CNode>(value);
  const OpInfo *info = node ? findOp(*node) : nullptr;
  if (!info || node->numArgs() < 2)
    return anything;
  if (info->name == "Cast") {
    Type source = node->arg(0)->type();
    return source.isTensor() && source.dtype() == DType::Bool ? std::pair<int64_t, int64_t>(0, 1)
                                                              : anything;
  }
  auto [low, high] = boundsOf(node->arg(node->numArgs() - 2), depth + 1);
  auto [lastLow, lastHigh] = boundsOf(node->arg(node->numArgs() - 1), depth + 1);
  if (info->name == "FloorMod" && lastLow > 0)
    return {0, lastHigh - 1};
  if (info->name == "Minimum")
    return {std::min(low, lastLow), std::min(high, lastHigh)};
  if (info->name == "Maximum")
    return {std::max(low, lastLow), std::max(high, lastHigh)};
  if (info->name == "Select")
    return {std::min(low, lastLow), std::max(high, lastHigh)};
  return anything;
}

bool isIndexInRange(Value *index, size_t numArms) {
  auto [low, high] = boundsOf(index, 0);
  auto count = static_cast<int64_t>(numArms);
  return low >= -count && high < count;
}

} // namespace anf
