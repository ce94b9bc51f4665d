#include "Host.h"

#include <atomic>
#include <csignal>

namespace anf {

static thread_local void (*InterruptPoll)() = nullptr;

InterruptScope::InterruptScope(void (*poll)()) : Outer(std::exchange(InterruptPoll, poll)) {}
InterruptScope::~InterruptScope() { InterruptPoll = Outer; }

void pollInterrupt() {
  if (InterruptPoll)
    InterruptPoll();
}

static std::atomic<bool> HostHasSignals = false;
static struct sigaction HostBusAction;

static void onBusError(int signal, siginfo_t *info, void * /*context*/) {
  // A handler that was installed later may have raised it again, without the address.
  if (blankLostPages(info->si_code > 0 ? info->si_addr : nullptr))
    return;
  sigaction(signal, &HostBusAction, nullptr);
  raise(signal);
}

void leaveSignalsToHost() {
  if (HostHasSignals.exchange(true))
    return;
  struct sigaction action{};
  action.sa_sigaction = onBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &HostBusAction);
}

void takeSignalsFromHost() { HostHasSignals = false; }

bool hostHasSignals() { return HostHasSignals; }

} // namespace anf
