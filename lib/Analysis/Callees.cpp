#include "anf/Analysis/Callees.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

bool mayHoldFunction(const Value *value) {
  if (isa<Graph, Primitive>(value))
    return true;
  if (isa<Constant, Weight>(value))
    return false;
  if (value->typeRecord())
    return value->typeRecord()->holdsFunction();
  const auto *node = dyn_cast<CNode>(value);
  if (!node || !node->primitive())
    return true;
  Builtin builtin = node->builtin();
  return builtin != Builtin::None && builtin != Builtin::Load && builtin != Builtin::UpdateState;
}

Resolution resolve(Value *value, unsigned maxSteps) {
  Through through{.tuples = true, .partials = true};
  through.limit->most = maxSteps;
  return lookThrough(value, through);
}

bool possibleCallees(Value *callee, SmallVectorImpl<Value *> &callees) {
  llvm::SmallSetVector<Value *, 8> values;
  values.insert(callee);
  for (size_t i = 0; i < values.size(); ++i) {
    Value *target = resolve(values[i]).target;
    auto choice = ChoiceView::match(target);
    if (isa<Graph, Primitive>(target))
      callees.push_back(target);
    else if (choice && limits::Callees.allows(values.size() + choice->arms().size()))
      values.insert(choice->arms().begin(), choice->arms().end());
    else
      return false;
  }
  return true;
}

} // namespace anf
