// A cut is a term that both models have, or a pair that look alike or are used alike. A wrong guess
// costs only time, since the matcher goes on to compare the terms of each cut.
#include "Regions.h"

#include "llvm/ADT/SetVector.h"

namespace anf::eval {

/// The most terms that vary in one model's half of a region.
static constexpr size_t MostTerms = 48;

Type typeOf(const Term &term) {
  if (term.type().isKnown() || term.kind != Term::Kind::Item)
    return term.type();
  const Type *sequence = term.operands.front()->sequenceType();
  bool isInside = sequence && term.number >= 0 && term.number < std::ssize(sequence->elements());
  return isInside ? sequence->elements()[term.number] : Type();
}

/// Random integers would seldom do for indices and shapes.
static bool mayBeRandom(const Term &term) {
  Type type = typeOf(term);
  return type.isTensor() && isFloat(type.dtype()) &&
         !llvm::is_contained(type.shape(), UnknownRank) && !term.operands.empty();
}

/// Whether the terms could be the same without any rewrite of their own.
static bool lookAlike(const Term &before, const Term &after) {
  return before.hasHeadOf(after) &&
         llvm::all_of(llvm::zip(before.operands, after.operands), [](const auto &pair) {
           auto [left, right] = pair;
           return left == right || (left->varies && right->varies);
         });
}

static bool shareName(const Term &before, const Term &after) {
  const Value *left = before.origin[Before], *right = after.origin[After];
  return left && right && !left->name().empty() && left->name() == right->name();
}

static bool onlyMoves(const Term &term) {
  const OpInfo *info = term.kind == Term::Kind::Apply ? term.operation->info : nullptr;
  if (!info || !info->kernel || term.operands.empty() ||
      !llvm::all_of(term.operands.drop_front(), [](const Term *option) { return option->literal; }))
    return false;
  // A float that becomes a boolean is compared with zero, which it seldom is.
  if (Type from = typeOf(*term.operands.front()); info->name == "Cast")
    return from.isTensor() && !(isFloat(from.dtype()) && typeOf(term).dtype() == DType::Bool);
  return info->has(OpInfo::MayAlias) || info->name == "Tile" || info->name == "LogicalNot";
}

std::optional<Region> findMovingRegion(TermPair roots) {
  TermPair cut = roots;
  for (const Term **end : {&cut.before, &cut.after})
    for (size_t steps = 0; steps < MostTerms && onlyMoves(**end); ++steps)
      *end = (*end)->operands.front();
  Type type = typeOf(*cut.before).withoutRefKey();
  if ((cut.before == roots.before && cut.after == roots.after) || !type.rank() ||
      type != typeOf(*cut.after).withoutRefKey())
    return std::nullopt;
  return Region{roots, {cut}, /*onlyMoves=*/true};
}

RegionSearch::RegionSearch(TermPair roots, function_ref<bool(TermPair)> isKnownToDiffer)
    : Roots(roots) {
  for (Side side : {Before, After}) {
    Depths &near = Near[side];
    near[side == Before ? roots.before : roots.after] = 0;
    for (size_t index = 0; index < near.size() && near.size() < MostTerms; ++index) {
      auto [term, depth] = near.begin()[index];
      for (const Term *operand : term->operands)
        if (operand->varies && near.size() < MostTerms)
          near.insert({operand, depth + 1});
    }
  }
  findCandidates(isKnownToDiffer);
}

void RegionSearch::findCandidates(function_ref<bool(TermPair)> isKnownToDiffer) {
  llvm::SmallSetVector<std::pair<const Term *, const Term *>, 16> found;
  auto add = [&](const Term *before, const Term *after) {
    if (Near[Before].count(before) && Near[After].count(after) &&
        (before != Roots.before || after != Roots.after) && mayBeRandom(*before) &&
        mayBeRandom(*after) && typeOf(*before).withoutRefKey() == typeOf(*after).withoutRefKey() &&
        !isKnownToDiffer({before, after}))
      found.insert({before, after});
  };
  for (const Term *before : llvm::make_first_range(Near[Before]))
    for (const Term *after : llvm::make_first_range(Near[After])) {
      if (lookAlike(*before, *after))
        add(before, after);
      if (before->operation && after->operation &&
          before->operation->info == after->operation->info)
        for (auto [left, right] : llvm::zip(before->operands, after->operands))
          add(left, right);
    }
  for (auto [before, after] : found)
    Candidates.push_back({before, after});
  auto rank = [&](TermPair pair) {
    return std::tuple(pair.before != pair.after,
                      Near[Before].lookup(pair.before) + Near[After].lookup(pair.after),
                      !shareName(*pair.before, *pair.after));
  };
  llvm::stable_sort(Candidates, [&](TermPair a, TermPair b) { return rank(a) < rank(b); });
}

/// Finds the partnered terms at which one model's half ends. False if it does not end near its
/// root.
bool RegionSearch::reach(Side side, const Partners &partners,
                         SmallVectorImpl<const Term *> &ends) const {
  llvm::SmallSetVector<const Term *, 16> reached;
  reached.insert(Near[side].front().first);
  for (size_t index = 0; index < reached.size(); ++index) {
    const Term *term = reached[index];
    if (!Near[side].count(term))
      return false;
    if (partners.count(term))
      ends.push_back(term);
    else if (mayBeRandom(*term) || !Near[side == Before ? After : Before].count(term) || index == 0)
      for (const Term *operand : term->operands)
        if (operand->varies)
          reached.insert(operand);
  }
  return true;
}

std::optional<Region> RegionSearch::next() {
  while (!IsSpent) {
    Partners partners[2];
    for (auto [before, after] : Candidates)
      if (!partners[Before].count(before) && !partners[After].count(after)) {
        partners[Before][before] = after;
        partners[After][after] = before;
      }
    SmallVector<const Term *> ends[2];
    if (!reach(Before, partners[Before], ends[Before]) ||
        !reach(After, partners[After], ends[After]))
      break;

    auto isReached = [&](TermPair pair, Side side) {
      const Term *term = side == Before ? pair.before : pair.after;
      return partners[Before].lookup(pair.before) == pair.after &&
             llvm::is_contained(ends[side], term);
    };
    // One half ends too soon at such a pair. The least likely of them is to blame.
    auto isLopsided = [&](TermPair pair) {
      return isReached(pair, Before) != isReached(pair, After);
    };
    if (auto last = llvm::find_if(llvm::reverse(Candidates), isLopsided);
        last != Candidates.rend()) {
      Candidates.erase(std::next(last).base());
      continue;
    }
    // The next region lies beyond this one's cuts.
    auto isCut = [&](TermPair pair) { return isReached(pair, Before); };
    Region region{Roots};
    llvm::copy_if(Candidates, std::back_inserter(region.cuts), isCut);
    llvm::erase_if(Candidates, isCut);
    IsSpent = region.cuts.empty();
    return region;
  }
  return std::nullopt;
}

} // namespace anf::eval
