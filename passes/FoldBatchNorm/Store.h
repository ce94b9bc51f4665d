// Computes folded weights, and keeps them.
#ifndef ANF_PASSES_FOLDBATCHNORM_STORE_H
#define ANF_PASSES_FOLDBATCHNORM_STORE_H

#include "Plan.h"

#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/SetVector.h"

#include <map>

namespace anf::folding {

/// New data goes into weights with new names, so no checkpoint can overwrite it with the old.
class Store {
public:
  explicit Store(Rewriter &rewriter) : TheRewriter(rewriter) {}

  /// Null where the plan leaves the filter as it is, or needs no bias. After an error, the module
  /// is as it was.
  Expected<std::pair<Value *, Value *>> filterAndBias(const Plan &plan);
  /// Takes note that these operands are dropped, and gives what must be evaluated all the same.
  SmallVector<Value *> release(ArrayRef<Value *> operands);
  /// Removes the weights that were folded, if nothing else reads them.
  void finish();

private:
  Value *keep(Value *source, const Tensor &data, bool asWeight);
  SmallVector<Value *> prerequisites(ArrayRef<Value *> operands);
  Error spill();

  Rewriter &TheRewriter;
  /// A layer that is applied many times is folded once. Each key starts with where the old data
  /// came
  /// from, and whether the new is a weight. Then come the filter's axis and groups, and the
  /// factors.
  std::map<std::tuple<Value *, bool, int64_t, int64_t, std::vector<double>>, Value *> Filters;
  std::map<std::tuple<Value *, bool, DType, std::vector<double>>, Value *> Biases;
  llvm::SetVector<CNode *> OldLoads;
  llvm::DenseSet<Value *> OldSources;
  /// The new weights of a split model that are still in memory.
  std::vector<Weight *> Unspilled;
  uint64_t UnspilledBytes = 0;
};

} // namespace anf::folding

#endif // ANF_PASSES_FOLDBATCHNORM_STORE_H
