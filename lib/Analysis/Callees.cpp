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
  Resolution result;
  // The indexings still to apply, innermost last. If they cannot be, the outermost is the target.
  SmallVector<GetItemView, 2> indexings;
  size_t bypassedBeforeIndexing = 0;
  for (; result.steps < maxSteps && isa<CNode>(value); ++result.steps) {
    if (auto partial = indexings.empty() ? PartialView::match(value) : std::nullopt) {
      // Inner Partials bind earlier parameters, so these are gathered backwards.
      llvm::append_range(result.boundArgs, llvm::reverse(partial->boundArgs()));
      ++result.numPartials;
      value = partial->target();
    } else if (auto depend = DependView::match(value)) {
      llvm::append_range(result.bypassed, depend->dependencies());
      value = depend->value();
    } else if (auto item = GetItemView::match(value)) {
      if (indexings.empty())
        bypassedBeforeIndexing = result.bypassed.size();
      indexings.push_back(*item);
      value = item->sequence();
    } else if (auto sequence = indexings.empty() ? std::nullopt : SequenceView::match(value)) {
      std::optional<size_t> position = indexings.back().position(sequence->elements().size());
      if (!position)
        break;
      indexings.pop_back();
      result.bypassed.push_back(value);
      value = sequence->elements()[*position];
    } else {
      break;
    }
  }
  std::reverse(result.boundArgs.begin(), result.boundArgs.end());
  result.target = result.source = value;
  if (!indexings.empty()) {
    result.target = &indexings.front().node();
    result.bypassed.truncate(bypassedBeforeIndexing);
  }
  return result;
}

bool possibleCallees(Value *callee, SmallVectorImpl<Value *> &callees) {
  // Above MindSpore's limit on the arms of a switch_layer.
  constexpr size_t mostValues = 2048;
  llvm::SmallSetVector<Value *, 8> values;
  values.insert(callee);
  for (size_t i = 0; i < values.size(); ++i) {
    Value *target = resolve(values[i]).target;
    auto choice = ChoiceView::match(target);
    if (isa<Graph, Primitive>(target))
      callees.push_back(target);
    else if (choice && values.size() + choice->arms().size() <= mostValues)
      values.insert(choice->arms().begin(), choice->arms().end());
    else
      return false;
  }
  return true;
}

} // namespace anf
