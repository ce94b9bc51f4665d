// A function: parameters, nodes and one output.
#ifndef ANF_IR_GRAPH_H
#define ANF_IR_GRAPH_H

#include "anf/IR/Nodes.h"

#include "llvm/ADT/simple_ilist.h"

namespace anf {

/// What a file says about a graph beyond its body and attributes.
struct GraphNotes {
  std::optional<StringRef> docString;
  std::optional<StringRef> bpropHash;
  std::optional<StringRef> bpropFilepath;
  /// Fields of the file that the IR does not model, still encoded.
  StringRef extra;
};

/// Walks a graph's nodes. Their order is mostly their order in memory, but the steps are too uneven
/// for the processor to foresee, and prefetching halves the time of a walk over a large model.
class NodeIterator
    : public llvm::iterator_adaptor_base<NodeIterator, llvm::simple_ilist<CNode>::iterator> {
public:
  NodeIterator() = default;
  explicit NodeIterator(llvm::simple_ilist<CNode>::iterator position)
      : iterator_adaptor_base(position) {}

  using iterator_adaptor_base::operator++;
  using iterator_adaptor_base::operator--;
  NodeIterator &operator++() {
    prefetch(Distance);
    return iterator_adaptor_base::operator++();
  }
  NodeIterator &operator--() {
    prefetch(-Distance);
    return iterator_adaptor_base::operator--();
  }

private:
  static constexpr intptr_t Distance = 2048;
  LLVM_ATTRIBUTE_ALWAYS_INLINE void prefetch(intptr_t offset) const {
    constexpr intptr_t line = 64;
    intptr_t place = reinterpret_cast<intptr_t>(wrapped().getNodePtr()) + offset;
    __builtin_prefetch(reinterpret_cast<const void *>(place - line));
    __builtin_prefetch(reinterpret_cast<const void *>(place));
    __builtin_prefetch(reinterpret_cast<const void *>(place + line));
  }
};

/// A graph is a value too, so its callers are among its uses.
///
/// A node comes after those of its operands that share its graph. The order means nothing
/// else: exactly the nodes that the output reaches are evaluated.
class Graph : public Value, public llvm::ilist_node<Graph> {
public:
  using NodeList = llvm::simple_ilist<CNode>;

  /// Dense among the module's graphs and never reused (see GraphMap).
  uint32_t graphId() const { return GraphId; }
  bool isMain() const;

  ArrayRef<Parameter *> parameters() const { return {Parameters, NumParameters}; }
  Parameter *parameter(unsigned index) const {
    if (index >= NumParameters)
      reportMisuse(*this, "it has no parameter " + Twine(index));
    return parameters()[index];
  }
  unsigned numParameters() const { return NumParameters; }
  /// Appends a parameter. Callers are left as they are.
  Parameter *addParameter(const Type &type = {}, StringRef nameHint = {});
  /// Reorders the parameters. Those left out are erased, and must have no uses.
  void setParameters(ArrayRef<Parameter *> parameters);

  /// To erase while walking, use `llvm::make_early_inc_range`.
  llvm::iterator_range<NodeIterator> nodes() const {
    return {NodeIterator(Nodes.begin()), NodeIterator(Nodes.end())};
  }
  size_t numNodes() const { return NumNodes; }
  /// Null for a graph without nodes.
  CNode *firstNode() const { return Nodes.empty() ? nullptr : &Nodes.front(); }
  CNode *lastNode() const { return Nodes.empty() ? nullptr : &Nodes.back(); }
  /// Inserts a node ahead of `before`, or at the end if that is null. Builder is more convenient.
  CNode *createNode(Value *callee, ArrayRef<Value *> args, CNode *before = nullptr);
  /// Moves nodes as little as it must to put each after its operands. If the operands form a
  /// cycle, it returns a node on the cycle instead; otherwise null.
  CNode *sortNodes();

  Value *output() const { return Output.get(); }
  Use &outputUse() const { return Output; }
  void setOutput(Value *value) { Output.set(value); }
  /// The declared type of the output, which is informative only; null if there is none.
  const TypeRecord *resultTypeRecord() const { return ResultType; }
  void setResultTypeRecord(const TypeRecord *record);
  Type resultType() const { return ResultType ? ResultType->get() : Type(); }
  void setResultType(const Type &type);

  /// Calls `visit` on every operand of every node, and then on the output.
  template <typename Visit> void forEachUse(Visit visit) const {
    for (CNode &node : nodes())
      for (Use &use : node.operandUses())
        visit(use);
    visit(Output);
  }

  /// Flags such as `no_inline`.
  AttributeList attributes() const { return Attributes; }
  void setAttributes(AttributeList attributes);
  void setAttribute(StringRef name, Literal value);

  /// Null if there are none.
  const GraphNotes *notes() const { return Notes; }
  /// The notes must outlive the module (see `Module::save`).
  void setNotes(const GraphNotes *notes);

  /// Lets go of every operand and the output, so that dead graphs which use each other can be
  /// erased.
  void dropOperands();
  /// Removes the graph with its body. No other graph may still use it or its values.
  void erase();

  static bool classof(const Value *value) { return value->kind() == Kind::Graph; }

private:
  friend class CNode;
  friend class Module;
  Graph(Module &module, uint32_t graphId);
  void reserveParameters(size_t count);
  void checkPosition(const CNode *before) const;

  uint32_t GraphId;
  mutable NodeList Nodes;
  mutable Use Output;
  Parameter **Parameters = nullptr;
  uint32_t NumParameters = 0;
  uint32_t ParameterCapacity = 0;
  size_t NumNodes = 0;
  const TypeRecord *ResultType = nullptr;
  AttributeList Attributes;
  const GraphNotes *Notes = nullptr;
};

inline Module &Value::module() const {
  const Value *owned = graph() ? graph() : this;
  return *static_cast<Module *>(owned->Owner);
}

inline Graph &Use::graph() const { return user() ? *Holder->graph() : *cast<Graph>(Holder); }

inline bool Use::isCapture() const { return Used->graph() && Used->graph() != &graph(); }

} // namespace anf

#endif // ANF_IR_GRAPH_H
