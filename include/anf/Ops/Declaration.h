// Declares an operator, for the built-in table and for `registerOp` alike.
//
//   OpDeclaration("MyScale", 1).kernel(runScale).shapeRule(ops::inferSame).option("factor", 1.0)
#ifndef ANF_OPS_DECLARATION_H
#define ANF_OPS_DECLARATION_H

#include "anf/Ops/Operator.h"

namespace anf {

/// Give the options in the order of their operands.
class OpDeclaration {
public:
  using Encoding = OptionInfo::Encoding;
  /// An option's default, as a literal or a plain value. `{}` means that it must be given.
  struct Default : std::optional<Literal> {
    Default() = default;
    Default(Literal value) : optional(std::move(value)) {}
    template <PlainValue T> Default(const T &value) : optional(Literal::of(value)) {}
  };

  /// To add to an operator that is described in part, leave out `numInputs`.
  explicit OpDeclaration(StringRef name, unsigned numInputs = OpInfo::AnyNumber)
      : Info{.name = name.str(), .numInputs = numInputs} {}
  explicit OpDeclaration(OpInfo info) : Info(std::move(info)) {}

  OpDeclaration &kernel(Kernel kernel);
  OpDeclaration &shapeRule(ShapeRule rule);
  OpDeclaration &gradient(Gradient gradient);
  /// Sets all three of those. Any of them may then be set to something better.
  OpDeclaration &definedAs(Definition definition);
  OpDeclaration &alsoSpelled(StringRef name);
  OpDeclaration &traits(unsigned traits);
  OpDeclaration &effects(Effects effects);
  /// `onlyIf` is as `OpInfo::writesOnlyIf`.
  OpDeclaration &writes(std::initializer_list<unsigned> operands, StringRef onlyIf = "");
  /// Writes its first operand, and returns it.
  OpDeclaration &inPlace() { return writes({0}).traits(OpInfo::ReturnsTarget | OpInfo::MayAlias); }
  OpDeclaration &view() { return effects(Effects::Reads).traits(OpInfo::View | OpInfo::MayAlias); }

  /// An attribute that became an operand, in `mind_ir_version` 2 unless `since` says otherwise.
  OpDeclaration &option(StringRef name, const Default &value = {},
                        Encoding encoding = Encoding::Plain, int64_t since = 2);
  /// An option that is an operand in every dialect.
  OpDeclaration &operand(StringRef name, const Default &value = {},
                         Encoding encoding = Encoding::Plain) {
    return option(name, value, encoding, 0);
  }
  /// An option that is an attribute in every dialect.
  OpDeclaration &attribute(StringRef name, const Default &value = {},
                           Encoding encoding = Encoding::Plain) {
    return option(name, value, encoding, OptionInfo::Never);
  }
  /// The option `data_format`, whose attribute is `format`.
  OpDeclaration &dataFormat(int64_t since = 2);

  OpInfo &info() { return Info; }
  const OpInfo &info() const { return Info; }
  operator OpInfo() const { return Info; }

private:
  OpInfo Info;
};

} // namespace anf

#endif // ANF_OPS_DECLARATION_H
