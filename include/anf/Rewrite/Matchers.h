// Describes a shape of nodes in one expression, and names its parts.
//
//   using namespace anf::match;
//   Value *x = nullptr, *bias = nullptr;
//   if (op("ReLU", op("BiasAdd", any(x), any(bias)).oneUse()).matches(&node))
//     ...
//
// Matching goes from left to right and changes nothing in the module. After a failed match the
// variables hold nothing of use.
#ifndef ANF_REWRITE_MATCHERS_H
#define ANF_REWRITE_MATCHERS_H

#include "anf/Ops/Options.h"

namespace anf::match {

/// Whether the node applies this operator or Builtin, in any spelling.
bool appliesOp(const CNode &node, StringRef opName);

namespace detail {
/// Whether the node has just this many operands ahead of its options, and no token.
bool hasInputs(const CNode &node, size_t count);
bool isCommutative(const CNode &node);
bool hasOption(const Value &value, StringRef name, const Literal &wanted);
bool isNumber(const Value &value, double wanted);
/// The sequence of which `value` picks this element, or null.
Value *indexedSequence(Value *value, size_t index);
} // namespace detail

/// A test of a value. `Matcher([](Value *value) { return ...; })` makes one of your own.
template <typename Test> class Matcher {
public:
  explicit Matcher(Test test) : Accepts(std::move(test)) {}

  [[nodiscard]] bool matches(Value *value) const { return Accepts(value); }

  /// Also demands `condition(value)`.
  template <typename Condition> auto where(Condition condition) const {
    auto both = [first = Accepts, condition](Value *value) -> bool {
      return first(value) && condition(value);
    };
    return Matcher<decltype(both)>(std::move(both));
  }
  /// Stores the value, which must be a `T`, such as a CNode.
  template <typename T> auto bind(T *&variable) const {
    return where([&variable](Value *value) { return (variable = dyn_cast<T>(value)) != nullptr; });
  }
  /// Nothing else uses the value, so a fusion does not compute it twice.
  auto oneUse() const {
    return where([](Value *value) { return value->hasOneUse(); });
  }
  /// The operator's option is known and has this value, in the form that `readOption` gives.
  auto with(StringRef option, Literal wanted) const {
    return where([option, wanted = std::move(wanted)](Value *value) {
      return detail::hasOption(*value, option, wanted);
    });
  }

  template <PlainValue T> auto with(StringRef option, const T &wanted) const {
    return with(option, Literal::of(wanted));
  }

private:
  Test Accepts;
};

inline auto any() {
  return Matcher([](Value *) { return true; });
}
/// Any `T`, such as any Value, Constant or Weight, which is stored.
template <typename T> auto any(T *&variable) { return any().bind(variable); }

/// The value that `variable` holds by the time this is tried.
template <typename T> auto same(T *&variable) {
  return Matcher([&variable](Value *value) { return value == variable; });
}

/// A constant number, or a constant tensor that has it in every element.
inline auto number(double wanted) {
  return Matcher([wanted](Value *value) { return detail::isNumber(*value, wanted); });
}

/// An application of the operator, whatever its inputs.
inline auto op(StringRef opName) {
  return Matcher([opName](Value *value) {
    return isa<CNode>(value) && appliesOp(*cast<CNode>(value), opName);
  });
}

/// An application to these inputs and to no token. Options are not listed, even where the dialect
/// makes them operands. The two inputs of a commutative operator are tried both ways round.
template <typename... Inputs> auto op(StringRef opName, Matcher<Inputs>... inputs) {
  return op(opName).where([inputs...](Value *value) {
    const CNode &node = *cast<CNode>(value);
    if (!detail::hasInputs(node, sizeof...(inputs)))
      return false;
    unsigned index = 0;
    if ((inputs.matches(node.arg(index++)) && ...))
      return true;
    index = 2;
    return sizeof...(inputs) == 2 && detail::isCommutative(node) &&
           (inputs.matches(node.arg(--index)) && ...);
  });
}

/// One element of a tuple or list, such as the first result of BatchNorm.
template <typename Test> auto item(Matcher<Test> sequence, size_t index) {
  return Matcher([sequence, index](Value *value) {
    Value *indexed = detail::indexedSequence(value, index);
    return indexed && sequence.matches(indexed);
  });
}

/// The first alternative that matches.
template <typename... Tests> auto either(Matcher<Tests>... alternatives) {
  return Matcher([alternatives...](Value *value) { return (alternatives.matches(value) || ...); });
}

} // namespace anf::match

#endif // ANF_REWRITE_MATCHERS_H
