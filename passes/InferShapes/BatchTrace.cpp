#include "BatchTrace.h"

#include "anf/IR/Views.h"
#include "anf/Ops/ShapeRule.h"
#include "anf/Ops/Shapes.h"

namespace anf {

BatchTrace::BatchTrace(Graph &graph, ArrayRef<Parameter *> inputs, int64_t size)
    : Size(size), Entries(graph.module()) {
  constexpr int64_t unlikelyFactor = 101;
  for (Parameter *parameter : graph.parameters())
    Entries[parameter] = {parameter->type(), parameter->type()};
  for (Parameter *input : inputs) {
    Shape shape = ops::shapeOf(input->type().shape());
    shape[0] *= unlikelyFactor;
    Entries[input].other = Fact::tensor(input->type().dtype(), shape);
  }
}

BatchTrace::Entry BatchTrace::entryOf(const Value *value) const {
  if (isa<CNode, Parameter>(value))
    return Entries.lookup(value);
  Fact fact = literalOf(value) ? Fact::of(*literalOf(value)) : Fact(value->type());
  return {fact, fact};
}

Fact BatchTrace::infer(CNode &node, Fact Entry::*size) const {
  std::vector<Fact> operands;
  for (Value *arg : node.args().take_front(countDataArgs(node)))
    operands.push_back(entryOf(arg).*size);
  if (SequenceView::match(&node))
    return Fact::tuple(std::move(operands));
  if (operands.empty())
    return {};
  if (DependView::match(&node) || LoadView::match(&node))
    return operands.front();
  if (auto item = GetItemView::match(&node)) {
    std::optional<size_t> position = item->position(operands.front().elements().size());
    return position ? operands.front().elements()[*position] : Fact();
  }
  const OpInfo *info = findOp(node);
  return info ? llvm::expectedToOptional(inferOperator(node, operands, *info)).value_or(Fact())
              : Fact();
}

void BatchTrace::visit(CNode &node) {
  Entry entry{infer(node, &Entry::own), infer(node, &Entry::other)};
  Entries[&node] = entry;
  // An axis that keeps its length keeps its order too. A tuple stands for its first tensor.
  auto lengthIn = [](const Entry &each) -> std::optional<int64_t> {
    Type own = each.own.type(), other = each.other.type();
    if (!own.elements().empty() && !other.elements().empty()) {
      own = Type(own.elements().front());
      other = Type(other.elements().front());
    }
    for (auto [size, otherSize] : llvm::zip(own.shape(), other.shape()))
      if (size != otherSize)
        return size;
    return std::nullopt;
  };
  std::optional<int64_t> length = lengthIn(entry);
  if (!length || length == Size)
    return;
  auto source =
      llvm::find_if(node.args(), [&](Value *arg) { return lengthIn(entryOf(arg)) == length; });
  Entries[&node].laps = GivenLaps.count(&node)        ? GivenLaps[&node]
                        : source == node.args().end() ? 0
                                                      : entryOf(*source).laps;
}

std::optional<BatchPlace> BatchTrace::placeIn(const Value *value) const {
  Entry entry = entryOf(value);
  ArrayRef<int64_t> own = entry.own.type().shape(), other = entry.other.type().shape();
  if (!entry.own.type().hasStaticShape() || !entry.other.type().hasStaticShape() ||
      own.size() != other.size())
    return std::nullopt;
  std::optional<BatchPlace> place;
  for (int64_t axis = 0; axis < std::ssize(own); ++axis)
    if (own[axis] != other[axis] && std::exchange(place, BatchPlace{axis, entry.laps}))
      return std::nullopt;
  return place;
}

bool BatchTrace::isFixed(const Value *value) const {
  Entry entry = entryOf(value);
  return entry.own.type().hasStaticShape() && entry.own.type() == entry.other.type();
}

} // namespace anf
