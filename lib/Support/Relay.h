// Lets one thread fill a batch while another consumes the one before.
#ifndef ANF_LIB_SUPPORT_RELAY_H
#define ANF_LIB_SUPPORT_RELAY_H

#include "anf/Support/Threads.h"

#include <functional>
#include <future>

namespace anf::mindir {

/// Batches are consumed one at a time and in order, so the result does not depend on threads.
template <typename Batch> class Relay {
public:
  explicit Relay(std::function<void(Batch &)> consume) : Consume(std::move(consume)) {}
  Relay(const Relay &) = delete;
  ~Relay() { wait(); }

  Batch &filling() { return Filling; }

  /// Starts on the batch that was being filled, and puts a consumed one in its place.
  void handOver() {
    if (threadLimit() < 2)
      return finish();
    wait();
    std::swap(Filling, Handed);
    // With the default policy, a thread that cannot be made leaves the work to `wait`.
    Running = std::async([this] { Consume(Handed); });
  }

  /// Consumes all that is left, on this thread. A small model therefore never starts another.
  void finish() {
    wait();
    Consume(Filling);
  }

private:
  void wait() {
    if (Running.valid())
      Running.get();
  }

  std::function<void(Batch &)> Consume;
  std::future<void> Running;
  // Apart, so that the two threads do not share a cache line.
  alignas(64) Batch Filling;
  alignas(64) Batch Handed;
};

} // namespace anf::mindir

#endif // ANF_LIB_SUPPORT_RELAY_H
