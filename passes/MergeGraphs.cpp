// merge-graphs: keep one of each set of graphs with equal bodies and equal types.
//   @f(x); @g(y), where @g is a copy of @f  =>  @f(x); @f(y)
// MindSpore infers a graph once, from the first call that it reaches, so graphs are merged only if
// every call would lead it to the same result.
#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/EqualGraphs.h"
#include "anf/Analysis/EqualLeaves.h"
#include "anf/Analysis/InferredValues.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Focus.h"

namespace anf {
namespace {

/// Whether the type is made of tensors of fixed shapes and of tokens.
bool isStaticData(const Type &type) {
  if (type.isSequence())
    return !type.hasDynamicLength() && llvm::all_of(type.elements(), isStaticData);
  return type.hasStaticShape() || type.isMonad();
}

bool mayServeAsShape(const Type &type) {
  if (type.isSequence())
    return llvm::any_of(type.elements(), mayServeAsShape);
  return !type.isMonad() &&
         !(type.isTensor() && (isFloat(type.dtype()) || type.dtype() == DType::Bool));
}

/// Whether a tensor whose value inference knows may decide a type, in the graph or in its callers.
bool typesMayRestOnValues(const Graph &graph) {
  return mayServeAsShape(graph.output()->type()) ||
         llvm::any_of(graph.nodes(), [](const CNode &node) {
           return node.builtin() == Builtin::None && !isStaticData(node.type());
         });
}

class GraphMerger {
public:
  explicit GraphMerger(Rewriter &rewriter)
      : TheRewriter(rewriter), Leaves(rewriter.analysis<EqualLeaves>()) {}

  bool run() {
    auto distinguish = [&](Graph &graph, std::vector<uint32_t> &key) {
      const char *reason = whyDistinct(graph, key);
      if (reason)
        (void)TheRewriter.decline(graph, reason);
      return !reason;
    };
    bool changed = false;
    for (const auto &equal : findEqualGraphs(TheRewriter.analyses(), distinguish)) {
      for (Graph *copy : llvm::drop_begin(equal)) {
        if (!TheRewriter.mayRewrite())
          return changed;
        TheRewriter.replaceUses(copy, equal.front());
        TheRewriter.applied(*copy, "graphs merged");
        changed = true;
      }
    }
    return changed;
  }

private:
  /// The constant or graph that every call passes for the parameter, as a number.
  std::optional<uint32_t> fixedArgument(Parameter &parameter) {
    const auto &sites = TheRewriter.analysis<CallSites>();
    const ParameterSlot &slot = sites.slotOf(&parameter);
    if (sites.groupOf(parameter.graph())->escapes() || slot.arguments.empty())
      return std::nullopt;
    auto [entry, isNew] = FixedArguments.try_emplace(&slot);
    uint32_t first = Leaves.numberOf(slot.arguments.front()->get());
    auto isFirst = [&](Use *use) {
      return isa<Constant, Graph>(use->get()) && Leaves.numberOf(use->get()) == first;
    };
    if (isNew && llvm::all_of(slot.arguments, isFirst))
      entry->second = first;
    return entry->second;
  }

  const char *whyDistinct(Graph &graph, std::vector<uint32_t> &key) {
    bool valuesMatter = typesMayRestOnValues(graph);
    for (Parameter *parameter : graph.parameters()) {
      Type type = parameter->type();
      if (type.isMonad() ||
          (isStaticData(type) &&
           !(valuesMatter && TheRewriter.analysis<InferredValues>().mayBeKnown(parameter))))
        continue;
      std::optional<uint32_t> argument = fixedArgument(*parameter);
      if (!argument)
        return "its calls may differ in a shape or a constant that inference goes by";
      key.insert(key.end(), {parameter->index(), *argument});
    }
    EffectAnalysis &effects = TheRewriter.effects();
    for (CNode &node : graph.nodes()) {
      if (effects.drawsItself(node))
        return "it holds a random operator, which has a generator of its own";
      if (node.primitive() && effects.ofNode(node).has(Effects::Unknown | Effects::Communicates))
        return "it holds a collective or an unknown operator";
    }
    return nullptr;
  }

  Rewriter &TheRewriter;
  EqualLeaves &Leaves;
  llvm::DenseMap<const ParameterSlot *, std::optional<uint32_t>> FixedArguments;
};

Error runMergeGraphs(PassContext &context) {
  Rewriter &rewriter = context.rewriter();
  if (!Focus::of(rewriter.analyses()).coversFunctions())
    return Error::success();
  repeatOnLiveCode(
      rewriter, [&] { return rewriter.module().numGraphs() > 2 && GraphMerger(rewriter).run(); });
  return Error::success();
}

} // namespace

void registerMergeGraphs(PassRegistry &registry) {
  registry.addFunction("merge-graphs", "Merge graphs that have equal bodies and equal types",
                       runMergeGraphs, PassInfo::Settles);
}

} // namespace anf
