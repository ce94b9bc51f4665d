// Defines an operator by a formula over others, which gives its kernel, shape rule and gradient.
//
//   OpDeclaration("Swish", 1).option("beta", 1.0).definedAs([](Composition &c) {
//     return c[0] * (c[0] * c.real("beta")).apply("Sigmoid");
//   });
#ifndef ANF_OPS_COMPOSITION_H
#define ANF_OPS_COMPOSITION_H

#include "anf/Ops/Formula.h"

namespace anf {

/// What a definition reads and builds with. Asking for what is missing, malformed or not yet known
/// ends the definition there, so it needs no checks of its own.
class Composition : public FormulaBuilder {
public:
  /// The formula for the operator of `options`, on these operands. A NotKnown error says that the
  /// operands' types or the options say too little.
  static Expected<Value *> build(Builder &builder, const OptionReader &options,
                                 ArrayRef<Value *> operands);
  /// Likewise, by another formula than the operator's own.
  static Expected<Value *> build(Builder &builder, const OptionReader &options,
                                 ArrayRef<Value *> operands,
                                 function_ref<Formula(Composition &)> definition);

  Formula operator[](unsigned index);
  /// Whether the option is other than None.
  bool has(StringRef name);
  /// An option that need not be a constant, such as a bias.
  Formula value(StringRef name);
  /// Likewise, as a tensor of the element type of `model`.
  Formula valueLike(StringRef name, Formula model) { return value(name).castTo(model.dtype()); }

  Literal literal(StringRef name) { return take(Options.option(name)); }
  bool flag(StringRef name) { return take(Options.flag(name)); }
  int64_t integer(StringRef name) { return take(Options.integer(name)); }
  double real(StringRef name) { return take(Options.real(name)); }
  Shape integers(StringRef name) { return take(Options.integers(name)); }
  /// `count` integers, for which one may stand. More are padding, ahead of them.
  Shape integers(StringRef name, size_t count);
  DType dtype(StringRef name, DType fallback) { return take(Options.dtype(name, fallback)); }
  int64_t axis(StringRef name, Formula x) { return take(Options.axis(name, std::ssize(dims(x)))); }

  /// The shape, of at least this rank. Its dimensions may be unknown.
  Shape dims(Formula x, size_t leastRank = 0);
  /// Likewise, but all are known.
  Shape sizes(Formula x, size_t leastRank = 0);
  void require(bool holds, const Twine &otherwise);

  /// The gradient with respect to `x`, from the gradient `dy` of a `y` that was built from it here.
  Formula pullBack(Formula y, Formula dy, Formula x);

private:
  Composition(Builder &builder, const OptionReader &options, ArrayRef<Value *> operands)
      : FormulaBuilder(builder), Options(options), Operands(operands),
        FirstId(builder.module().idLimit()) {}
  [[noreturn]] static void stop(Error error);
  template <typename T> static T take(Expected<T> value) {
    if (!value)
      stop(value.takeError());
    return std::move(*value);
  }

  const OptionReader &Options;
  ArrayRef<Value *> Operands;
  /// Of the values that are made here.
  size_t FirstId;
};

} // namespace anf

#endif // ANF_OPS_COMPOSITION_H
