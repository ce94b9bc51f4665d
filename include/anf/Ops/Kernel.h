// Evaluating one operator on concrete values.
#ifndef ANF_OPS_KERNEL_H
#define ANF_OPS_KERNEL_H

#include "anf/Ops/Operator.h"
#include "anf/Ops/Options.h"

namespace anf {

/// One application of an operator: what its kernel may read, and what it leaves behind.
///
///   OpCall call(node, operands);
///   Expected<Literal> result = runKernel(call);
///   for (const OpCall::Write &write : call.writes()) ...
class OpCall : public OptionReader {
public:
  struct Write {
    unsigned operand;
    Tensor value;
  };
  static constexpr int64_t DefaultElementLimit = int64_t(1) << 27;
  static constexpr size_t RankLimit = 32;

  /// `operands` are the values of the node's arguments, without its tokens and with references
  /// read. They must outlive the call. `info` saves looking the operator up.
  OpCall(const CNode &node, ArrayRef<Literal> operands, const OpInfo *info = nullptr)
      : OptionReader(node, operands, info), Operands(operands) {}

  /// Where a random operator draws from, 64 bits at a time. Without one, such an operator fails.
  /// The function must outlive the call.
  void setRandomSource(function_ref<uint64_t()> source) { RandomSource = source; }
  /// A kernel fails rather than compute a tensor or a sequence with more elements than this.
  void setElementLimit(int64_t limit) { ElementLimit = limit; }
  /// Asks for the same bits on every machine, at the cost of speed: large f32 kernels then compute
  /// in double precision, in one order, as small ones always do.
  void setRepeatable() { IsRepeatable = true; }
  /// For a call that is one step of another.
  void takeSettingsOf(const OpCall &outer) {
    ElementLimit = outer.ElementLimit;
    IsRepeatable = outer.IsRepeatable;
  }

  /// The new values of the operands that the kernel wrote, each of its operand's type and shape.
  ArrayRef<Write> writes() const { return Writes; }

  // The rest is for kernels.

  bool isRepeatable() const { return IsRepeatable; }
  /// What the file records, which may be Unknown.
  Type resultType() const { return node().type(); }

  /// `runKernel` has checked that there are at least `OpInfo::numInputs`.
  ArrayRef<Literal> operands() const { return Operands; }
  const Literal &operand(unsigned index) const { return Operands[index]; }
  /// An operand that is a tensor of booleans, integers or floats, or a number as one of rank 0.
  Expected<Tensor> tensor(unsigned index) const;
  /// Likewise for a value inside an operand, or in an option.
  Expected<Tensor> checkedTensor(const Literal &value) const;

  /// The number of elements; an error if it or the rank is over the limit. Ask before allocating.
  Expected<int64_t> checkedCount(ArrayRef<int64_t> shape) const;
  /// For operators that are registered as Random.
  uint64_t randomBits() const { return RandomSource(); }
  void write(unsigned operand, Tensor value) { Writes.push_back({operand, std::move(value)}); }

private:
  friend Expected<Literal> runKernel(OpCall &call);

  ArrayRef<Literal> Operands;
  function_ref<uint64_t()> RandomSource;
  int64_t ElementLimit = DefaultElementLimit;
  bool IsRepeatable = false;
  std::vector<Write> Writes;
};

/// Every error names the operator, as in "MatMul: ...", but not the node. An operator with no
/// kernel is an error. After an error, nothing has been written.
Expected<Literal> runKernel(OpCall &call);

/// For whatever puts the result in place of running the operator. It also fails where a device may
/// give another result, as for a division by zero or the order of ties, and on quantised operands.
Expected<Literal> runKernelAheadOfTime(OpCall &call);

} // namespace anf

#endif // ANF_OPS_KERNEL_H
