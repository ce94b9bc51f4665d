// A copy of a module, on which one step of a reduction takes some of its opportunities.
#ifndef ANF_REDUCE_CANDIDATE_H
#define ANF_REDUCE_CANDIDATE_H

#include "anf/IR/ValueMap.h"

namespace anf::reduction {

class Candidate {
public:
  /// The opportunities from `first` up to `last` are to be taken.
  Candidate(Module &module, size_t first, size_t last);

  Module &module() const { return TheModule; }
  /// Counts an opportunity, and says whether to take it.
  bool take() {
    ++NumOffered;
    return NumOffered > First && NumOffered <= Last;
  }
  size_t numOffered() const { return NumOffered; }

  /// A file does not keep the types of functions, so among typed nodes an untyped one is taken
  /// for a function.
  Type typeOf(const Value &value) const;

  /// The nodes as they were before any edit. Steps leave it to `sweep` to erase them.
  ArrayRef<CNode *> nodes() const { return Nodes; }
  /// What was dead before any edit. It stays, since it may be what the failure needs.
  std::vector<Value *> &keptDead() { return KeptDead; }
  /// Erases what the edits left dead.
  void sweep();

private:
  ValueMap<bool> findLive(ArrayRef<Value *> otherRoots) const;

  Module &TheModule;
  size_t First;
  size_t Last;
  size_t NumOffered = 0;
  size_t NumTypedNodes = 0;
  std::vector<CNode *> Nodes;
  std::vector<Value *> KeptDead;
};

struct Step {
  llvm::StringLiteral name;
  void (*apply)(Candidate &candidate);
};

void removeParameters(Candidate &candidate);

/// The steps that take structure away. Each is repeated while it makes the module smaller.
ArrayRef<Step> structuralSteps();
/// The steps that take away data and notes from what is left.
ArrayRef<Step> strippingSteps();
/// Gives everything a short name that says nothing of the model.
Step renamingStep();

} // namespace anf::reduction

#endif // ANF_REDUCE_CANDIDATE_H
