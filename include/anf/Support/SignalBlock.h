// Keeps a signal from landing between steps that belong together.
#ifndef ANF_SUPPORT_SIGNALBLOCK_H
#define ANF_SUPPORT_SIGNALBLOCK_H

#include <csignal>

namespace anf {

/// While it lives, signals to this thread wait. A thread that is started meanwhile never gets any.
class SignalBlock {
public:
  SignalBlock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &Earlier);
  }
  SignalBlock(const SignalBlock &) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &Earlier, nullptr); }

private:
  sigset_t Earlier{};
};

} // namespace anf

#endif // ANF_SUPPORT_SIGNALBLOCK_H
