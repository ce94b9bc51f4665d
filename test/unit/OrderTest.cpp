// The order of a run's steps, against its transitive closure.
#include "../../lib/Analysis/Memory/Order.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

using anf::memory::Moment;
using anf::memory::Order;

TEST(Order, AgreesWithTransitiveClosure) {
  constexpr Moment count = 150;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Order order;
    std::vector<std::bitset<count>> awaited(count);
    for (Moment moment = 1; moment < count; ++moment) {
      awaited[moment].set(moment);
      for (unsigned edges = random() % 4; edges > 0; --edges) {
        Moment earlier = moment - 1 - random() % std::min(moment, 2 + seed * seed);
        order.waitFor(earlier);
        awaited[moment] |= awaited[earlier];
      }
      ASSERT_EQ(order.next(), moment);
    }

    std::vector<Order::Pair> pairs;
    std::vector<bool> expected;
    for (Moment first = 1; first < count; ++first)
      for (Moment second = 1; second < count; ++second) {
        pairs.push_back({first, second});
        expected.push_back(awaited[second][first]);
      }
    EXPECT_EQ(order.holds(pairs), expected) << "seed " << seed;
  }
}
