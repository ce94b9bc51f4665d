// The one way in which a rewrite copies a tensor.
#ifndef ANF_LIB_REWRITE_COPIES_H
#define ANF_LIB_REWRITE_COPIES_H

#include "anf/IR/Builder.h"

namespace anf {

/// The same contents in storage of their own, which therefore has no key.
inline CNode *copyOf(Builder &builder, Value *tensor) {
  return builder.op("TensorMove", {tensor}, tensor->type().withoutRefKey());
}

} // namespace anf

#endif // ANF_LIB_REWRITE_COPIES_H
