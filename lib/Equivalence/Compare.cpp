// The rules of the equivalence check, in the order that gives the most telling message.
#include "Compare.h"

#include "Explain.h"
#include "Interpreter/Symbolic.h"

#include "anf/IR/Layout.h"
#include "anf/Ops/Division.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/MapVector.h"

namespace anf::eval {
namespace {

using Finding = std::optional<std::string>;

class Comparison {
public:
  Comparison(const Trace &before, const Trace &after, ArrayRef<Test> newTests, Matcher &matcher,
             Guesses &guesses)
      : Old(before), New(after), NewTests(newTests), Terms(matcher), Choices(guesses),
        Partners(before.events.size()) {}
  std::optional<Mismatch> run();

private:
  Finding compareCounts() const;
  Finding compareValues();
  Finding pairEvents(bool draws);
  std::vector<Pool::Entry> makeEntries(ArrayRef<size_t> events) const;
  Finding findNewRace();
  Finding findLostOrder(Effects stream) const;
  Finding findReversedDraws() const;
  Finding findSpeculation();
  bool isObserved(const Term *term);

  const Trace &Old;
  const Trace &New;
  ArrayRef<Test> NewTests;
  Matcher &Terms;
  Guesses &Choices;
  /// For each event of the first model, its counterpart in the second.
  std::vector<const Event *> Partners;
  llvm::DenseSet<const Term *> Observed;
};

} // namespace

static std::string countTimes(size_t count) {
  return count == 0 ? "never" : count == 1 ? "once" : std::to_string(count) + " times";
}

/// The first event of `more` that has no like in `fewer`.
static const Event &findSurplus(const Operation *operation, const Trace &more, const Trace &fewer) {
  llvm::DenseMap<const Term *, int64_t> available;
  for (const Event &event : fewer.events)
    ++available[event.term->skeleton];
  return *llvm::find_if(more.events, [&](const Event &event) {
    return event.term->operation == operation && --available[event.term->skeleton] < 0;
  });
}

Finding Comparison::compareCounts() const {
  struct Counts {
    size_t of[2] = {};
  };
  llvm::MapVector<const Operation *, Counts> counts;
  for (Side side : {Before, After})
    for (const Event &event : (side == Before ? Old : New).events)
      ++counts[event.term->operation].of[side];
  for (const auto &[operation, count] : counts) {
    if (count.of[Before] == count.of[After])
      continue;
    // If only an attribute changed, comparing the terms says which.
    Counts byName;
    for (const auto &[other, otherCount] : counts)
      for (Side side : {Before, After})
        byName.of[side] += other->name == operation->name ? otherCount.of[side] : 0;
    if (byName.of[Before] == byName.of[After])
      return std::nullopt;
    Side side = count.of[Before] > count.of[After] ? Before : After;
    const Event &surplus =
        side == Before ? findSurplus(operation, Old, New) : findSurplus(operation, New, Old);
    return "the effects differ: " + escape(operation->name) + " runs " +
           countTimes(byName.of[Before]) + " in the first model and " +
           countTimes(byName.of[After]) + " in the second\n  only " + nameOf(side) + " has " +
           explainTerm(surplus.term, side);
  }
  return std::nullopt;
}

Finding Comparison::compareValues() {
  if (!Terms.unify(Old.result, New.result))
    return "the results differ" + explainFailure(Terms);
  for (const auto &[what, value] : Old.written) {
    auto other = New.written.find(what);
    if (other == New.written.end())
      return "only the first model writes " + what;
    if (!Terms.unify(value, other->second))
      return "the final values of " + what + " differ" + explainFailure(Terms);
  }
  for (const auto &entry : New.written)
    if (!Old.written.count(entry.first))
      return "only the second model writes " + entry.first;
  return std::nullopt;
}

std::vector<Pool::Entry> Comparison::makeEntries(ArrayRef<size_t> events) const {
  std::vector<Pool::Entry> entries;
  llvm::DenseMap<const Term *, const Event *> lastTwin;
  std::vector<Order::Pair> twins;
  std::vector<size_t> laterTwins;
  for (size_t index : events) {
    const Event &event = Old.events[index];
    entries.push_back({event.term, event.node, /*isPlaced=*/!event.streams.isPure()});
    if (!entries.back().isPlaced)
      continue;
    const Event *twin = std::exchange(lastTwin[event.term->skeleton], &event);
    if (twin) {
      twins.push_back({twin->moment, event.moment});
      laterTwins.push_back(entries.size() - 1);
    }
  }
  std::vector<bool> ordered = Old.history.order.holds(twins);
  for (size_t index = 0; index < twins.size(); ++index)
    entries[laterTwins[index]].followsTwin = ordered[index];
  return entries;
}

/// Draws go last, and from the last to the first, so that what uses one has pinned it down.
Finding Comparison::pairEvents(bool draws) {
  auto select = [&](const Trace &trace) {
    std::vector<size_t> selected;
    for (size_t index = 0; index < trace.events.size(); ++index) {
      const Event &event = trace.events[index];
      if ((event.term->kind == Term::Kind::Draw && event.streams.isPure()) == draws)
        selected.push_back(index);
    }
    if (draws)
      std::reverse(selected.begin(), selected.end());
    return selected;
  };
  std::vector<size_t> oldEvents = select(Old);
  Pool pool(makeEntries(oldEvents), Terms, Choices);
  auto isOpen = [](const Pool::Entry &entry) { return !entry.isClaimed; };

  for (size_t index : select(New)) {
    const Event &event = New.events[index];
    if (std::optional<size_t> claimed = pool.claim(event.term, *event.node, /*mayBeNew=*/false)) {
      Partners[oldEvents[*claimed]] = &event;
      continue;
    }
    // Leave out those that the second model has too, to find the one that this stands in for.
    llvm::DenseSet<const Term *> others;
    for (const Event &other : New.events)
      others.insert(other.term->skeleton);
    for (bool mustBeLone : {true, false})
      for (const Pool::Entry &entry : llvm::make_filter_range(pool.entries(), isOpen))
        if (entry.term->operation->name == event.term->operation->name &&
            !(mustBeLone && others.contains(entry.term->skeleton)) &&
            !Terms.unify(entry.term, event.term))
          return "the effects differ" + explainFailure(Terms);
    return "the effects differ: only the second model has " + explainTerm(event.term, After);
  }
  for (const Pool::Entry &entry : pool.entries())
    if (isOpen(entry))
      return "the effects differ: only the first model has " + explainTerm(entry.term, Before);
  return std::nullopt;
}

/// Whether a value of the second model goes into its results, its effects, or a test that the
/// first model makes too.
bool Comparison::isObserved(const Term *term) {
  if (Observed.empty()) {
    std::vector<const Term *> pending = {New.result};
    for (const Event &event : New.events)
      pending.push_back(event.term);
    llvm::DenseSet<const Term *> unshared;
    for (const Test &test : NewTests)
      unshared.insert(test.question);
    for (const Test &test : New.tests)
      if (!unshared.contains(test.question))
        pending.push_back(test.question);
    for (const auto &entry : New.written)
      pending.push_back(entry.second);
    while (!pending.empty()) {
      const Term *next = pending.back();
      pending.pop_back();
      if (Observed.insert(next).second)
        llvm::append_range(pending, next->operands);
    }
  }
  return Observed.contains(term);
}

/// A write that was in a race before may be in one still.
Finding Comparison::findNewRace() {
  if (New.races.empty())
    return std::nullopt;
  llvm::DenseMap<Moment, Moment> counterparts;
  for (auto [event, partner] : llvm::zip(Old.events, Partners))
    if (partner)
      counterparts[event.moment] = partner->moment;
  // A write that is no event is known by the value that it leaves.
  using Identity = std::pair<Moment, const Term *>;
  auto identifyOld = [&](const Access &write) {
    Moment moment = counterparts.lookup(write.moment);
    return Identity(moment, moment == 0 && write.value ? write.value->skeleton : nullptr);
  };
  llvm::DenseSet<Identity> mayRace;
  llvm::DenseSet<Identity> mayOvertakeReaders;
  for (const Race &race : Old.races) {
    mayOvertakeReaders.insert(identifyOld(*race.write));
    if (race.other->isOfLoaded)
      continue;
    mayRace.insert(identifyOld(*race.write));
    if (race.isBetweenWrites)
      mayRace.insert(identifyOld(*race.other));
  }
  for (const Race &race : New.races) {
    const auto &excused = race.other->isOfLoaded ? mayOvertakeReaders : mayRace;
    const Term *value = race.write->value;
    // What is computed from known contents is folded, and leaves no term to look for.
    const Access &other = *race.other;
    bool isFolded = other.value && other.value->literal && other.result && other.result->literal;
    if (!excused.contains({race.write->moment, nullptr}) &&
        !excused.contains({0, value ? value->skeleton : nullptr}) &&
        (!other.result || isFolded || isObserved(other.result)))
      return "an order is lost: in the second model, " + explainRace(race);
  }
  return std::nullopt;
}

Finding Comparison::findLostOrder(Effects stream) const {
  std::vector<size_t> members;
  for (size_t index = 0; index < Old.events.size(); ++index)
    if (Old.events[index].streams.has(stream) && Partners[index]->streams.has(stream))
      members.push_back(index);

  // Neighbours say all about a chain, which is what tokens make. Otherwise each pair counts, up
  // to a distance that bounds the work.
  constexpr size_t mostPairs = size_t(1) << 22;
  std::vector<std::pair<size_t, size_t>> pairs;
  std::vector<Order::Pair> oldPairs;
  std::vector<Order::Pair> newPairs;
  auto addPairs = [&](size_t distance) {
    for (size_t later = distance; later < members.size(); ++later) {
      auto [first, second] = pairs.emplace_back(members[later - distance], members[later]);
      oldPairs.push_back({Old.events[first].moment, Old.events[second].moment});
      newPairs.push_back({Partners[first]->moment, Partners[second]->moment});
    }
  };
  addPairs(1);
  std::vector<bool> wasOrdered = Old.history.order.holds(oldPairs);
  if (llvm::is_contained(wasOrdered, false)) {
    for (size_t distance = 2; distance < members.size() && pairs.size() < mostPairs; ++distance)
      addPairs(distance);
    wasOrdered = Old.history.order.holds(oldPairs);
  }

  std::vector<bool> isOrdered = New.history.order.holds(newPairs);
  for (size_t index = 0; index < pairs.size(); ++index)
    if (wasOrdered[index] && !isOrdered[index])
      return "an order is lost: only the first model makes sure that\n  " +
             explainTerm(Old.events[pairs[index].first].term, Before) + "\ncomes before\n  " +
             explainTerm(Old.events[pairs[index].second].term, Before);
  return std::nullopt;
}

/// A seeded generator gives its numbers in sequence.
Finding Comparison::findReversedDraws() const {
  llvm::DenseMap<const CNode *, size_t> lastDraw;
  std::vector<Order::Pair> oldPairs;
  std::vector<Order::Pair> reversedPairs;
  std::vector<const Term *> draws;
  for (size_t index = 0; index < Old.events.size(); ++index) {
    const Event &event = Old.events[index];
    if (!event.term->isSeeded)
      continue;
    size_t last = std::exchange(lastDraw.try_emplace(event.node, index).first->second, index);
    if (Partners[index]->moment < Partners[last]->moment) {
      oldPairs.push_back({Old.events[last].moment, event.moment});
      reversedPairs.push_back({Partners[index]->moment, Partners[last]->moment});
      draws.push_back(event.term);
    }
  }
  std::vector<bool> wasOrdered = Old.history.order.holds(oldPairs);
  std::vector<bool> isReversed = New.history.order.holds(reversedPairs);
  for (size_t index = 0; index < draws.size(); ++index)
    if (wasOrdered[index] && isReversed[index])
      return "two draws of a seeded generator change places: " + explainTerm(draws[index], Before);
  return std::nullopt;
}

static bool mayFail(const Term &apply) {
  const OpInfo *info = apply.operation->info;
  if (!info)
    return true;
  if (onlyReshapes(*info) && apply.operands.front()->type().hasStaticShape() &&
      llvm::all_of(apply.operands.drop_front(), [](const Term *term) { return term->literal; }))
    return false;
  auto hasUnknownShape = [](const Term *term) {
    return term->type().isTensor() && !term->type().hasStaticShape();
  };
  auto isFloatTensor = [](const Term *term) {
    return term->type().isTensor() && isFloat(term->type().dtype());
  };
  if (llvm::any_of(apply.operands, hasUnknownShape))
    return true;
  if (apply.operands.size() > 1 && apply.operands[1]->literal &&
      dividesSafely(*info, &*apply.operands[1]->literal))
    return false;
  return !info->has(OpInfo::CannotFail) && !info->has(OpInfo::Snapshot) &&
         !(info->has(OpInfo::CannotFailOnFloats) &&
           (isFloatTensor(&apply) || llvm::any_of(apply.operands, isFloatTensor)));
}

/// Work whose value is observed has been compared already. This is about the rest.
Finding Comparison::findSpeculation() {
  if (New.computed == Old.computed)
    return std::nullopt;
  llvm::DenseSet<const Term *> done;
  for (const Term *term : Old.computed)
    done.insert(term->skeleton);
  for (const Term *term : New.computed) {
    if (!done.insert(term->skeleton).second || term->operands.empty() || !mayFail(*term) ||
        isObserved(term))
      continue;
    auto isSame = [&](const Term *old) {
      return old->hasHeadOf(*term) && Terms.test(old, term) != Matcher::Fit::No;
    };
    if (!Terms.usedNumeric() || llvm::none_of(Old.computed, isSame))
      return "only the second model evaluates an operator that can fail\n  " +
             explainTerm(term, After);
  }
  return std::nullopt;
}

std::optional<Mismatch> Comparison::run() {
  Finding found = compareCounts();
  // A race makes the values depend on the schedule, so it is the thing to report.
  if (!found && Old.races.empty())
    found = findNewRace();
  found = found ? found : compareValues();
  found = found ? found : pairEvents(/*draws=*/false);
  found = found ? found : pairEvents(/*draws=*/true);
  if (found)
    return Mismatch{*found};

  found = findNewRace();
  for (Effects stream : {Effects::IO, Effects::Communicates, Effects::Writes})
    found = found ? found : findLostOrder(stream);
  found = found ? found : findReversedDraws();
  found = found ? found : findSpeculation();
  return found ? std::optional(Mismatch{*found, /*isCertain=*/true}) : std::nullopt;
}

std::optional<Mismatch> compareTraces(const Trace &before, const Trace &after,
                                      ArrayRef<Test> newTests, Matcher &matcher, Guesses &guesses) {
  return Comparison(before, after, newTests, matcher, guesses).run();
}

} // namespace anf::eval
