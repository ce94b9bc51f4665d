#include "Selection.h"

#include "anf/Support/Escape.h"

namespace anf::dot {

StringRef localName(const Value &value, UniqueNames &names) {
  StringRef rest = names(&value);
  return rest.consume_front(names(value.graph())) && rest.consume_front(":") ? rest : names(&value);
}

/// Drops what the text form puts around a name.
static StringRef withoutSigil(StringRef name, StringRef sigil) {
  name.consume_front(sigil);
  return name.size() > 1 && name.front() == '"' && name.back() == '"'
             ? name.drop_front().drop_back()
             : name;
}

/// The one candidate that has this name. The error suggests the closest.
static Expected<Value *> findByName(StringRef kind, StringRef wanted, ArrayRef<Value *> candidates,
                                    UniqueNames &names) {
  auto shortName = [&](Value *value) {
    return value->graph() ? localName(*value, names) : names(value);
  };
  SmallVector<Value *> found;
  for (Value *value : candidates) {
    if (names(value) == wanted)
      return value;
    if (shortName(value) == wanted)
      found.push_back(value);
  }
  if (found.size() == 1)
    return found.front();
  if (!found.empty())
    return makeError(Twine(found.size()) + " graphs have a " + kind + " called " + quote(wanted) +
                     "; give its graph too, as in " + quote(names(found.front())));

  // MindSpore's names are long, so a part of one is the likeliest mistake.
  constexpr unsigned mostEdits = 2;
  auto similar = llvm::find_if(
      candidates, [&](Value *value) { return shortName(value).contains_insensitive(wanted); });
  if (similar == candidates.end())
    similar = llvm::find_if(candidates, [&](Value *value) {
      unsigned edits = shortName(value).edit_distance(wanted, true, mostEdits);
      return edits <= mostEdits && edits < wanted.size();
    });
  return makeError(
      "there is no " + kind + " called " + quote(wanted) +
      (similar == candidates.end() ? "" : "; did you mean " + quote(names(*similar)) + "?"));
}

Expected<Selection> Selection::make(const Module &module, UniqueNames &names,
                                    const DotOptions &options) {
  Selection selection;
  if (!options.graph.empty()) {
    SmallVector<Value *> graphs(llvm::make_pointer_range(module.graphs()));
    ANF_TRY(graph, findByName("graph", withoutSigil(options.graph, "@"), graphs, names));
    selection.OnlyGraph = cast<Graph>(graph);
  }
  if (options.node.empty())
    return selection;

  SmallVector<Value *> candidates;
  for (Graph &graph : module.graphs()) {
    if (!selection.shows(&graph))
      continue;
    llvm::append_range(candidates, graph.parameters());
    if (graph.isMain())
      llvm::append_range(candidates, module.weights());
    llvm::append_range(candidates, llvm::make_pointer_range(graph.nodes()));
  }
  ANF_TRY(node, findByName("node", withoutSigil(options.node, "%"), candidates, names));
  selection.Focus = node;
  selection.markNeighbours(options.radius);
  return selection;
}

void Selection::markNeighbours(unsigned radius) {
  std::vector<Value *> frontier;
  auto reach = [&](Value *value) {
    if (!value || !value->graph() || std::exchange(Near[value], true))
      return;
    Near[value->graph()] = true;
    frontier.push_back(value);
  };
  reach(Focus);
  for (unsigned distance = 0; distance < radius && !frontier.empty(); ++distance) {
    for (Value *value : std::exchange(frontier, {})) {
      if (auto *node = dyn_cast<CNode>(value))
        llvm::for_each(node->operands(), reach);
      for (Use &use : value->uses())
        reach(use.user());
    }
  }
}

bool Selection::shows(const Value *value) const {
  if (Focus)
    return Near.lookup(value);
  return !OnlyGraph || value == OnlyGraph || value->graph() == OnlyGraph;
}

} // namespace anf::dot
