// Marks ports twice: backwards from each write, and forwards from all that this reaches. Marks only
// grow, so an edit costs no more than the marks that it adds.
#include "anf/Analysis/MemoryAnalysis.h"

#include "StorageFlow.h"
#include "anf/Analysis/CallSites.h"
#include "anf/Analysis/Callees.h"
#include "anf/IR/Layout.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

using memory::Direction;
using memory::Port;

class MemoryAnalysis::Solver {
public:
  Solver(const Module &module, Doubt doubt);
  void follow(Module &module) { Watch.start(module, interests()); }
  void catchUp() {
    if (Watch.hasEdits())
      addEdits();
  }

  struct Mark {
    Port port;
    /// The value's previous mark, plus one.
    uint32_t previous;
    /// Marks of one storage form a tree.
    uint32_t parent;
    bool reachesWrite = false;
    /// At the root of a tree.
    bool isVisible = false;
  };
  template <typename Visit> void forEachMark(const Value *value, Visit visit) {
    for (uint32_t link = value ? Newest.lookup(value) : UnseenLink; link != 0;
         link = Marks[link - 1].previous)
      visit(link - 1);
  }
  uint32_t rootOf(uint32_t mark);
  std::optional<uint32_t> find(Port port) const;
  void appendCallAccesses(const CNode &call, SmallVectorImpl<Access> &accesses);
  SmallVector<Storage, 1> storageOf(const Value *value, int32_t element);

  const Module &TheModule;
  Doubt Doubting;
  memory::StorageFlow Flow;
  std::vector<Mark> Marks;
  ValueMap<bool> IsWritten;
  std::vector<const Value *> Written;
  llvm::SetVector<CNode *> Writers;
  bool Any = false;

private:
  unsigned interests() const { return Any ? EditWatch::Everything : EditWatch::Operators; }
  void addEdits();
  void addOperator(Use &use);
  void addUse(Use &use);
  uint32_t mark(Port port, bool reachesWrite);
  void reach(uint32_t from, Port port, Direction direction);
  void spread();

  EditWatch Watch;
  llvm::DenseMap<std::tuple<const Value *, int32_t, int32_t>, uint32_t> Index;
  ValueMap<uint32_t> Newest;
  llvm::DenseMap<const Value *, uint32_t> NumElements;
  uint32_t UnseenLink = 0;
  std::vector<std::pair<uint32_t, Direction>> Pending;
};

uint32_t MemoryAnalysis::Solver::rootOf(uint32_t mark) {
  while (Marks[mark].parent != mark)
    mark = Marks[mark].parent = Marks[Marks[mark].parent].parent;
  return mark;
}

std::optional<uint32_t> MemoryAnalysis::Solver::find(Port port) const {
  auto found = Index.find(port.key());
  return found == Index.end() ? std::nullopt : std::optional(found->second);
}

uint32_t MemoryAnalysis::Solver::mark(Port port, bool reachesWrite) {
  // Each port of a value costs a walk over its uses, so a wide tuple with many counts as one.
  constexpr uint32_t many = limits::TupleStorage.most;
  if (port.role == Port::Itself && port.element != Port::Whole && !find(port) &&
      ++NumElements[port.value] > many && llvm::hasNItemsOrMore(port.value->uses(), many)) {
    limits::TupleStorage.reach();
    port.element = Port::Whole;
  }

  auto [entry, isNew] = Index.try_emplace(port.key(), Marks.size());
  uint32_t index = entry->second;
  if (isNew) {
    const Value *value = port.value;
    uint32_t previous = std::exchange(value ? Newest[value] : UnseenLink, index + 1);
    bool isData = value && port.role == Port::Itself;
    bool isVisible =
        !value ||
        (isData && (isa<Weight>(value) || (isa<Parameter>(value) && value->graph()->isMain())));
    Marks.push_back({port, previous, index, false, isVisible});
    Pending.emplace_back(index, Direction::Forward);
    if (isData && !std::exchange(IsWritten[value], true))
      Written.push_back(value);
  }
  if (reachesWrite && !std::exchange(Marks[index].reachesWrite, true))
    Pending.emplace_back(index, Direction::Backward);
  return index;
}

void MemoryAnalysis::Solver::reach(uint32_t from, Port port, Direction direction) {
  uint32_t first = rootOf(mark(port, direction == Direction::Backward));
  uint32_t second = rootOf(from);
  if (first > second)
    std::swap(first, second);
  Marks[second].parent = first;
  Marks[first].isVisible |= Marks[second].isVisible;
}

void MemoryAnalysis::Solver::spread() {
  while (!Pending.empty()) {
    uint32_t index = Pending.back().first;
    Direction direction = Pending.back().second;
    Pending.pop_back();
    Flow.forEachNeighbour(Marks[index].port, direction,
                          [&](Port next) { reach(index, next, direction); });
  }
}

/// For the use of a primitive that is no Builtin.
void MemoryAnalysis::Solver::addOperator(Use &use) {
  Effects writing =
      Doubting == Doubt::Suspect ? Effects::Writes | Effects::Unknown : Effects::Writes;
  if (!use.isCallee()) {
    if (Flow.effectsOf(*cast<Primitive>(use.get())).has(writing)) {
      Any = true;
      mark({}, /*reachesWrite=*/true);
    }
    return;
  }
  CNode &node = *use.user();
  Effects effects = Flow.effectsOf(node);
  if (!effects.has(writing))
    return;
  Any = true;
  Writers.insert(&node);
  for (unsigned index = 0; index < node.numArgs(); ++index) {
    Value *arg = node.arg(index);
    // With no sign of a write, an unknown operator is suspected only of writing references.
    bool isTarget = effects.has(Effects::Writes)
                        ? mayWriteOperand(Flow.infoOf(node), effects, index)
                        : !LoadView::match(arg);
    const Literal *literal = literalOf(arg);
    bool isOption = literal && !literal->asTensor() && literal->kind() != Literal::Kind::List;
    if (isTarget && !isOption && !isMonad(arg))
      mark({arg}, /*reachesWrite=*/true);
  }
}

static bool namesOperator(const Use &use) {
  const auto *primitive = dyn_cast<Primitive>(use.get());
  return primitive && primitive->builtin() == Builtin::None;
}

MemoryAnalysis::Solver::Solver(const Module &module, Doubt doubt)
    : TheModule(module), Doubting(doubt), Flow(module, doubt) {
  for (Primitive *primitive : module.primitives()) {
    if (primitive->builtin() != Builtin::None || !primitive->hasUses() ||
        Flow.effectsOf(*primitive).isPure())
      continue;
    for (Use &use : primitive->uses())
      if (!use.isCallee())
        addOperator(use);
  }
  // A token can make any operator a writer.
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      if (namesOperator(node.operandUses().front()))
        addOperator(node.operandUses().front());
  spread();
}

void MemoryAnalysis::Solver::addUse(Use &use) {
  if (namesOperator(use))
    addOperator(use);
  else if (CNode *user = use.user(); user && user->primitive() && Writers.contains(user))
    addOperator(user->operandUses().front());

  if (Marks.empty())
    return;

  auto crossFrom = [&](uint32_t index) {
    for (Direction direction : {Direction::Forward, Direction::Backward})
      if (direction == Direction::Forward || Marks[index].reachesWrite)
        Flow.cross(use, Marks[index].port, direction,
                   [&](Port next) { reach(index, next, direction); });
  };
  forEachMark(use.get(), crossFrom);
  forEachMark(nullptr, crossFrom);
  CNode *user = use.user();
  const Value *other = memory::StorageFlow::otherEndOf(use);
  if (user && (calledValue(*user) || PartialView::match(user)) && other == user) {
    // The arguments now go to another function.
    forEachMark(user, crossFrom);
    if (!use.isCallee() || !user->primitive())
      for (Use &argument : passedArguments(*user))
        if (argument.get())
          addUse(argument);
  } else if (user && other != user) {
    // A callee may have a port for each of very many arguments, of which this is one.
    auto position = static_cast<int32_t>(&use - passedArguments(*user).begin());
    forEachMark(other, [&](uint32_t index) {
      if (Marks[index].port.role == position || Marks[index].port.role == Port::AnyArgument)
        crossFrom(index);
    });
  } else if (user && !use.isCallee() && SequenceView::match(user) && !mayHoldFunction(use.get())) {
    // Likewise, a sequence may have one for each of very many elements.
    for (int32_t element : {Port::Whole, static_cast<int32_t>(use.operandNumber() - 1)})
      if (std::optional<uint32_t> index = find({user, Port::Itself, element}))
        crossFrom(*index);
  } else {
    forEachMark(other, crossFrom);
    // The index of a TupleGetItem, or the operator itself, decides what the other operands give.
    if (user && (use.isCallee() || (GetItemView::match(user) && use.operandNumber() == 2)))
      for (Use &operand : user->operandUses().slice(1, use.isCallee() ? user->numArgs() : 1))
        if (operand.get())
          addUse(operand);
  }
}

void MemoryAnalysis::Solver::addEdits() {
  auto addSignature = [&](Graph &graph) {
    auto again = [&](uint32_t index) {
      if (Marks[index].port.value == &graph)
        Pending.emplace_back(index, Direction::Forward);
      else if (Marks[index].reachesWrite)
        Pending.emplace_back(index, Direction::Backward);
    };
    forEachMark(&graph, again);
    for (Parameter *parameter : graph.parameters())
      forEachMark(parameter, again);
  };
  Watch.drain([&](Use &use) { addUse(use); }, addSignature);
  spread();
  Watch.setInterests(interests());
}

SmallVector<MemoryAnalysis::Storage, 1> MemoryAnalysis::Solver::storageOf(const Value *value,
                                                                          int32_t element) {
  SmallVector<Storage, 1> found;
  forEachMark(value, [&](uint32_t index) {
    Port port = Marks[index].port;
    if (port.role == Port::Itself &&
        (element == Port::Whole || port.element == Port::Whole || port.element == element))
      found.push_back(rootOf(index));
  });
  llvm::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void MemoryAnalysis::Solver::appendCallAccesses(const CNode &call,
                                                SmallVectorImpl<Access> &accesses) {
  llvm::SmallSetVector<const CNode *, 4> sites;
  sites.insert(&call);
  for (size_t next = 0; next < sites.size(); ++next) {
    const CNode &site = *sites[next];
    bool passes = next == 0 || site.builtin() == Builtin::Partial;
    MutableArrayRef<Use> operands = site.operandUses().drop_front(site.primitive() ? 1 : 0);
    for (Use &use : passes || site.builtin() == Builtin::Depend ? operands.take_front() : operands)
      if (auto *part = dyn_cast<CNode>(use.get());
          part && part->primitive() && !calledValue(*part) && mayHoldFunction(part))
        sites.insert(part);
    if (!passes)
      continue;
    llvm::SmallDenseSet<int32_t, 8> writtenPositions;
    forEachMark(operands.front().get(), [&](uint32_t index) {
      if (Marks[index].reachesWrite)
        writtenPositions.insert(Marks[index].port.role);
    });
    for (Use &use : passedArguments(site)) {
      bool writes = writtenPositions.contains(int32_t(&use - passedArguments(site).begin())) ||
                    writtenPositions.contains(Port::AnyArgument);
      for (Storage storage : storageOf(use.get(), Port::Whole))
        accesses.push_back({&use, storage, writes});
    }
  }
}

MemoryAnalysis::MemoryAnalysis(const Module &module, Doubt doubt)
    : Impl(std::make_shared<Solver>(module, doubt)) {}

MemoryAnalysis::MemoryAnalysis(Module &module, AnalysisCache &, Doubt doubt)
    : MemoryAnalysis(module, doubt) {
  Impl->follow(module);
}

MemoryAnalysis::Solver &MemoryAnalysis::current() const {
  Impl->catchUp();
  return *Impl;
}

bool MemoryAnalysis::any() const { return current().Any; }
ArrayRef<const Value *> MemoryAnalysis::writtenValues() const { return current().Written; }
ArrayRef<CNode *> MemoryAnalysis::writers() const { return current().Writers.getArrayRef(); }

bool MemoryAnalysis::mayBeWritten(const Value *value) const {
  return current().IsWritten.lookup(value);
}

bool MemoryAnalysis::mayReachWrite(const Value *value) const {
  bool reaches = false;
  current().forEachMark(value, [&](uint32_t index) {
    reaches |= Impl->Marks[index].reachesWrite && Impl->Marks[index].port.role == Port::Itself;
  });
  return reaches;
}

SmallVector<MemoryAnalysis::Storage, 1> MemoryAnalysis::storageOf(const Value *value) const {
  return current().storageOf(value, Port::Whole);
}

SmallVector<MemoryAnalysis::Storage, 1> MemoryAnalysis::storageOf(const Value *sequence,
                                                                  unsigned position) const {
  return current().storageOf(sequence, static_cast<int32_t>(position));
}

bool MemoryAnalysis::isVisibleOutside(Storage storage) const {
  Solver &solver = current();
  return solver.Marks[solver.rootOf(storage)].isVisible;
}

SmallVector<MemoryAnalysis::Access> MemoryAnalysis::accessesOf(const CNode &node) const {
  Solver &solver = current();
  SmallVector<Access> accesses;
  if (!solver.Any)
    return accesses;
  if (calledValue(node)) {
    solver.appendCallAccesses(node, accesses);
    return accesses;
  }
  if (node.builtin() != Builtin::None)
    return accesses;
  const OpInfo *info = solver.Flow.infoOf(node);
  bool isWriter = solver.Writers.contains(const_cast<CNode *>(&node));
  for (Use &use : node.operandUses().drop_front(info && info->has(OpInfo::View) ? 2 : 1)) {
    if (!solver.IsWritten.lookup(use.get()))
      continue;
    bool writes = isWriter && mayWriteOperand(info, Effects::Writes, use.operandNumber() - 1);
    for (Storage storage : solver.storageOf(use.get(), Port::Whole))
      accesses.push_back({&use, storage, writes});
  }
  return accesses;
}

bool MemoryAnalysis::makesStorage(const Value *value) const {
  const auto *node = dyn_cast<CNode>(value);
  if (!node)
    return isa<Weight, Constant>(value) || (isa<Parameter>(value) && value->graph()->isMain());
  if (!node->primitive() || node->builtin() != Builtin::None)
    return node->builtin() == Builtin::MakeList;
  const OpInfo *info = Impl->Flow.infoOf(*node);
  return !info || !(info->has(OpInfo::View) || info->has(OpInfo::ReturnsTarget));
}

SmallVector<const Value *> MemoryAnalysis::originsOf(const Value *value) const {
  llvm::SmallSetVector<const Value *, 4> origins;
  std::vector<Port> ports{{value}};
  llvm::DenseSet<std::tuple<const Value *, int32_t, int32_t>> seen{ports.front().key()};
  for (size_t next = 0; next < ports.size(); ++next) {
    Port port = ports[next];
    if (!port.value)
      origins.insert(nullptr);
    Impl->Flow.forEachNeighbour(port, Direction::Backward, [&](Port source) {
      if (seen.insert(source.key()).second)
        ports.push_back(source);
    });
    if (port.value && port.role == Port::Itself && makesStorage(port.value))
      origins.insert(port.value);
  }
  return {origins.begin(), origins.end()};
}

bool MemoryAnalysis::mayShareStorage(const Value *first, const Value *second) const {
  SmallVector<const Value *> origins = originsOf(first);
  llvm::SmallPtrSet<const Value *, 8> ofFirst(origins.begin(), origins.end());
  return llvm::any_of(originsOf(second),
                      [&](const Value *origin) { return ofFirst.contains(origin); });
}

Error MemoryAnalysis::verify() const {
  Solver &mended = current();
  Solver fresh(mended.TheModule, mended.Doubting);
  if (fresh.Any && !mended.Any)
    return makeError("the analysis of memory has missed that something is written");
  for (const Value *value : fresh.Written)
    if (!mended.IsWritten.lookup(value))
      return makeError("the analysis of memory has missed a write to " + describe(*value));
  return Error::success();
}

} // namespace anf
