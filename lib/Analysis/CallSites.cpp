#include "anf/Analysis/CallSites.h"

#include "anf/IR/Views.h"

#include "llvm/ADT/IntEqClasses.h"

namespace anf {

namespace {

/// Gives each graph a run of positions: one for each parameter, and a last one for its result. A
/// function value stands at the position of the first parameter that it has not bound, and a
/// choice joins the positions of its arms from there on.
class FunctionFlow {
public:
  explicit FunctionFlow(const Module &module);

  struct Site {
    CNode *node;
    unsigned position;
  };
  unsigned positionOf(const Value *function) const { return *Positions.lookup(function); }
  unsigned resultOf(unsigned position) const { return position + Remaining[position]; }

  llvm::IntEqClasses Joined;
  std::vector<Site> Sites;
  std::vector<std::pair<unsigned, const char *>> Escapes;

private:
  void reach(Value *function, unsigned position);
  void join(unsigned first, unsigned second);
  const char *follow(Use &use, unsigned position);

  ValueMap<std::optional<unsigned>> Positions;
  /// How many parameters are left at each position.
  std::vector<unsigned> Remaining;
  std::vector<Value *> Functions;
};

constexpr const char *WrongArity = "the number of arguments is wrong";

} // namespace

void FunctionFlow::reach(Value *function, unsigned position) {
  if (std::optional<unsigned> earlier = Positions[function])
    return join(*earlier, position);
  Positions[function] = position;
  Functions.push_back(function);
}

void FunctionFlow::join(unsigned first, unsigned second) {
  if (Remaining[first] != Remaining[second]) {
    Escapes.emplace_back(first, WrongArity);
    Joined.join(resultOf(first), resultOf(second));
    return;
  }
  // Once two positions are joined, so are all that follow them.
  for (unsigned last = resultOf(first); first <= last; ++first, ++second) {
    bool wereJoined = Joined.findLeader(first) == Joined.findLeader(second);
    // This also shortens the paths that were just walked.
    Joined.join(first, second);
    if (wereJoined)
      break;
  }
}

/// Returns why the use is an escape, or null.
const char *FunctionFlow::follow(Use &use, unsigned position) {
  CNode *user = use.user();
  if (!user)
    return "it is returned as a value";
  Builtin builtin = user->builtin();
  unsigned operand = use.operandNumber();
  if (isWaitOf<Builtin::Depend, Builtin::UpdateState>(use))
    return nullptr;
  // A tuple of functions stands for any one of them, as long as only switch_layer indexes it.
  if (SequenceView::match(use.get())) {
    if (builtin != Builtin::SwitchLayer || operand != 2)
      return "it is kept in a tuple";
    reach(user, position);
    return nullptr;
  }
  bool isBound = builtin == Builtin::Partial && operand == 1;
  if (isBound || operand == 0 || (builtin == Builtin::Call && operand == 1)) {
    size_t passed = passedArguments(*user).size();
    if (isBound ? passed > Remaining[position] : passed != Remaining[position])
      return WrongArity;
    Sites.push_back({user, position});
    if (isBound)
      reach(user, position + passed);
    return nullptr;
  }
  if (builtin != Builtin::Depend && !SequenceView::match(user) &&
      (builtin != Builtin::Switch || operand == 1))
    return "it is passed as a value";
  reach(user, position);
  return nullptr;
}

FunctionFlow::FunctionFlow(const Module &module) : Positions(module) {
  for (Graph &graph : module.graphs()) {
    reach(&graph, Remaining.size());
    for (unsigned bound = 0; bound <= graph.numParameters(); ++bound)
      Remaining.push_back(graph.numParameters() - bound);
  }
  Joined.grow(Remaining.size());
  Escapes.emplace_back(positionOf(&module.main()), "it is the main graph");

  for (size_t next = 0; next < Functions.size(); ++next) {
    Value *function = Functions[next];
    for (Use &use : function->uses())
      if (const char *reason = follow(use, positionOf(function)))
        Escapes.emplace_back(positionOf(function), reason);
  }

  auto isUnseen = [&](Value *arm) { return !Positions[arm]; };
  for (Value *function : Functions) {
    auto choice = SwitchView::match(function);
    auto arms = SequenceView::match(function);
    if ((choice && llvm::any_of(choice->arms(), isUnseen)) ||
        (arms && llvm::any_of(arms->elements(), isUnseen)))
      Escapes.emplace_back(positionOf(function), "it shares a choice with an unknown function");
  }
  Joined.compress();
}

CallSites::CallSites(const Module &module) : Numbers(module), FirstArguments(module) {
  FunctionFlow flow(module);
  // By class of positions: one more than the index of its group or of its slot.
  std::vector<uint32_t> numbers(flow.Joined.getNumClasses());
  auto groupNumber = [&](unsigned position) -> uint32_t & {
    return numbers[flow.Joined[flow.resultOf(position)]];
  };

  Groups.reserve(module.numGraphs());
  for (Graph &graph : module.graphs()) {
    unsigned start = flow.positionOf(&graph);
    if (groupNumber(start) == 0) {
      Groups.emplace_back();
      groupNumber(start) = Groups.size();
    }
    Numbers[&graph] = groupNumber(start);
    CallGroup &group = Groups[groupNumber(start) - 1];
    group.graphs.push_back(&graph);
    group.slots.reserve(graph.numParameters());
    for (Parameter *parameter : graph.parameters()) {
      uint32_t &slot = numbers[flow.Joined[start + parameter->index()]];
      if (slot == 0) {
        group.slots.emplace_back();
        slot = group.slots.size();
      }
      Numbers[parameter] = slot - 1;
      group.slots[slot - 1].parameters.push_back(parameter);
    }
  }

  for (auto [node, position] : flow.Sites) {
    Numbers[node] = groupNumber(position);
    CallGroup &group = Groups[groupNumber(position) - 1];
    (PartialView::match(node) ? group.partials : group.calls).push_back(node);
    FirstArguments[node] = ArgumentSlots.size();
    for (Use &argument : passedArguments(*node)) {
      ArgumentSlots.push_back(numbers[flow.Joined[position++]] - 1);
      group.slots[ArgumentSlots.back()].arguments.push_back(&argument);
    }
  }
  for (auto [position, reason] : llvm::reverse(flow.Escapes))
    Groups[groupNumber(position) - 1].escape = reason;
}

const ParameterSlot *CallSites::slotOf(const Use &use) const {
  const CallGroup *group = use.user() ? groupOf(use.user()) : nullptr;
  if (!group)
    return nullptr;
  ptrdiff_t index = &use - passedArguments(*use.user()).begin();
  return index < 0 ? nullptr
                   : &group->slots[ArgumentSlots[FirstArguments.lookup(use.user()) + index]];
}

} // namespace anf
