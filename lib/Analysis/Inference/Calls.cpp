// Function values, and the choice of an instance for each call.
#include "Solver.h"

#include "anf/Analysis/CallSites.h"

#include "llvm/ADT/Hashing.h"

namespace anf::inference {

size_t InstanceKey::Hash::operator()(const InstanceKey &key) const {
  llvm::hash_code hash = llvm::hash_combine(key.graph, key.scope, key.region);
  for (const Fact &fact : key.signature)
    hash = llvm::hash_combine(hash, fact.hash());
  return hash;
}

Fact signatureOf(const Fact &fact) {
  return fact.mapLeaves(
      [](const Fact &leaf) { return leaf.type().isTensor() ? leaf.type().withoutRefKey() : leaf; });
}

MaybeFact joinAll(std::vector<Fact> facts) {
  // In pairs, since joining one at a time would copy a growing list of functions for each.
  for (size_t stride = 1; stride < facts.size(); stride *= 2)
    for (size_t index = 0; index + stride < facts.size(); index += 2 * stride)
      facts[index] = facts[index].join(std::exchange(facts[index + stride], {}));
  return facts.empty() ? MaybeFact() : facts.front();
}

/// Also tells apart the vectors of integers, which may be shapes.
static Fact finerSignatureOf(const Fact &fact) {
  return fact.mapLeaves(
      [](const Fact &leaf) { return leaf.elements().empty() ? signatureOf(leaf) : leaf; });
}

Fact Solver::mention(Instance &instance, const Use &use) {
  auto [entry, isNew] = ClosuresByOrigin.try_emplace({&instance, &use}, Closures.size());
  if (isNew) {
    Closures.push_back({use.get()});
    if (isa<Graph>(use.get())) {
      Mentions.push_back({&instance, &use});
      instance.mentions.push_back(Closures.back().mention = &Mentions.back());
    }
  }
  return Fact::function({2 * entry->second});
}

Instance *Solver::targetOf(const Instance &instance, const Use &use) const {
  const Mention *found = Closures[ClosuresByOrigin.lookup({&instance, &use})].mention;
  return found ? found->target : nullptr;
}

/// The arguments are not part of the result. A call reads them, so it follows their changes.
Fact Solver::bind(Place place, const CNode &partial, const Fact &function) {
  auto numArgs = static_cast<uint32_t>(passedArguments(partial).size());
  if (numArgs == 0)
    return function;
  std::vector<Fact::FunctionId> bound;
  if (mayBeUnknownFunction(function))
    bound.push_back(Fact::UnknownFunction);
  for (Fact::FunctionId id : function.functions()) {
    const ClosureInfo &inner = Closures[closureOf(id)];
    if (!inner.target)
      continue;
    // A loop may bind more at each turn. A graph could then not be called, but an operator could.
    const auto *graph = dyn_cast<Graph>(inner.target);
    if (inner.numBound + numArgs > (graph ? graph->numParameters() : 16)) {
      if (!graph)
        bound.push_back(Fact::UnknownFunction);
      continue;
    }
    auto [entry, isNew] = ClosuresByOrigin.try_emplace({&slotAt(place), &inner}, Closures.size());
    if (isNew)
      Closures.push_back({inner.target, inner.mention, closureOf(id), place.instance, &partial,
                          inner.numBound + numArgs});
    bound.push_back(2 * entry->second + isRuledOut(id));
  }
  return Fact::function(std::move(bound));
}

bool Solver::readBound(uint32_t closure, Place reader, SmallVectorImpl<Fact> &args) {
  args.resize(Closures[closure].numBound);
  for (const ClosureInfo *link = &Closures[closure]; link->partial; link = &Closures[link->inner]) {
    uint32_t index = Closures[link->inner].numBound;
    for (const Use &use : passedArguments(*link->partial)) {
      MaybeFact arg = read(*link->binder, use, reader);
      if (!arg)
        return false;
      args[index++] = std::move(*arg);
    }
  }
  return true;
}

bool Solver::mayAddSignature(const Graph &graph, const Instance &caller) {
  if (NumInstances.lookup(&graph) == 0)
    return true;
  // A graph can reach itself through its arguments, which the call graph does not show.
  unsigned searched = 0, depth = 0;
  for (const Instance *outer = &caller; outer && limits::InferredCallers.allows(++searched);
       outer = outer->creator)
    depth += outer->graph == &graph;
  if (!limits::InferredRecursion.allowsAnother(depth))
    return false;
  RanOutOfBudget |= Spent > TheModule.numNodes() && Spent - TheModule.numNodes() > Options.budget;
  return !RanOutOfBudget;
}

Instance &Solver::chooseInstance(Mention &mention, const Instance &caller) {
  Graph &graph = *cast<Graph>(mention.use->get());
  Instance &holder = *mention.holder;
  Instance *scope = scopeFor(holder, graph);
  auto start = [&](const Instance *region) -> Instance & {
    Instance &instance = addInstance(graph, scope);
    instance.region = region ? region : &instance;
    instance.creator = &caller;
    schedule(instance);
    return instance;
  };
  auto inRegion = [&](const Instance *region) -> Instance & {
    Instance *&instance = InstancesByKey[{&graph, scope, region, {}}];
    return *(instance ? instance : instance = &start(region));
  };
  // The entry is in no region, since no call may widen the model's inputs.
  if (holder.region && Cycles.inSameCycle(holder.graph, &graph))
    return inRegion(holder.region);

  Instance *earlier = mention.target;
  if (earlier && !earlier->key)
    return *earlier;
  InstanceKey key{&graph, scope, nullptr, {}};
  for (const Fact &arg : mention.args)
    key.signature.push_back(finerSignatureOf(arg));
  if (earlier)
    --earlier->numChoosers;
  auto found = InstancesByKey.find(key);
  if (found == InstancesByKey.end()) {
    // An instance that no one else needs is widened, so that a chain of calls is not made anew.
    Instance *instance = earlier;
    if (earlier && earlier->numChoosers == 0) {
      InstancesByKey.erase(InstancesByKey.find(*earlier->key));
    } else if (mayAddSignature(graph, caller)) {
      instance = &start(nullptr);
      if (Cycles.isRecursive(&graph))
        InstancesByKey[{&graph, scope, instance, {}}] = instance;
    } else {
      // One region takes all the rest. The entry's address is free to stand for it.
      return inRegion(&Instances.front());
    }
    found = InstancesByKey.emplace(std::move(key), instance).first;
    instance->key = &found->first;
  }
  ++found->second->numChoosers;
  return *found->second;
}

void Solver::forgetFunctions(Place place, MutableArrayRef<Fact> args) {
  for (Fact &arg : args) {
    if (!arg.holdsFunctions())
      continue;
    Escaping.emplace_back(place, arg);
    arg =
        arg.mapLeaves([](const Fact &leaf) { return leaf.holdsFunctions() ? leaf.type() : leaf; });
  }
}

void Solver::passArguments(Mention &mention, Place caller, MutableArrayRef<Fact> args) {
  if (mention.isCrowded)
    forgetFunctions(caller, args);
  const Graph &graph = *cast<Graph>(mention.use->get());
  for (auto [arg, parameter] : llvm::zip(args, graph.parameters()))
    if (!arg.type().isKnown() && Inputs != Change::Replaced)
      arg = arg.narrowedTo(parameter->type());
  if (mention.target) {
    for (auto [arg, earlier] : llvm::zip(args, mention.args))
      arg = earlier.join(arg);
    if (args.equals(mention.args))
      return;
  }
  mention.args = args.vec();
  Instance *target = &chooseInstance(mention, *caller.instance);
  // Each new closure has the target call all the earlier ones again.
  if (!limits::InferredClosures.allowsAnother(target->numWidenings) &&
      !std::exchange(mention.isCrowded, true)) {
    forgetFunctions(caller, args);
    mention.args = args.vec();
  }
  if (std::exchange(mention.target, target) != target) {
    wakeAll(mention.callers);
    wakeAll(mention.escapes);
  }
  bool widensFunctions = false;
  for (uint32_t index = 0; index < args.size(); ++index)
    widensFunctions |= widen({target, index}, args[index]) && args[index].holdsFunctions();
  target->numWidenings += widensFunctions;
}

MaybeFact Solver::call(Place place, const CNode &node, ArrayRef<Fact> operands, unsigned calleeAt) {
  const Fact &callee = operands[calleeAt];
  ArrayRef<Fact> given = operands.drop_front(calleeAt + 1);
  std::vector<Fact> results;
  auto include = [&](const MaybeFact &more) {
    if (more)
      results.push_back(*more);
  };
  if (mayBeUnknownFunction(callee)) {
    for (const Fact &arg : given)
      escape(place, arg);
    include(consultRecorded(place, node, operands, Fact()));
  }
  for (Fact::FunctionId id : callee.functions()) {
    const ClosureInfo &closure = Closures[closureOf(id)];
    SmallVector<Fact, 8> args;
    if (!closure.target || !readBound(closureOf(id), place, args))
      continue;
    llvm::append_range(args, given);
    if (!closure.mention) {
      if (MaybeFact value = isRuledOut(id)
                                ? std::nullopt
                                : applyAsValue(place, *cast<Primitive>(closure.target), args))
        include(consultRecorded(place, node, operands, *value));
      continue;
    }
    // Joining may bring together functions that the program never confuses.
    if (args.size() != cast<Graph>(closure.target)->numParameters())
      continue;
    Mention &mention = *closure.mention;
    passArguments(mention, place, args);
    if (isRuledOut(id))
      continue;
    if (addReader(mention.callers, place))
      place.instance->calls.push_back(&mention);
    Slot &returned = mention.target->slots.back();
    addReader(returned.readers, place);
    include(returned.fact);
  }
  return joinAll(std::move(results));
}

/// Code that we cannot see may call the functions in `fact`, and those that they return.
void Solver::escape(Place place, const Fact &fact) {
  std::vector<Fact::FunctionId> escaping;
  fact.collectFunctions(escaping);
  llvm::SmallDenseSet<uint32_t> done;
  while (!escaping.empty()) {
    uint32_t closure = closureOf(escaping.back());
    escaping.pop_back();
    Mention *mention = Closures[closure].mention;
    SmallVector<Fact, 8> args;
    if (!mention || !done.insert(closure).second || !readBound(closure, place, args))
      continue;
    args.resize(cast<Graph>(mention->use->get())->numParameters());
    passArguments(*mention, place, args);
    addReader(mention->escapes, place);
    Slot &returned = mention->target->slots.back();
    addReader(returned.readers, place);
    if (returned.fact)
      returned.fact->collectFunctions(escaping);
  }
}

bool Solver::sharesClosure(Instance &instance, const CNode &node) {
  if (node.primitive() || !isa<CNode, Parameter>(node.callee()))
    return false;
  MaybeFact callee = read(instance, node.operandUses()[0], std::nullopt);
  for (Fact::FunctionId id : callee ? callee->functions() : ArrayRef<Fact::FunctionId>()) {
    const Mention *mention = Closures[closureOf(id)].mention;
    if (!mention || mention->args.size() < node.numArgs())
      continue;
    ArrayRef<Fact> joined = ArrayRef<Fact>(mention->args).take_back(node.numArgs());
    for (auto [use, wide] : llvm::zip(passedArguments(node), joined)) {
      MaybeFact arg = read(instance, use, std::nullopt);
      if (arg && arg->type().isKnown() && signatureOf(*arg) != signatureOf(wide))
        return true;
    }
  }
  return false;
}

} // namespace anf::inference
