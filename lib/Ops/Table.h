// How the built-in operators are entered in the table, one file for each family.
#ifndef ANF_LIB_OPS_TABLE_H
#define ANF_LIB_OPS_TABLE_H

#include "anf/Ops/Operator.h"

#include "llvm/ADT/StringMap.h"

#include <deque>

namespace anf::ops {

/// An option's default, written as a plain C++ value.
class Default {
public:
  /// For an option that must be given.
  Default() = default;
  Default(bool value) : Held(Kind::Bool), Number(value) {}
  Default(int value) : Held(Kind::Integer), Number(value) {}
  Default(double value) : Held(Kind::Float), Number(value) {}
  Default(const char *text) : Held(Kind::String), Text(text) {}
  Default(DType dtype) : Held(Kind::DType), Element(dtype) {}
  static Default none() { return Default(Kind::None); }
  static Default emptyTuple() { return Default(Kind::Tuple); }

  std::optional<Literal> literal() const;

private:
  using Kind = Literal::Kind;
  explicit Default(Kind kind) : Held(kind) {}

  std::optional<Kind> Held;
  DType Element = DType::F32;
  double Number = 0;
  const char *Text = nullptr;
};

using Encoding = OptionInfo::Encoding;
using enum OpInfo::Trait;

class Table {
public:
  /// Describes an operator further. Give its options in the order of their operands.
  class Entry {
  public:
    Entry(Table &table, OpInfo &info) : Owner(table), Info(info) {}

    Entry &alsoSpelled(const char *name);
    Entry &traits(unsigned traits);
    Entry &effects(Effects effects);
    Entry &writes(std::initializer_list<unsigned> operands, const char *onlyIf = "");
    /// Writes its first operand, and returns it.
    Entry &inPlace() { return writes({0}).traits(ReturnsTarget | MayAlias); }
    Entry &view() { return effects(Effects::Reads).traits(OpInfo::View | MayAlias); }

    /// An option that is an operand in every dialect.
    Entry &operand(const char *name, Default value = {}, Encoding encoding = Encoding::Plain);
    /// An attribute that became an operand, in `mind_ir_version` 2 unless `since` says otherwise.
    Entry &option(const char *name, Default value = {}, Encoding encoding = Encoding::Plain,
                  int64_t since = 2);
    /// An option that is an attribute in every dialect.
    Entry &attribute(const char *name, Default value = {}, Encoding encoding = Encoding::Plain);
    /// The option `data_format`, whose attribute is `format`.
    Entry &dataFormat(int64_t since = 2);

  private:
    Table &Owner;
    OpInfo &Info;
  };

  /// `capacity` is a guess at the number of names.
  explicit Table(unsigned capacity) : Names(capacity) {}

  Entry add(const char *name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
            Gradient gradient, unsigned traits = 0);
  /// An operator that cannot be differentiated.
  Entry add(const char *name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
            unsigned traits = 0) {
    return add(name, numInputs, kernel, shapeRule, nullptr, traits);
  }
  /// Operators of which only the effects and traits are known. Spaces separate the names.
  void addNames(StringRef names, Effects effects, unsigned traits = 0);
  Error addCustom(OpInfo info);

  const OpInfo *find(StringRef name) const { return Names.lookup(name); }
  const std::deque<OpInfo> &all() const { return Infos; }

private:
  void addBuiltIn(StringRef name, const OpInfo &info);

  std::deque<OpInfo> Infos;
  llvm::StringMap<const OpInfo *> Names;
};

void addArithmeticOps(Table &table);
void addUnaryOps(Table &table);
void addScalarOps(Table &table);
void addReductionOps(Table &table);
void addReshapingOps(Table &table);
void addSlicingOps(Table &table);
void addJoiningOps(Table &table);
void addGatheringOps(Table &table);
void addSearchOps(Table &table);
void addSequenceOps(Table &table);
void addCreationOps(Table &table);
void addUpdateOps(Table &table);
void addLinearOps(Table &table);
void addRecurrentOps(Table &table);
void addImageOps(Table &table);
void addNormalizationOps(Table &table);
void addNamedOps(Table &table);

/// The effects of a name that is not in the table, by the family that it belongs to.
Effects familyEffects(StringRef opName);

} // namespace anf::ops

#endif // ANF_LIB_OPS_TABLE_H
