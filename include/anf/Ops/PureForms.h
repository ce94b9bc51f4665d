// What a write in place or a view computes, in pure operators that MindSpore's CPU runs.
// --functionalize builds these forms, and the equivalence check takes them for the meaning.
#ifndef ANF_OPS_PUREFORMS_H
#define ANF_OPS_PUREFORMS_H

#include "anf/Ops/Operator.h"

#include <variant>

namespace anf::ops {

/// A few operators in sequence. Values are numbered: first the inputs, and then the steps.
struct PureForm {
  using Operand = std::variant<unsigned, Literal>;
  struct Step {
    /// It may be MakeTuple.
    StringRef opName;
    SmallVector<Operand, 4> operands;
    bool operator==(const Step &) const = default;
  };

  unsigned add(StringRef opName, SmallVector<Operand, 4> operands) {
    steps.push_back({opName, std::move(operands)});
    return result = numInputs + steps.size() - 1;
  }
  /// `constant` makes a T of a literal, and `apply` of a step's name and operands.
  template <typename T, typename MakeConstant, typename Apply>
  T build(ArrayRef<T> inputs, MakeConstant constant, Apply apply) const {
    SmallVector<T, 8> values(inputs.begin(), inputs.end());
    for (const Step &step : steps) {
      SmallVector<T, 8> operands;
      for (const Operand &operand : step.operands)
        operands.push_back(std::holds_alternative<unsigned>(operand)
                               ? values[std::get<unsigned>(operand)]
                               : constant(std::get<Literal>(operand)));
      values.push_back(apply(step.opName, operands));
    }
    return values[result];
  }
  bool operator==(const PureForm &) const = default;

  unsigned numInputs = 1;
  std::vector<Step> steps = {};
  unsigned result = 0;
};

/// What an operator that writes and returns its first operand leaves there. The inputs are its
/// operands without the tokens, of these types. None if no pure operators are known to do that.
std::optional<PureForm> pureFormOfWrite(const OpInfo &info, ArrayRef<Type> operands);

/// One view of a tensor.
struct ViewForm {
  /// From the source to a copy of what the view shows.
  PureForm read;
  /// From the source, and new contents for the view, to the new source. None without a static
  /// shape.
  std::optional<PureForm> writeBack;
  /// Whether the view has the source's elements in their order. MindSpore writes through no other.
  bool isWhole = false;
  bool operator==(const ViewForm &) const = default;
};

/// A form for each result of a View operator: one, unless it gives a tuple. `options` are the
/// values of its operands after the first. None if the source's type does not say enough.
std::optional<std::vector<ViewForm>> pureFormsOfView(const OpInfo &info, const Type &source,
                                                     ArrayRef<Literal> options);
/// Likewise for a node, whose options must be constants.
std::optional<std::vector<ViewForm>> pureFormsOfView(const CNode &view, const Type &source);
/// Whether a View operator gives a tuple of views.
bool givesSeveralViews(const OpInfo &info);

} // namespace anf::ops

#endif // ANF_OPS_PUREFORMS_H
