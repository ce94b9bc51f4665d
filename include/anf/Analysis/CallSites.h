// Who calls each graph, and which graphs must keep one signature between them.
#ifndef ANF_ANALYSIS_CALLSITES_H
#define ANF_ANALYSIS_CALLSITES_H

#include "anf/IR/ValueMap.h"

namespace anf {

/// Parameters that come and go together, because one operand may reach any of them. In
/// `Switch(c, Partial(@t, a), Partial(@f, b))(x)`, `a` and `b` have a slot each, and `x` has one
/// that holds the last parameter of both graphs.
struct ParameterSlot {
  /// At most one of each graph, and never none.
  SmallVector<Parameter *, 1> parameters;
  /// The operands of calls and Partials that supply them.
  SmallVector<Use *, 1> arguments;
};

/// Graphs that are arms of one choice, or are linked by a series of choices, and so must return
/// the same. A graph that is no arm has a group to itself.
struct CallGroup {
  /// In the module's order.
  SmallVector<Graph *, 2> graphs;
  /// The calls and lowered `call`s that run one of the graphs.
  SmallVector<CNode *, 2> calls;
  /// The Partials on the way to those calls.
  SmallVector<CNode *, 2> partials;
  std::vector<ParameterSlot> slots;
  /// Why the lists above may be incomplete, as a phrase; null if they are complete.
  const char *escape = nullptr;

  bool escapes() const { return escape != nullptr; }
};

/// Follows each graph through Partials, Depends and choices to its calls. Any other use, such as
/// being passed or returned, is an escape. Dead uses count too, so remove dead code first.
///
/// This is a snapshot. Changing the signature of a group spends that group. The others stay
/// usable, though they may list nodes and graphs that have since been erased.
class CallSites {
public:
  explicit CallSites(const Module &module);

  /// In the order of their first graphs.
  ArrayRef<CallGroup> groups() const { return Groups; }
  /// The group of a graph, or the one that a call or a Partial leads to. Null for anything else.
  const CallGroup *groupOf(const Value *value) const {
    uint32_t number = isa<Parameter>(value) ? 0 : Numbers.lookup(value);
    return number != 0 ? &Groups[number - 1] : nullptr;
  }
  const ParameterSlot &slotOf(const Parameter *parameter) const {
    return groupOf(parameter->graph())->slots[Numbers.lookup(parameter)];
  }
  /// The slot that an operand is passed to; null if it is no argument, or its callee is unknown.
  const ParameterSlot *slotOf(const Use &use) const;

private:
  std::vector<CallGroup> Groups;
  /// For a parameter, the index of its slot. For the rest, one more than that of the group.
  ValueMap<uint32_t> Numbers;
  /// The indices of the slots of all arguments, and where those of each call or Partial start.
  std::vector<uint32_t> ArgumentSlots;
  ValueMap<uint32_t> FirstArguments;
};

/// The operands of a call, a lowered `call` or a Partial that go to parameters.
inline MutableArrayRef<Use> passedArguments(const CNode &site) {
  return site.operandUses().drop_front(site.primitive() ? 2 : 1);
}

} // namespace anf

#endif // ANF_ANALYSIS_CALLSITES_H
