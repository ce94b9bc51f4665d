// Unification of terms up to a pairing of draws, and the search for the right pairing.
#include "Matcher.h"

namespace anf::eval {

size_t Guesses::guess(size_t count) {
  if (count == 1)
    return 0;
  if (Next == Choices.size())
    Choices.push_back({0, count});
  return Choices[Next++].taken % count;
}

bool Guesses::advance() {
  Choices.resize(std::exchange(Next, 0));
  while (!Choices.empty() && ++Choices.back().taken == Choices.back().count)
    Choices.pop_back();
  return !Choices.empty();
}

void Matcher::remember(Step::Kind kind, TermPair pair) {
  Trail.push_back({kind, pair});
  auto [before, after] = pair;
  if (kind == Step::Kind::Draws) {
    Partners[before] = after;
    Partners[after] = before;
  } else if (kind == Step::Kind::Generators) {
    Generators[Before][before->origin[Before]] = after->origin[After];
    Generators[After][after->origin[After]] = before->origin[Before];
  } else {
    Same.insert({before, after});
    NumNumeric += kind == Step::Kind::Close;
  }
}

void Matcher::undo(size_t mark) {
  for (; Trail.size() > mark; Trail.pop_back()) {
    Step::Kind kind = Trail.back().kind;
    auto [before, after] = Trail.back().pair;
    if (kind == Step::Kind::Draws) {
      Partners.erase(before);
      Partners.erase(after);
    } else if (kind == Step::Kind::Generators) {
      Generators[Before].erase(before->origin[Before]);
      Generators[After].erase(after->origin[After]);
    } else {
      Same.erase({before, after});
      NumNumeric -= kind == Step::Kind::Close;
    }
  }
}

bool Matcher::pairDraws(TermPair pair) {
  auto [before, after] = pair;
  if (partner(before) || partner(after))
    return partner(before) == after;
  if (before->isSeeded || after->isSeeded) {
    const Value *known = Generators[Before].lookup(before->origin[Before]);
    if (known != after->origin[After]) {
      if (known || generatorIsPaired(after))
        return false;
      remember(Step::Kind::Generators, pair);
    }
  }
  remember(Step::Kind::Draws, pair);
  return true;
}

/// One operator on operands that differ in one place is no rewrite, and may well hide the
/// difference, as ReLU does. The exception is an operator that makes the one below it needless.
static bool mayBeRewrite(const Term &before, const Term &after) {
  if (before.skeleton == after.skeleton)
    return false;
  if (!before.hasHeadOf(after))
    return true;
  // Sequences are compared by their items.
  if (before.kind == Term::Kind::Item && before.operands.front()->kind != Term::Kind::Item) {
    // One part of a Split does not depend on the others.
    const Operation *source = before.operands.front()->operation;
    return (source && source->info && source->info->has(OpInfo::MayAlias)) ||
           mayBeRewrite(*before.operands.front(), *after.operands.front());
  }
  SmallVector<TermPair, 2> differing;
  for (auto [left, right] : llvm::zip(before.operands, after.operands))
    if (left->skeleton != right->skeleton)
      differing.push_back({left, right});
  if (differing.size() != 1)
    return true;
  const Term *outer = differing.front().before;
  const OpInfo *info = before.operation ? before.operation->info : nullptr;
  // A Shape hides values by right, and a -1 in a target stands for any arithmetic.
  const Literal *target = differing.front().after->literal;
  if (info &&
      (info->name == "Shape" || (info->name == "Reshape" && target &&
                                 llvm::is_contained(target->asIntegers().value_or(Shape()), -1))))
    return true;
  // What only moves elements hides nothing, and the operand may have been laid out anew.
  if (info && (((info->has(OpInfo::MayAlias) || info->name == "Concat") &&
                outer == before.operands.front()) ||
               typeOf(*outer).shape() != typeOf(*differing.front().after).shape()))
    return true;
  return info && !outer->operands.empty() &&
         outer->operands.front()->skeleton == differing.front().after->skeleton &&
         outer->operation == before.operation;
}

/// A pair whose operands are being compared, or else the cuts of a region that agreed.
struct Matcher::Frame {
  TermPair pair;
  size_t mark;
  size_t next = 0;
  std::optional<Region> region = std::nullopt;

  std::optional<TermPair> takeNext() {
    size_t index = next++;
    if (index >= (region ? region->cuts.size() : pair.before->operands.size()))
      return std::nullopt;
    return region ? region->cuts[index]
                  : TermPair{pair.before->operands[index], pair.after->operands[index]};
  }
};

/// What one `unify` has learned of the pairs that differ.
struct Matcher::Search {
  llvm::DenseSet<std::pair<const Term *, const Term *>> failed;
  /// After a near miss, how many more pairs above it may make up for it. Further up, a small
  /// mistake has faded into the tolerance.
  std::optional<unsigned> chances;
};

/// Whether real tensors show that the frame's terms are the same, if its new cuts are.
bool Matcher::reconsider(Frame &frame, Search &search) {
  constexpr unsigned mostRegions = 4, chancesAfterNearMiss = 2;
  auto [before, after] = frame.pair;
  if (!Evaluator)
    return false;
  bool isTooFar = search.chances && (search.chances == 0U || frame.region);
  if (search.chances)
    search.chances = isTooFar ? 0 : *search.chances - 1;

  bool swapsOperands = before->hasHeadOf(*after) &&
                       std::is_permutation(before->operands.begin(), before->operands.end(),
                                           after->operands.begin());
  if (!mayBeRewrite(*before, *after) || (isTooFar && !swapsOperands))
    return false;

  bool missedNarrowly = false;
  auto agrees = [&](const Region &region) {
    Numeric::Verdict verdict = Evaluator->compare(region);
    missedNarrowly |= verdict == Numeric::Verdict::NearMiss;
    if (verdict != Numeric::Verdict::Agree)
      return false;
    frame.region = region;
    frame.next = 0;
    search.chances.reset();
    return true;
  };
  if (!frame.region) {
    RegionSearch regions(frame.pair, [&](TermPair pair) {
      return search.failed.contains({pair.before, pair.after});
    });
    std::optional<Region> region;
    for (unsigned tries = 0; tries < mostRegions && (region = regions.next()); ++tries)
      if (agrees(*region))
        return true;
  }
  // The rewrite may rest on what is computed further down.
  if (agrees({frame.pair}))
    return true;
  if (std::optional<Region> moving = frame.region ? std::nullopt : findMovingRegion(frame.pair);
      moving &&
      !search.failed.contains({moving->cuts.front().before, moving->cuts.front().after}) &&
      agrees(*moving))
    return true;
  if (missedNarrowly && !search.chances)
    search.chances = chancesAfterNearMiss;
  return false;
}

bool Matcher::unify(const Term *before, const Term *after) {
  SmallVector<Frame, 8> open;
  Search search;
  bool hasFailed = false;
  auto visit = [&](TermPair pair) {
    if (pair.before == pair.after || Same.contains({pair.before, pair.after}))
      return;
    if ((hasFailed = search.failed.contains({pair.before, pair.after})))
      return;
    TermPair parent = open.empty() || open.back().region ? TermPair() : open.back().pair;
    open.push_back({pair, Trail.size()});
    hasFailed = !pair.before->hasHeadOf(*pair.after) ||
                (pair.before->kind == Term::Kind::Draw && !pairDraws(pair));
    if (hasFailed) {
      Failure = pair;
      FailureParent = parent;
    }
  };
  visit({before, after});
  while (!open.empty()) {
    Frame &frame = open.back();
    if (hasFailed) {
      undo(frame.mark);
      hasFailed = !reconsider(frame, search);
      if (hasFailed && Evaluator && frame.pair.before->skeleton != frame.pair.after->skeleton)
        search.failed.insert({frame.pair.before, frame.pair.after});
      if (hasFailed)
        open.pop_back();
    } else if (std::optional<TermPair> next = frame.takeNext()) {
      visit(*next);
    } else {
      remember(frame.region ? Step::Kind::Close : Step::Kind::Same, frame.pair);
      open.pop_back();
    }
  }
  return !hasFailed;
}

Matcher::Fit Matcher::test(const Term *before, const Term *after) {
  size_t mark = Trail.size();
  size_t numPaired = Partners.size();
  if (!unify(before, after))
    return Fit::No;
  Fit fit = Partners.size() == numPaired ? Fit::Yes : Fit::IfDrawsArePaired;
  undo(mark);
  return fit;
}

Pool::Pool(std::vector<Entry> entries, Matcher &matcher, Guesses &guesses)
    : Entries(std::move(entries)), Terms(matcher), Choices(guesses) {
  for (size_t index = 0; index < Entries.size(); ++index)
    BySkeleton[Entries[index].term->skeleton].entries.push_back(index);
}

/// Sets `isCertain` if no other entry, nor none, could be the better choice.
SmallVector<size_t> Pool::findCandidates(const Term *term, bool &isCertain) {
  constexpr size_t mostCandidates = 8;
  auto found = BySkeleton.find(term->skeleton);
  if (found == BySkeleton.end())
    return {};
  Bucket &bucket = found->second;
  while (bucket.firstOpen < bucket.entries.size() &&
         Entries[bucket.entries[bucket.firstOpen]].isClaimed)
    ++bucket.firstOpen;

  // Draws that nothing else pins down are interchangeable, but for their generators.
  bool isDraw = term->kind == Term::Kind::Draw;
  bool anyDrawWillDo = isDraw && (!term->isSeeded || Terms.generatorIsPaired(term));
  SmallVector<size_t> candidates;
  for (size_t position = bucket.firstOpen;
       position < bucket.entries.size() && candidates.size() < mostCandidates; ++position) {
    size_t index = bucket.entries[position];
    const Entry &entry = Entries[index];
    if (entry.followsTwin && !Entries[bucket.entries[position - 1]].isClaimed) {
      if (position >= bucket.firstOpen + mostCandidates * mostCandidates)
        break;
      continue;
    }
    auto hasSameNode = [&](size_t other) { return Entries[other].node == entry.node; };
    if (entry.isClaimed || (isDraw && llvm::any_of(candidates, hasSameNode)))
      continue;
    Matcher::Fit fit = Terms.test(entry.term, term);
    if (fit == Matcher::Fit::No)
      continue;
    if (!entry.isPlaced && (fit == Matcher::Fit::Yes || anyDrawWillDo)) {
      isCertain = true;
      return {index};
    }
    candidates.push_back(index);
  }
  return candidates;
}

/// Arithmetic rewrites leave tests and effects nearly in their order, so it looks at the next few.
std::optional<size_t> Pool::findClose(const Term *term) {
  constexpr unsigned mostTries = 64;
  while (FirstOpen < Entries.size() && Entries[FirstOpen].isClaimed)
    ++FirstOpen;
  unsigned tries = 0;
  for (size_t index = FirstOpen; index < Entries.size() && tries < mostTries; ++index) {
    const Entry &entry = Entries[index];
    if (entry.isClaimed || !entry.term->hasHeadOf(*term) || entry.term->skeleton == term->skeleton)
      continue;
    if (Terms.test(entry.term, term) != Matcher::Fit::No)
      return index;
    ++tries;
  }
  return std::nullopt;
}

std::optional<size_t> Pool::claim(const Term *term, const CNode &node, bool mayBeNew) {
  bool isCertain = false;
  SmallVector<size_t> candidates = findCandidates(term, isCertain);
  std::optional<size_t> claimed;
  if (!candidates.empty()) {
    // Passes mostly keep names, which makes them a good first guess, and no more than that.
    std::stable_partition(candidates.begin(), candidates.end(),
                          [&](size_t index) { return Entries[index].node->name() == node.name(); });
    size_t choice = Choices.guess(candidates.size() + (mayBeNew && !isCertain ? 1 : 0));
    if (choice < candidates.size())
      claimed = candidates[choice];
  } else if (Terms.allowsNumeric()) {
    claimed = findClose(term);
  }
  if (claimed)
    Entries[*claimed].isClaimed = Terms.unify(Entries[*claimed].term, term);
  return claimed;
}

} // namespace anf::eval
