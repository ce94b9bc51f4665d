// What a run did to memory, and which of those accesses nothing orders.
#ifndef ANF_LIB_INTERPRETER_HISTORY_H
#define ANF_LIB_INTERPRETER_HISTORY_H

#include "Domain.h"

namespace anf::eval {

struct Access {
  uint64_t storage;
  /// The number of writes that the storage had had: for a write, this one included.
  uint64_t version;
  Moment moment;
  /// A node, or the main graph for its result.
  const Value *place;
  /// What was read; for a write, what was written.
  const Term *value;
  /// What the step computed. Null if it matters in itself, as a test does.
  const Term *result = nullptr;
  /// The weight whose storage this is, if any.
  const Weight *weight = nullptr;
  /// Whether it reads the result of a Load, rather than the storage as such.
  bool isOfLoaded = false;
};

/// A write, and another access to the same storage that needs an order with it and has none.
struct Race {
  const Access *write;
  const Access *other;
  bool isBetweenWrites = false;
};

struct History {
  Order order;
  std::vector<Access> reads;
  std::vector<Access> writes;

  void clear() {
    order.clear();
    reads.clear();
    writes.clear();
  }
  /// Looks at neighbours in the sequence of the run, which finds a race whenever there is one.
  std::vector<Race> findRaces() const;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_HISTORY_H
