#include "Arena.h"

#include "anf/Support/Threads.h"

namespace anf {

static constexpr size_t LargestSlab = size_t{4} << 20;

Arena::~Arena() {
  if (Prepared.valid())
    Slabs.push_back(Prepared.get());
  for (Slab slab : Slabs)
    LargeAllocator<char>().deallocate(slab.data(), slab.size());
}

void Arena::prepareAhead(bool isOn) {
  PreparesAhead = isOn;
  if (!isOn && Prepared.valid())
    Prepared.wait();
}

void Arena::addSlab(size_t leastSize) {
  auto make = [](size_t size) { return Slab(LargeAllocator<char>().allocate(size), size); };
  Free = Prepared.valid() && leastSize <= LargestSlab ? Prepared.get()
                                                      : make(std::max(leastSize, NextSize));
  Slabs.push_back(Free);
  __asan_poison_memory_region(Free.data(), Free.size());
  NextSize = std::min(2 * NextSize, LargestSlab);
  if (!PreparesAhead || NextSize < LargestSlab || Prepared.valid() || threadLimit() < 2)
    return;
  Prepared = std::async([make] {
    constexpr size_t smallestPage = 4096;
    Slab slab = make(LargestSlab);
    for (size_t offset = 0; offset < slab.size(); offset += smallestPage)
      slab[offset] = 0;
    return slab;
  });
}

} // namespace anf
