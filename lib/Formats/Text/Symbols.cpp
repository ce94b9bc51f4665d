#include "Symbols.h"

#include "anf/IR/Layout.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/SetVector.h"

namespace anf::text {

Symbol Symbols::take(char sigil, Graph *scope, const char *what) {
  Symbol symbol{Tokens.peek().text, {}, scope};
  if (Tokens.atName(sigil))
    symbol.parts = Tokens.takeName();
  else
    Tokens.expected(what);
  return symbol;
}

StringRef Symbols::exactName(const Symbol &symbol) {
  if (!startsWith(symbol.token, "%") || !symbol.scope)
    return symbol.parts.name;
  StringRef prefix = symbol.parts.qualifier.value_or(symbol.scope->name());
  if (prefix.empty())
    return symbol.parts.name;
  return Scratch.assign(prefix).append(":").append(symbol.parts.name);
}

StringRef Symbols::savedName(const Symbol &symbol) { return TheModule.save(exactName(symbol)); }

void Symbols::add(StringRef name, const Symbol &symbol, Value *value) {
  const char *place = symbol.token.data();
  if (name.empty())
    Tokens.fail(place, "a name cannot be empty");
  else if (!Table.try_emplace(llvm::CachedHashStringRef(name), Definition{value, place}).second)
    Tokens.fail(place, quote(symbol.token) + " is defined twice");
}

void Symbols::define(const Symbol &symbol, Value *value) {
  value->setExactName(savedName(symbol));
  add(value->name(), symbol, value);
}

void Symbols::alias(const Symbol &symbol, Value *value) { add(savedName(symbol), symbol, value); }

static bool suitsSigil(const Value *value, char sigil) {
  switch (sigil) {
  case '@':
    return isa<Graph>(value);
  case '#':
    return isa<Primitive>(value);
  case '$':
    return isa<Constant>(value);
  default:
    return !isa<Graph, Primitive>(value);
  }
}

Value *Symbols::find(const Symbol &symbol) {
  Value *value = Table.lookup(llvm::CachedHashStringRef(exactName(symbol))).value;
  return value && suitsSigil(value, symbol.token.front()) ? value : nullptr;
}

Value *Symbols::findCaptured(const Symbol &symbol) {
  if (symbol.token.front() != '%' || symbol.parts.qualifier)
    return nullptr;
  auto note = [&](Value *value) {
    StringRef name = value->name();
    if (!name.consume_front(value->graph()->name()) || !name.consume_front(":"))
      return;
    auto &[first, second] = ByLocalName[name];
    if (!second)
      (first ? second : first) = value;
  };
  if (ByLocalName.empty()) {
    llvm::for_each(TheModule.weights(), note);
    for (Graph &graph : TheModule.graphs()) {
      llvm::for_each(graph.parameters(), note);
      for (CNode &node : graph.nodes())
        note(&node);
    }
  }
  auto [first, second] = ByLocalName.lookup(symbol.parts.name);
  if (second)
    Tokens.fail(symbol.token.data(), quote(symbol.token) + " is defined in both " +
                                         describe(*first->graph()) + " and " +
                                         describe(*second->graph()) + "; write %graph::name");
  return first;
}

void Symbols::resolve() {
  llvm::SetVector<Graph *> unsorted;
  for (auto &[symbol, use] : Deferred) {
    Value *value = find(symbol);
    if (!value)
      value = findCaptured(symbol);
    if (!value)
      Tokens.fail(symbol.token.data(), quote(symbol.token) + " is not defined");
    if (Tokens.failed())
      return;
    use->set(value);
    if (value->graph() == symbol.scope)
      unsorted.insert(symbol.scope);
  }
  for (Graph *graph : unsorted)
    if (CNode *circular = graph->sortNodes()) {
      StringRef name = circular->hasExactName() ? circular->name() : graph->name();
      return Tokens.fail(Table.lookup(llvm::CachedHashStringRef(name)).place,
                         describe(*circular) + " depends on itself");
    }
}

} // namespace anf::text
