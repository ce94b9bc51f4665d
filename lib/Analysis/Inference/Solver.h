// Finds the least fixed point of the facts about a module's values.
//
// A graph is inferred in one instance for each signature. A value starts with no fact, and its
// fact only ever widens, so each changes a bounded number of times.
#ifndef ANF_LIB_ANALYSIS_INFERENCE_SOLVER_H
#define ANF_LIB_ANALYSIS_INFERENCE_SOLVER_H

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/Analysis/ShapeInference.h"
#include "anf/IR/Dominators.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <deque>
#include <unordered_map>

namespace anf::inference {

using MaybeFact = std::optional<Fact>;
struct Instance;
struct Mention;

/// A parameter, a node or the result, in one instance.
struct Place {
  Instance *instance;
  uint32_t position;
};

/// The head of a list, in `Solver::Readers`, of the places to infer again after a change.
struct ReaderList {
  uint32_t first = 0;
};

struct Slot {
  enum class Doubt : uint8_t { None, KeptType, LostType };
  MaybeFact fact;
  /// Those that the value's uses within its graph do not show.
  ReaderList readers;
  bool isQueued = false;
  Doubt doubt = Doubt::None;
};

/// What selects an instance: a signature, or else a region in which calls are joined.
struct InstanceKey {
  const Graph *graph;
  const Instance *scope;
  const Instance *region;
  std::vector<Fact> signature;

  bool operator==(const InstanceKey &) const = default;
  struct Hash {
    size_t operator()(const InstanceKey &key) const;
  };
};

struct Instance {
  Graph *graph = nullptr;
  uint32_t index = 0;
  /// For a graph with captures, the instance of its dominator.
  Instance *scope = nullptr;
  /// An outer scope, chosen so that any is found in a logarithmic number of steps.
  Instance *skip = nullptr;
  uint32_t numScopes = 0;
  /// Where its cycle was entered. Within a region, a graph has one instance.
  const Instance *region = nullptr;
  /// The one whose call made it.
  const Instance *creator = nullptr;
  /// Its signature, if it was chosen by one, and the number of mentions that it was chosen for.
  const InstanceKey *key = nullptr;
  uint32_t numChoosers = 0;
  /// How many calls have widened a parameter that holds functions.
  uint32_t numWidenings = 0;

  /// The parameters, the nodes and the result.
  std::vector<Slot> slots;
  /// The first position not yet inferred, and a heap of earlier ones to infer again.
  uint32_t cursor = 0;
  std::vector<uint32_t> pending;
  bool isOnStack = false;

  SmallVector<Mention *, 0> mentions;
  /// What it calls, other than through an arm that a constant condition rules out.
  SmallVector<Mention *, 0> calls;
};

/// A use of a graph in one instance. It names one copy of the graph, so all the calls that it
/// leads to share an instance.
struct Mention {
  Instance *holder;
  const Use *use;
  /// Joined over those calls.
  std::vector<Fact> args = {};
  Instance *target = nullptr;
  ReaderList callers = {};
  /// The places that hand it to unknown code.
  ReaderList escapes = {};
  /// Its target has too many closures to follow, so those passed here count as escaping.
  bool isCrowded = false;
};

/// A graph or a primitive, or a Partial of another closure.
struct ClosureInfo {
  const Value *target = nullptr;
  Mention *mention = nullptr;
  uint32_t inner = 0;
  Instance *binder = nullptr;
  const CNode *partial = nullptr;
  uint32_t numBound = 0;
};

// A function's id is twice the index of its closure, plus one in an arm that is never taken.
inline uint32_t closureOf(Fact::FunctionId id) { return id / 2; }
inline bool isRuledOut(Fact::FunctionId id) { return id % 2 != 0; }

inline bool mayBeUnknownFunction(const Fact &fact) {
  return !fact.type().isFunction() || llvm::is_contained(fact.functions(), Fact::UnknownFunction);
}

/// What callers must agree on: types without the keys of weights, and the values of scalars, which
/// MindSpore builds into a graph.
Fact signatureOf(const Fact &fact);

/// None if there are no facts.
MaybeFact joinAll(std::vector<Fact> facts);

class Solver {
public:
  Solver(const Module &module, const InferenceOptions &options);

  void solve();
  /// The first failure in an instance that may run.
  Error takeFailure();
  bool ranOutOfBudget() const { return RanOutOfBudget; }

  /// The instances that the main graph's mentions lead to, in the order of their making.
  std::vector<Instance *> reachableInstances();
  ArrayRef<CNode *> nodesOf(const Graph &graph) const { return Nodes.lookup(&graph); }
  const ValueMap<uint32_t> &positions() const { return Positions; }
  const std::deque<ClosureInfo> &closures() const { return Closures; }
  /// Null if the graph that the use names is never called.
  Instance *targetOf(const Instance &instance, const Use &use) const;
  /// Whether the node calls a closure that has a wider signature than it would give it.
  bool sharesClosure(Instance &instance, const CNode &node);

  /// The instance of `owner`, which is the graph of `instance` or is captured from by it.
  Instance *enclosing(Instance &instance, const Graph &owner) const;
  /// The scope that `graph` has where `holder` names it.
  Instance *scopeFor(Instance &holder, const Graph &graph) const;
  /// An instance with no facts, which is not on the worklist.
  Instance &addInstance(Graph &graph, Instance *scope);

private:
  /// How the inputs differ from what is recorded, or a node's operands do.
  enum class Change : uint8_t { None, Narrowed, Replaced };

  // Solver.cpp
  void schedule(Instance &instance);
  void wake(Place place);
  void wakeAll(ReaderList readers);
  /// False if `reader` was on the list already.
  bool addReader(ReaderList &readers, Place reader);
  /// Whether the fact changed.
  bool widen(Place place, const Fact &fact);
  MaybeFact read(Instance &instance, const Use &use, std::optional<Place> reader);
  Fact lasting(const Value &value, const Fact &fact) const;
  void infer(Place place);

  // Calls.cpp
  Fact mention(Instance &instance, const Use &use);
  Fact bind(Place place, const CNode &partial, const Fact &function);
  MaybeFact call(Place place, const CNode &node, ArrayRef<Fact> operands, unsigned calleeAt);
  bool readBound(uint32_t closure, Place reader, SmallVectorImpl<Fact> &args);
  void passArguments(Mention &mention, Place caller, MutableArrayRef<Fact> args);
  void forgetFunctions(Place place, MutableArrayRef<Fact> args);
  Instance &chooseInstance(Mention &mention, const Instance &caller);
  bool mayAddSignature(const Graph &graph, const Instance &caller);
  void escape(Place place, const Fact &fact);

  // Operators.cpp
  MaybeFact inferNode(Place place, const CNode &node, ArrayRef<Fact> operands);
  Expected<Fact> applyPrimitive(Place place, const CNode &node, ArrayRef<Fact> args);
  MaybeFact applyAsValue(Place place, const Primitive &primitive, ArrayRef<Fact> args);
  MaybeFact unlessFailed(Place place, Expected<Fact> result);
  Change compareWithRecorded(const CNode &node, ArrayRef<Fact> operands) const;
  Fact consultRecorded(Place place, const CNode &node, ArrayRef<Fact> operands, const Fact &result);

  static Slot &slotAt(Place place) { return place.instance->slots[place.position]; }

  const Module &TheModule;
  const InferenceOptions &Options;
  CallGraph Cycles;
  Captures Openness;
  MemoryAnalysis Written;
  std::optional<Dominators> Nesting;
  GraphMap<std::vector<CNode *>> Nodes;
  GraphMap<uint32_t> NumInstances;
  ValueMap<uint32_t> Positions;
  ValueMap<bool> IsLive;

  std::deque<Instance> Instances;
  std::deque<Mention> Mentions;
  std::deque<ClosureInfo> Closures;
  std::unordered_map<InstanceKey, Instance *, InstanceKey::Hash> InstancesByKey;
  /// The index of a closure, by the instance and the use, or the slot and the inner closure.
  llvm::DenseMap<std::pair<const void *, const void *>, uint32_t> ClosuresByOrigin;
  llvm::DenseMap<const Value *, Fact> ModuleFacts;
  llvm::DenseMap<const Primitive *, const OpInfo *> Operators;
  llvm::DenseMap<const Slot *, std::string> Failures;

  /// The newest instance is inferred first, so a callee is done before its caller goes on.
  std::vector<Instance *> Stack;
  /// Waiting for `escape`, which would otherwise recurse.
  SmallVector<std::pair<Place, Fact>, 0> Escaping;
  std::vector<std::pair<Place, uint32_t>> Readers;
  llvm::DenseSet<std::pair<const void *, const Slot *>> Edges;
  /// Holds a node for each primitive that is called as a value.
  std::unique_ptr<Module> StandIns;

  uint64_t Spent = 0;
  Change Inputs = Change::None;
  bool ChangesElementTypes = false;
  bool RanOutOfBudget = false;
};

/// Groups the instances that one copy of a graph can serve.
std::vector<GraphVersion> makeVersions(Solver &solver, ArrayRef<Instance *> instances,
                                       bool separatesSignatures);

} // namespace anf::inference

#endif // ANF_LIB_ANALYSIS_INFERENCE_SOLVER_H
