// A module prepared for running: for each graph, the nodes that its output reaches, in an order
// that works, with their operands resolved to slots.
#ifndef ANF_LIB_INTERPRETER_PROGRAM_H
#define ANF_LIB_INTERPRETER_PROGRAM_H

#include "anf/IR/ValueMap.h"
#include "anf/Ops/Operator.h"

namespace anf::eval {

struct Operand {
  enum class Kind : uint8_t {
    /// Slot `index` of the frame.
    Local,
    /// The same, and no later step needs it, so that its memory can go.
    LastUse,
    /// `value`: a constant, a weight, a primitive, or a graph that needs no scope.
    Global,
    /// Entry `index` of the enclosing scope at `depth`.
    Captured,
    /// The enclosing scope at `depth` itself.
    Scope,
  };
  Kind kind = Kind::Global;
  uint32_t index = 0;
  union {
    const Value *value = nullptr;
    uint32_t depth;
  };
};

/// What a node applies. A call, in either form, is Builtin::Call.
struct Operator {
  /// The node of the model.
  const CNode *site = nullptr;
  /// Holds the primitive. It is `site`, unless that reached the primitive as a function value.
  const CNode *node = nullptr;
  /// Null for a Builtin and for an unknown operator.
  const OpInfo *info = nullptr;
  Builtin builtin = Builtin::None;
  /// Without those that tokens imply, since only a run shows which operands are tokens.
  Effects effects;

  static Operator of(const CNode &node);
};

struct Step {
  enum class Kind : uint8_t {
    Node,
    /// Makes the scope of `graph` from the operands (see ScopeLayout.h).
    MakeScope,
    /// Makes a function of `graph` and a scope.
    MakeFunction,
  };
  Kind kind = Kind::Node;
  uint32_t numOperands = 0;
  size_t firstOperand = 0;
  Operator op;
  const Graph *graph = nullptr;
};

/// One graph. A frame has a slot for each parameter, and then one for each step.
struct Plan {
  const Graph *graph = nullptr;
  ArrayRef<Step> steps;
  Operand output;
  /// Whether the output is the last step, so that a call there can take over the frame.
  bool endsInOutput = false;
  /// The constants that are written in place, and that each call gives their own value again.
  SmallVector<const Constant *, 0> renewed;
};

class Program {
public:
  /// Any `scheduleSeed` but 0 shuffles the steps that no dependency orders. With 0, a read goes
  /// ahead of a write that it does not wait for.
  explicit Program(const Module &module, uint64_t scheduleSeed = 0);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;

  /// The graph must be one that the main graph's output reaches.
  const Plan &plan(const Graph *graph) const { return Plans.lookup(graph); }
  ArrayRef<Step> steps() const { return Steps; }
  ArrayRef<Operand> operands(const Step &step) const {
    return ArrayRef<Operand>(Operands).slice(step.firstOperand, step.numOperands);
  }

private:
  friend class Planner;
  GraphMap<Plan> Plans;
  std::vector<Step> Steps;
  std::vector<Operand> Operands;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_PROGRAM_H
