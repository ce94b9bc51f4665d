#include "anf/IR/Threads.h"

#include "llvm/Support/Threading.h"

#include <atomic>

namespace anf {

static std::atomic<unsigned> ChosenThreadLimit = 0;

void setThreadLimit(unsigned limit) { ChosenThreadLimit = limit; }

unsigned threadLimit() {
  return llvm::hardware_concurrency(ChosenThreadLimit).compute_thread_count();
}

} // namespace anf
