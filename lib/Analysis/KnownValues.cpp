#include "anf/Analysis/Constants.h"

#include "anf/IR/Layout.h"

namespace anf {

std::optional<Literal>
KnownValues::valueGiven(CNode &node, function_ref<std::optional<Literal>(Value *)> lookUp) {
  std::optional<ValueRange> needed = evaluatedOperands(node);
  if (!needed || mayChange(&node))
    return std::nullopt;
  SmallVector<Literal> operands;
  for (Value *operand : *needed) {
    std::optional<Literal> value = lookUp(operand);
    if (!value)
      return std::nullopt;
    operands.push_back(*value);
  }
  Expected<Literal> value = evaluateNode(node, operands, ElementLimit);
  return llvm::errorToBool(value.takeError()) ? std::nullopt : std::optional(*value);
}

void KnownValues::forgetChanged() {
  SmallVector<const Value *> changed;
  auto forget = [&](const Value *value) {
    auto answer = Answers.find(value);
    if (answer != Answers.end() && answer->second) {
      Answers.erase(answer);
      changed.push_back(value);
    }
  };
  Watch.drain([&](Use &use) { forget(use.user()); });
  ArrayRef<const Value *> written = Written.writtenValues();
  for (const Value *value : written.drop_front(std::exchange(NumWritten, written.size())))
    isa<Constant>(value) ? changed.push_back(value) : forget(value);
  while (!changed.empty())
    for (Use &use : changed.pop_back_val()->uses())
      forget(use.user());
}

Error KnownValues::verify() {
  forgetChanged();
  if (Answers.empty())
    return Error::success();
  Module &module = Answers.begin()->first->module();
  AnalysisCache others(module);
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      if (auto known = Answers.lookup(&node);
          known && known != others.get<KnownValues>().valueOf(&node))
        return makeError("the analysis of known values is wrong about " + describe(node));
  return Error::success();
}

std::optional<Literal> KnownValues::valueOf(Value *value) {
  forgetChanged();
  auto ofAnswered = [&](Value *operand) -> std::optional<Literal> {
    const Literal *literal = literalOf(operand);
    if (!literal)
      return Answers.lookup(operand);
    if (!limits::KnownElements.allows(literal->elements().size()) ||
        !limits::KnownElements.allows(literalSize(*literal)) || mayChange(operand))
      return std::nullopt;
    return *literal;
  };
  auto isUnanswered = [&](Value *operand) {
    return isa<CNode>(operand) && !Answers.count(operand);
  };
  auto isInput = [](Value *operand) { return !isa<CNode, Constant>(operand); };

  SmallVector<Value *, 16> stack{value};
  while (!stack.empty()) {
    if (!isUnanswered(stack.back())) {
      stack.pop_back();
      continue;
    }
    auto &node = *cast<CNode>(stack.back());
    size_t waiting = stack.size();
    if (auto needed = evaluatedOperands(node); needed && llvm::none_of(*needed, isInput))
      llvm::append_range(stack, llvm::make_filter_range(*needed, isUnanswered));
    if (stack.size() == waiting) {
      std::optional<Literal> answer = valueGiven(node, ofAnswered);
      Answers[&node] = std::move(answer);
    }
  }
  return ofAnswered(value);
}

} // namespace anf
