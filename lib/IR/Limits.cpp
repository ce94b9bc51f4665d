#include "anf/IR/Limits.h"

namespace anf {

static thread_local LimitListener *Listener = nullptr;

LimitListener::LimitListener(std::function<void(const Limit &)> listener)
    : Hear(std::move(listener)), Outer(std::exchange(Listener, this)) {}
LimitListener::~LimitListener() { Listener = Outer; }

void Limit::reach() const {
  if (Listener)
    Listener->Hear(*this);
}

std::string Limit::str() const {
  return (Twine(name) + " (" + Twine(most) + " " + counted + "): " + consequence).str();
}

ArrayRef<Limit> allLimits() {
  static constexpr Limit all[] = {
#define ANF_LIMIT(identifier, ...) limits::identifier,
#include "anf/IR/Limits.def"
  };
  return all;
}

} // namespace anf
