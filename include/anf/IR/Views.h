// Typed views that name the operands of the structural operators.
//
//   if (auto partial = PartialView::match(value))
//     use(partial->target(), partial->boundArgs());
//
// A view relies on the operand counts that the verifier checks.
#ifndef ANF_IR_VIEWS_H
#define ANF_IR_VIEWS_H

#include "anf/IR/Limits.h"
#include "anf/IR/Module.h"

namespace anf {

/// The literal of a Constant; null for any other value.
inline const Literal *literalOf(const Value *value) {
  const auto *constant = dyn_cast<Constant>(value);
  return constant ? &constant->literal() : nullptr;
}

/// Likewise, but also of a MakeTuple of Constants.
std::optional<Literal> spelledLiteral(Value *value);

/// The value as a node that applies `builtin`, or null.
inline CNode *asBuiltin(Value *value, Builtin builtin) {
  auto *node = dyn_cast<CNode>(value);
  return node && node->builtin() == builtin ? node : nullptr;
}

/// Whether the use is there only for order, in a node that applies one of these.
template <Builtin... Builtins> bool isWaitOf(const Use &use) {
  return use.user() && ((use.user()->builtin() == Builtins) || ...) && use.operandNumber() > 1;
}

/// The position that an index picks, if it is in range. A negative one counts from the end.
std::optional<size_t> pickedBy(std::optional<int64_t> index, size_t length);

/// Whether the value is a U or IO token, going by its type or else by how it is made and used.
bool isMonad(const Value *value);

template <typename View, Builtin... Builtins> class BuiltinView {
public:
  static std::optional<View> match(Value *value) {
    auto *node = dyn_cast<CNode>(value);
    if (!node || !((node->builtin() == Builtins) || ...))
      return std::nullopt;
    View view;
    view.Node = node;
    return view;
  }
  CNode &node() const { return *Node; }

private:
  CNode *Node = nullptr;
};

/// `Partial(target, boundArgs...)`
struct PartialView : BuiltinView<PartialView, Builtin::Partial> {
  Value *target() const { return node().arg(0); }
  ValueRange boundArgs() const { return node().args().drop_front(); }
  bool bindsMonad() const { return llvm::any_of(boundArgs(), isMonad); }
};

/// `Switch(condition, whenTrue, whenFalse)`, which selects and does not call.
struct SwitchView : BuiltinView<SwitchView, Builtin::Switch> {
  Value *condition() const { return node().arg(0); }
  Value *whenTrue() const { return node().arg(1); }
  Value *whenFalse() const { return node().arg(2); }
  ValueRange arms() const { return node().args().drop_front(); }
};

/// `MakeTuple(elements...)` or `make_list(elements...)`
struct SequenceView : BuiltinView<SequenceView, Builtin::MakeTuple, Builtin::MakeList> {
  ValueRange elements() const { return node().args(); }
  bool isList() const { return node().builtin() == Builtin::MakeList; }
};

/// `switch_layer(index, branches)`, which selects and does not call.
struct SwitchLayerView : BuiltinView<SwitchLayerView, Builtin::SwitchLayer> {
  Value *index() const { return node().arg(0); }
  Value *branches() const { return node().arg(1); }
};

/// A Switch, or a switch_layer over a MakeTuple: a choice among arms that can all be seen.
class ChoiceView {
public:
  static std::optional<ChoiceView> match(Value *value);
  CNode &node() const { return *Node; }
  bool isSwitch() const { return Node->builtin() == Builtin::Switch; }
  /// The condition or the index.
  Value *selector() const { return Node->arg(0); }
  /// For a Switch, the true arm comes first.
  ValueRange arms() const { return Arms; }

private:
  ChoiceView(CNode &node, ValueRange arms) : Node(&node), Arms(arms) {}
  CNode *Node;
  ValueRange Arms;
};

/// `TupleGetItem(sequence, index)` or `list_getitem(sequence, index)`
struct GetItemView : BuiltinView<GetItemView, Builtin::TupleGetItem, Builtin::ListGetItem> {
  Value *sequence() const { return node().arg(0); }
  Value *index() const { return node().arg(1); }
  /// The element picked from a sequence of `length`; none unless the index is a constant in range.
  std::optional<size_t> position(size_t length) const;
};

/// `Depend(value, dependency)`: the value, once the dependency has been evaluated.
struct DependView : BuiltinView<DependView, Builtin::Depend> {
  Value *value() const { return node().arg(0); }
  /// Usually one.
  ValueRange dependencies() const { return node().args().drop_front(); }
};

/// `Load(reference, state)`
struct LoadView : BuiltinView<LoadView, Builtin::Load> {
  Value *reference() const { return node().arg(0); }
  Value *state() const { return node().arg(1); }
};

/// `UpdateState(state, attached...)`
struct UpdateStateView : BuiltinView<UpdateStateView, Builtin::UpdateState> {
  Value *state() const { return node().arg(0); }
  ValueRange attached() const { return node().args().drop_front(); }
};

/// `callee(args...)`, where the callee is no primitive. The lowered `call(callee, args...)` is
/// an operator, and does not match.
class CallView {
public:
  static std::optional<CallView> match(Value *value) {
    auto *node = dyn_cast<CNode>(value);
    return node && !node->primitive() ? std::optional(CallView(*node)) : std::nullopt;
  }
  CNode &node() const { return *Node; }
  Value *callee() const { return Node->callee(); }
  ValueRange args() const { return Node->args(); }
  /// The graph of a direct call, or null.
  Graph *graph() const { return dyn_cast<Graph>(callee()); }

private:
  explicit CallView(CNode &node) : Node(&node) {}
  CNode *Node;
};

} // namespace anf

#endif // ANF_IR_VIEWS_H
