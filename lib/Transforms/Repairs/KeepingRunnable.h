// The two halves of `keepingRunnable`, for edits that are not made inside one call.
#ifndef ANF_LIB_TRANSFORMS_REPAIRS_KEEPINGRUNNABLE_H
#define ANF_LIB_TRANSFORMS_REPAIRS_KEEPINGRUNNABLE_H

#include "anf/Rewrite/Rewriter.h"

namespace anf {

class RunnableKeeper {
public:
  explicit RunnableKeeper(Rewriter &rewriter);
  void mend();

private:
  Rewriter &TheRewriter;
  bool WasBare;
  EditWatch Watch;
  SmallVector<Parameter *> SharedInputs;
  uint64_t Revision;
};

} // namespace anf

#endif // ANF_LIB_TRANSFORMS_REPAIRS_KEEPINGRUNNABLE_H
