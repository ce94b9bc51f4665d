// The table of operators: all that is known of each one, in one place.
#ifndef ANF_OPS_OPERATOR_H
#define ANF_OPS_OPERATOR_H

#include "anf/Ops/Effects.h"

namespace anf {

class Composition;
class Fact;
class Formula;
class GradientCall;
class OpCall;
class ShapeCall;

/// Computes an operator's value (see Kernel.h). It must check its operands.
using Kernel = Expected<Literal> (*)(OpCall &call);
/// Says what is known of the value before the program runs (see ShapeRule.h). It fails only where
/// no run could succeed.
using ShapeRule = Expected<Fact> (*)(ShapeCall &call);
/// Builds the gradients of an operator's inputs from that of its result.
using Gradient = Error (*)(GradientCall &call);

/// States an operator in terms of others (see Composition.h).
using Definition = Formula (*)(Composition &composition);

/// A setting of an operator, such as MatMul's `transpose_a`, which a file holds as an attribute or
/// as an operand, depending on its dialect. Options.h reads and writes either form.
struct OptionInfo {
  /// How the forms differ. Each comment gives the value that kernels and passes see.
  enum class Encoding : uint8_t {
    /// As in the file.
    Plain,
    /// A tuple of integers, which a file may shorten to one integer.
    Integers,
    /// A `Literal::elementType`.
    DType,
    /// "NCHW" or "NHWC".
    Format,
    /// "pad", "same" or "valid".
    PadMode,
    /// The tuple (height, width), which an attribute pads to four dimensions.
    Window,
    /// "sum", "mean" or "none", for a loss.
    Reduction,
  };
  static constexpr int64_t Never = INT64_MAX;

  std::string name;
  /// Absent for an option that must be given.
  std::optional<Literal> defaultValue;
  /// The first `mind_ir_version` in which this is an operand.
  int64_t operandSince = Never;
  Encoding encoding = Encoding::Plain;
  /// The attribute's name, where that is not `name`.
  std::string attributeName;
};

struct OpInfo {
  enum Trait : uint8_t {
    /// The result may share storage with the first operand, so that a write to one shows in both.
    MayAlias = 1,
    /// The result is the first operand itself, once written, as with Assign.
    ReturnsTarget = 2,
    /// Copies what an alias holds at this moment, as TensorMove does. Never merge it with another,
    /// put its operand in its place, or move it across a write.
    Snapshot = 4,
    /// Succeeds on any values of valid static types, given constant options (see `canSpeculate`).
    CannotFail = 8,
    /// Likewise, but only if the result is a tensor of floats: integers may be divided by zero.
    CannotFailOnFloats = 16,
    /// Each element of the result depends on one element of each input, after broadcasting.
    Elementwise = 32,
    /// The first two operands may be swapped.
    Commutative = 64,
    /// On every device, the result shows elements of the first operand's storage. It comes with
    /// `MayAlias`. Such an operator takes a token, but writes nothing.
    View = 128,
  };
  static constexpr unsigned AnyNumber = ~0U;

  std::string name;
  /// Other names for the same operator with the same operands.
  std::vector<std::string> spellings;
  Effects effects;
  /// A set of `Trait`s.
  unsigned traits = 0;
  /// The number of operands ahead of the options; AnyNumber if it varies or is not described.
  unsigned numInputs = AnyNumber;
  /// In the order of their operands, and then those that are never operands.
  std::vector<OptionInfo> options;
  /// The operands that it writes in place. If this is empty and `effects` has Writes, assume all.
  SmallVector<unsigned, 2> writtenOperands;
  /// An option, such as `is_training`. While it is false or None, the operator writes nothing.
  std::string writesOnlyIf;
  /// Null if the operator cannot be evaluated.
  Kernel kernel = nullptr;
  /// Null if the type of the result cannot be inferred.
  ShapeRule shapeRule = nullptr;
  /// Null if the operator cannot be differentiated.
  Gradient gradient = nullptr;
  /// What the three above follow, if `OpDeclaration::definedAs` set them.
  Definition definition = nullptr;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  const OptionInfo *findOption(StringRef optionName) const;
};

/// Finds any spelling, with or without an `S-Prim-` prefix, by one hash lookup. Null for a Builtin
/// and for an unknown name. The result lasts as long as the program.
const OpInfo *findOp(StringRef opName);
/// Null also for a call, and for a Python function.
const OpInfo *findOp(const CNode &node);

/// Whether an operator with these effects may write in place to its argument at `index`. `info` may
/// be null.
inline bool mayWriteOperand(const OpInfo *info, Effects effects, unsigned index) {
  return effects.has(Effects::Writes) && (!info || info->writtenOperands.empty() ||
                                          llvm::is_contained(info->writtenOperands, index));
}

/// Every operator, sorted by name.
std::vector<const OpInfo *> allOps();

/// Adds a custom operator, or describes one of MindSpore's of which only the name and effects were
/// known. To one that is described, it adds a kernel, a shape rule or a gradient that is missing.
/// It replaces the description of one of ours that is never folded (docs/operators.md).
/// No other thread may be using the table. OpDeclaration is the easy way to make an OpInfo.
Error registerOp(OpInfo info);

/// Whether the node may be evaluated where the program would have skipped it: it is pure, cannot
/// fail, and its operands have static shapes. False for Builtins and calls.
bool canSpeculate(const CNode &node);

} // namespace anf

#endif // ANF_OPS_OPERATOR_H
