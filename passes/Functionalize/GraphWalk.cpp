// A node that wrote, viewed or loaded is left to die: its users get the value of its place. That
// value waits for whatever the node did, and the waits that order nothing are removed afterwards.
#include "GraphWalk.h"

#include "Forms.h"
#include "TokenChain.h"
#include "anf/Analysis/Callees.h"
#include "anf/Rewrite/Cloner.h"

namespace anf::pure {

static constexpr const char *MayAlias =
    "two names may or may not share its tensor, and one is used after the other is written";
static constexpr const char *CannotFollow = "its tensor goes where it cannot be followed";

GraphWalk::GraphWalk(Plan &plan, Graph &graph, Rewriter *rewriter)
    : ThePlan(plan), TheGraph(graph), Build(rewriter), Nodes(plan.Graphs[&graph]) {
  const MemoryAnalysis &memory = plan.Memory;
  auto stays = [&](Storage storage) { return !plan.isPromoted(storage); };
  auto mustWait = [&](const CNode &node) {
    if (node.builtin() == Builtin::Load)
      return llvm::any_of(memory.storageOf(&node), stays);
    // It is the Load that says when its reader reads, and a pure twin is given Loads.
    SmallVector<MemoryAnalysis::Access> accesses = memory.accessesOf(node);
    bool touchesKept = llvm::any_of(accesses, [&](const MemoryAnalysis::Access &access) {
      return stays(access.storage) && (access.writes || !LoadView::match(access.use->get()));
    });
    return touchesKept || (calledValue(node) ? plan.Order.mayWrite(node)
                                             : operatorEffects(node).has(Effects::Unknown));
  };
  if (Build)
    LastToken = findEndOfTokenChain(Nodes, mustWait);
  enter();
}

Value *GraphWalk::afterTokens(Value *value, const CNode &node) {
  return LastToken ? value : afterTokensOf(*Build, value, node);
}

//===--- Cells and places ---------------------------------------------------------------===//

GraphWalk::Place GraphWalk::newCell(Storage storage, const Type &type, Value *contents) {
  Cells.push_back({storage, type.withoutRefKey(), contents});
  return placeIn(Cells.size() - 1, 0);
}

GraphWalk::Place GraphWalk::placeIn(unsigned cell, Path path) {
  Value *value = Cells[cell].contents;
  if (Build)
    for (const ops::ViewForm *view : ThePlan.Views.viewsOf(path))
      value = buildForm(*Build, view->read, value, Current);
  return {value, cell, path, Cells[cell].contents};
}

GraphWalk::Place GraphWalk::placeOf(Value *value) {
  auto found = Places.find(value);
  return found == Places.end() ? Place{Build ? value : nullptr} : found->second;
}

GraphWalk::Place GraphWalk::sequenceOf(std::vector<Place> elements, bool isList, Value *value) {
  unsigned depth = 0;
  for (const Place &element : elements)
    depth = std::max(depth, element.depth);
  if (Build && !value) {
    SmallVector<Value *> values(llvm::map_range(elements, std::mem_fn(&Place::value)));
    value = isList ? Build->makeList(values) : Build->makeTuple(values);
  }
  Place place{.value = value,
              .elements = std::make_shared<std::vector<Place>>(std::move(elements)),
              .isList = isList,
              .depth = depth + 1};
  // MindSpore takes no deeper tuples, and the walks over a place recurse.
  constexpr unsigned deepest = 6;
  if (place.depth <= deepest)
    return place;
  keep(place, CannotFollow);
  return {value};
}

GraphWalk::Place GraphWalk::elementOf(const Place &sequence, unsigned index) {
  if (sequence.elements && index < sequence.elements->size())
    return (*sequence.elements)[index];
  keep(sequence, CannotFollow);
  return {Build ? Build->getItem(sequence.value, index) : nullptr};
}

void GraphWalk::forEachCell(const Place &place, function_ref<void(Cell &)> visit) {
  if (place.cell)
    visit(Cells[*place.cell]);
  if (place.elements)
    for (const Place &element : *place.elements)
      forEachCell(element, visit);
}

void GraphWalk::keep(const Place &place, const char *reason) {
  forEachCell(place, [&](Cell &cell) {
    assert(!Build && "the plan has missed this");
    ThePlan.keep(cell.storage, reason);
  });
}

void GraphWalk::overlap(unsigned first, unsigned second) {
  // A long series of branches could make each result overlap with all before it.
  if (first == second || llvm::is_contained(Cells[first].overlaps, second))
    return;
  if (!limits::Overlaps.allowsAnother(
          std::max(Cells[first].overlaps.size(), Cells[second].overlaps.size())))
    return keep({.cell = first}, "its tensor may be any of very many");
  Cells[first].overlaps.push_back(second);
  Cells[second].overlaps.push_back(first);
}

void GraphWalk::checkRead(const Place &place) {
  forEachCell(place, [&](Cell &cell) {
    if (cell.isStale)
      ThePlan.keep(cell.storage, MayAlias);
  });
}

Value *GraphWalk::valueNow(const Place &place) {
  if (!Build)
    return nullptr;
  bool isCurrent = true;
  SmallVector<Value *> elements;
  if (place.elements) {
    for (const Place &element : *place.elements)
      isCurrent &= elements.emplace_back(valueNow(element)) == element.value;
  } else if (place.cell) {
    isCurrent = Cells[*place.cell].contents == place.contents;
  }
  if (isCurrent)
    return place.value;
  Value *value = place.cell     ? placeIn(*place.cell, place.path).value
                 : place.isList ? Build->makeList(elements)
                                : Build->makeTuple(elements);
  return isa<CNode>(place.value) ? Build->depend(value, place.value) : value;
}

void GraphWalk::markOverlapsStale(unsigned cell, bool areLost) {
  for (unsigned other : Cells[cell].overlaps) {
    Cells[other].isStale = true;
    Cells[other].isLost |= areLost;
  }
}

void GraphWalk::write(const Place &place, Value *value) {
  SmallVector<const ops::ViewForm *, 2> views = ThePlan.Views.viewsOf(place.path);
  if (llvm::any_of(views, [](const ops::ViewForm *view) { return !view->writeBack; }))
    return keep(place, "it writes through a view of a tensor whose shape is not static");
  Cell &cell = Cells[*place.cell];
  if (Build) {
    SmallVector<Value *, 4> sources{cell.contents};
    for (size_t step = 0; step + 1 < views.size(); ++step)
      sources.push_back(buildForm(*Build, views[step]->read, sources.back(), Current));
    for (size_t step = views.size(); step-- > 0;)
      value = buildForm(*Build, *views[step]->writeBack, {sources[step], value}, Current);
  }
  cell.contents = value;
  cell.isWritten = true;
  // The caller knows which of its arguments overlap, and only those.
  markOverlapsStale(*place.cell, /*areLost=*/!cell.isParameter);
}

//===--- Nodes --------------------------------------------------------------------------===//

/// For an operand whose elements are not read.
void GraphWalk::passOn(Use &use) {
  if (auto found = Places.find(use.get()); Build && found != Places.end())
    use.set(found->second.value);
}

void GraphWalk::readOperand(Use &use) {
  auto found = Places.find(use.get());
  if (found == Places.end())
    return;
  checkRead(found->second);
  if (Build)
    use.set(valueNow(found->second));
}

void GraphWalk::visitBuiltin(CNode &node) {
  MutableArrayRef<Use> args = node.operandUses().drop_front();
  Place first = args.empty() ? Place() : placeOf(args.front().get());
  Value *self = Build ? &node : nullptr;
  auto passAllOn = [&] { llvm::for_each(args, [&](Use &use) { passOn(use); }); };
  if (auto sequence = SequenceView::match(&node)) {
    std::vector<Place> elements;
    for (Value *element : node.args())
      elements.push_back(placeOf(element));
    passAllOn();
    if (llvm::any_of(elements, [](const Place &place) { return place.cell || place.elements; }))
      Places[&node] = sequenceOf(std::move(elements), sequence->isList(), self);
  } else if (DependView::match(&node) || UpdateStateView::match(&node)) {
    passAllOn();
    first.value = self;
    if (first.cell || first.elements)
      Places[&node] = first;
  } else if (auto item = GetItemView::match(&node);
             item && first.elements && item->position(first.elements->size())) {
    // The node stays, as what waits for the whole sequence.
    Place element = (*first.elements)[*item->position(first.elements->size())];
    passAllOn();
    element.value = self;
    Places[&node] = element;
  } else if (LoadView::match(&node) && first.cell) {
    checkRead(first);
    if (ThePlan.Memory.mayReachWrite(&node))
      keep(first, "it writes through a Load");
    Places[&node] = {Build ? afterTokens(valueNow(first), node) : nullptr};
  } else {
    for (Use &use : args) {
      if (use.operandNumber() > 1 || !ChoiceView::match(&node))
        keep(placeOf(use.get()), CannotFollow);
      readOperand(use);
    }
  }
}

void GraphWalk::visitView(CNode &node) {
  Place source = placeOf(node.arg(0));
  auto forms = ThePlan.ViewForms.find(&node);
  // A loop that views its own view would otherwise be planned for ever.
  if (forms == ThePlan.ViewForms.end() || !source.cell ||
      !limits::NestedViews.allowsAnother(ThePlan.Views.viewsOf(source.path).size())) {
    for (Storage storage : ThePlan.Memory.storageOf(&node))
      ThePlan.keep(storage, "it has a view that is computed at run time, or is of a Load");
    return;
  }
  Value *base = Build ? afterTokens(valueNow(source), node) : nullptr;
  std::vector<Place> parts;
  for (const ops::ViewForm &form : forms->second)
    parts.push_back({Build ? buildForm(*Build, form.read, base, &node) : nullptr, source.cell,
                     ThePlan.Views.extend(source.path, form), Cells[*source.cell].contents});
  Places[&node] = ops::givesSeveralViews(*findOp(node))
                      ? sequenceOf(std::move(parts), /*isList=*/false, nullptr)
                      : parts.front();
}

void GraphWalk::visitWrite(CNode &node) {
  Place target = placeOf(node.arg(0));
  auto found = ThePlan.WriteForms.find(&node);
  const ops::PureForm *form = found == ThePlan.WriteForms.end() ? nullptr : &found->second;
  if (!form || !target.cell) {
    for (const MemoryAnalysis::Access &access : ThePlan.Memory.accessesOf(node))
      if (access.writes)
        ThePlan.keep(access.storage, "an operator that writes its tensor has no pure twin");
    return;
  }
  SmallVector<Value *> operands = dataArgs(node);
  Value *token = operands.size() < node.numArgs() ? node.arg(operands.size()) : nullptr;
  for (Value *&operand : operands) {
    Place place = placeOf(operand);
    checkRead(place);
    bool staysInPlace = !Places.count(operand) && ThePlan.Memory.mayBeWritten(operand);
    operand = valueNow(place);
    if (!Build || !staysInPlace)
      continue;
    if (token && !LoadView::match(operand))
      operand = Build->load(operand, token);
    // An assignment keeps its value, which must not change with the storage that it came from.
    if (form->steps.empty())
      operand = copyOf(*Build, operand);
  }
  Value *value = Build ? buildForm(*Build, *form, operands, &node) : nullptr;
  if (Build && !form->steps.empty()) {
    value->takeName(node);
    if (!value->typeRecord())
      value->setType(node.type().withoutRefKey());
  }
  write(target, value);
  ++NumWrites;
  Place result = placeIn(*target.cell, target.path);
  if (Build) {
    result.value = afterTokens(result.value, node);
    // The form need not use every operand.
    for (Value *operand : operands)
      if (isa<CNode>(operand))
        result.value = Build->depend(result.value, operand);
  }
  Places[&node] = result;
}

/// For what an operator has made, or for its element at `index`.
GraphWalk::Place GraphWalk::freshPlace(const CNode &node, Value *value, const Type &type,
                                       std::optional<unsigned> index) {
  if (hasElements(type)) {
    std::vector<Place> elements;
    for (unsigned position = 0; position < type.elements().size(); ++position)
      elements.push_back(freshPlace(node, Build ? Build->getItem(value, position) : nullptr,
                                    type.elements()[position], index.value_or(position)));
    return sequenceOf(std::move(elements), type.kind() == Type::Kind::List, value);
  }
  std::optional<Storage> storage = ThePlan.promotedAmong(
      index ? ThePlan.Memory.storageOf(&node, *index) : ThePlan.Memory.storageOf(&node));
  return storage ? newCell(*storage, type, value) : Place{value};
}

void GraphWalk::visitOperator(CNode &node) {
  const OpInfo *info = findOp(node);
  SmallVector<Storage, 1> made = ThePlan.Memory.storageOf(&node);
  bool isKept = llvm::any_of(made, [&](Storage storage) { return !ThePlan.isPromoted(storage); });
  // A copy of what no longer changes is needless, unless the copy itself is still written.
  bool isNeedless = info && info->has(OpInfo::Snapshot) && node.numArgs() == 1 && !isKept &&
                    (Places.count(node.arg(0)) || (!made.empty() && isa<Constant>(node.arg(0))));
  bool mayHandOn = !info || info->name == "Contiguous";
  for (Use &use : node.operandUses().drop_front()) {
    Place place = placeOf(use.get());
    if (!made.empty() && (mayHandOn || (place.elements && !node.type().isTensor())))
      keep(place, "an operator may hand its tensor on");
    readOperand(use);
  }
  Value *value = !Build ? nullptr : isNeedless ? node.arg(0) : &node;
  bool isTarget = info && info->has(OpInfo::ReturnsTarget);
  if (!made.empty() && !isTarget)
    Places[&node] = freshPlace(node, value, node.type(), std::nullopt);
  else if (isNeedless)
    Places[&node] = {value};
  // Storage that stays has no place.
  if (auto found = Places.find(&node); isKept && found != Places.end() && !found->second.elements)
    Places.erase(found);
}

void GraphWalk::visit(CNode &node) {
  if (calledValue(node)) {
    for (Use &use : node.operandUses()) {
      keep(placeOf(use.get()), CannotFollow);
      passOn(use);
    }
    return;
  }
  if (node.builtin() != Builtin::None)
    return visitBuiltin(node);
  auto writesPromoted = [&](const MemoryAnalysis::Access &access) {
    return access.writes && ThePlan.isPromoted(access.storage);
  };
  if (appliesView(node) && ThePlan.promotedAmong(ThePlan.Memory.storageOf(&node)))
    visitView(node);
  else if (ThePlan.Order.mayWrite(node) &&
           llvm::any_of(ThePlan.Memory.accessesOf(node), writesPromoted))
    visitWrite(node);
  else
    visitOperator(node);
}

GraphWalk::Stop GraphWalk::resume(int64_t &stepsLeft) {
  for (; !Nodes.empty(); Nodes = Nodes.drop_front()) {
    CNode &node = *Nodes.front();
    stepsLeft -= node.numOperands();
    Current = &node;
    if (Build)
      Build->insertBefore(node);
    Boundary *boundary = node.primitive() ? nullptr : ThePlan.boundaryOf(node);
    if (!boundary)
      visit(node);
    else if (std::optional<Stop> stop = visitCall(node, *boundary))
      return *stop;
  }
  if (std::exchange(HasEnded, true))
    return {};
  Stop stop = leave();
  if (LastToken)
    TheGraph.setOutput(Build->depend(TheGraph.output(), LastToken));
  return stop;
}

} // namespace anf::pure
