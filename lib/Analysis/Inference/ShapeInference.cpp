// Runs the solver, and gathers what it found.
#include "Solver.h"

#include "llvm/ADT/SetVector.h"

namespace anf {

Expected<ShapeInference> ShapeInference::run(const Module &module,
                                             const InferenceOptions &options) {
  using namespace inference;
  Solver solver(module, options);
  solver.solve();
  ANF_CHECK(solver.takeFailure());

  ShapeInference result;
  std::vector<Instance *> instances = solver.reachableInstances();
  ValueMap<bool> isShared(module), isDoubted(module);
  for (Instance *instance : instances) {
    for (CNode *node : solver.nodesOf(*instance->graph)) {
      const Slot &slot = instance->slots[solver.positions().lookup(node)];
      if (slot.fact && solver.sharesClosure(*instance, *node) &&
          !std::exchange(isShared[node], true))
        result.SharedCalls.push_back(node);
      if (slot.doubt != Slot::Doubt::None && !std::exchange(isDoubted[node], true))
        result.Doubts.push_back({node, slot.doubt == Slot::Doubt::KeptType});
    }
  }
  result.Versions = makeVersions(solver, instances, options.separatesSignatures);
  for (unsigned index = 0; index < result.Versions.size(); ++index) {
    SmallVector<unsigned, 1> &versions = result.VersionsOf[result.Versions[index].graph];
    result.NeedsCopies |= !versions.empty();
    versions.push_back(index);
  }
  for (const ClosureInfo &closure : solver.closures())
    result.Targets.push_back(closure.target);
  result.Positions = solver.positions();
  result.RanOutOfBudget = solver.ranOutOfBudget();
  return result;
}

std::optional<Fact> ShapeInference::factOf(const Value *value) const {
  if (const auto *constant = dyn_cast<Constant>(value))
    return Fact::of(constant->literal());
  if (!isa<CNode, Parameter>(value))
    return Fact(value->type());
  std::vector<Fact> facts;
  for (unsigned index : VersionsOf.lookup(value->graph()))
    if (const std::optional<Fact> &fact = Versions[index].facts[Positions.lookup(value)])
      facts.push_back(*fact);
  return inference::joinAll(std::move(facts));
}

Type ShapeInference::typeOf(const Fact &fact) const {
  if (fact.holdsFunctions() && fact.hasLength()) {
    std::vector<Type> elements;
    for (const Fact &element : fact.elements())
      elements.push_back(typeOf(element));
    return fact.type().kind() == Type::Kind::List ? Type::list(std::move(elements))
                                                  : Type::tuple(std::move(elements));
  }
  if (!fact.type().isFunction())
    return fact.type();
  llvm::SmallSetVector<const Value *, 4> graphs;
  for (Fact::FunctionId id : fact.functions()) {
    const Value *target = Targets[inference::closureOf(id)];
    if (target && isa<Graph>(target) && target->hasExactName())
      graphs.insert(target);
  }
  std::vector<Closure> closures;
  for (const Value *graph : graphs)
    closures.push_back({Closure::Kind::Graph, graph->name().str()});
  return Type::function(std::move(closures));
}

} // namespace anf
