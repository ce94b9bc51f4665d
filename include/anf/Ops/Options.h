// Reading and writing an operator's options without knowing the module's dialect. Values have the
// forms that `OptionInfo::Encoding` lists. A name that the table does not list for the operator
// means a plain attribute.
#ifndef ANF_OPS_OPTIONS_H
#define ANF_OPS_OPTIONS_H

#include "anf/IR/Builder.h"
#include "anf/Ops/Operator.h"

namespace anf {

/// The error for a value that is computed only when the model runs.
class NotKnown : public llvm::ErrorInfo<NotKnown> {
public:
  explicit NotKnown(std::string message = "a value is not known") : Message(std::move(message)) {}
  static char ID;
  void log(raw_ostream &stream) const override { stream << Message; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

private:
  std::string Message;
};

inline Error notKnown() { return llvm::make_error<NotKnown>(); }

/// Reads a node's options, for passes, kernels, shape rules and gradients alike. One that is
/// computed at run time gives NotKnown.
///
///   ANF_TRY(isTransposed, OptionReader(node).flag("transpose_b"));
class OptionReader {
public:
  explicit OptionReader(const CNode &node) : Node(node), Info(findOp(node)) {}

  const CNode &node() const { return Node; }
  /// Null for an unknown operator.
  const OpInfo *info() const { return Info; }

  /// The operand if there is one, else the attribute, else the default; decoded as its
  /// `OptionInfo::Encoding` says.
  Expected<Literal> option(StringRef name) const;
  // These also accept a tensor that holds the value.
  Expected<bool> flag(StringRef name) const;
  Expected<int64_t> integer(StringRef name) const;
  Expected<double> real(StringRef name) const;
  /// None gives an empty list.
  Expected<Shape> integers(StringRef name) const;
  /// None gives `fallback`.
  Expected<DType> dtype(StringRef name, DType fallback) const;
  /// Counts a negative axis from the end.
  Expected<int64_t> axis(StringRef name, int64_t rank) const;

protected:
  /// With the values of the node's operands, of which an Opaque one is not known.
  OptionReader(const CNode &node, ArrayRef<Literal> operands, const OpInfo *info)
      : Node(node), Info(info ? info : findOp(node)), Values(operands) {}

private:
  const CNode &Node;
  const OpInfo *Info;
  std::optional<ArrayRef<Literal>> Values;
};

/// `OptionReader::option`, with nothing in place of an error.
std::optional<Literal> readOption(const CNode &node, StringRef name);

/// Changes the operand or the attribute, for this node alone.
Error setOption(CNode &node, StringRef name, const Literal &value);

/// Applies an operator to `inputs`, which may end with tokens, with each option in the form that
/// the module's dialect has for it. Options that are not given take their defaults, and `leading`
/// gives the first ones as values. Without a `type` it is inferred, as far as that can be done.
///
///   ANF_TRY(product, buildOp(builder, "MatMul", {a, b}, {{"transpose_b", true}}));
Expected<CNode *> buildOp(Builder &builder, StringRef opName, ArrayRef<Value *> inputs,
                          ArrayRef<Attribute> options = {}, const Type &type = {},
                          ArrayRef<Value *> leading = {});

/// What the operator's shape rule gives for the recorded types of the node's operands. Unknown if
/// there is no rule or they say too little, and an error if the node cannot run.
Expected<Type> inferType(const CNode &node);

/// The integer that stands for an element type in an operand, such as 43 for f32.
std::optional<int64_t> typeIdOf(DType dtype);
std::optional<DType> dtypeOfTypeId(int64_t id);

/// What the pools of MindSpore 1.1 called the attribute; empty if it has had no other name.
StringRef formerNameOf(const OptionInfo &option);

/// The number of arguments ahead of the trailing tokens.
unsigned countDataArgs(const CNode &node);

} // namespace anf

#endif // ANF_OPS_OPTIONS_H
