// How the built-in operators are entered in the table, one file for each family.
#ifndef ANF_LIB_OPS_TABLE_H
#define ANF_LIB_OPS_TABLE_H

#include "anf/Ops/Declaration.h"

#include "llvm/ADT/StringMap.h"

#include <deque>

namespace anf::ops {

using Encoding = OptionInfo::Encoding;
using enum OpInfo::Trait;

class Table {
public:
  /// `capacity` is a guess at the number of names.
  explicit Table(unsigned capacity) : Names(capacity) {}

  OpDeclaration &add(StringRef name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
                     Gradient gradient, unsigned traits = 0);
  /// An operator that cannot be differentiated.
  OpDeclaration &add(StringRef name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
                     unsigned traits = 0) {
    return add(name, numInputs, kernel, shapeRule, nullptr, traits);
  }
  OpDeclaration &define(StringRef name, unsigned numInputs, Definition definition) {
    return Infos.emplace_back(name, numInputs).definedAs(definition);
  }

  /// Operators of which only the effects and traits are known. Spaces separate the names.
  void addNames(StringRef names, Effects effects, unsigned traits = 0);
  /// Makes the names of all that was added known to `find`.
  void index();
  /// `named` is the entry of which only the effects were known, if there is one.
  Error addCustom(OpInfo info, const OpInfo *named);

  const OpInfo *find(StringRef name) const { return Names.lookup(name); }
  bool isCustom(const OpInfo &info) const { return llvm::is_contained(Custom, &info); }
  const std::deque<OpDeclaration> &all() const { return Infos; }

private:
  std::deque<OpDeclaration> Infos;
  llvm::StringMap<OpInfo *> Names;
  std::vector<const OpInfo *> Custom;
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
void addConvolutionOps(Table &table);
void addPoolOps(Table &table);
void addResizeOps(Table &table);
void addPaddingOps(Table &table);
void addScatterOps(Table &table);
void addOrderOps(Table &table);
void addMatrixOps(Table &table);
void addFunctionOps(Table &table);
void addActivationOps(Table &table);
void addLossOps(Table &table);
void addBackwardOps(Table &table);
void addArrangementOps(Table &table);
void addStatisticOps(Table &table);

void addNormalizationOps(Table &table);
void addNamedOps(Table &table);

/// False for a plugin's.
bool isBuiltIn(const OpInfo &info);
/// Whether it is ours, and has not been compared with MindSpore's at the edges of its domain.
bool isUntried(const OpInfo &info);

/// The effects of a name that is not in the table, by the family that it belongs to.
Effects familyEffects(StringRef opName);

} // namespace anf::ops

#endif // ANF_LIB_OPS_TABLE_H
