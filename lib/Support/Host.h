// For a host such as Python, which owns the process's signals, holds many models, and outlives
// their files.
#ifndef ANF_LIB_SUPPORT_HOST_H
#define ANF_LIB_SUPPORT_HOST_H

#include "anf/Support/LLVM.h"

namespace anf {

/// While it lives, long work on this thread calls `poll` often, which may throw to end that work.
/// A module that was being edited is then of no use.
class InterruptScope {
public:
  explicit InterruptScope(void (*poll)());
  InterruptScope(const InterruptScope &) = delete;
  ~InterruptScope();

private:
  void (*Outer)();
};

/// Call it only where an exception may pass.
void pollInterrupt();

/// From now on, unfinished output is not removed on a signal, since LLVM would take over most
/// signals for that. A mapped file that is cut short reads as zeros, and does not end the process.
void leaveSignalsToHost();
/// For a tool, which takes the signals back.
void takeSignalsFromHost();
bool hostHasSignals();

/// Copies into private memory all of a buffer from `mapFile` but the large ones of these `views`,
/// so that no change to the file can reach what has been parsed.
void detachFromFile(StringRef buffer, ArrayRef<StringRef> views);

/// Fails if any of `views` lies in a file that has changed. `findChangedFile` then forgets every
/// file that has changed so far, so that one model's file does not stop the work on others.
Error checkFilesOf(ArrayRef<StringRef> views);

/// Whether a fault at `address`, which may be null, came from a mapped file that was cut short.
/// The file then reads as zeros.
bool blankLostPages(const void *address);

} // namespace anf

#endif // ANF_LIB_SUPPORT_HOST_H
