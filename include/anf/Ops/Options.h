// Reading and writing an operator's options without knowing the module's dialect. Values have the
// forms that `OptionInfo::Encoding` lists. A name that the table does not list for the operator
// means a plain attribute.
#ifndef ANF_OPS_OPTIONS_H
#define ANF_OPS_OPTIONS_H

#include "anf/IR/Builder.h"

namespace anf {

/// The constant operand, else the attribute, else the default. Nothing if the option is computed
/// at run time, is missing, or is malformed.
std::optional<Literal> readOption(const CNode &node, StringRef name);

/// Changes the operand or the attribute, for this node alone.
Error setOption(CNode &node, StringRef name, const Literal &value);

/// Applies an operator to `inputs`, which may end with tokens. Options that are not given take
/// their defaults.
///
///   buildOp(builder, "MatMul", {a, b}, {{"transpose_b", Literal::boolean(true)}}, type)
Expected<CNode *> buildOp(Builder &builder, StringRef opName, ArrayRef<Value *> inputs,
                          ArrayRef<Attribute> options = {}, const Type &type = {});

/// The integer that stands for an element type in an operand, such as 43 for f32.
std::optional<int64_t> typeIdOf(DType dtype);
std::optional<DType> dtypeOfTypeId(int64_t id);

} // namespace anf

#endif // ANF_OPS_OPTIONS_H
