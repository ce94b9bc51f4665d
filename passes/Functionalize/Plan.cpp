// Walks the graphs without editing them until the aliasing at every boundary is true of all calls.
// A walk waits at a call until its callees have settled, so a long caller is not walked for each.
#include "Plan.h"

#include "Forms.h"
#include "GraphWalk.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/MindSpore/GraphFlags.h"

namespace anf::pure {

SmallVector<unsigned> Boundary::returnedParameters() const {
  SmallVector<unsigned> returned;
  for (unsigned port = 0; port < result.firstPort; ++port)
    if (entry->ports[port].leader == port && exit->ports[port].isWritten)
      returned.push_back(port);
  return returned;
}

const char *Plan::whyKept(Storage storage) const {
  if (Memory.isVisibleOutside(storage))
    return "it may write a weight or an input, or a tensor that an unknown callee is given";
  return Kept.lookup(storage);
}

std::optional<Storage> Plan::promotedAmong(ArrayRef<Storage> storages) {
  if (storages.empty())
    return std::nullopt;
  if (llvm::all_of(storages, [&](Storage storage) { return isPromoted(storage); }))
    return storages.front();
  for (Storage storage : storages)
    if (isPromoted(storage))
      keep(storage, "its tensor travels with one that stays in place");
  return std::nullopt;
}

Boundary *Plan::boundaryOf(const Value &graphOrCall) {
  auto found = Boundaries.find(Sites.groupOf(&graphOrCall));
  return found == Boundaries.end() ? nullptr : &found->second;
}

/// `values` are the parameters of one slot, or the calls of one group.
void Plan::addPart(Boundary &boundary, Boundary::Part &part, ArrayRef<const Value *> values) {
  part.firstPort = boundary.leaves.size();
  for (const Value *value : values) {
    if (!part.type.isKnown())
      part.type = value->type();
    part.hasPorts |=
        llvm::any_of(Memory.storageOf(value), [&](Storage storage) { return isPromoted(storage); });
  }
  if (!part.hasPorts)
    return;
  size_t numElements = hasElements(part.type) ? part.type.elements().size() : 1;
  for (unsigned index = 0; index < numElements; ++index) {
    SmallVector<Storage> storages;
    for (const Value *value : values)
      llvm::append_range(storages, hasElements(part.type) ? Memory.storageOf(value, index)
                                                          : Memory.storageOf(value));
    std::optional<Storage> storage = promotedAmong(storages);
    SmallVector<Type> pending{hasElements(part.type) ? part.type.elements()[index] : part.type};
    while (!pending.empty()) {
      Type type = pending.pop_back_val();
      if (hasElements(type))
        llvm::append_range(pending, llvm::reverse(type.elements()));
      else
        boundary.leaves.push_back(
            {type.withoutRefKey(), type.isScalar() || type.isMonad() ? std::nullopt : storage});
    }
  }
}

void Plan::findBoundaries() {
  Boundaries.clear();
  for (const CallGroup &group : Sites.groups()) {
    Boundary boundary;
    for (const ParameterSlot &slot : group.slots)
      addPart(boundary, boundary.parameters.emplace_back(),
              SmallVector<const Value *>(slot.parameters.begin(), slot.parameters.end()));
    addPart(boundary, boundary.result,
            SmallVector<const Value *>(group.calls.begin(), group.calls.end()));
    if (boundary.leaves.empty())
      continue;
    // A graph that captures a call would not learn that its result has changed shape.
    auto isOdd = [](CNode *call) {
      return call->primitive() || isSealed(*call->graph()) ||
             llvm::any_of(call->uses(), std::mem_fn(&Use::isCapture));
    };
    if (!group.escapes() && group.partials.empty() && llvm::none_of(group.calls, isOdd) &&
        llvm::none_of(llvm::make_pointee_range(group.graphs), isSealed)) {
      Boundaries[&group] = std::move(boundary);
      continue;
    }
    for (const Boundary::Leaf &leaf : boundary.leaves)
      if (leaf.storage)
        keep(*leaf.storage, "its tensor passes through a graph that must keep its signature");
  }
}

void Plan::findGraphs() {
  GraphMap<bool> matters(TheModule);
  for (const Value *value : Memory.writtenValues()) {
    for (Storage storage : Memory.storageOf(value)) {
      if (!value->graph())
        keep(storage, "it writes a constant that cannot be copied");
      else if (isSealed(*value->graph()) ||
               llvm::any_of(value->uses(), std::mem_fn(&Use::isCapture)))
        keep(storage, "its tensor is used in a fused kernel, or is captured");
      else if (isPromoted(storage))
        matters[value->graph()] = true;
    }
  }
  for (const auto &[group, boundary] : Boundaries) {
    for (Graph *graph : group->graphs)
      matters[graph] = true;
    for (CNode *call : group->calls)
      matters[call->graph()] = true;
  }
  Graphs.clear();
  CallGraph calls(TheModule);
  for (Graph *graph : calls.topDown())
    if (matters[graph])
      Graphs[graph] = Order.of(*graph);
}

void Plan::solve() {
  std::vector<std::optional<GraphWalk>> walks(Graphs.size());
  std::set<size_t> pending;
  auto indexOf = [&](Graph *graph) { return Graphs.find(graph) - Graphs.begin(); };
  auto restart = [&](Graph *graph) {
    walks[indexOf(graph)].reset();
    pending.insert(indexOf(graph));
  };
  for (Graph *graph : llvm::make_first_range(Graphs))
    if (!boundaryOf(*graph))
      restart(graph);

  // Each change makes a boundary less exact, so this bounds only very tangled models.
  auto stepsLeft = static_cast<int64_t>(limits::PlanSteps.most + 64 * TheModule.numNodes());
  while (!pending.empty() && stepsLeft > 0) {
    size_t index = pending.extract(std::prev(pending.end())).value();
    Graph *graph = Graphs.begin()[index].first;
    if (!walks[index])
      walks[index].emplace(*this, *graph, nullptr);
    GraphWalk::Stop stop = walks[index]->resume(stepsLeft);
    if (!stop.changed)
      continue;
    if (stop.call) {
      pending.insert(index);
      llvm::for_each(Sites.groupOf(stop.call)->graphs, restart);
      continue;
    }
    for (CNode *call : Sites.groupOf(graph)->calls) {
      const std::optional<GraphWalk> &caller = walks[indexOf(call->graph())];
      if (caller && caller->hasPassed(*call))
        restart(call->graph());
      else if (caller)
        pending.insert(indexOf(call->graph()));
    }
  }
  if (pending.empty() && llvm::all_of(walks, [](auto &walk) { return walk && walk->hasEnded(); }))
    return;
  if (stepsLeft <= 0)
    limits::PlanSteps.reach();
  for (const Value *value : Memory.writtenValues())
    for (Storage storage : Memory.storageOf(value))
      keep(storage, "a graph never returns, or the calls are too tangled to follow");
}

Plan::Plan(Module &module)
    : TheModule(module), Memory(module, MemoryAnalysis::Doubt::None), Order(module, Memory),
      Sites(module) {
  for (CNode *writer : Memory.writers())
    if (std::optional<ops::PureForm> form = formOfWrite(*writer))
      WriteForms[writer] = std::move(*form);
  for (const Value *value : Memory.writtenValues())
    if (const auto *view = dyn_cast<CNode>(value); view && appliesView(*view))
      if (auto forms = ops::pureFormsOfView(*view, view->arg(0)->type()))
        ViewForms[view] = std::move(*forms);
  // One set of storage seldom bears on another, so the second or third round keeps no more.
  for (size_t numKept = SIZE_MAX; std::exchange(numKept, Kept.size()) != Kept.size();) {
    findBoundaries();
    findGraphs();
    if (numKept == Kept.size())
      solve();
  }
}

size_t Plan::apply(Rewriter &rewriter) {
  size_t numWrites = 0;
  for (auto &[graph, nodes] : Graphs) {
    for (CNode *node : nodes)
      node->moveTo(*graph, nullptr);
    GraphWalk walk(*this, *graph, &rewriter);
    int64_t stepsLeft = INT64_MAX;
    walk.resume(stepsLeft);
    assert(walk.hasEnded() && "the plan was not complete");
    numWrites += walk.numWrites();
  }
  return numWrites;
}

} // namespace anf::pure
