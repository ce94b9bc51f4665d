// Builds the Ifs and the Loops.
#include "Tracer.h"

#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/ScopeExit.h"

namespace anf::tracing {

/// Protobuf reads messages that nest 100 deep, and each If or Loop takes three of those.
static constexpr unsigned MostDepth = 30;
static constexpr unsigned MostTrials = 100;

namespace {

/// One output of an If, or one value that a Loop carries.
struct Slot {
  /// From the two arms, or from before the loop and from the end of a trip. Either may be null.
  std::array<Value *, 2> sources;
  Type type;
  Value *result = nullptr;
};

class Slots {
public:
  /// The graphs from `inside` on are those of the If or the Loop.
  explicit Slots(const Graph &inside) : FirstInnerGraph(inside.graphId()) {}

  bool isInner(const Value *value) const {
    return value && value->graph() && value->graph()->graphId() >= FirstInnerGraph;
  }

  size_t indexFor(Value *first, Value *second) {
    auto [known, isNew] = Indices.try_emplace({first, second}, all.size());
    if (isNew)
      all.push_back({{first, second},
                     joinTypes((first ? first : second)->type().withoutRefKey(),
                               (second ? second : first)->type().withoutRefKey())});
    if (!isCarried(all[known->second].type))
      refuse("ONNX cannot hand on a value of type " + (first ? first : second)->type().str());
    return known->second;
  }

  /// For a value that only one side has: a slot that has it already, or that has room for it.
  Slot *findRoom(size_t side, Value *value) {
    Type type = value->type().withoutRefKey();
    for (Value *wanted : {value, static_cast<Value *>(nullptr)}) {
      for (Slot &slot : all) {
        if (slot.sources[side] == wanted && slot.type == type) {
          slot.sources[side] = value;
          return &slot;
        }
      }
    }
    return nullptr;
  }

  Type tupleType() const {
    auto types = llvm::map_range(all, std::mem_fn(&Slot::type));
    return Type::tuple({types.begin(), types.end()});
  }

  SmallVector<Value *> sources(size_t side, Program &program) const {
    SmallVector<Value *> values;
    for (const Slot &slot : all)
      values.push_back(slot.sources[side] ? slot.sources[side] : program.filler(slot.type));
    return values;
  }

  /// An element of the node's result.
  Value *resultOf(Slot &slot, CNode &node, Builder &nodes) {
    if (!slot.result) {
      slot.result = nodes.getItem(&node, &slot - all.data());
      slot.result->setType(slot.type);
    }
    return slot.result;
  }

  std::vector<Slot> all;

private:
  uint32_t FirstInnerGraph;
  llvm::DenseMap<std::pair<Value *, Value *>, size_t> Indices;
};

} // namespace

State Tracer::traceInto(Graph &graph, function_ref<Cases()> work) {
  if (Depth == MostDepth)
    refuse("branches and loops nest over " + Twine(MostDepth) +
           " deep, which protobuf cannot read");
  InsertionGuard guard(Built.nodes());
  Built.nodes().insertAtEnd(graph);
  size_t mark = Cells.mark();
  ++Depth;
  auto leave = llvm::make_scope_exit([&] {
    --Depth;
    Cells.undo(mark);
  });
  Cases cases = work();
  return {std::move(cases), Cells.undo(mark), &graph};
}

Cases Tracer::adopt(State state) {
  for (auto [cell, value] : state.changes)
    Cells.set(*cell, value);
  return std::move(state.cases);
}

/// None if it raises, and then nothing that was wrong on the way counts.
std::optional<State> Tracer::traceArm(Graph &graph, function_ref<Cases()> work) {
  size_t numProblems = Result.problems.size();
  try {
    return traceInto(graph, work);
  } catch (const Raised &) {
    Result.problems.resize(numProblems);
    StringRef warning = "where the model would raise an exception, it goes on as if it had not";
    if (!llvm::is_contained(Result.warnings, warning))
      Result.warnings.push_back(warning.str());
    return std::nullopt;
  }
}

Cases Tracer::branch(Value *condition, function_ref<Cases()> whenTrue,
                     function_ref<Cases()> whenFalse) {
  if (std::optional<int64_t> known = Built.integerIn(condition))
    return *known ? whenTrue() : whenFalse();
  unsigned firstCell = Cells.numCells();
  Builder &nodes = Built.nodes();
  std::optional<State> taken = traceArm(Built.createGraph(), whenTrue);
  if (!taken)
    return whenFalse();
  std::optional<State> other = traceArm(Built.createGraph(), whenFalse);
  if (!other) {
    for (CNode &node : llvm::make_early_inc_range(taken->graph->nodes()))
      node.moveTo(nodes.graph(), nullptr);
    return adopt(std::move(*taken));
  }
  std::array<State, 2> arms{std::move(*taken), std::move(*other)};
  CNode &node = *nodes.op(onnx::IfOp, {condition, arms[0].graph, arms[1].graph});

  Slots slots(*arms[0].graph);
  auto merge = [&](Value *first, Value *second) -> Value * {
    if (first && second) {
      // Most conditions follow from this one, and need no If.
      if (second == Built.truth(false) && first->type() == second->type() && !slots.isInner(first))
        return Built.both(condition, first);
      if (first == Built.truth(false) && first->type() == second->type() && !slots.isInner(second))
        return Built.both(Built.negation(condition), second);
      size_t index = slots.indexFor(first, second);
      return slots.resultOf(slots.all[index], node, nodes);
    }
    // What a loop is given at its exit takes the place of what it is given for the next trip.
    Value *value = first ? first : second;
    bool isParameter = Depth > 0 && isa<Parameter>(value) && value->graph() == node.graph();
    if (!slots.isInner(value) && !isParameter)
      return value;
    spend(slots.all.size() / 64);
    if (Slot *room = slots.findRoom(first ? 0 : 1, value))
      return slots.resultOf(*room, node, nodes);
    if (isParameter)
      return value;
    size_t index = slots.indexFor(first, second);
    return slots.resultOf(slots.all[index], node, nodes);
  };
  State joined = Joiner(Built, Cells, firstCell, merge).join(arms[0], &arms[1]);
  // The true arm was joined before it could be known which slots have room.
  if (llvm::any_of(slots.all, [](const Slot &slot) { return !slot.sources[0]; }))
    joined = Joiner(Built, Cells, firstCell, merge).join(arms[0], &arms[1]);

  node.setType(slots.tupleType());
  InsertionGuard guard(nodes);
  for (size_t side : {0, 1}) {
    nodes.insertAtEnd(*arms[side].graph);
    arms[side].graph->setOutput(nodes.makeTuple(slots.sources(side, Built)));
  }
  return adopt(std::move(joined));
}

/// Each trial traces one trip from what the entry and the last trial's end have in common. A value
/// is carried only once a trial has seen it change, and its type widens likewise.
Cases Tracer::repeat(const Loops::Loop &loop, Cases entries) {
  Builder &nodes = Built.nodes();
  unsigned firstCell = Cells.numCells();
  size_t numProblems = Result.problems.size();
  const State entry{std::move(entries), {}, &nodes.graph()};
  Graph &firstBody = Built.createGraph();

  struct Start {
    State state;
    Slots slots;
    std::vector<uintptr_t> outline;
  };
  auto startFrom = [&](const State &end, Graph &body) {
    Start start{{}, Slots(firstBody)};
    auto merge = [&](Value *initial, Value *next) -> Value * {
      if (!next || (!initial && !start.slots.isInner(next))) {
        start.outline.push_back(reinterpret_cast<uintptr_t>(next ? next : initial));
        return next ? next : initial;
      }
      size_t index = start.slots.indexFor(initial, next);
      start.outline.push_back(index);
      if (index == body.numParameters())
        body.addParameter(start.slots.all[index].type);
      return body.parameter(index);
    };
    Joiner joiner(Built, Cells, firstCell, merge);
    start.state = joiner.join(entry, &end);
    llvm::append_range(start.outline, joiner.outline());
    return start;
  };

  Graph *body = &firstBody;
  Start start = startFrom(entry, *body);
  State exit;
  Value *again = nullptr;
  for (unsigned trial = 0;; ++trial) {
    if (trial == MostTrials)
      refuse("what its loop carries has no fixed form");
    Cases repeats;
    exit = traceInto(*body, [&] {
      Cases pending = follow(runEach(adopt(start.state)), {&loop});
      std::tie(repeats, again) = takeCases(
          pending, [&](const Case &jump) { return llvm::is_contained(loop.headers, jump.target); });
      return pending;
    });
    // What stands in for a refused node need never settle.
    if (Result.problems.size() > numProblems && trial > 2)
      refuse("");
    Graph &nextBody = Built.createGraph();
    Start next = startFrom(repeats.empty() ? entry : State{repeats, exit.changes, body}, nextBody);
    bool isStable =
        next.outline == start.outline && next.slots.tupleType() == start.slots.tupleType();
    start = std::move(next);
    if (isStable)
      break;
    body = &nextBody;
  }
  if (exit.cases.empty())
    refuse("its loop never ends");

  // What leaves the loop is carried too.
  Slots &slots = start.slots;
  CNode *node = nodes.op(onnx::LoopOp, {body});
  auto leave = [&](Value *value, Value *) -> Value * {
    if (!slots.isInner(value))
      return value;
    spend(slots.all.size() / 64);
    auto slot =
        llvm::find_if(slots.all, [&](const Slot &each) { return each.sources[1] == value; });
    size_t index =
        slot != slots.all.end() ? slot - slots.all.begin() : slots.indexFor(nullptr, value);
    if (index == body->numParameters())
      body->addParameter(slots.all[index].type);
    return slots.resultOf(slots.all[index], *node, nodes);
  };
  State joined = Joiner(Built, Cells, firstCell, leave).join(exit, nullptr);

  InsertionGuard guard(nodes);
  nodes.insertBefore(*node);
  SmallVector<Value *> operands = slots.sources(0, Built);
  operands.insert(operands.begin(), body);
  node->setOperands(node->callee(), operands);
  node->setType(slots.tupleType());
  nodes.insertAtEnd(*body);
  SmallVector<Value *> outputs = slots.sources(1, Built);
  outputs.insert(outputs.begin(), again);
  body->setOutput(nodes.makeTuple(outputs));
  return adopt(std::move(joined));
}

} // namespace anf::tracing
