// Builds the pure forms of writes and views as nodes.
#ifndef ANF_PASSES_FUNCTIONALIZE_FORMS_H
#define ANF_PASSES_FUNCTIONALIZE_FORMS_H

#include "anf/IR/Builder.h"
#include "anf/Ops/PureForms.h"

namespace anf::pure {

/// The nodes get inferred types, and the scope of `original`.
Value *buildForm(Builder &builder, const ops::PureForm &form, ArrayRef<Value *> inputs,
                 const CNode *original);

/// The arguments of an operator, without its tokens.
SmallVector<Value *> dataArgs(const CNode &node);
/// None unless the node applies an operator that writes its first operand, and has a pure form.
std::optional<ops::PureForm> formOfWrite(const CNode &node);

bool appliesView(const CNode &node);

/// `value`, once each token of the node is ready.
Value *afterTokensOf(Builder &builder, Value *value, const CNode &node);

} // namespace anf::pure

#endif // ANF_PASSES_FUNCTIONALIZE_FORMS_H
