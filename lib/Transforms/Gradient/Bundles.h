// Passes captured values in nested tuples, where lifting them one by one would be quadratic.
#ifndef ANF_LIB_TRANSFORMS_GRADIENT_BUNDLES_H
#define ANF_LIB_TRANSFORMS_GRADIENT_BUNDLES_H

#include "anf/Rewrite/Rewriter.h"

#include "llvm/ADT/StringMap.h"

#include <deque>

namespace anf::gradient {

/// Captured values of one graph, and smaller bundles. It is handed down whole to the last graph
/// that dominates all their users, and its adjoint is handed up whole.
struct Bundle {
  struct Element {
    /// Takes the element out, in `graph`.
    CNode *unpacked = nullptr;
    /// Null for a captured value.
    Bundle *inner = nullptr;
  };

  /// Where it is unpacked.
  Graph *graph = nullptr;
  /// The MakeTuple, in the graph that the values belong to.
  CNode *packed = nullptr;
  std::vector<Element> elements;
  /// The positions of the elements that have adjoints. A tuple of those is the bundle's adjoint.
  std::vector<unsigned> active;
  /// Give a zero adjoint for a bundle, and the sum of two adjoints.
  Graph *zero = nullptr, *sum = nullptr;
};

/// Each bundle has an opaque type of its own, so nothing looks at its elements on the way.
class Bundles {
public:
  /// Bundles the captured tensors and scalars, which must have types, if lifting would add more
  /// than `budget` operands. 0 means a budget that is linear in the module.
  Bundles(Rewriter &rewriter, uint64_t budget);

  bool empty() const { return Storage.empty(); }
  /// Null for any other type.
  Bundle *find(const Type &type) const;
  ArrayRef<Bundle *> innermostFirst() const { return Order; }

  /// Once `active` is known.
  void createArithmetic();
  void forgetTypes();

private:
  class Packer;

  Module &TheModule;
  std::deque<Bundle> Storage;
  std::vector<Bundle *> Order;
  llvm::StringMap<Bundle *> ByType;
};

} // namespace anf::gradient

#endif // ANF_LIB_TRANSFORMS_GRADIENT_BUNDLES_H
