// Runs a model on symbols, and records what it does as a structured program. Calls are followed,
// a choice takes every arm, and a loop is traced until what it carries stops changing.
#ifndef ANF_LIB_EXPORT_TRACING_TRACER_H
#define ANF_LIB_EXPORT_TRACING_TRACER_H

#include "Joiner.h"

#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Loops.h"
#include "anf/Analysis/Schedule.h"

namespace anf::tracing {

/// The module must have no captures and no dead code. With `exposesState`, what it writes outside
/// itself joins the outputs. Any problem is added to the result, and the trace goes on.
onnx::Structured trace(const Module &module, bool exposesState);

/// What a node that writes leaves in each of the operands that it writes, and its result.
struct PureWrite {
  Value *result;
  SmallVector<std::pair<unsigned, Value *>> stored;
};
PureWrite makeWritePure(CNode &node, Program &program);

class Tracer {
public:
  Tracer(const Module &module, onnx::Structured &result);

  void traceModel(bool exposesState);

private:
  /// Ends the trace, where going on would take too long.
  struct GivenUp {
    std::string reason;
  };

  /// Ends a path at a `raise`. ONNX cannot fail on purpose, so the branch that led there is
  /// dropped.
  struct Raised {};

  /// The jumps that may be followed from here.
  struct Region {
    /// The loop whose trip this is. Its headers, and all outside it, must wait.
    const Loops::Loop *loop = nullptr;
    /// Unless this is empty, only graphs that one of these dominates. Any other would be copied.
    SmallVector<Graph *, 2> roots;
  };

  struct Block {
    std::vector<CNode *> nodes;
    /// Null unless it may be put off until all the others have run.
    CNode *jump = nullptr;
  };

  //===--- Interface.cpp ----------------------------------------------------------------===//

  Object addInput(const Type &type, const std::string &name, bool mayBeWritten);
  void addOutput(const Object &object, const std::string &name, Value *spelled);
  void addState(bool isWanted);

  //===--- Nodes.cpp --------------------------------------------------------------------===//

  const Block &blockOf(const Graph &graph);
  Cases runBlock(const Case &entry);
  Object globalObject(Value *value);
  Object objectOf(Value *value, bool mayBeWritten);
  Value *valueOf(const Object &object);
  Object standIn(const Type &type);
  Object applyPrimitive(const Primitive &primitive, ArrayRef<Object> args, const CNode &site);
  Object applyOperator(const Primitive &primitive, ArrayRef<Object> args, const CNode &site);
  Object makeView(Value *value, const CNode &node, Cell &source);
  std::optional<Object> rearrange(Primitive &primitive, ArrayRef<Object> args);
  Object pick(const Object &sequence, const Object &index);
  Object pickAmong(ArrayRef<Object> elements, Value *index, int64_t first);
  void spend(size_t steps);

  //===--- Control.cpp ------------------------------------------------------------------===//

  Cases jumpsOf(const Object &callee, ArrayRef<Object> args);
  Object call(Cases jumps, const CNode *site);
  Cases returning(Object result);
  Object resultOf(const Cases &cases);
  bool mayFollow(const Case &jump, const Region &region) const;
  Cases follow(Cases pending, const Region &region);
  Cases followOne(Cases pending, size_t chosen, const Region &region);
  Cases runEach(Cases cases);
  std::pair<Cases, Value *> takeCases(Cases &cases, function_ref<bool(const Case &)> isWanted);

  //===--- Regions.cpp ------------------------------------------------------------------===//

  State traceInto(Graph &graph, function_ref<Cases()> work);
  std::optional<State> traceArm(Graph &graph, function_ref<Cases()> work);
  Cases branch(Value *condition, function_ref<Cases()> whenTrue, function_ref<Cases()> whenFalse);
  Cases repeat(const Loops::Loop &loop, Cases entries);
  Cases adopt(State state);

  const Module &Source;
  onnx::Structured &Result;
  const MemoryAnalysis Written;
  const memory::Schedule Order;
  const CallGraph Calls;
  const Loops Jumps;
  /// Each graph's place in the preorder of the dominator tree, and the end of those below it.
  GraphMap<std::pair<unsigned, unsigned>> Subtrees;
  GraphMap<std::optional<Block>> Blocks;

  Program Built;
  Memory Cells{Built};
  llvm::DenseMap<const Value *, Object> Globals;
  /// The storage that the model's caller can see.
  struct Outside {
    Cell *cell;
    Value *initial;
    std::string name;
  };
  std::vector<Outside> Visible;
  std::vector<Value *> Outputs;

  /// The node of the model that is being traced.
  const CNode *Site = nullptr;
  /// The number of Ifs and Loops, and of calls, around it.
  unsigned Depth = 0, CallDepth = 0;
  /// For a graph that is in the middle of a recursive call, one more than `Depth` was then.
  GraphMap<unsigned> Recursing;
  size_t StepsLeft;
};

} // namespace anf::tracing

#endif // ANF_LIB_EXPORT_TRACING_TRACER_H
