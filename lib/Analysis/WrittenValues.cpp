#include "anf/Analysis/WrittenValues.h"

#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Callees.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/DenseMap.h"

namespace anf {

namespace {

/// The ways that storage passes from value to value, as a graph whose vertices are the ids of
/// values, followed by hubs: one for each slot, one for each group's result, and one for all that
/// passes through calls that cannot be seen.
class StorageFlow {
public:
  StorageFlow(const Module &module, bool isSuspicious);
  /// The vertices that storage may reach if it also reaches one of `targets`.
  std::vector<bool> aliasesOf(ArrayRef<Value *> targets, bool unseenIsTarget) const;

private:
  using Edge = std::pair<uint32_t, uint32_t>;
  void addGroup(const CallGroup &group);
  void addNode(CNode &node, const CallSites &sites);
  void addOperator(CNode &node);
  void flow(const Value *from, uint32_t to) {
    if (from && isa<CNode, Parameter, Weight>(from))
      Edges.emplace_back(from->id(), to);
    else if (from && isa<Constant>(from))
      FromConstants.emplace_back(from->id(), to);
  }
  void spread(std::vector<bool> &reached, uint32_t Edge::*from, uint32_t Edge::*to) const;

  std::vector<Edge> Edges;
  std::vector<Edge> FromConstants;
  uint32_t Unseen;
  uint32_t NumVertices;
  bool IsSuspicious;
  llvm::DenseMap<const Primitive *, const OpInfo *> Infos;
};

} // namespace

StorageFlow::StorageFlow(const Module &module, bool isSuspicious)
    : Unseen(module.idLimit()), NumVertices(Unseen + 1), IsSuspicious(isSuspicious) {
  CallSites sites(module);
  for (const CallGroup &group : sites.groups())
    addGroup(group);
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      addNode(node, sites);
}

void StorageFlow::addGroup(const CallGroup &group) {
  // The model's caller is taken to pass distinct tensors, and to leave the result alone.
  Graph *first = group.graphs.front();
  bool isOpen = group.escapes() && (!first->isMain() || first->hasUses());
  for (const ParameterSlot &slot : group.slots) {
    uint32_t hub = isOpen ? Unseen : NumVertices++;
    for (Use *argument : slot.arguments)
      flow(argument->get(), hub);
    for (Parameter *parameter : slot.parameters)
      Edges.emplace_back(hub, parameter->id());
  }
  uint32_t result = isOpen ? Unseen : NumVertices++;
  for (Graph *graph : group.graphs)
    flow(graph->output(), result);
  for (CNode *call : group.calls)
    Edges.emplace_back(result, call->id());
}

void StorageFlow::addOperator(CNode &node) {
  auto [entry, isNew] = Infos.try_emplace(node.primitive());
  if (isNew)
    entry->second = findOp(node);
  const OpInfo *info = entry->second;
  for (Use &use : node.operandUses().drop_front()) {
    Value *arg = use.get();
    bool isViewed = !info || (use.operandNumber() == 1 &&
                              (info->has(OpInfo::MayAlias) || info->has(OpInfo::ReturnsTarget)));
    // The table does not say which operators hand on the elements of a sequence.
    bool mayBeSequence = arg->typeRecord() ? arg->typeRecord()->get().isSequence()
                                           : SequenceView::match(arg) ||
                                                 (IsSuspicious && isa<CNode, Parameter>(arg) &&
                                                  !LoadView::match(arg));
    if (isViewed || mayBeSequence)
      flow(arg, node.id());
  }
}

void StorageFlow::addNode(CNode &node, const CallSites &sites) {
  Builtin builtin = node.builtin();
  if (calledValue(node) || builtin == Builtin::Partial) {
    if (sites.groupOf(&node))
      return;
    for (Use &argument : passedArguments(node))
      flow(argument.get(), Unseen);
    Edges.emplace_back(Unseen, node.id());
  } else if (builtin == Builtin::None) {
    addOperator(node);
  } else if (SequenceView::match(&node)) {
    for (Value *element : node.args())
      flow(element, node.id());
  } else if (builtin == Builtin::Switch || builtin == Builtin::SwitchLayer) {
    for (Value *arm : node.args().drop_front())
      flow(arm, node.id());
  } else if (builtin != Builtin::UpdateState) {
    flow(node.arg(0), node.id());
  }
}

void StorageFlow::spread(std::vector<bool> &reached, uint32_t Edge::*from,
                         uint32_t Edge::*to) const {
  // The edges that leave each vertex, as a linked list of indices plus one.
  std::vector<uint32_t> first(NumVertices);
  std::vector<uint32_t> next(Edges.size());
  std::vector<uint32_t> pending;
  for (uint32_t index = 0; index < Edges.size(); ++index) {
    uint32_t source = Edges[index].*from;
    next[index] = std::exchange(first[source], index + 1);
    if (reached[source] && next[index] == 0)
      pending.push_back(source);
  }
  while (!pending.empty()) {
    uint32_t vertex = pending.back();
    pending.pop_back();
    for (uint32_t link = first[vertex]; link != 0; link = next[link - 1]) {
      uint32_t neighbour = Edges[link - 1].*to;
      if (!reached[neighbour])
        pending.push_back(neighbour);
      reached[neighbour] = true;
    }
  }
}

std::vector<bool> StorageFlow::aliasesOf(ArrayRef<Value *> targets, bool unseenIsTarget) const {
  std::vector<bool> reached(NumVertices);
  reached[Unseen] = unseenIsTarget;
  for (Value *target : targets)
    reached[target->id()] = true;
  spread(reached, &Edge::second, &Edge::first);
  // Many values are made of one constant, and share no storage through it.
  std::vector<uint32_t> constants;
  for (auto [constant, vertex] : FromConstants)
    if (reached[vertex])
      constants.push_back(constant);
  spread(reached, &Edge::first, &Edge::second);
  for (uint32_t constant : constants)
    reached[constant] = true;
  return reached;
}

static void appendWrittenOperands(const CNode &node, Effects effects,
                                  std::vector<Value *> &targets) {
  const OpInfo *info = findOp(node);
  bool isDescribed = info && !info->writtenOperands.empty();
  for (unsigned index = 0; index < node.numArgs(); ++index) {
    Value *arg = node.arg(index);
    // With no sign of a write, an unknown operator is suspected only of writing references.
    bool isTarget = isDescribed ? llvm::is_contained(info->writtenOperands, index)
                                : effects.has(Effects::Writes) || !LoadView::match(arg);
    if (isTarget && !isMonad(arg))
      targets.push_back(arg);
  }
}

WrittenValues::WrittenValues(const Module &module, Doubt doubt) {
  Effects writing = doubt == Doubt::Suspect ? Effects::Writes | Effects::Unknown : Effects::Writes;
  llvm::DenseMap<const Primitive *, Effects> ofPrimitives;
  bool isWriterPassed = false;
  for (Primitive *primitive : module.primitives())
    if (primitive->hasUses() &&
        (ofPrimitives[primitive] = primitiveEffects(*primitive)).has(writing))
      isWriterPassed |= llvm::any_of(primitive->uses(), [](Use &use) { return !use.isCallee(); });

  Any = isWriterPassed;
  std::vector<Value *> targets;
  for (Graph &graph : module.graphs()) {
    for (CNode &node : graph.nodes()) {
      Primitive *primitive = node.primitive();
      Effects effects =
          primitive ? operatorEffects(node, ofPrimitives.lookup(primitive)) : Effects();
      if (effects.has(writing)) {
        Any = true;
        appendWrittenOperands(node, effects, targets);
      }
    }
  }
  if (!Any)
    return;
  Written = StorageFlow(module, doubt == Doubt::Suspect).aliasesOf(targets, isWriterPassed);
  Written.resize(module.idLimit());
}

} // namespace anf
