// Schedules each graph by a depth-first walk from its output.
#include "Program.h"

#include "Analysis/Memory/WrittenConstants.h"
#include "Random.h"
#include "ScopeLayout.h"
#include "anf/Analysis/Schedule.h"

namespace anf::eval {

Operator Operator::of(const CNode &node) {
  Operator op{.site = &node, .node = &node, .builtin = node.builtin()};
  if (!node.primitive() || op.builtin == Builtin::Call) {
    op.builtin = Builtin::Call;
    op.effects = Effects::Unknown;
  } else if (op.builtin == Builtin::None) {
    op.info = findOp(node);
    Effects ofPrimitive = primitiveEffects(*node.primitive());
    op.effects = operatorEffects(node, ofPrimitive);
    if (!node.notes() || node.notes()->attributes.empty())
      op.effects = op.effects & ofPrimitive;
  }
  return op;
}

class Planner {
public:
  Planner(Program &program, const Module &module, uint64_t scheduleSeed)
      : Result(program), TheModule(module), Slots(module), IsNamed(module), Shuffler(scheduleSeed),
        Shuffles(scheduleSeed != 0) {}
  void run();

private:
  void planGraph(const Graph &graph);
  const Value *localStepFor(const Value *value) const;
  void addStepFor(const Value *value);
  Operand addStep(Step step, ArrayRef<Operand> operands);
  Operand resolve(const Value *value);
  Operand locate(const Value *value, const Graph *owner) const;
  void markLastUses(Plan &plan, size_t firstOperand);

  Program &Result;
  const Module &TheModule;
  std::optional<ScopeLayout> Scopes;
  std::optional<memory::Schedule> Accesses;
  ValueMap<bool> IsOrdered;
  /// One more than the slot of a node, or of the scope that a graph leads.
  ValueMap<uint32_t> Slots;
  GraphMap<bool> IsNamed;
  Random Shuffler;
  bool Shuffles;

  const Graph *Current = nullptr;
  /// The graphs that `Current` is nested in, by depth.
  std::vector<const Graph *> Path;
  std::vector<const Graph *> Named;
  uint32_t NumSlots = 0;
  struct Extent {
    const Graph *graph;
    size_t firstStep;
    size_t numSteps;
  };
  std::vector<Extent> Extents;
};

/// What must have a step in the current graph before `value` can be an operand there; or null.
const Value *Planner::localStepFor(const Value *value) const {
  if (const auto *graph = dyn_cast<Graph>(value))
    return Scopes && Scopes->nesting().parent(graph) == Current ? Scopes->leader(graph) : nullptr;
  return isa<CNode>(value) && value->graph() == Current ? value : nullptr;
}

/// `value` is a node or a parameter of `owner`, or stands for the scope of one of its children.
Operand Planner::locate(const Value *value, const Graph *owner) const {
  Operand operand;
  if (owner == Current) {
    const auto *parameter = dyn_cast<Parameter>(value);
    operand.kind = Operand::Kind::Local;
    operand.index = parameter ? parameter->index() : Slots.lookup(value) - 1;
    return operand;
  }
  operand.depth = Scopes->nesting().depth(owner) + 1;
  const Graph *scope = Scopes->leader(Path[operand.depth]);
  operand.kind = value == scope ? Operand::Kind::Scope : Operand::Kind::Captured;
  operand.index = Scopes->position(scope, value);
  return operand;
}

Operand Planner::resolve(const Value *value) {
  if (isa<CNode, Parameter>(value))
    return locate(value, value->graph());
  if (const auto *graph = dyn_cast<Graph>(value)) {
    if (!std::exchange(IsNamed[graph], true))
      Named.push_back(graph);
    if (const Graph *parent = Scopes ? Scopes->nesting().parent(graph) : nullptr)
      return addStep({.kind = Step::Kind::MakeFunction, .graph = graph},
                     locate(Scopes->leader(graph), parent));
  }
  Operand operand;
  operand.value = value;
  return operand;
}

Operand Planner::addStep(Step step, ArrayRef<Operand> operands) {
  step.firstOperand = Result.Operands.size();
  step.numOperands = static_cast<uint32_t>(operands.size());
  llvm::append_range(Result.Operands, operands);
  Result.Steps.push_back(step);
  Operand result;
  result.kind = Operand::Kind::Local;
  result.index = NumSlots++;
  return result;
}

void Planner::addStepFor(const Value *value) {
  SmallVector<Operand, 8> operands;
  Step step;
  if (const auto *node = dyn_cast<CNode>(value)) {
    for (const Value *operand : node->primitive() ? node->args() : node->operands())
      operands.push_back(resolve(operand));
    step.op = Operator::of(*node);
  } else {
    step = {.kind = Step::Kind::MakeScope, .graph = cast<Graph>(value)};
    for (const Value *held : Scopes->contents(step.graph))
      operands.push_back(locate(held, Current));
  }
  Slots[value] = addStep(step, operands).index + 1;
}

void Planner::markLastUses(Plan &plan, size_t firstOperand) {
  std::vector<bool> usedLater(NumSlots);
  auto mark = [&](Operand &operand) {
    if (operand.kind != Operand::Kind::Local || usedLater[operand.index])
      return;
    usedLater[operand.index] = true;
    operand.kind = Operand::Kind::LastUse;
  };
  mark(plan.output);
  for (size_t index = Result.Operands.size(); index > firstOperand; --index)
    mark(Result.Operands[index - 1]);
}

void Planner::planGraph(const Graph &graph) {
  Current = &graph;
  NumSlots = graph.numParameters();
  size_t firstStep = Result.Steps.size();
  size_t firstOperand = Result.Operands.size();

  struct Visit {
    const Value *value;
    bool operandsAreDone;
  };
  auto forEachOperand = [&](const Value *value, function_ref<void(const Value *)> visit) {
    auto visitLocal = [&](const Value *operand) {
      if (const Value *local = localStepFor(operand))
        visit(local);
    };
    if (const auto *node = dyn_cast<CNode>(value))
      llvm::for_each(node->operands(), visitLocal);
    else
      llvm::for_each(Scopes->contents(cast<Graph>(value)), visitLocal);
  };
  SmallVector<Visit, 32> pending;
  SmallVector<const Value *, 32> order;
  if (const Value *last = localStepFor(graph.output()))
    pending.push_back({last, false});
  while (!pending.empty()) {
    Visit visit = pending.pop_back_val();
    if (IsOrdered[visit.value])
      continue;
    if (visit.operandsAreDone) {
      IsOrdered[visit.value] = true;
      order.push_back(visit.value);
      continue;
    }
    pending.push_back({visit.value, true});
    size_t first = pending.size();
    forEachOperand(visit.value, [&](const Value *operand) {
      if (!IsOrdered[operand])
        pending.push_back({operand, false});
    });
    std::reverse(pending.begin() + first, pending.end());
    for (size_t count = pending.size() - first; Shuffles && count > 1; --count)
      std::swap(pending[first + count - 1], pending[first + Shuffler.below(count)]);
  }
  if (Accesses)
    Accesses->sort(order, forEachOperand);
  for (const Value *value : order)
    addStepFor(value);

  Plan &plan = Result.Plans[&graph];
  plan.graph = &graph;
  plan.output = resolve(graph.output());
  plan.endsInOutput = isa<CNode>(graph.output()) && graph.output()->graph() == &graph;
  markLastUses(plan, firstOperand);
  Extents.push_back({&graph, firstStep, Result.Steps.size() - firstStep});
}

void Planner::run() {
  MemoryAnalysis memory(TheModule, MemoryAnalysis::Doubt::None);
  if (memory.any() && !Shuffles)
    Accesses.emplace(TheModule, memory);
  for (const memory::WrittenConstant &written : memory::findWrittenConstants(TheModule, memory))
    if (written.isRenewed)
      Result.Plans[written.home].renewed.push_back(written.constant);
  IsNamed[&TheModule.main()] = true;
  Named.push_back(&TheModule.main());
  Result.Steps.reserve(TheModule.numNodes());
  size_t numOperands = 0;
  for (const Graph &graph : TheModule.graphs())
    for (const CNode &node : graph.nodes())
      numOperands += node.primitive() ? node.numArgs() : node.numOperands();
  Result.Operands.reserve(numOperands);
  if (ScopeLayout::isNeeded(TheModule)) {
    Scopes.emplace(TheModule);
    for (const Graph *graph : Scopes->nesting().preorder()) {
      Path.resize(Scopes->nesting().depth(graph));
      Path.push_back(graph);
      if (Scopes->isLive(graph))
        planGraph(*graph);
    }
  } else {
    // Planning a graph may name more.
    for (size_t next = 0; next < Named.size(); ++next)
      planGraph(*Named[next]);
  }
  for (const Extent &extent : Extents)
    Result.Plans[extent.graph].steps = Result.steps().slice(extent.firstStep, extent.numSteps);
}

Program::Program(const Module &module, uint64_t scheduleSeed) : Plans(module) {
  Planner(*this, module, scheduleSeed).run();
}

} // namespace anf::eval
