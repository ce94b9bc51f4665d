// Brings the operators of a structured model down to those that the writer has forms for.
#ifndef ANF_LIB_EXPORT_LOWERING_H
#define ANF_LIB_EXPORT_LOWERING_H

#include "Formats/ONNX/Structured.h"

#include "anf/Export/ONNX.h"
#include "anf/Ops/Operator.h"

namespace anf {

/// Uses, in this order: the user's rules, onnx.rules, the formulas below, and the operators' own
/// definitions. What none of them covers is left for the writer to refuse.
Error lowerForONNX(onnx::Structured &model, const PassRegistry &registry,
                   const ONNXOptions &options);

/// For the operators that no rule can state, since they need a loop, a size or a computed option.
/// Null for any other.
Definition findLoweringFormula(StringRef opName);

} // namespace anf

#endif // ANF_LIB_EXPORT_LOWERING_H
