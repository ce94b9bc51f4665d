#include "anf/Support/Threads.h"

#include "llvm/Support/Threading.h"

#include <atomic>

namespace anf {

static std::atomic<unsigned> ChosenThreadLimit = 0;

void setThreadLimit(unsigned limit) { ChosenThreadLimit = limit; }

unsigned threadLimit() {
  static const unsigned cores = llvm::hardware_concurrency().compute_thread_count();
  unsigned chosen = ChosenThreadLimit;
  return chosen != 0 ? chosen : cores;
}

} // namespace anf
