#include "anf/IR/Views.h"

namespace anf {

static bool isUsedAsToken(const Value *value) {
  // A few uses settle it, and the answer must not cost time linear in all of them.
  unsigned tried = 0;
  for (const Use &use : value->uses()) {
    if (!limits::TokenUses.allows(++tried))
      break;
    if (auto update = use.user() ? UpdateStateView::match(use.user()) : std::nullopt)
      if (update->state() == value)
        return true;
    if (auto load = use.user() ? LoadView::match(use.user()) : std::nullopt)
      if (load->state() == value)
        return true;
  }
  return false;
}

bool isMonad(const Value *value) {
  if (const Literal *literal = literalOf(value))
    return literal->isMonad();
  if (!isa<CNode, Parameter>(value))
    return false;
  const auto *node = dyn_cast<CNode>(value);
  if (node && node->builtin() == Builtin::UpdateState)
    return true;
  return value->typeRecord() ? value->typeRecord()->get().isMonad() : isUsedAsToken(value);
}

std::optional<ChoiceView> ChoiceView::match(Value *value) {
  if (auto choice = SwitchView::match(value))
    return ChoiceView(choice->node(), choice->arms());
  if (auto layer = SwitchLayerView::match(value))
    if (auto branches = SequenceView::match(layer->branches()))
      return ChoiceView(layer->node(), branches->elements());
  return std::nullopt;
}

std::optional<size_t> pickedBy(std::optional<int64_t> index, size_t length) {
  auto count = static_cast<int64_t>(length);
  if (!index || *index < -count || *index >= count)
    return std::nullopt;
  return *index < 0 ? *index + count : *index;
}

std::optional<size_t> GetItemView::position(size_t length) const {
  const Literal *literal = literalOf(index());
  return literal ? pickedBy(literal->asInteger(), length) : std::nullopt;
}

std::optional<Literal> spelledLiteral(Value *value) {
  if (const Literal *literal = literalOf(value))
    return *literal;
  CNode *tuple = asBuiltin(value, Builtin::MakeTuple);
  if (!tuple || !llvm::all_of(tuple->args(), literalOf))
    return std::nullopt;
  std::vector<Literal> elements;
  for (Value *element : tuple->args())
    elements.push_back(*literalOf(element));
  return Literal::tuple(std::move(elements));
}

} // namespace anf
