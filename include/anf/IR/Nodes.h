// Every kind of value but the graph.
#ifndef ANF_IR_NODES_H
#define ANF_IR_NODES_H

#include "anf/IR/Builtin.h"
#include "anf/IR/Value.h"

#include "llvm/ADT/ilist_node.h"

namespace anf {

/// An operator with its attributes. Many nodes share one, so it is immutable: to change an
/// attribute of one node, use `CNode::setAttribute`.
class Primitive : public Value {
public:
  /// Where a file spells the primitive.
  enum class Placement : uint8_t {
    /// In the model's table, under `name()`.
    Table,
    /// On each node that applies it, as up to MindSpore 1.6. It cannot be an argument.
    Node,
    /// A Python function or class, such as `MetaFuncGraph::add`. It cannot be an argument.
    Python,
  };

  struct Definition {
    StringRef opName;
    AttributeList attributes;
    Placement placement = Placement::Table;
    std::optional<StringRef> instanceName;
    /// 1 for a Primitive, 2 for a PrimitiveFunction.
    std::optional<int32_t> primType;
    /// Fields of the file that the IR does not model, still encoded.
    StringRef extra;
  };

  /// Such as `Add`. In contrast, `name()` is that of the table entry.
  StringRef opName() const { return Defined.opName; }
  Builtin builtin() const { return Structure; }
  AttributeList attributes() const { return Defined.attributes; }
  Placement placement() const { return Defined.placement; }
  const Definition &definition() const { return Defined; }

  static bool classof(const Value *value) { return value->kind() == Kind::Primitive; }

private:
  friend class Module;
  Primitive(Module &module, const Definition &definition)
      : Value(Kind::Primitive, module, nullptr), Structure(classifyBuiltin(definition.opName)),
        Defined(definition) {}

  Builtin Structure;
  Definition Defined;
};

/// What a file says about a node beyond its operands, type and scope. Nodes share these.
struct NodeNotes {
  /// The file's `node_attr`.
  AttributeList hints;
  /// The file's `primal_attr`.
  AttributeList primal;
  /// Attributes on a node that has no primitive of its own to hold them.
  AttributeList attributes;
  /// A second name, which up to MindSpore 1.4 may differ from the one that operands use.
  std::optional<StringRef> label;
  /// Fields of the file that the IR does not model, still encoded.
  StringRef extra;
};

/// A literal. It belongs to the module, and any graph may use it.
class Constant : public Value {
public:
  const Literal &literal() const { return Content->get(); }
  const LiteralRecord &record() const { return *Content; }

  /// Fields of the file that the IR does not model, still encoded.
  StringRef extra() const { return Extra; }
  void setExtra(StringRef extra);

  static bool classof(const Value *value) { return value->kind() == Kind::Constant; }

private:
  friend class Module;
  Constant(Module &module, const LiteralRecord &content)
      : Value(Kind::Constant, module, nullptr), Content(&content) {}

  const LiteralRecord *Content;
  StringRef Extra;
};

/// An input of a graph.
class Parameter : public Value {
public:
  /// The position among the graph's parameters.
  unsigned index() const { return Index; }

  static bool classof(const Value *value) { return value->kind() == Kind::Parameter; }

private:
  friend class Graph;
  Parameter(Module &module, Graph &graph) : Value(Kind::Parameter, module, &graph) {}

  uint32_t Index = 0;
};

/// A mutable tensor that is stored with the model. The value is a reference, which Load reads
/// and Assign writes. Weights belong to the main graph, and reach others as arguments.
class Weight : public Value {
public:
  enum class Storage : uint8_t {
    /// The data is in the model's own file.
    Inline,
    /// The data is in a file beside it.
    External,
    /// The file gives no raw data.
    Absent,
    /// A hash table of tensors, kept whole in `extra`.
    Map,
  };

  struct Definition {
    /// The initial value.
    Tensor data;
    Storage storage = Storage::Inline;
    /// What the file records. MindSpore ignores it, and goes by `Weight::key`.
    std::optional<StringRef> refKey;
    /// Anything but 0 makes the data an opaque encoding of MindSpore Lite.
    std::optional<int32_t> compression;
    /// Fields of the file that the IR does not model, still encoded.
    StringRef extra;
  };

  /// What identifies the weight in checkpoints: its name after the first colon.
  StringRef key() const;
  /// The initial value, or an error that says why it cannot be read as a dense tensor.
  Expected<Tensor> data() const;
  void setData(Tensor data);

  const Definition &definition() const { return Defined; }
  void setDefinition(Definition definition);

  static bool classof(const Value *value) { return value->kind() == Kind::Weight; }

private:
  friend class Module;
  Weight(Module &module, Graph &graph, Definition definition)
      : Value(Kind::Weight, module, &graph), Defined(std::move(definition)) {}

  Definition Defined;
};

/// The values that a run of uses refers to.
class ValueRange : public llvm::detail::indexed_accessor_range_base<ValueRange, const Use *,
                                                                    Value *, Value *, Value *> {
public:
  using RangeBaseT::RangeBaseT;
  ValueRange() : RangeBaseT(nullptr, 0) {}
  SmallVector<Value *> vector() const { return {begin(), end()}; }

private:
  friend RangeBaseT;
  static const Use *offset_base(const Use *base, ptrdiff_t index) { return base + index; }
  static Value *dereference_iterator(const Use *base, ptrdiff_t index) { return base[index].get(); }
};

/// An application of operand 0, the callee, to the other operands, its arguments.
class CNode : public Value, public llvm::ilist_node<CNode> {
public:
  unsigned numOperands() const { return NumOperands; }
  ValueRange operands() const { return {Operands, NumOperands}; }
  MutableArrayRef<Use> operandUses() const { return {Operands, NumOperands}; }

  Value *callee() const {
    checkNotErased();
    return Operands[0].get();
  }
  unsigned numArgs() const { return NumOperands - 1; }
  ValueRange args() const {
    checkNotErased();
    return {Operands + 1, NumOperands - 1};
  }
  Value *arg(unsigned index) const { return argUse(index).get(); }

  void setCallee(Value *callee) { Operands[0].set(callee); }
  void setArg(unsigned index, Value *value) { argUse(index).set(value); }
  /// Replaces every operand, and keeps the node's name, type and notes.
  void setOperands(Value *callee, ArrayRef<Value *> args);

  /// The operator applied; null for a call of a graph or of a computed function.
  Primitive *primitive() const { return dyn_cast<Primitive>(callee()); }
  /// Empty for a call.
  StringRef opName() const { return primitive() ? primitive()->opName() : StringRef(); }
  Builtin builtin() const { return primitive() ? primitive()->builtin() : Builtin::None; }

  /// An attribute of the operator, or null.
  const Literal *attribute(StringRef name) const;
  /// Changes an attribute of the operator for this node alone.
  void setAttribute(StringRef name, Literal value);

  /// The path of cells that the node came from, such as `Default/dense-Dense/MatMul-op3`.
  std::optional<StringRef> scope() const {
    return ScopeData ? std::optional(StringRef(ScopeData, ScopeSize)) : std::nullopt;
  }
  /// The text must outlive the module (see `Module::save`).
  void setScope(std::optional<StringRef> scope);

  /// Null if there are none.
  const NodeNotes *notes() const { return Notes; }
  /// The notes must outlive the module (see `Module::save`).
  void setNotes(const NodeNotes *notes);

  /// The neighbours in the graph's order; null at its ends.
  CNode *next() const;
  CNode *previous() const;

  /// Moves the node into `graph`, ahead of `before`, or to the end if that is null.
  void moveTo(Graph &graph, CNode *before);
  /// Removes the node, which must have no uses.
  void erase();
  /// Lets go of every operand, so that dead nodes which use each other can be erased.
  void dropOperands();

  static bool classof(const Value *value) { return value->kind() == Kind::CNode; }

private:
  friend class Graph;
  friend class Use;
  CNode(Module &module, Graph &graph) : Value(Kind::CNode, module, &graph) {}
  Use &argUse(unsigned index) const {
    if (index >= numArgs() || isErased())
      reportMissingArg(index);
    return Operands[index + 1];
  }
  [[noreturn]] void reportMissingArg(unsigned index) const;
  static void checkOperands(Value *callee, ArrayRef<Value *> args);
  void linkOperands(Use *storage, Value *callee, ArrayRef<Value *> args);

  Use *Operands = nullptr;
  const char *ScopeData = nullptr;
  const NodeNotes *Notes = nullptr;
  uint32_t NumOperands = 0;
  uint32_t ScopeSize = 0;
};

inline CNode *Use::user() const { return dyn_cast<CNode>(Holder); }
inline unsigned Use::operandNumber() const {
  return static_cast<unsigned>(this - cast<CNode>(Holder)->Operands);
}

} // namespace anf

#endif // ANF_IR_NODES_H
