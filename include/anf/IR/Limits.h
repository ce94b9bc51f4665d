// The caps that cut a search short. `--list-limits` prints them, and `--remarks` each one hit.
#ifndef ANF_IR_LIMITS_H
#define ANF_IR_LIMITS_H

#include "anf/Support/LLVM.h"

namespace anf {

struct Limit {
  const char *name;
  uint64_t most;
  const char *counted;
  const char *consequence;

  // A false answer tells the listener, so ask only where there is work left to do.
  bool allows(uint64_t amount) const {
    if (amount > most)
      reach();
    return amount <= most;
  }
  bool allowsAnother(uint64_t done) const { return allows(done + 1); }

  void reach() const;
  /// One line that holds all four.
  std::string str() const;
};

namespace limits {
#define ANF_LIMIT(identifier, ...) inline constexpr Limit identifier{__VA_ARGS__};
#include "anf/IR/Limits.def"
} // namespace limits

ArrayRef<Limit> allLimits();

/// The steps that a limit still allows.
class Fuel {
public:
  explicit Fuel(const Limit &limit) : Cap(limit) {}
  bool spend(uint64_t steps = 1) { return Cap.allows(Spent += steps); }

private:
  const Limit &Cap;
  uint64_t Spent = 0;
};

/// While it lives, it hears of each limit that this thread reaches.
class LimitListener {
public:
  explicit LimitListener(std::function<void(const Limit &)> listener);
  LimitListener(const LimitListener &) = delete;
  ~LimitListener();

private:
  friend struct Limit;
  std::function<void(const Limit &)> Hear;
  LimitListener *Outer;
};

} // namespace anf

#endif // ANF_IR_LIMITS_H
