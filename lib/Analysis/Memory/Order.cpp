// Answers questions of order. Most orders in a model run along one long chain of values and tokens.
// For the rest, a bit for each source is swept through the steps that follow it.
#include "Order.h"

namespace anf::memory {

Order::Chain Order::findLongestChain() const {
  auto count = static_cast<Moment>(Ends.size());
  std::vector<Moment> lengths(count);
  std::vector<Moment> previous(count);
  for (Moment moment = 1; moment < count; ++moment) {
    for (Moment earlier : awaited(moment))
      if (lengths[earlier] > lengths[previous[moment]])
        previous[moment] = earlier;
    lengths[moment] = lengths[previous[moment]] + 1;
  }

  Chain chain{std::vector<Moment>(count, UINT32_MAX), std::vector<Moment>(count)};
  auto last =
      static_cast<Moment>(std::max_element(lengths.begin(), lengths.end()) - lengths.begin());
  for (Moment link = last; link != 0; link = previous[link])
    chain.joins[link] = chain.leaves[link] = link;
  for (Moment moment = 1; moment < count; ++moment)
    for (Moment earlier : awaited(moment))
      chain.leaves[moment] = std::max(chain.leaves[moment], chain.leaves[earlier]);
  for (Moment moment = last; moment != 0; --moment)
    for (Moment earlier : awaited(moment))
      chain.joins[earlier] = std::min(chain.joins[earlier], chain.joins[moment]);
  return chain;
}

std::vector<bool> Order::holds(ArrayRef<Pair> pairs) const {
  if (pairs.empty())
    return {};
  Chain chain = findLongestChain();
  std::vector<bool> answers(pairs.size());
  std::vector<size_t> open;
  for (size_t index = 0; index < pairs.size(); ++index) {
    auto [first, second] = pairs[index];
    answers[index] = first == second || chain.joins[first] <= chain.leaves[second];
    if (!answers[index] && first < second)
      open.push_back(index);
  }
  llvm::sort(open, [&](size_t a, size_t b) { return pairs[a].first < pairs[b].first; });

  std::vector<uint64_t> reached;
  std::vector<uint64_t> bits;
  for (ArrayRef<size_t> rest = open; !rest.empty(); rest = rest.drop_front(bits.size())) {
    Moment low = pairs[rest.front()].first;
    Moment high = low;
    bits.clear();
    for (uint64_t bit = 1; bits.size() < rest.size();) {
      const Pair &pair = pairs[rest[bits.size()]];
      if (!bits.empty() && pair.first != pairs[rest[bits.size() - 1]].first)
        bit <<= 1;
      if (bit == 0)
        break;
      bits.push_back(bit);
      high = std::max(high, pair.second);
    }

    reached.assign(high - low + 1, 0);
    for (size_t index = 0; index < bits.size(); ++index)
      reached[pairs[rest[index]].first - low] |= bits[index];
    for (Moment moment = low + 1; moment <= high; ++moment)
      for (Moment earlier : awaited(moment))
        if (earlier >= low)
          reached[moment - low] |= reached[earlier - low];
    for (size_t index = 0; index < bits.size(); ++index)
      answers[rest[index]] = (reached[pairs[rest[index]].second - low] & bits[index]) != 0;
  }
  return answers;
}

} // namespace anf::memory
