// Pairs the inputs and the weights of two models, and gives each pair its symbol.
#ifndef ANF_LIB_EQUIVALENCE_INTERFACE_H
#define ANF_LIB_EQUIVALENCE_INTERFACE_H

#include "Interpreter/Terms.h"

#include "anf/IR/ValueMap.h"

namespace anf::eval {

/// Inputs pair by position, and weights by key.
class Interface {
public:
  struct WeightPair {
    /// Either may be null.
    const Weight *weights[2] = {};
    bool hasSameData = true;
    /// Whether either model has been seen to write it.
    bool isWritten = false;
  };

  Interface(const Module &before, const Module &after);

  /// Why one model cannot be called in place of the other, if so.
  std::optional<std::string> findInputMismatch() const;
  /// For the parameters of either main graph.
  std::vector<const Term *> makeArguments(Terms &terms) const;

  ArrayRef<WeightPair> weights() const { return Pairs; }
  /// Takes the two weights of each pair for one, whatever they hold. Returns whether any differed.
  bool overlookData();
  /// If `freezes`, a weight that is not known to be written is a constant.
  const Term *initialValue(Side side, const Weight &weight, bool freezes, Terms &terms) const;
  /// Returns whether that is news.
  bool markWritten(Side side, const Weight &weight) {
    return !std::exchange(Pairs[PairOf[side].lookup(&weight)].isWritten, true);
  }

private:
  const Module *Modules[2];
  std::vector<WeightPair> Pairs;
  llvm::DenseMap<const Weight *, size_t> PairOf[2];
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_INTERFACE_H
