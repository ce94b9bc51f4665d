// Creates nodes at an insertion point.
#ifndef ANF_IR_BUILDER_H
#define ANF_IR_BUILDER_H

#include "anf/IR/Views.h"

namespace anf {

/// The structural operators get their types from their operands, where those have types.
class Builder {
public:
  /// With no insertion point yet.
  explicit Builder(Module &module) : TheModule(&module) {}
  /// Appends to `graph`.
  explicit Builder(Graph &graph) : TheModule(&graph.module()), Where(&graph) {}
  /// Inserts ahead of `node`.
  explicit Builder(CNode &node) : TheModule(&node.module()), Where(node.graph()), Before(&node) {}
  Builder(const Builder &) = default;
  Builder &operator=(const Builder &) = default;
  virtual ~Builder() = default;

  Module &module() const { return *TheModule; }
  bool hasInsertionPoint() const { return Where != nullptr; }
  Graph &graph() const {
    if (!Where)
      reportMisuse(TheModule->main(), "the builder has no insertion point");
    return *Where;
  }
  /// The node that new ones go ahead of; null at the end of the graph.
  CNode *insertionPoint() const { return Before; }

  void insertAt(Graph &graph, CNode *before) {
    Where = &graph;
    Before = before;
  }
  void insertAtEnd(Graph &graph) { insertAt(graph, nullptr); }
  void insertAtStart(Graph &graph) { insertAt(graph, graph.firstNode()); }
  void insertBefore(CNode &node) { insertAt(*node.graph(), &node); }
  void insertAfter(CNode &node) { insertAt(*node.graph(), node.next()); }

  /// `callee(args...)` for any callee. A direct call defaults to its graph's result type.
  CNode *apply(Value *callee, ArrayRef<Value *> args, const Type &type = {});
  /// `apply` of a primitive, with exactly these operands and attributes. A pass wants `buildOp`,
  /// which places the options and infers the type.
  CNode *op(StringRef opName, ArrayRef<Value *> args, const Type &type = {},
            ArrayRef<Attribute> attributes = {});
  Constant *constant(const Literal &literal) { return TheModule->constant(literal); }

  CNode *partial(Value *target, ArrayRef<Value *> boundArgs);
  CNode *switchOf(Value *condition, Value *whenTrue, Value *whenFalse);
  CNode *switchLayer(Value *index, ArrayRef<Value *> arms);
  /// A choice of the same kind as `original`, with its scope and notes.
  CNode *choiceLike(const ChoiceView &original, Value *selector, ArrayRef<Value *> arms);
  CNode *makeTuple(ArrayRef<Value *> elements);
  CNode *makeList(ArrayRef<Value *> elements);
  CNode *getItem(Value *sequence, int64_t index);
  CNode *depend(Value *value, Value *dependency);
  CNode *load(Value *reference, Value *state);
  CNode *updateState(Value *state, Value *attached);

protected:
  /// Called for each node that the builder makes.
  virtual void nodeCreated(CNode &) {}

private:
  CNode *builtin(Builtin builtin, ArrayRef<Value *> args, const Type &type);

  Module *TheModule;
  Graph *Where = nullptr;
  CNode *Before = nullptr;
};

} // namespace anf

#endif // ANF_IR_BUILDER_H
