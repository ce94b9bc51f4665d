#include "anf/IR/Describe.h"

#include "anf/IR/Module.h"
#include "anf/Support/Escape.h"

namespace anf {

static std::string operatorOf(const CNode &node) {
  auto *primitive = dyn_cast_or_null<Primitive>(node.operandUses().front().lastValue());
  return primitive ? escape(primitive->opName().take_front(80)) : "call";
}

static std::string layerOf(const CNode &node) {
  StringRef scope = node.scope().value_or("");
  return scope.empty() ? "" : " of layer " + quote(scope);
}

/// An export names a graph after its whole Python path, and a node after its graph. The end is what
/// tells them apart.
static std::string shortName(const Value &value) {
  constexpr size_t longest = 48, kept = 24;
  StringRef name = value.name();
  if (name.size() <= longest)
    return quote(name);
  if (!value.graph() || !name.consume_front(value.graph()->name()) || name.size() > longest)
    name = name.take_back(kept).drop_while([](char c) { return (c & 0xC0) == 0x80; });
  return quote(("..." + name).str());
}

/// Places a node or a constant that has no name by the first named node that it leads to.
static std::string describeByUse(const Value &value) {
  const auto *node = dyn_cast<CNode>(&value);
  std::string what = node ? operatorOf(*node) + layerOf(*node) : "constant";
  // The model may be invalid, and have a cycle.
  constexpr unsigned farthest = 256;
  const Value *current = &value;
  for (unsigned step = 0; step < farthest && current->hasUses(); ++step) {
    const Use &use = *current->uses().begin();
    if (!use.user())
      return "the " + what + (step == 0 ? " that is" : " that feeds") + " the result of " +
             describe(use.graph());
    current = use.user();
    if (!current->name().empty())
      return "the " + what + " that feeds " + describe(*current);
  }
  return "an unnamed " + what + (node ? " in " + describe(*node->graph()) : "");
}

std::string describe(const Value &value) {
  if (value.name().empty() && isa<CNode, Constant>(value))
    return describeByUse(value);
  // Users type the names of weights and inputs.
  bool isTyped = isa<Weight>(value) || (isa<Parameter>(value) && value.graph()->isMain());
  std::string name = isTyped ? quote(value.name()) : shortName(value);
  if (const auto *parameter = dyn_cast<Parameter>(&value); parameter && value.name().empty())
    name = "number " + std::to_string(parameter->index() + 1);
  else if (value.name().empty())
    name = "without a name";
  switch (value.kind()) {
  case Value::Kind::CNode: {
    const auto &node = cast<CNode>(value);
    std::string place = "node " + name + " in " + describe(*node.graph());
    std::string layer = layerOf(node);
    return operatorOf(node) + (layer.empty() ? " " + place : layer + " (" + place + ")");
  }
  case Value::Kind::Parameter:
    return "parameter " + name + " of " + describe(*value.graph());
  case Value::Kind::Weight:
    return "weight " + name;
  case Value::Kind::Constant:
    return "constant " + name;
  case Value::Kind::Primitive:
    return "primitive " + quote(cast<Primitive>(value).opName());
  case Value::Kind::Graph:
    return "graph " + name;
  }
  llvm_unreachable("unknown kind of value");
}

void reportMisuse(const Value &where, const Twine &mistake) { throw Misuse(where, mistake); }

} // namespace anf
