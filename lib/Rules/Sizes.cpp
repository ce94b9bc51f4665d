#include "Sizes.h"
#include "Terms.h"

#include "anf/IR/Limits.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Options.h"

namespace anf::rules {

static std::optional<size_t> rankOf(const Value *value) {
  return value->type().isScalar() ? 0 : value->type().rank();
}

static CNode *applying(Value *value, StringRef opName) {
  auto *node = dyn_cast<CNode>(value);
  const OpInfo *info = node && node->numArgs() > 0 ? findOp(*node) : nullptr;
  return info && info->name == opName ? node : nullptr;
}

static std::optional<int64_t> indexOf(const GetItemView &item) {
  return literalOf(item.index()) ? literalOf(item.index())->asInteger() : std::nullopt;
}

/// A negative axis counts from the end.
std::optional<Literal> Sizes::ifRanked(Value *value, int64_t axis, unsigned depth) {
  std::optional<size_t> position = pickedBy(axis, rankOf(value).value_or(0));
  return position ? std::optional(find(value, *position, depth + 1)) : std::nullopt;
}

std::optional<Literal> Sizes::traceBroadcast(ArrayRef<Value *> inputs, size_t fromEnd,
                                             unsigned depth) {
  std::optional<Literal> common;
  for (Value *input : inputs) {
    if (!rankOf(input))
      return std::nullopt;
    std::optional<Literal> size = ifRanked(input, -static_cast<int64_t>(fromEnd), depth);
    if (size && size->asInteger() != 1 && std::exchange(common, size).value_or(*size) != *size)
      return std::nullopt;
  }
  return common;
}

std::optional<Literal> Sizes::traceItem(CNode &item, unsigned axis, unsigned depth) {
  GetItemView view = *GetItemView::match(&item);
  if (CNode *norm = applying(view.sequence(), "LayerNorm"); norm && indexOf(view) == 0)
    return ifRanked(norm->arg(0), axis, depth);
  CNode *unstack = applying(view.sequence(), "Unstack");
  std::optional<size_t> gone =
      unstack ? pickedBy(readOption(*unstack, "axis").value_or(Literal()).asInteger(),
                         *rankOf(&item) + 1)
              : std::nullopt;
  return gone ? ifRanked(unstack->arg(0), axis + (axis >= *gone), depth) : std::nullopt;
}

/// An export spells a size of the target as an item of another tensor's Shape.
std::optional<Literal> Sizes::traceReshape(CNode &node, unsigned axis, unsigned depth) {
  if (CNode *shape = applying(node.arg(1), "Shape"))
    return ifRanked(shape->arg(0), axis, depth);
  CNode *target = asBuiltin(node.arg(1), Builtin::MakeTuple);
  auto item =
      target && axis < target->numArgs() ? GetItemView::match(target->arg(axis)) : std::nullopt;
  CNode *shape = item && indexOf(*item) ? applying(item->sequence(), "Shape") : nullptr;
  return shape ? ifRanked(shape->arg(0), *indexOf(*item), depth) : std::nullopt;
}

std::optional<Literal> Sizes::trace(CNode &node, unsigned axis, unsigned depth) {
  if (GetItemView::match(&node))
    return traceItem(node, axis, depth);
  const OpInfo *info = findOp(node);
  if (!info || info->numInputs == 0 || info->numInputs > node.numArgs())
    return std::nullopt;
  StringRef name = info->name;
  size_t fromEnd = *rankOf(&node) - axis;
  SmallVector<Value *> inputs = node.args().take_front(info->numInputs).vector();
  if (info->has(OpInfo::Elementwise))
    return traceBroadcast(inputs, fromEnd, depth);
  if (name == "Reshape" && node.numArgs() == 2)
    return traceReshape(node, axis, depth);
  if (name == "Transpose") {
    Shape order = readOption(node, "perm").value_or(Literal()).asIntegers().value_or(Shape());
    return axis < order.size() ? ifRanked(inputs[0], order[axis], depth) : std::nullopt;
  }
  bool keepsRank = rankOf(inputs[0]) == rankOf(&node);
  if (name == "BiasAdd" || name == "Softmax" || (name == "Dense" && fromEnd > 1 && keepsRank))
    return ifRanked(inputs[0], axis, depth);
  if ((name == "BatchMatMul" || name == "MatMulExt") && fromEnd > 2 && keepsRank &&
      rankOf(inputs[1]) == rankOf(&node))
    return traceBroadcast(inputs, fromEnd, depth);
  return std::nullopt;
}

Literal Sizes::find(Value *value, unsigned axis, unsigned depth) {
  if (int64_t size = value->type().shape()[axis]; size >= 0)
    return Literal::integer(size);
  if (auto known = Known.find({value, axis}); known != Known.end())
    return known->second;
  auto *node = dyn_cast<CNode>(value);
  std::optional<Literal> size =
      node && limits::SizeOrigin.allows(depth) ? trace(*node, axis, depth) : std::nullopt;
  if (!size)
    size = Literal::opaque(std::to_string(Known.size()));
  return Known[{value, axis}] = *size;
}

} // namespace anf::rules
