// What the machine computes with: real tensors (Concrete.cpp) or symbols (Symbolic.h).
#ifndef ANF_LIB_INTERPRETER_DOMAIN_H
#define ANF_LIB_INTERPRETER_DOMAIN_H

#include "Analysis/Memory/Order.h"
#include "Program.h"

namespace anf::eval {

using memory::Moment;
using memory::Order;
struct Term;

/// An immutable value. Each domain uses one of the members.
struct Datum {
  Literal literal = {};
  const Term *term = nullptr;
};

/// One evaluation of an operator that is no Builtin, or of a call of an unknown function.
struct Application {
  struct Write {
    unsigned operand;
    Datum value;
  };

  const Operator &op;
  /// Without the tokens, and with references read.
  ArrayRef<Datum> operands;
  Effects effects = {};
  /// The operands that it may write, for a domain that has no kernel to say.
  SmallVector<unsigned, 2> targets = {};
  /// Whether one of those is a weight itself.
  bool writesWeight = false;
  Moment moment = 0;

  // The domain fills these in.
  Datum result = {};
  SmallVector<Write, 1> writes = {};
};

/// How one tensor was made to share the storage of another.
struct View {
  const Operator *op = nullptr;
  /// The first is the source, as it was when last looked at.
  SmallVector<Datum, 2> operands;
  /// Which of the operator's results this is, if it has several.
  std::optional<size_t> part;
};

/// What only a domain of symbols can do.
class Unknowns {
public:
  virtual ~Unknowns() = default;

  /// Picks the value of a condition.
  virtual Expected<bool> decide(const CNode &node, const Datum &condition) = 0;
  /// Picks the value of an index, below `count`.
  virtual Expected<size_t> pick(const CNode &node, const Datum &index, size_t count) = 0;
  /// Hears of each arm that a choice takes, whether or not it had to be picked.
  virtual void took(const CNode &node, size_t arm) = 0;
  /// Hears that a value has this type.
  virtual void learnType(const Datum &value, const Type &type) = 0;

  /// A fresh argument for a function that is being looked into, inside `level` others.
  virtual Datum argument(unsigned level, unsigned position, const Parameter &parameter) = 0;
  /// A function that gave `result` for fresh arguments. Null means that it was not called.
  virtual Datum function(unsigned arity, const Datum *result) = 0;
  /// A primitive with arguments bound. If it is null, the first of those is an unknown function.
  virtual Datum partial(const Primitive *primitive, ArrayRef<Datum> bound) = 0;
};

class Domain {
public:
  virtual ~Domain() = default;

  virtual Datum constant(const Literal &literal) = 0;
  /// The initial value.
  virtual Expected<Datum> weight(const Weight &weight) = 0;
  /// Null for a value that is not known.
  virtual const Literal *literalOf(const Datum &value) = 0;

  virtual Datum sequence(bool isList, ArrayRef<Datum> elements) = 0;
  struct Layout {
    bool isList;
    size_t length;
  };
  /// None unless the value is known to be a sequence of some length.
  virtual std::optional<Layout> layoutOf(const Datum &value) = 0;
  /// If the length is known, `position` is in range and not negative.
  virtual Datum element(const Datum &sequence, int64_t position) = 0;

  virtual Error apply(Application &application) = 0;
  /// The source of a view, once the part that held `before` holds `after`.
  virtual Expected<Datum> writeThrough(const View &view, const Datum &before,
                                       const Datum &after) = 0;

  /// Null for real tensors.
  virtual Unknowns *unknowns() { return nullptr; }
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_DOMAIN_H
