// Guesses how far down a rewrite reaches, so that only the terms around it need to be evaluated.
#ifndef ANF_LIB_EQUIVALENCE_REGIONS_H
#define ANF_LIB_EQUIVALENCE_REGIONS_H

#include "../Interpreter/Terms.h"

#include "llvm/ADT/MapVector.h"

namespace anf::eval {

/// A term of the first model and one of the second.
struct TermPair {
  const Term *before = nullptr;
  const Term *after = nullptr;
};

/// The terms between a pair of roots and some pairs below them, its cuts. If the roots agree when
/// each cut is given one random value, and the terms of each cut are the same, the roots are too.
struct Region {
  TermPair roots;
  SmallVector<TermPair, 2> cuts = {};
  /// Whether both halves only move, convert and negate the elements of their one cut. Random values
  /// then show all that they do, even to integers and booleans.
  bool onlyMoves = false;
};

/// Such a region, if the roots have one.
std::optional<Region> findMovingRegion(TermPair roots);

/// The recorded type, or else that of the element that the term takes from a sequence.
Type typeOf(const Term &term);

/// Offers the regions under two terms, from the smallest on.
class RegionSearch {
public:
  RegionSearch(TermPair roots, function_ref<bool(TermPair)> isKnownToDiffer);

  /// The last one may have no cuts, if it reaches the inputs.
  std::optional<Region> next();

private:
  /// The terms near a root that vary, with their distances from it.
  using Depths = llvm::MapVector<const Term *, unsigned>;
  using Partners = llvm::SmallDenseMap<const Term *, const Term *>;

  void findCandidates(function_ref<bool(TermPair)> isKnownToDiffer);
  bool reach(Side side, const Partners &partners, SmallVectorImpl<const Term *> &ends) const;

  TermPair Roots;
  Depths Near[2];
  /// The pairs that may be cuts, with the likeliest first.
  SmallVector<TermPair> Candidates;
  bool IsSpent = false;
};

} // namespace anf::eval

#endif // ANF_LIB_EQUIVALENCE_REGIONS_H
