// Merges the instances of a graph that one copy of it can serve.
//
// Any merge is sound, since the facts are joined, provided that the instances that they name and
// capture from are merged too. Keys only choose merges that lose nothing.
#include "Solver.h"

namespace anf::inference {

namespace {

class VersionMaker {
public:
  VersionMaker(Solver &solver, ArrayRef<Instance *> instances)
      : Solved(solver), Members(instances.vec()), Entries(instances.back()->index + 1) {}

  void mergeEqual(bool separatesSignatures);
  std::vector<GraphVersion> finish();

private:
  struct Entry {
    /// Null for the one that stands for its class, which is the oldest.
    Instance *leader = nullptr;
    /// For each use that names a graph, its instance or null; filled in at the first merge.
    std::vector<Instance *> targets;
    /// Equal for instances with the same types of parameters; from 1.
    uint32_t signature = 0;
    unsigned version = 0;
  };

  Entry &entryOf(const Instance *instance) { return Entries[instance->index]; }
  Instance *leaderOf(Instance *instance);
  std::vector<Instance *> &targetsOf(Instance *instance);
  void merge(Instance *a, Instance *b);
  Fact withoutIdentities(const Fact &fact, bool bySignature);
  InstanceKey keyOf(Instance *instance);
  void link(std::vector<GraphVersion> &versions, std::vector<Instance *> &leaders);

  Solver &Solved;
  std::vector<Instance *> Members;
  /// By the index of the instance. A deque, as references must outlast its growth.
  std::deque<Entry> Entries;
};

} // namespace

Instance *VersionMaker::leaderOf(Instance *instance) {
  Instance *leader = instance;
  while (leader && entryOf(leader).leader)
    leader = entryOf(leader).leader;
  while (instance != leader)
    instance = std::exchange(entryOf(instance).leader, leader);
  return leader;
}

std::vector<Instance *> &VersionMaker::targetsOf(Instance *instance) {
  std::vector<Instance *> &targets = entryOf(instance).targets;
  if (targets.empty())
    instance->graph->forEachUse([&](const Use &use) {
      if (isa<Graph>(use.get()))
        targets.push_back(Solved.targetOf(*instance, use));
    });
  return targets;
}

void VersionMaker::merge(Instance *a, Instance *b) {
  SmallVector<std::pair<Instance *, Instance *>> pending = {{a, b}};
  while (!pending.empty()) {
    Instance *kept = leaderOf(pending.back().first);
    Instance *other = leaderOf(pending.pop_back_val().second);
    if (kept == other)
      continue;
    if (kept->index > other->index)
      std::swap(kept, other);
    entryOf(other).leader = kept;
    pending.emplace_back(kept->scope, other->scope);
    for (auto [own, theirs] : llvm::zip(targetsOf(kept), targetsOf(other))) {
      if (own && theirs)
        pending.emplace_back(own, theirs);
      else if (theirs)
        own = theirs;
    }
  }
}

/// Renumbers the functions, so that closures made in different places can be equal.
Fact VersionMaker::withoutIdentities(const Fact &fact, bool bySignature) {
  return signatureOf(fact).mapLeaves([&](const Fact &leaf) {
    if (!leaf.holdsFunctions())
      return leaf;
    std::vector<Fact::FunctionId> ids;
    for (Fact::FunctionId id : leaf.functions()) {
      const ClosureInfo &closure = Solved.closures()[closureOf(id)];
      const Instance *called = bySignature && closure.mention ? closure.mention->target : nullptr;
      if (called && called->index < Entries.size())
        ids.push_back(2 * entryOf(called).signature + 1);
      else if (closure.target)
        ids.push_back(2 * closure.target->id());
    }
    return Fact::function(std::move(ids));
  });
}

InstanceKey VersionMaker::keyOf(Instance *instance) {
  InstanceKey key{instance->graph, leaderOf(instance->scope), nullptr, {}};
  auto addSignature = [&](const Instance *of) {
    key.signature.push_back(Fact::function({of ? entryOf(of).signature : 0}));
  };
  addSignature(instance);
  llvm::for_each(targetsOf(instance), addSignature);
  for (const Slot &slot : instance->slots) {
    Fact fact = slot.fact.value_or(Fact());
    key.signature.push_back(fact.holdsFunctions() ? withoutIdentities(fact, true)
                                                  : signatureOf(fact.type()));
  }
  return key;
}

/// Each random operator has a generator of its own, so a copy would change the draws.
static bool holdsRandomOperator(const Graph &graph) {
  return llvm::any_of(graph.nodes(), [](const CNode &node) {
    return node.primitive() && operatorEffects(node).has(Effects::Random);
  });
}

void VersionMaker::mergeEqual(bool separatesSignatures) {
  GraphMap<uint32_t> counts;
  for (const Instance *instance : Members)
    ++counts[instance->graph];
  std::unordered_map<InstanceKey, Instance *, InstanceKey::Hash> firsts;
  for (Instance *instance : Members) {
    entryOf(instance).signature = instance->index + 1;
    if (counts[instance->graph] == 1)
      continue;
    InstanceKey key{instance->graph, nullptr, nullptr, {}};
    for (unsigned index = 0; index < instance->graph->numParameters(); ++index)
      key.signature.push_back(
          withoutIdentities(instance->slots[index].fact.value_or(Fact()), false));
    entryOf(instance).signature = firsts.emplace(std::move(key), instance).first->second->index + 1;
  }

  firsts.clear();
  for (Instance *instance : Members) {
    if (counts[instance->graph] == 1 || leaderOf(instance) != instance)
      continue;
    bool mayCopy = separatesSignatures && !holdsRandomOperator(*instance->graph);
    InstanceKey key = mayCopy ? keyOf(instance) : InstanceKey{instance->graph};
    merge(firsts.emplace(std::move(key), instance).first->second, instance);
  }
}

/// A graph that is named and never called takes any version with the right scope, or a blank one.
void VersionMaker::link(std::vector<GraphVersion> &versions, std::vector<Instance *> &leaders) {
  llvm::DenseMap<std::pair<const Graph *, const Instance *>, Instance *> inScope;
  for (Instance *leader : leaders)
    inScope.try_emplace({leader->graph, leaderOf(leader->scope)}, leader);
  auto anyInstance = [&](Instance &holder, Graph &graph) {
    Instance *scope = leaderOf(Solved.scopeFor(holder, graph));
    Instance *&found = inScope[{&graph, scope}];
    if (!found) {
      found = &Solved.addInstance(graph, scope);
      Entries.resize(found->index + 1);
      entryOf(found).version = static_cast<unsigned>(versions.size());
      versions.push_back({&graph, std::vector<MaybeFact>(found->slots.size())});
      leaders.push_back(found);
    }
    return found;
  };

  for (size_t index = 0; index < leaders.size(); ++index) {
    Instance &leader = *leaders[index];
    auto nextTarget = targetsOf(&leader).begin();
    leader.graph->forEachUse([&](const Use &use) {
      if (!linksGraphs(use))
        return;
      auto *named = dyn_cast<Graph>(use.get());
      Instance *linked = named ? *nextTarget++ : Solved.enclosing(leader, *use.get()->graph());
      if (!linked)
        linked = anyInstance(leader, *named);
      versions[index].links.push_back(entryOf(leaderOf(linked)).version);
    });
  }
}

static MaybeFact joinedAt(ArrayRef<const Instance *> instances, size_t position) {
  if (instances.size() == 1)
    return instances.front()->slots[position].fact;
  std::vector<Fact> facts;
  for (const Instance *instance : instances)
    if (const MaybeFact &fact = instance->slots[position].fact)
      facts.push_back(*fact);
  return joinAll(std::move(facts));
}

std::vector<GraphVersion> VersionMaker::finish() {
  std::vector<GraphVersion> versions;
  std::vector<Instance *> leaders;
  std::vector<SmallVector<const Instance *, 1>> merged;
  GraphMap<bool> hasVersion;
  bool needsCopies = false;
  for (Instance *instance : Members) {
    Instance *leader = leaderOf(instance);
    if (leader == instance) {
      entryOf(leader).version = static_cast<unsigned>(versions.size());
      versions.push_back({leader->graph, std::vector<MaybeFact>(leader->slots.size())});
      leaders.push_back(leader);
      merged.emplace_back();
      needsCopies |= std::exchange(hasVersion[leader->graph], true);
    }
    GraphVersion &version = versions[entryOf(leader).version];
    version.joinsSignatures |= entryOf(instance).signature != entryOf(leader).signature;
    merged[entryOf(leader).version].push_back(instance);
  }
  for (auto [version, instances] : llvm::zip(versions, merged))
    for (size_t position = 0; position < version.facts.size(); ++position)
      version.facts[position] = joinedAt(instances, position);
  if (needsCopies)
    link(versions, leaders);
  return versions;
}

std::vector<GraphVersion> makeVersions(Solver &solver, ArrayRef<Instance *> instances,
                                       bool separatesSignatures) {
  VersionMaker maker(solver, instances);
  maker.mergeEqual(separatesSignatures);
  return maker.finish();
}

} // namespace anf::inference
