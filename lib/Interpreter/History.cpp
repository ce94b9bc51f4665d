// Finds the accesses to memory that only the schedule kept apart.
#include "History.h"

#include "llvm/ADT/DenseMap.h"

namespace anf::eval {

std::vector<Race> History::findRaces() const {
  if (writes.empty())
    return {};
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, const Access *> makerOfVersion;
  for (const Access &write : writes)
    makerOfVersion[{write.storage, write.version}] = &write;

  std::vector<Race> suspects;
  std::vector<Order::Pair> needed;
  auto mustFollow = [&](const Access &access, uint64_t version) {
    if (const Access *write = makerOfVersion.lookup({access.storage, version})) {
      suspects.push_back({write, &access});
      needed.push_back({write->moment, access.moment});
    }
  };
  for (const Access &write : writes)
    mustFollow(write, write.version - 1);
  for (Race &race : suspects)
    race.isBetweenWrites = true;
  for (const Access &read : reads) {
    if (!read.isOfLoaded)
      mustFollow(read, read.version);
    if (const Access *write = makerOfVersion.lookup({read.storage, read.version + 1})) {
      suspects.push_back({write, &read});
      needed.push_back({read.moment, write->moment});
    }
  }

  std::vector<bool> ordered = order.holds(needed);
  std::vector<Race> races;
  for (size_t index = 0; index < suspects.size(); ++index)
    if (!ordered[index])
      races.push_back(suspects[index]);
  return races;
}

} // namespace anf::eval
