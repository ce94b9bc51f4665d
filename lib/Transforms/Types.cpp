#include "anf/Transforms/Types.h"

#include "anf/IR/Layout.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

/// Whether the node only builds or picks a function from its operands.
static bool buildsClosure(const Value *value, const ShapeInference &inferred) {
  const auto *node = dyn_cast<CNode>(value);
  if (!node || node->builtin() == Builtin::None || node->builtin() == Builtin::Call)
    return false;
  std::optional<Fact> fact = inferred.factOf(node);
  return fact && fact->holdsFunctions();
}

/// The nodes that build what `call` calls, operands first. Empty if they are many, or if no other
/// node uses them.
static SmallVector<CNode *> sharedClosureOf(CNode &call, const ShapeInference &inferred) {
  SmallVector<CNode *> nodes;
  llvm::SmallPtrSet<Value *, 8> seen;
  SmallVector<std::pair<CNode *, unsigned>> path;
  auto enter = [&](Value *value) {
    if (buildsClosure(value, inferred) && seen.insert(value).second)
      path.emplace_back(cast<CNode>(value), 0);
  };
  enter(call.callee());
  while (!path.empty() && limits::CopiedClosure.allows(seen.size())) {
    auto &[node, next] = path.back();
    if (next < node->numArgs())
      enter(node->arg(next++));
    else
      nodes.push_back(path.pop_back_val().first);
  }
  auto isUsedElsewhere = [&](const CNode *node) {
    return llvm::any_of(node->uses(), [&](const Use &use) {
      return &use != call.operandUses().data() && !seen.contains(use.user());
    });
  };
  auto namesGraph = [](const CNode *node) {
    return llvm::any_of(node->args(), [](const Value *arg) { return isa<Graph>(arg); });
  };
  if (!path.empty() || llvm::none_of(nodes, isUsedElsewhere) || llvm::none_of(nodes, namesGraph))
    nodes.clear();
  return nodes;
}

/// A Partial names one graph, so each call that needs another copy of that graph needs a Partial
/// of its own. Returns whether it made any.
static bool separateClosures(Rewriter &rewriter, const ShapeInference &inferred) {
  // The facts are of the module as it was, so all is found before anything changes.
  SmallVector<std::pair<CNode *, SmallVector<CNode *>>, 0> plans;
  for (CNode *call : inferred.sharedCalls())
    if (SmallVector<CNode *> nodes = sharedClosureOf(*call, inferred); !nodes.empty())
      plans.emplace_back(call, std::move(nodes));

  InsertionGuard guard(rewriter);
  for (auto &[call, nodes] : plans) {
    if (!rewriter.mayRewrite())
      break;
    llvm::SmallDenseMap<Value *, Value *> copies;
    for (CNode *original : nodes) {
      CNode *copy = copyNode(*original, *call->graph(), call);
      for (Use &use : copy->operandUses())
        if (Value *operand = copies.lookup(use.get()))
          use.set(operand);
      copies[original] = copy;
    }
    call->setCallee(copies[call->callee()]);
    rewriter.applied(*call, "closures copied");
  }
  return !plans.empty();
}

/// The parameters and then the nodes, as `GraphVersion::facts` lists them.
static std::vector<Value *> valuesOf(const Graph &graph) {
  std::vector<Value *> values(graph.parameters().begin(), graph.parameters().end());
  for (CNode &node : graph.nodes())
    values.push_back(&node);
  return values;
}

/// Gives each version a graph of its own. A graph's first version keeps the original.
static std::vector<Graph *> separateVersions(Rewriter &rewriter, ArrayRef<GraphVersion> versions) {
  std::vector<Graph *> graphs;
  std::vector<std::vector<Value *>> values;
  GraphMap<bool> isTaken(rewriter.module());
  ValueMap<uint32_t> positions(rewriter.module());
  for (const GraphVersion &version : versions) {
    bool isCopy = std::exchange(isTaken[version.graph], true);
    graphs.push_back(isCopy ? cloneGraphAlone(rewriter, *version.graph) : version.graph);
    values.push_back(valuesOf(*graphs.back()));
    if (isCopy)
      rewriter.count("graphs copied");
    for (uint32_t position = 0; position < values.back().size(); ++position)
      positions[values.back()[position]] = position;
  }
  for (auto [version, graph] : llvm::zip(versions, graphs)) {
    auto link = version.links.begin();
    graph->forEachUse([&](Use &use) {
      if (linksGraphs(use))
        use.set(isa<Graph>(use.get()) ? graphs[*link++] : values[*link++][positions[use.get()]]);
    });
  }
  return graphs;
}

/// MindSpore binds a parameter to the weight whose key it records, so a key must not be wrong.
static bool saysTheSame(const Type &recorded, const Type &inferred) {
  return recorded == inferred || (fitsType(recorded, inferred) && fitsType(inferred, recorded) &&
                                  (!recorded.refKey() || recorded.refKey() == inferred.refKey()));
}

static void recordTypes(Rewriter &rewriter, const ShapeInference &inferred,
                        const InferenceOptions &options) {
  Module &module = rewriter.module();
  uint64_t revision = module.revision();
  std::vector<Graph *> graphs;
  if (inferred.needsCopies())
    graphs = separateVersions(rewriter, inferred.versions());

  uint64_t numChanged = 0;
  auto update = [&](Value &value, const Type &type) {
    if (!saysTheSame(value.type(), type)) {
      value.setType(type);
      ++numChanged;
    }
  };
  for (auto [parameter, given] : llvm::zip(module.main().parameters(), options.inputs))
    if (given.isKnown())
      update(*parameter, given);
  for (size_t index = 0; index < inferred.versions().size(); ++index) {
    const GraphVersion &version = inferred.versions()[index];
    Graph &graph = graphs.empty() ? *version.graph : *graphs[index];
    for (auto [value, fact] : llvm::zip(valuesOf(graph), version.facts))
      if (fact && !(graph.isMain() && isa<Parameter>(value)))
        update(*value, inferred.typeOf(*fact));
    if (const std::optional<Fact> &result = version.facts.back())
      if (Type type = inferred.typeOf(*result); !saysTheSame(graph.resultType(), type))
        graph.setResultType(type);
  }
  if (numChanged != 0)
    rewriter.count("types changed", numChanged);
  if (module.revision() != revision)
    rewriter.applied(module.main(), "sweeps that changed types");
}

/// Each node gets a remark, and each operator one warning.
static void reportDoubts(Rewriter &rewriter, const ShapeInference &inferred) {
  llvm::MapVector<std::pair<StringRef, unsigned>, SmallVector<CNode *, 1>> byOperator;
  for (auto [node, keepsType] : inferred.doubts()) {
    byOperator[{node->opName(), keepsType}].push_back(node);
    (void)rewriter.decline(*node, "there is no shape rule for it");
  }
  for (const auto &[kind, nodes] : byOperator) {
    std::string others =
        nodes.size() > 1 ? " and " + std::to_string(nodes.size() - 1) + " more" : "";
    rewriter.reachedLimit("has no rule for " + (kind.first.empty() ? "a call" : quote(kind.first)) +
                          " at " + describe(*nodes.front()) + others +
                          (kind.second ? ", whose recorded type may be less exact than it could be"
                                       : ", whose shape is unknown"));
  }
  for (CNode *call : inferred.sharedCalls())
    (void)rewriter.decline(*call, "its closure is also called with another signature");
  for (const GraphVersion &version : inferred.versions())
    if (version.joinsSignatures)
      (void)rewriter.decline(*version.graph, "it serves several signatures, but may not be copied");
  if (inferred.ranOutOfBudget())
    rewriter.reachedLimit("ran out of budget, so some graphs serve several signatures");
}

/// Two arguments that were one function may now be different copies of it.
static bool copiesMayTellCallsApart(const ShapeInference &inferred) {
  auto takesFunction = [](const GraphVersion &version) {
    return llvm::any_of(
        llvm::make_range(version.facts.begin(),
                         version.facts.begin() + version.graph->numParameters()),
        [](const std::optional<Fact> &fact) { return fact && fact->holdsFunctions(); });
  };
  return inferred.needsCopies() && !inferred.ranOutOfBudget() &&
         llvm::any_of(inferred.versions(), takesFunction);
}

Error inferShapes(Rewriter &rewriter, const InferenceOptions &options) {
  Module &module = rewriter.module();
  rewriter.sortMarkedGraphs();
  // Separating closures may make shapes exact that then tell more calls apart.
  bool hasRecorded = false;
  for (unsigned round = 1;; ++round) {
    ANF_TRY(inferred, ShapeInference::run(module, options));
    uint64_t revision = module.revision();
    bool separated = options.separatesSignatures && round <= limits::InferenceRounds.most &&
                     separateClosures(rewriter, inferred);
    // Dead code would be left naming the wrong copies.
    if (separated || inferred.needsCopies())
      removeDeadCode(rewriter);
    if (!rewriter.mayRewrite())
      return Error::success();
    if (module.revision() != revision)
      continue;
    if (!std::exchange(hasRecorded, true))
      reportDoubts(rewriter, inferred);
    recordTypes(rewriter, inferred, options);
    if (!copiesMayTellCallsApart(inferred) || !limits::InferenceRounds.allows(round))
      return Error::success();
  }
}

static Type withoutKeys(const Type &type, const llvm::StringSet<> &keys) {
  if (std::optional<StringRef> key = type.refKey(); key && keys.contains(*key))
    return type.withoutRefKey();
  if (!type.isSequence())
    return type;
  std::vector<Type> elements;
  for (const Type &element : type.elements())
    elements.push_back(withoutKeys(element, keys));
  if (type.hasDynamicLength())
    return Type::dynamicSequence(type.kind(), elements, withoutKeys(type.dynamicItem(), keys));
  return type.kind() == Type::Kind::List ? Type::list(elements) : Type::tuple(elements);
}

void forgetRefKeys(Module &module, const llvm::StringSet<> &keys) {
  llvm::DenseMap<const TypeRecord *, const TypeRecord *> updated{{nullptr, nullptr}};
  auto update = [&](const TypeRecord *record) {
    auto [entry, isNew] = updated.try_emplace(record, record);
    if (isNew)
      if (Type type = withoutKeys(record->get(), keys); type != record->get())
        entry->second = module.record(type);
    return entry->second;
  };
  for (Graph &graph : module.graphs()) {
    graph.setResultTypeRecord(update(graph.resultTypeRecord()));
    for (Parameter *parameter : graph.parameters())
      parameter->setTypeRecord(update(parameter->typeRecord()));
    for (CNode &node : graph.nodes())
      node.setTypeRecord(update(node.typeRecord()));
  }
}

} // namespace anf
