// The worklist, and the ways in which one value's fact reaches another.
#include "Solver.h"

#include "anf/IR/Layout.h"

namespace anf::inference {

Solver::Solver(const Module &module, const InferenceOptions &options)
    : TheModule(module), Options(options), Cycles(module), Openness(module), Written(module),
      Nodes(module), NumInstances(module), Positions(module), IsLive(findLive(module)), Closures(1),
      Readers(1) {
  if (Openness.any())
    Nesting.emplace(module);
  for (Graph &graph : module.graphs()) {
    uint32_t position = 0;
    for (Parameter *parameter : graph.parameters())
      Positions[parameter] = position++;
    Nodes[&graph].reserve(graph.numNodes());
    for (CNode &node : graph.nodes()) {
      Positions[&node] = position++;
      Nodes[&graph].push_back(&node);
    }
  }
}

Instance &Solver::addInstance(Graph &graph, Instance *scope) {
  Instance &instance = Instances.emplace_back();
  instance.graph = &graph;
  instance.index = static_cast<uint32_t>(Instances.size() - 1);
  instance.slots.resize(graph.numParameters() + graph.numNodes() + 1);
  instance.cursor = graph.numParameters();
  instance.scope = scope;
  instance.skip = &instance;
  if (scope) {
    // The skips have the lengths of the digits of a skew binary number.
    Instance *next = scope->skip;
    bool doubles = scope->numScopes - next->numScopes == next->numScopes - next->skip->numScopes;
    instance.skip = doubles ? next->skip : scope;
    instance.numScopes = scope->numScopes + 1;
  }
  if (NumInstances[&graph]++ > 0)
    Spent += instance.slots.size();
  return instance;
}

Instance *Solver::enclosing(Instance &instance, const Graph &owner) const {
  Instance *found = &instance;
  while (found->graph != &owner) {
    assert(Nesting && found->scope && "a graph is used outside the one that it captures from");
    bool maySkip = Nesting->depth(found->skip->graph) >= Nesting->depth(&owner);
    found = maySkip ? found->skip : found->scope;
  }
  return found;
}

Instance *Solver::scopeFor(Instance &holder, const Graph &graph) const {
  if (!Nesting || !Openness.mayBeOpen(&graph))
    return nullptr;
  return enclosing(holder, *Nesting->parent(&graph));
}

void Solver::schedule(Instance &instance) {
  if (!std::exchange(instance.isOnStack, true))
    Stack.push_back(&instance);
}

void Solver::wake(Place place) {
  Instance &instance = *place.instance;
  if (place.position >= instance.cursor || std::exchange(slotAt(place).isQueued, true))
    return;
  instance.pending.push_back(place.position);
  std::push_heap(instance.pending.begin(), instance.pending.end(), std::greater());
  schedule(instance);
}

void Solver::wakeAll(ReaderList readers) {
  for (uint32_t link = readers.first; link != 0; link = Readers[link].second)
    wake(Readers[link].first);
}

bool Solver::addReader(ReaderList &readers, Place reader) {
  if (!Edges.insert({&readers, &slotAt(reader)}).second)
    return false;
  Readers.emplace_back(reader, readers.first);
  readers.first = static_cast<uint32_t>(Readers.size() - 1);
  return true;
}

bool Solver::widen(Place place, const Fact &fact) {
  Slot &slot = slotAt(place);
  Fact joined = slot.fact ? slot.fact->join(fact) : fact;
  if (slot.fact == joined)
    return false;
  slot.fact = std::move(joined);
  wakeAll(slot.readers);

  Instance &instance = *place.instance;
  const Graph &graph = *instance.graph;
  auto result = static_cast<uint32_t>(instance.slots.size() - 1);
  bool isParameter = place.position < graph.numParameters();
  bool hasInferredUsers =
      instance.cursor > (isParameter ? graph.numParameters() : place.position + 1);
  if (place.position == result || !hasInferredUsers)
    return true;
  const Value *value = isParameter ? static_cast<Value *>(graph.parameter(place.position))
                                   : nodesOf(graph)[place.position - graph.numParameters()];
  for (const Use &use : value->uses())
    if (&use.graph() == &graph)
      wake({&instance, use.user() ? Positions.lookup(use.user()) : result});
  return true;
}

/// What stays true of the value, though its tensors may be written in place.
Fact Solver::lasting(const Value &value, const Fact &fact) const {
  if (!Written.mayBeWritten(&value))
    return fact;
  return fact.mapLeaves(
      [](const Fact &leaf) { return leaf.type().isTensor() ? leaf.type() : leaf; });
}

/// `reader` is needed only if the use is not its own.
MaybeFact Solver::read(Instance &instance, const Use &use, std::optional<Place> reader) {
  const Value *value = use.get();
  if (isa<Graph, Primitive>(value))
    return mention(instance, use);
  if (isa<Constant, Weight>(value)) {
    auto [entry, isNew] = ModuleFacts.try_emplace(value);
    const auto *constant = dyn_cast<Constant>(value);
    if (isNew)
      entry->second = constant ? lasting(*value, Fact::of(constant->literal())) : value->type();
    return entry->second;
  }
  Slot &slot = enclosing(instance, *value->graph())->slots[Positions.lookup(value)];
  if (reader)
    addReader(slot.readers, *reader);
  return slot.fact;
}

void Solver::infer(Place place) {
  Instance &instance = *place.instance;
  const Graph &graph = *instance.graph;
  auto readOwn = [&](const Use &use) {
    return read(instance, use, use.isCapture() ? std::optional(place) : std::nullopt);
  };
  if (place.position + 1 == instance.slots.size()) {
    if (MaybeFact result = readOwn(graph.outputUse())) {
      if (instance.index == 0)
        escape(place, *result);
      widen(place, *result);
    }
    return;
  }

  const CNode &node = *nodesOf(graph)[place.position - graph.numParameters()];
  // A dead node never runs, so it can neither fail nor add to a signature.
  if (!IsLive.lookup(&node))
    return;
  SmallVector<Fact, 8> operands;
  for (const Use &use : node.operandUses()) {
    MaybeFact operand = operands.empty() && node.primitive() ? Fact() : readOwn(use);
    if (!operand)
      return;
    operands.push_back(std::move(*operand));
  }
  if (!Failures.empty())
    Failures.erase(&slotAt(place));
  MaybeFact result = inferNode(place, node, operands);
  // MindSpore's switch_layer has at most 1000 arms. Beyond that, a chain of choices would be
  // quadratic.
  if (result && !result->functions().empty() &&
      !(node.hasOneUse() && node.uses().begin()->isCallee()) &&
      !limits::InferredFunctions.allows(result->functions().size())) {
    escape(place, *result);
    result = Fact(result->type());
  }
  if (result)
    widen(place, lasting(node, *result));
}

void Solver::solve() {
  Graph &main = TheModule.main();
  Instance &entry = addInstance(main, nullptr);
  for (Parameter *parameter : main.parameters()) {
    Type type = parameter->type();
    if (unsigned index = parameter->index(); index < Options.inputs.size()) {
      const Type &given = Options.inputs[index];
      if (given.isKnown() && given != type) {
        Inputs = std::max(Inputs, fitsType(given, type) ? Change::Narrowed : Change::Replaced);
        ChangesElementTypes |= type.isTensor() && given.dtype() != type.dtype();
        type = given;
      }
    }
    widen({&entry, parameter->index()}, type);
  }

  schedule(entry);
  while (!Stack.empty()) {
    if (!Escaping.empty()) {
      auto [place, fact] = Escaping.pop_back_val();
      escape(place, fact);
      continue;
    }
    Instance &instance = *Stack.back();
    if (!instance.pending.empty()) {
      std::pop_heap(instance.pending.begin(), instance.pending.end(), std::greater());
      Place place{&instance, instance.pending.back()};
      instance.pending.pop_back();
      slotAt(place).isQueued = false;
      infer(place);
    } else if (instance.cursor < instance.slots.size()) {
      infer({&instance, instance.cursor++});
    } else {
      instance.isOnStack = false;
      Stack.pop_back();
    }
  }
}

/// In the order of their making, which starts with the entry.
static std::vector<Instance *> followEdges(std::deque<Instance> &instances,
                                           SmallVector<Mention *, 0> Instance::*edges) {
  std::vector<bool> isFound(instances.size());
  std::vector<Instance *> found = {&instances.front()};
  isFound[0] = true;
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Mention *mention : found[next]->*edges) {
      if (mention->target && !isFound[mention->target->index]) {
        isFound[mention->target->index] = true;
        found.push_back(mention->target);
      }
    }
  }
  found.clear();
  for (Instance &instance : instances)
    if (isFound[instance.index])
      found.push_back(&instance);
  return found;
}

std::vector<Instance *> Solver::reachableInstances() {
  return followEdges(Instances, &Instance::mentions);
}

Error Solver::takeFailure() {
  if (Failures.empty())
    return Error::success();
  for (const Instance *instance : followEdges(Instances, &Instance::calls))
    for (const CNode *node : nodesOf(*instance->graph))
      if (auto found = Failures.find(&instance->slots[Positions.lookup(node)]);
          found != Failures.end())
        return makeError(describe(*node) + ": " + found->second);
  return Error::success();
}

} // namespace anf::inference
