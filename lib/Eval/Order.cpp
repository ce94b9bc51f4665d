// Answers questions of order by sweeping a bit for each source through the steps that follow it.
#include "Order.h"

namespace anf::eval {

std::vector<bool> Order::holds(ArrayRef<Pair> pairs) const {
  std::vector<bool> answers(pairs.size());
  std::vector<size_t> open;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if (pairs[index].first < pairs[index].second)
      open.push_back(index);
    else
      answers[index] = pairs[index].first == pairs[index].second;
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
      for (size_t edge = Ends[moment - 1]; edge < Ends[moment]; ++edge)
        if (Edges[edge] >= low)
          reached[moment - low] |= reached[Edges[edge] - low];
    for (size_t index = 0; index < bits.size(); ++index)
      answers[rest[index]] = (reached[pairs[rest[index]].second - low] & bits[index]) != 0;
  }
  return answers;
}

} // namespace anf::eval
