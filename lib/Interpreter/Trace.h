// What one model did on one path.
#ifndef ANF_LIB_INTERPRETER_TRACE_H
#define ANF_LIB_INTERPRETER_TRACE_H

#include "History.h"
#include "Terms.h"

namespace anf::eval {

/// An effect that a rewrite must keep.
struct Event {
  const Term *term;
  const CNode *node;
  Moment moment;
  /// The streams in which its place matters: IO, Communicates, and Writes for state that no
  /// operand shows. Order on tensors is History's concern.
  Effects streams;
};

/// A question about a symbol, the first time that the model asked it.
struct Test {
  const Term *question;
  const CNode *node;
  /// An index; or 0 if the condition holds and 1 if it does not.
  size_t answer;
};

struct Trace {
  const Term *result = nullptr;
  /// What was left in each weight and input that was written, by a description of it.
  std::map<std::string, const Term *> written;
  std::vector<Event> events;
  std::vector<Test> tests;
  /// Every pure application that did not fold to a constant.
  std::vector<const Term *> computed;
  /// The arms that its choices took.
  std::vector<std::pair<const CNode *, size_t>> arms;
  History history;
  /// `history.findRaces()`.
  std::vector<Race> races;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_TRACE_H
