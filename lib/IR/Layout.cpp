#include "anf/IR/Layout.h"

#include "NamedValues.h"
#include "anf/IR/Views.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

namespace anf {

/// Splits `name.7` into `name` and 7. The serial is 0 if there is none.
static std::pair<StringRef, uint32_t> splitSerial(StringRef name) {
  size_t digits = name.size();
  while (digits > 0 && llvm::isDigit(name[digits - 1]))
    --digits;
  uint32_t serial = 0;
  if (digits == 0 || name[digits - 1] != '.' || name.drop_front(digits).getAsInteger(10, serial))
    return {name, 0};
  return {name.take_front(digits - 1), serial};
}

static StringRef defaultStem(const Value *value) {
  if (const auto *primitive = dyn_cast<Primitive>(value))
    return primitive->opName();
  if (const auto *node = dyn_cast<CNode>(value))
    return node->primitive() ? node->opName() : "call";
  return isa<Graph>(value) ? "graph" : isa<Constant>(value) ? "const" : "arg";
}

void UniqueNames::generateAll() {
  // A serial that no exact name ends in makes any stem unique, so names need not be hashed.
  llvm::DenseSet<uint64_t> taken;
  std::vector<const Value *> unnamed;
  forEachNamedValue(TheModule, [&](const Value *value) {
    if (!value->hasExactName())
      unnamed.push_back(value);
    else if (uint32_t serial = splitSerial(value->name()).second)
      taken.insert(serial);
  });

  Names = ValueMap<StringRef>(TheModule);
  llvm::SmallString<128> name;
  uint64_t serial = 0;
  for (const Value *value : unnamed) {
    do
      ++serial;
    while (taken.contains(serial));
    StringRef stem = splitSerial(value->name()).first;
    if (stem.empty())
      stem = defaultStem(value);
    name.clear();
    // MindSpore's habit is `graph:name`, and the text form abbreviates it.
    if (value->graph() && !stem.contains(':'))
      name.append({(*this)(value->graph()), ":"});
    name.append({stem, ".", llvm::utostr(serial)});
    Names[value] = name.str().copy(Storage);
  }
}

StringRef UniqueNames::generated(const Value *value) {
  if (!std::exchange(Generated, true))
    generateAll();
  return Names.lookup(value);
}

std::vector<Graph *> graphsInFileOrder(const Module &module) {
  std::vector<Graph *> order;
  GraphMap<bool> placed(module);
  SmallVector<Graph *> pending;
  for (Graph &root : module.graphs()) {
    pending.push_back(&root);
    while (!pending.empty()) {
      Graph *graph = pending.back();
      size_t waiting = pending.size();
      if (!placed[graph] && !graph->isMain())
        graph->forEachUse([&](Use &use) {
          if (use.isCapture() && !placed[use.get()->graph()])
            pending.push_back(use.get()->graph());
        });
      if (pending.size() > waiting)
        continue;
      pending.pop_back();
      if (!std::exchange(placed[graph], true))
        order.push_back(graph);
    }
  }
  return order;
}

/// The type of a function value as its definition shows it, in the form that MindSpore 2.10
/// exports: a Partial is described by its graph. Unknown if the definition does not show it.
Type FunctionTypes::derive(Value *value, unsigned depth) {
  if (isa<Graph>(value))
    return Type::function({{Closure::Kind::Graph, Names(value).str()}});
  auto *node = dyn_cast<CNode>(value);
  if (!node || node->builtin() == Builtin::None || !limits::ClosureType.allows(depth))
    return {};
  if (const std::optional<Type> &known = Derived.lookup(node))
    return *known;

  Type type;
  if (auto partial = PartialView::match(node)) {
    type = derive(partial->target(), depth + 1);
  } else if (auto depend = DependView::match(node)) {
    type = derive(depend->value(), depth + 1);
  } else if (auto choice = ChoiceView::match(node)) {
    std::vector<Closure> closures;
    llvm::SmallDenseSet<StringRef> seen;
    SmallVector<Type> arms;
    for (Value *arm : choice->arms()) {
      arms.push_back(derive(arm, depth + 1));
      for (const Closure &closure : arms.back().closures())
        if (seen.insert(closure.name).second)
          closures.push_back(closure);
    }
    if (llvm::all_of(arms, [](const Type &arm) { return arm.isFunction(); }))
      type = Type::function(std::move(closures));
  } else if (auto sequence = SequenceView::match(node)) {
    std::vector<Type> elements;
    for (Value *element : sequence->elements()) {
      Type recorded = element->type();
      elements.push_back(recorded.holdsFunction() ? derive(element, depth + 1) : recorded);
    }
    if (llvm::all_of(elements, [](const Type &element) { return element.isKnown(); }))
      type = sequence->isList() ? Type::list(elements) : Type::tuple(elements);
  }
  return Derived[node].emplace(std::move(type));
}

/// Whether every function in the type is a graph that still exists. A stale graph name does no
/// harm, since MindSpore infers function types again; a stale Partial name aborts the load.
bool FunctionTypes::namesOnlyGraphs(const Type &type) {
  if (GraphNames.empty())
    for (Graph &graph : TheModule.graphs())
      GraphNames.insert(Names(&graph));
  auto isGraph = [&](const Closure &closure) {
    return closure.kind == Closure::Kind::Graph && GraphNames.contains(closure.name);
  };
  return llvm::all_of(type.closures(), isGraph) &&
         llvm::all_of(type.elements(), [&](const Type &item) { return namesOnlyGraphs(item); });
}

std::optional<Type> FunctionTypes::correct(Value *value, const Type &recorded) {
  // The legacy dialect says only that a value is a function.
  if (TheModule.info().isLegacy() && recorded == Type::function())
    return std::nullopt;
  Type derived = derive(value, 0);
  if (derived.isKnown())
    return derived == recorded ? std::nullopt : std::optional(derived);
  return namesOnlyGraphs(recorded) ? std::nullopt : std::optional(Type());
}

} // namespace anf
