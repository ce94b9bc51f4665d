// Takes the accesses in the order of the schedule, notes each pair that must stay in that order,
// and then asks two graphs of dependencies about them all: the model's, and the part that is
// obeyed.
#include "Hazards.h"

#include "Analysis/Memory/Order.h"
#include "anf/Analysis/Callees.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/SetVector.h"

namespace anf::mindspore {

using memory::Moment;
using memory::Order;
using Storage = MemoryAnalysis::Storage;

bool readsAheadOfToken(const CNode &node) {
  return startsWith(node.opName(), "Inplace") && node.opName() != "InplaceCopy";
}

bool isNeverStored(const CNode &writer) {
  auto mayHold = [](const Use &use) {
    return use.user() && (UpdateStateView::match(use.user()) || SequenceView::match(use.user()));
  };
  return readsAheadOfToken(writer) && isMonad(writer.args().back()) &&
         (isa<Weight>(writer.arg(0)) ||
          (isa<Parameter>(writer.arg(0)) && writer.graph()->isMain())) &&
         llvm::none_of(writer.uses(), mayHold);
}

bool isLoadOfStorage(const CNode &node) {
  return node.builtin() == Builtin::Load || (node.opName() == "Contiguous" && node.numArgs() > 0);
}

bool isSharedWithCaller(const Parameter &input) {
  llvm::SmallSetVector<const Value *, 4> aliases;
  aliases.insert(&input);
  for (size_t next = 0; next < aliases.size() && limits::AliasWalk.allowsAnother(next); ++next) {
    for (Use &use : aliases[next]->uses()) {
      CNode *user = use.user();
      if (use.isCapture())
        continue;
      if (!user || (user->primitive() && user->builtin() == Builtin::None))
        return true;
      if (SequenceView::match(user) ||
          (use.operandNumber() == 1 && (LoadView::match(user) || DependView::match(user))))
        aliases.insert(user);
    }
  }
  return false;
}

SmallVector<Use *> findLooseCalls(const Graph &graph) {
  auto isOnlyWaitedFor = [](const Use &use) {
    return isWaitOf<Builtin::Depend>(use) ||
           (use.user() && SequenceView::match(use.user()) &&
            llvm::all_of(use.user()->uses(), isWaitOf<Builtin::Depend>));
  };
  SmallVector<Use *> loose;
  for (CNode &node : graph.nodes())
    if (calledValue(node) && llvm::all_of(node.uses(), isOnlyWaitedFor))
      llvm::append_range(loose, llvm::make_pointer_range(node.uses()));
  if (loose.empty())
    return loose;
  llvm::DenseSet<const Value *> aheadOfWrite;
  for (CNode &node : llvm::reverse(graph.nodes()))
    if (aheadOfWrite.contains(&node) ||
        (node.primitive() && operatorEffects(node).has(Effects::Writes)))
      aheadOfWrite.insert(node.operands().begin(), node.operands().end());
  llvm::erase_if(loose, [&](Use *use) { return !aheadOfWrite.contains(use->user()); });
  return loose;
}

static bool isFunction(CNode &node) {
  if (node.typeRecord())
    return node.type().isFunction();
  Value *target = resolve(&node).target;
  return isa<Graph>(target) || ChoiceView::match(target);
}

/// Whether MindSpore may start a user of this node before all of its operands are ready.
static bool mayIgnoreOperand(const Use &callee) {
  CNode *node = callee.user();
  auto item = node ? GetItemView::match(node) : std::nullopt;
  return item ? SequenceView::match(item->sequence()).has_value()
              : node && DependView::match(node) && isFunction(*node);
}

bool mayHaveHazards(const Module &module, const MemoryAnalysis &memory) {
  auto hasIgnoredOperand = [](Primitive *primitive) {
    return primitive->builtin() != Builtin::None &&
           llvm::any_of(primitive->uses(), mayIgnoreOperand);
  };
  if (memory.mayBeWritten(module.main().output()) ||
      llvm::any_of(module.primitives(), hasIgnoredOperand))
    return true;
  // An optimiser's result is a copy of its weight, or the weight itself.
  auto isLocalTarget = [&](const Value *value) {
    const auto *node = dyn_cast<CNode>(value);
    return !isa<Weight>(value) && memory.makesStorage(value) && memory.mayReachWrite(value) &&
           !(node && operatorEffects(*node).has(Effects::Writes));
  };
  return llvm::any_of(
             memory.writers(),
             [](CNode *writer) { return !writer->isErased() && readsAheadOfToken(*writer); }) ||
         llvm::any_of(memory.writtenValues(), isLocalTarget);
}

/// The operand whose storage the node gives; null if it makes its own, or that cannot be seen.
static Value *sourceOf(Value *value) {
  auto *node = dyn_cast<CNode>(value);
  if (!node || !node->primitive() || node->numArgs() == 0)
    return nullptr;
  const OpInfo *info = findOp(*node);
  bool handsOn = DependView::match(node) || isLoadOfStorage(*node) ||
                 (info && (info->has(OpInfo::View) || info->has(OpInfo::ReturnsTarget)));
  if (auto item = GetItemView::match(node))
    if (auto *tuple = dyn_cast<CNode>(item->sequence()))
      if (const OpInfo *maker = findOp(*tuple); maker && maker->has(OpInfo::View))
        return tuple;
  return handsOn ? node->arg(0) : nullptr;
}

namespace {

class HazardFinder {
public:
  HazardFinder(const Graph &graph, const MemoryAnalysis &memory, const memory::Schedule &schedule)
      : TheGraph(graph), Memory(memory), Plan(schedule) {}
  std::vector<Hazard> run();

private:
  /// A step, in both orders.
  struct Step {
    Moment meant = 0;
    Moment obeyed = 0;
  };
  struct Alias {
    /// Where the storage was made or came into the graph.
    Value *root = nullptr;
    /// The Load that the value comes from, if any.
    CNode *load = nullptr;
  };
  struct Touch {
    CNode *node = nullptr;
    Value *root = nullptr;
    Step step;
  };
  struct History {
    Touch lastWrite;
    SmallVector<Touch, 2> readsSince;
  };

  Step addNode(CNode &node);
  Alias aliasOf(Value *value) const;
  void access(CNode &node, const MemoryAnalysis::Access &access, Step done);
  void require(const Touch &earlier, Use &later, Step step);
  void checkLoads(Use &use, const Touch &write, Storage storage);
  void checkResult(Use &use, Step wrapped, unsigned depth);
  History &historyOf(Storage storage, Value *root);

  const Graph &TheGraph;
  const MemoryAnalysis &Memory;
  const memory::Schedule &Plan;
  Order Meant;
  Order Obeyed;
  llvm::DenseMap<const Value *, Step> Steps;
  llvm::DenseMap<const Value *, Alias> Aliases;
  llvm::DenseMap<Storage, History> Histories;
  /// It may write a constant without being passed it.
  Touch LastWritingCall;

  std::vector<Hazard> Found;
  std::vector<Hazard> Candidates;
  std::vector<Order::Pair> MeantPairs;
  std::vector<Order::Pair> ObeyedPairs;
};

} // namespace

HazardFinder::Step HazardFinder::addNode(CNode &node) {
  for (Value *operand : node.operands())
    Meant.waitFor(Steps.lookup(operand).meant);
  ValueRange obeyed = node.operands();
  if (auto item = GetItemView::match(&node)) {
    // A tuple does not exist at run time, so an element waits for no other.
    auto tuple = SequenceView::match(item->sequence());
    if (auto position = tuple ? item->position(tuple->elements().size()) : std::nullopt)
      obeyed = tuple->elements().slice(*position, 1);
  } else if (DependView::match(&node) && isFunction(node)) {
    obeyed = node.args().take_front();
  } else if (readsAheadOfToken(node) && DependView::match(obeyed.back()) &&
             isMonad(obeyed.back())) {
    obeyed = obeyed.drop_back();
  }
  for (Value *operand : obeyed)
    Obeyed.waitFor(Steps.lookup(operand).obeyed);
  return Steps[&node] = {Meant.next(), Obeyed.next()};
}

HazardFinder::Alias HazardFinder::aliasOf(Value *value) const {
  auto found = Aliases.find(value);
  return found == Aliases.end() ? Alias{value} : found->second;
}

/// An export gives each storage a key of its own.
static bool isSameStorage(Value *first, Value *second) {
  return first == second ||
         (first && first->type().refKey() && first->type().refKey() == second->type().refKey());
}

void HazardFinder::require(const Touch &earlier, Use &later, Step step) {
  if (!earlier.node)
    return;
  Candidates.push_back(
      {Hazard::Race, earlier.node, &later, isSameStorage(earlier.root, aliasOf(later.get()).root)});
  MeantPairs.push_back({earlier.step.meant, step.meant});
  ObeyedPairs.push_back({earlier.step.obeyed, step.obeyed});
}

/// Looks at the operand, or at the elements of the tuple that it is.
void HazardFinder::checkLoads(Use &use, const Touch &write, Storage storage) {
  SmallVector<Use *> pending{&use};
  for (unsigned walked = 0; write.node && !pending.empty();) {
    Use &part = *pending.pop_back_val();
    Alias alias = aliasOf(part.get());
    if (auto tuple = SequenceView::match(alias.root);
        tuple && limits::AliasWalk.allowsAnother(++walked))
      llvm::append_range(pending,
                         llvm::make_pointer_range(tuple->node().operandUses().drop_front()));
    else if (alias.load && Steps.lookup(alias.load).meant < write.step.meant &&
             !Memory.mayReachWrite(part.get()) &&
             llvm::is_contained(Memory.storageOf(alias.load), storage))
      Found.push_back({Hazard::LateRead, write.node, &part, isSameStorage(write.root, alias.root)});
  }
}

HazardFinder::History &HazardFinder::historyOf(Storage storage, Value *root) {
  History &history = Histories[storage];
  if (isa<Constant>(root) && LastWritingCall.step.meant > history.lastWrite.step.meant)
    history.lastWrite = LastWritingCall;
  return history;
}

void HazardFinder::access(CNode &node, const MemoryAnalysis::Access &access, Step done) {
  Use &use = *access.use;
  Value *root = aliasOf(use.get()).root;
  History &history = historyOf(access.storage, root);
  Step reading = done;
  if (readsAheadOfToken(node))
    reading.obeyed = Steps.lookup(use.get()).obeyed;
  checkLoads(use, history.lastWrite, access.storage);
  require(history.lastWrite, use, reading);
  if (access.writes)
    for (const Touch &read : history.readsSince)
      require(read, use, done);
}

/// The caller gets each tensor of the result as soon as that one is ready.
void HazardFinder::checkResult(Use &use, Step wrapped, unsigned depth) {
  Value *value = use.get();
  Step ready{Steps.lookup(TheGraph.output()).meant, wrapped.obeyed};
  Value *inner = aliasOf(value).root;
  auto tuple = SequenceView::match(inner);
  if (tuple && Memory.mayBeWritten(inner) && limits::ResultDepth.allowsAnother(depth)) {
    Obeyed.waitFor(wrapped.obeyed);
    for (; value != inner; value = sourceOf(value))
      for (Value *wait : cast<CNode>(value)->args().drop_front())
        Obeyed.waitFor(Steps.lookup(wait).obeyed);
    ready.obeyed = Obeyed.next();
    for (Use &element : tuple->node().operandUses().drop_front())
      checkResult(element, ready, depth + 1);
    return;
  }
  Obeyed.waitFor(wrapped.obeyed);
  Obeyed.waitFor(Steps.lookup(value).obeyed);
  ready.obeyed = Obeyed.next();
  for (Storage storage : Memory.storageOf(value)) {
    const Touch &write = historyOf(storage, inner).lastWrite;
    checkLoads(use, write, storage);
    if (!TheGraph.isMain())
      continue;
    // A tuple that the write may wait for cannot in turn wait for the write.
    bool isAfterWrite = use.user() && Steps.lookup(use.user()).meant > write.step.meant;
    size_t count = Candidates.size();
    require(write, use, ready);
    if (Candidates.size() > count && !isAfterWrite)
      Candidates.back().later = &TheGraph.outputUse();
  }
}

std::vector<Hazard> HazardFinder::run() {
  for (CNode *node : Plan.of(TheGraph)) {
    Step done = addNode(*node);
    if (Value *source = Memory.mayBeWritten(node) ? sourceOf(node) : nullptr) {
      Alias alias = aliasOf(source);
      Aliases[node] = {alias.root, !alias.load && isLoadOfStorage(*node) ? node : alias.load};
    }
    SmallVector<MemoryAnalysis::Access> accesses = Memory.accessesOf(*node);
    bool mayWrite = Plan.mayWrite(*node);
    for (MemoryAnalysis::Access &each : accesses) {
      each.writes &= mayWrite;
      access(*node, each, done);
    }
    for (const MemoryAnalysis::Access &each : accesses) {
      Touch touch{node, aliasOf(each.use->get()).root, done};
      if (each.writes)
        Histories[each.storage] = {touch, {}};
      else
        Histories[each.storage].readsSince.push_back(touch);
    }
    if (!mayWrite || !calledValue(*node))
      continue;
    LastWritingCall = {node, nullptr, done};
    // The callee may read a Load that it is passed after it has written.
    for (const MemoryAnalysis::Access &each : accesses)
      if (Touch write = Histories[each.storage].lastWrite; write.node == node)
        checkLoads(*each.use, write, each.storage);
  }
  checkResult(TheGraph.outputUse(), {}, 0);

  std::vector<bool> isObeyed = Obeyed.holds(ObeyedPairs);
  std::vector<bool> isMeant =
      llvm::is_contained(isObeyed, false) ? Meant.holds(MeantPairs) : isObeyed;
  for (size_t index = 0; index < Candidates.size(); ++index) {
    if (isObeyed[index])
      continue;
    Found.push_back(Candidates[index]);
    Found.back().kind = isMeant[index] ? Hazard::IgnoredOrder : Hazard::Race;
  }
  return std::move(Found);
}

std::vector<Hazard> findHazards(const Graph &graph, const MemoryAnalysis &memory,
                                const memory::Schedule &schedule) {
  bool writes = false;
  for (CNode &node : graph.nodes()) {
    if (llvm::any_of(node.uses(), std::mem_fn(&Use::isCapture)))
      return {};
    writes = writes || schedule.mayWrite(node);
  }
  return writes ? HazardFinder(graph, memory, schedule).run() : std::vector<Hazard>();
}

} // namespace anf::mindspore
