#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Transforms/Specialize.h"

namespace anf {

unsigned Recipe::add(Value *value, Parameter *receiver) {
  auto position = static_cast<unsigned>(Steps.size());
  append(value, receiver, 0);
  return position;
}

bool Recipe::holdsStructure(Value *value, unsigned depth, Fuel &fuel) const {
  if (!mayHoldFunction(value) || !limits::ClosureDepth.allows(depth) || !fuel.spend())
    return false;
  Resolution resolved = resolve(value);
  if (resolved.numPartials > 0 || isa<Graph, Primitive>(resolved.target))
    return true;
  ValueRange parts;
  if (auto choice = ChoiceView::match(resolved.target))
    parts = choice->arms();
  else if (auto sequence = SequenceView::match(resolved.target))
    parts = sequence->elements();
  return llvm::any_of(parts, [&](Value *part) { return holdsStructure(part, depth + 1, fuel); });
}

bool Recipe::takeApart(Value *value, unsigned depth) {
  // Values form a DAG and recipes are trees, so both depth and size need a bound.
  Fuel fuel(limits::ClosureSearch);
  if (!holdsStructure(value, 0, fuel) || !limits::ClosureDepth.allowsAnother(depth) ||
      !limits::ClosureSteps.allows(Steps.size()))
    return false;
  HasStructure = true;
  Resolution resolved = resolve(value);
  llvm::append_range(Bypassed, resolved.bypassed);
  auto begin = [&](Kind kind, size_t count) {
    Steps.push_back({kind, static_cast<uint32_t>(count), nullptr});
  };
  if (resolved.numPartials > 0) {
    begin(Kind::Partial, 1 + resolved.boundArgs.size());
    auto *graph = dyn_cast<Graph>(resolved.target);
    append(resolved.target, nullptr, graph ? depth : depth + 1);
    for (unsigned i = 0; i < resolved.boundArgs.size(); ++i)
      append(resolved.boundArgs[i],
             graph && i < graph->numParameters() ? graph->parameter(i) : nullptr, depth + 1);
  } else if (auto choice = ChoiceView::match(resolved.target)) {
    begin(choice->isSwitch() ? Kind::Switch : Kind::SwitchLayer, 1 + choice->arms().size());
    append(choice->selector(), nullptr, depth + 1);
    for (Value *arm : choice->arms())
      append(arm, nullptr, depth + 1);
  } else if (auto sequence = SequenceView::match(resolved.target)) {
    begin(sequence->isList() ? Kind::List : Kind::Tuple, sequence->elements().size());
    for (Value *element : sequence->elements())
      append(element, nullptr, depth + 1);
  } else {
    Steps.push_back({Kind::Known, 0, resolved.target});
  }
  return true;
}

void Recipe::append(Value *value, Parameter *receiver, unsigned depth) {
  auto *constant = dyn_cast<Constant>(value);
  if (constant && Settings.isKnownConstant && Settings.isKnownConstant(*constant, receiver)) {
    HasStructure = true;
    Steps.push_back({Kind::Known, 0, constant});
    return;
  }
  if (takeApart(value, depth))
    return;
  auto index = static_cast<uint32_t>(Leaves.size());
  if (Settings.shareLeaves)
    index = LeafIndex.try_emplace(value, index).first->second;
  Steps.push_back({Kind::Leaf, index, nullptr});
  if (index < Leaves.size())
    return;
  bool isToken = isMonad(value) || (receiver && isMonad(receiver));
  Leaves.push_back({{value, receiver}, isToken, isToken ? NumTokens : index - NumTokens});
  NumTokens += isToken;
}

unsigned Recipe::positionOf(uint32_t leaf) const {
  return Leaves[leaf].rank + (Leaves[leaf].isToken ? Leaves.size() - NumTokens : 0);
}

SmallVector<Recipe::Leaf> Recipe::leaves() const {
  SmallVector<Leaf> ordered(Leaves.size());
  for (uint32_t i = 0; i < Leaves.size(); ++i)
    ordered[positionOf(i)] = Leaves[i];
  return ordered;
}

SmallVector<Value *> Recipe::leafValues() const {
  SmallVector<Value *> values;
  for (const Leaf &leaf : leaves())
    values.push_back(leaf.value);
  return values;
}

std::vector<uint32_t> Recipe::key() const {
  std::vector<uint32_t> key;
  for (const Step &step : Steps) {
    key.push_back(static_cast<uint32_t>(step.kind));
    key.push_back(step.kind == Kind::Known  ? step.known->id()
                  : step.kind == Kind::Leaf ? positionOf(step.count)
                                            : step.count);
  }
  return key;
}

void Recipe::addParameters(Graph &graph) const {
  assert(graph.numParameters() == 0 && "the leaves must come first");
  for (auto [value, receiver] : leaves()) {
    Parameter *parameter = graph.addParameter();
    nameLocally(*parameter, receiver ? *receiver : *value);
    // The receiver's type holds for every call, and the value's only for this one.
    parameter->copyTypeFrom(receiver && receiver->typeRecord() ? *receiver : *value);
  }
}

Value *Recipe::rebuild(unsigned position, Rewriter &rewriter) const {
  return rebuildStep(position, rewriter);
}

Value *Recipe::rebuildStep(unsigned &next, Rewriter &rewriter) const {
  const Step &step = Steps[next++];
  if (step.kind == Kind::Known)
    return step.known;
  if (step.kind == Kind::Leaf)
    return rewriter.graph().parameter(positionOf(step.count));
  SmallVector<Value *> built;
  for (uint32_t i = 0; i < step.count; ++i)
    built.push_back(rebuildStep(next, rewriter));
  ArrayRef<Value *> parts = built;
  switch (step.kind) {
  case Kind::Partial:
    return rewriter.partial(parts.front(), parts.drop_front());
  case Kind::Switch:
    return rewriter.switchOf(parts[0], parts[1], parts[2]);
  case Kind::SwitchLayer:
    return rewriter.switchLayer(parts.front(), parts.drop_front());
  case Kind::List:
    return rewriter.makeList(parts);
  default:
    return rewriter.makeTuple(parts);
  }
}

} // namespace anf
