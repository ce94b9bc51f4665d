// The faults in operands, constants, weights, effects and draws.
#include "Edits.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Operator.h"
#include "anf/Ops/Options.h"
#include "anf/Rewrite/Cloner.h"

namespace anf {

template <void (*Find)(CNode &, Edits &)>
static bool seedAtNode(Module &module, std::mt19937_64 &random) {
  return makeOneEdit(module, random, Find);
}

static bool isData(const Value *value) {
  return value->type().isTensor() || value->type().isScalar();
}

static void swapArgs(CNode &node, unsigned first, unsigned second, Edits &edits) {
  if (node.arg(first) != node.arg(second))
    edits.emplace_back([&node, first, second] {
      Value *moved = node.arg(first);
      node.setArg(first, node.arg(second));
      node.setArg(second, moved);
    });
}

static void swapOperands(CNode &node, Edits &edits) {
  const OpInfo *info = findOp(node);
  if (node.builtin() == Builtin::Switch || (info && info->has(OpInfo::Commutative)))
    return;
  for (unsigned second = 0; second < node.numArgs(); ++second)
    for (unsigned first = 0; first < second; ++first)
      if (isData(node.arg(first)) && node.arg(first)->type() == node.arg(second)->type())
        swapArgs(node, first, second, edits);
}

static void swapArms(CNode &node, Edits &edits) {
  std::optional<ChoiceView> choice = ChoiceView::match(&node);
  if (choice && choice->isSwitch())
    swapArgs(node, 1, 2, edits);
  for (unsigned arm = 1; choice && !choice->isSwitch() && arm < choice->arms().size(); ++arm)
    swapArgs(*cast<CNode>(node.arg(1)), arm - 1, arm, edits);
}

static void captureWrongValue(CNode &node, Edits &edits) {
  for (Use &use : node.operandUses()) {
    Value *captured = use.get();
    if (!use.isCapture() || !isData(captured))
      continue;
    auto offer = [&](Value *other) {
      if (other != captured && other->type() == captured->type())
        edits.emplace_back([&use, other] { use.set(other); });
    };
    llvm::for_each(captured->graph()->parameters(), offer);
    if (auto *last = dyn_cast<CNode>(captured))
      for (CNode *earlier = last; earlier; earlier = earlier->previous())
        offer(earlier);
  }
}

/// A value of the same type that is a little different.
static std::optional<Literal> nudge(const Literal &literal) {
  if (std::optional<bool> flag = literal.asBool())
    return Literal::boolean(!*flag);
  if (std::optional<int64_t> integer = literal.asInteger())
    return Literal::integer(*integer + 1, literal.dtype());
  if (std::optional<double> real = literal.asFloat())
    return Literal::real(*real + 0.25, literal.dtype());
  const Tensor *tensor = literal.asTensor();
  if (!tensor || tensor->numElements() == 0)
    return std::nullopt;
  std::vector<double> values = readDoubles(*tensor);
  values.back() = tensor->dtype() == DType::Bool
                      ? 1 - values.back()
                      : values.back() + (isFloat(tensor->dtype()) ? 0.25 : 1);
  return Literal::tensor(tensorOfDoubles(tensor->dtype(), tensor->shape(), values));
}

/// In either of its forms.
static void changeAttribute(CNode &node, Edits &edits) {
  const OpInfo *info = findOp(node);
  for (const OptionInfo &option :
       info ? ArrayRef<OptionInfo>(info->options) : ArrayRef<OptionInfo>())
    if (std::optional<Literal> value = readOption(node, option.name))
      if (std::optional<Literal> other = nudge(*value))
        edits.emplace_back(
            [&node, &option, other] { llvm::cantFail(setOption(node, option.name, *other)); });
}

static void changeConstant(CNode &node, Edits &edits) {
  for (Use &use : node.operandUses())
    if (const Literal *literal = literalOf(use.get()); literal && literal->asTensor())
      if (std::optional<Literal> other = nudge(*literal))
        edits.emplace_back([&use, other] { use.set(use.graph().module().constant(*other)); });
}

static void changeWeight(CNode &node, Edits &edits) {
  for (Use &use : node.operandUses()) {
    auto *weight = dyn_cast<Weight>(use.get());
    if (!weight)
      continue;
    edits.emplace_back([weight] {
      weight->setData(*nudge(Literal::tensor(llvm::cantFail(weight->data())))->asTensor());
    });
    for (Weight *other : node.module().weights())
      if (other != weight && other->type().withoutRefKey() == weight->type().withoutRefKey())
        edits.emplace_back([&use, other] { use.set(other); });
  }
}

static void dropAssign(CNode &node, Edits &edits) {
  if (startsWith(node.opName(), "Assign"))
    edits.emplace_back([&node] { node.replaceAllUsesWith(tokenOf(node)); });
}

static void moveLoadPastStore(CNode &node, Edits &edits) {
  if (node.builtin() != Builtin::Load)
    return;
  bool isEarlier = true;
  for (CNode &other : node.graph()->nodes()) {
    isEarlier &= &other != &node;
    std::optional<UpdateStateView> update = UpdateStateView::match(&other);
    if (!update || !isWrite(update->attached()[0]))
      continue;
    if (isEarlier)
      edits.emplace_back([&node, update] { node.setArg(1, update->state()); });
    else
      edits.emplace_back([&node, &other] {
        detach(node);
        node.setArg(1, &other);
      });
  }
}

static void dropOrder(CNode &node, Edits &edits) {
  if (!hasEffect(&node, Effects::Writes | Effects::IO) || isa<Constant>(tokenOf(node)))
    return;
  edits.emplace_back([&node] {
    bool isIO = hasEffect(&node, Effects::IO);
    node.setArg(node.numArgs() - 1,
                node.module().constant(isIO ? Literal::ioMonad() : Literal::uMonad()));
  });
}

static void mergeDraws(CNode &node, Edits &edits) {
  if (!hasEffect(&node, Effects::Random))
    return;
  for (CNode *other = node.previous(); other; other = other->previous())
    if (hasEffect(other, Effects::Random) && other->type() == node.type())
      edits.emplace_back([&node, other] { node.replaceAllUsesWith(other); });
}

/// Gives one of a graph's several users a copy of it, as inlining would.
static void copySeededOperator(CNode &node, Edits &edits) {
  auto isSeed = [&](StringRef name) {
    std::optional<Literal> seed = readOption(node, name);
    return seed && seed->isSet();
  };
  Graph &graph = *node.graph();
  if (!hasEffect(&node, Effects::Random) || !(isSeed("seed") || isSeed("Seed0")) ||
      graph.hasOneUse())
    return;
  for (Use &use : graph.uses())
    edits.emplace_back([&graph, &use] {
      AnalysisCache analyses(graph.module());
      Rewriter rewriter(analyses);
      use.set(cloneGraph(rewriter, graph));
    });
}

ArrayRef<Fault> allFaults() {
  static constexpr Fault faults[] = {
      {"swapped operands", seedAtNode<swapOperands>},
      {"swapped arms", seedAtNode<swapArms>},
      {"wrong capture", seedAtNode<captureWrongValue>},
      {"changed attribute", seedAtNode<changeAttribute>},
      {"changed constant", seedAtNode<changeConstant>},
      {"changed weight", seedAtNode<changeWeight>},
      {"dropped Assign", seedAtNode<dropAssign>},
      {"Load past a store", seedAtNode<moveLoadPastStore>},
      {"dropped order", seedAtNode<dropOrder>},
      {"merged draws", seedAtNode<mergeDraws>},
      {"copied seeded draw", seedAtNode<copySeededOperator>},
  };
  static const std::vector<Fault> all = [] {
    std::vector<Fault> joined(std::begin(faults), std::end(faults));
    llvm::append_range(joined, writeFaults());
    return joined;
  }();
  return all;
}

} // namespace anf
