// `anf.Rewriter`: the library's rewriter, behind checks that no edit can get past.
//
// Operands, order and cycles are checked at once. Whether captures are in scope and calls fit their
// callees may be untrue for a few edits, so that is verified when the library next relies on it.
#ifndef ANF_PYTHON_BINDINGS_EDITOR_H
#define ANF_PYTHON_BINDINGS_EDITOR_H

#include "Handles.h"
#include "NodeOrder.h"
#include "anf/Ops/Operator.h"
#include "anf/Transforms/Inliner.h"

namespace anf::python {

class Editor {
public:
  /// The module is valid, and it is Python's turn.
  Editor(std::shared_ptr<Version> version, Rewriter &rewriter)
      : TheVersion(std::move(version)), TheRewriter(&rewriter) {}
  Editor(const Editor &) = delete;

  /// Thrown through a pass's Python code, as an exception that `except Exception` lets by, once
  /// bisection allows no more rewrites.
  static nb::handle stopClass();

  const std::shared_ptr<Version> &version() const { return TheVersion; }
  /// Any later use raises.
  void close() {
    TheInliner.reset();
    TheRewriter = nullptr;
  }

  /// For a pattern: new nodes go ahead of `node`, and all edits are one rewrite.
  void beginPattern(CNode &node);
  /// Removes what was built and not used, and says whether anything else changed.
  bool endPattern();
  /// Raises unless the library may walk the module.
  void verifyForLibrary();

  /// An argument from Python: a value, or a literal that is to become a constant.
  struct Operand {
    explicit Operand(nb::handle given);
    Operand(const ValueHandle &handle) : handle(handle) {}
    Operand(Literal literal) : literal(std::move(literal)) {}
    std::optional<ValueHandle> handle;
    Literal literal;
    /// Of a float, which as a literal is an f32.
    std::optional<double> exact;
  };
  using Operands = std::vector<Operand>;
  using Options = std::vector<std::pair<std::string, Operand>>;

  // Building, in Building.cpp.
  Value *op(const std::string &name, const Operands &inputs, const Options &options,
            const std::optional<Type> &type);
  Value *call(const Operand &callee, const Operands &args, const std::optional<Type> &type);
  Value *constant(const Operand &value);
  Value *addWeight(const std::string &key, const Tensor &data);
  Value *addGraph(const std::string &name);
  Value *addParameter(const Handle<Graph> &graph, const Type &type, const std::string &name);
  /// The graph of new nodes. Without one, it follows from their operands.
  void chooseGraph(const std::optional<Handle<Graph>> &graph);
  const std::optional<Handle<Graph>> &chosenGraph() const { return ChosenGraph; }

  void replace(const Handle<CNode> &node, const Operand &value);
  void replaceUses(const ValueHandle &from, const Operand &to);
  void retarget(const Handle<CNode> &node, const Operand &callee, const Operands &args);
  void setArg(const Handle<CNode> &node, int64_t index, const Operand &value);
  void setOptions(const Handle<CNode> &node, const Options &options);
  void setOutput(const Handle<Graph> &graph, const Operand &value);
  void setType(const ValueHandle &value, const Type &type);
  void rename(const ValueHandle &value, const std::string &name);
  void erase(const ValueHandle &value);

  bool inlineCall(const Handle<CNode> &call);
  Value *clone(const Handle<Graph> &graph);
  bool lowerNode(const Handle<CNode> &node, Outcome (*lower)(CNode &, Rewriter &));
  bool lowerAll(void (*lower)(Rewriter &));

  void decline(const ValueHandle &where, const std::string &reason);
  /// The edits between these two count as one rewrite.
  void beginGroup();
  void endGroup(const ValueHandle &where);

private:
  /// One call from Python, during which no Python code can reach the module.
  class Step {
  public:
    explicit Step(Editor &editor);
    Rewriter &rewriter;

  private:
    Version::Turn TheTurn;
  };

  Rewriter &open() const;
  template <typename H> auto &resolve(const H &handle) const {
    open();
    return handle.in(*TheVersion);
  }
  /// Raises unless all may be used here. It comes ahead of a `Step`, and `valueOf` inside it.
  void checkOperands(ArrayRef<Operand> operands) const;
  Value *valueOf(const Operand &operand) const;
  SmallVector<Value *> valuesOf(ArrayRef<Operand> operands) const;

  void placeNewNodes(ArrayRef<Value *> operands);
  Value *finishNode(CNode &node, const std::optional<Type> &type);
  void checkApplication(Value &callee, size_t numArgs);
  void noteUse(Value &value, Graph &graph);
  void setUse(Use &use, Value &value);
  void verifyScopes();
  void askToRewrite();
  void rewrote(const Value &where, llvm::StringLiteral counter);
  void afterLibrary();
  /// For an edit of many steps, which an exception would leave half made.
  void atomically(function_ref<void()> edit);

  std::shared_ptr<Version> TheVersion;
  Rewriter *TheRewriter;
  NodeOrder Order;
  std::optional<Inliner> TheInliner;
  std::optional<Handle<Graph>> ChosenGraph;
  CNode *Offered = nullptr;
  std::vector<CNode *> Built;
  unsigned GroupDepth = 0;
  bool HasChanged = false;
  /// Unknown until it matters.
  std::optional<bool> HasCaptures;
  bool AreScopesInDoubt = false;
  bool AreCallsInDoubt = false;
};

/// Lets a name, such as "bfloat16", stand for an element type. `option` may be null.
Literal optionValue(const OptionInfo *option, const Literal &given);

void bindRewriter(nb::module_ &module);

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_EDITOR_H
