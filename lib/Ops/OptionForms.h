// Where a node holds an option, and how its forms differ. Passes and kernels share these rules.
#ifndef ANF_LIB_OPS_OPTIONFORMS_H
#define ANF_LIB_OPS_OPTIONFORMS_H

#include "anf/Ops/Operator.h"

namespace anf::ops {

Error checkOperandCount(const OpInfo &info, size_t count);

/// Which of `numOperands` operands holds the option, if any does.
std::optional<unsigned> operandOf(const OpInfo &info, const OptionInfo &option, size_t numOperands);

/// The attribute, else the default, else null.
const Literal *attributeOrDefault(const CNode &node, const OptionInfo &option);

/// An operator may have attributes that the table does not list, but none that differs from an
/// option only by case or underscores.
Error refuseNearMiss(const OpInfo &info, StringRef name);

/// From any form in a file to the one that `OptionInfo::Encoding` describes.
Expected<Literal> decodeOption(const OptionInfo &option, const Literal &value);

/// An integer, a sequence of integers, or a tensor of them of rank 0 or 1.
std::optional<Shape> integersIn(const Literal &value);

/// The inverse of `decodeOption`, for an operand or an attribute of this dialect.
Expected<Literal> encodeOption(const OptionInfo &option, const Literal &given,
                               const ModelInfo &dialect, bool asOperand);

} // namespace anf::ops

#endif // ANF_LIB_OPS_OPTIONFORMS_H
