// The registry of operators, which is filled when it is first asked.
#include "Table.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace anf {
namespace ops {

OpDeclaration &Table::add(StringRef name, unsigned numInputs, Kernel kernel, ShapeRule shapeRule,
                          Gradient gradient, unsigned traits) {
  return Infos.emplace_back(name, numInputs)
      .kernel(kernel)
      .shapeRule(shapeRule)
      .gradient(gradient)
      .traits(traits);
}

void Table::addNames(StringRef names, Effects effects, unsigned traits) {
  for (StringRef name : llvm::split(names, ' ')) {
    OpInfo &info = Infos.emplace_back(name).effects(effects).traits(traits).info();
    if (info.has(ReturnsTarget))
      info.writtenOperands = {0};
  }
}

static Error checkDescription(const OpInfo &info) {
  auto refuse = [&](const Twine &why) { return makeError("operator '" + info.name + "' " + why); };
  int64_t since = 0;
  for (const OptionInfo &option : info.options) {
    if (option.operandSince < since)
      return refuse("lists the operand '" + option.name + "' after an attribute");
    since = option.operandSince;
    if (since != OptionInfo::Never && info.numInputs == OpInfo::AnyNumber)
      return refuse("needs a number of inputs, to place the operand '" + option.name + "'");
  }
  if (!info.writtenOperands.empty() && !info.effects.has(Effects::Writes))
    return refuse("writes operands, but its effects do not say so");
  if (!info.writesOnlyIf.empty() && !info.findOption(info.writesOnlyIf))
    return refuse("has no option '" + info.writesOnlyIf + "'");
  return Error::success();
}

void Table::index() {
  for (OpDeclaration &declaration : Infos) {
    OpInfo &info = declaration.info();
    assert(!llvm::errorToBool(checkDescription(info)) && !find(info.name));
    Names[info.name] = &info;
    for (const std::string &name : info.spellings)
      Names[name] = &info;
  }
}

/// Gives a described operator the functions that it lacks.
static Error complete(OpInfo &info, const OpInfo &more) {
  auto refuse = [&](const Twine &why) {
    return makeError("operator '" + more.name + "' is already registered" + why);
  };
  if (const char *part = info.kernel && more.kernel         ? "kernel"
                         : info.shapeRule && more.shapeRule ? "shape rule"
                         : info.gradient && more.gradient   ? "gradient"
                                                            : nullptr)
    return refuse(Twine(", with a ") + part);
  if (!more.kernel && !more.shapeRule && !more.gradient)
    return refuse("");
  if ((more.numInputs != OpInfo::AnyNumber && more.numInputs != info.numInputs) ||
      !more.options.empty() || !more.spellings.empty() || (more.traits & ~info.traits) ||
      (more.effects | info.effects) != info.effects)
    return refuse(": only a kernel, a shape rule or a gradient can be added to it");
  info.kernel = info.kernel ? info.kernel : more.kernel;
  info.shapeRule = info.shapeRule ? info.shapeRule : more.shapeRule;
  info.gradient = info.gradient ? info.gradient : more.gradient;
  return Error::success();
}

Error Table::addCustom(OpInfo info, const OpInfo *named) {
  ANF_CHECK(checkDescription(info));
  OpInfo *known = Names.lookup(info.name);
  if (known && !isUntried(*known))
    return complete(*known, info);
  // A plugin may have described the operator before we did, and must go on working.
  if (known && info.numInputs == OpInfo::AnyNumber && !llvm::errorToBool(complete(*known, info)))
    return Error::success();
  if (known)
    named = known;
  std::vector<std::string> names = {info.name};
  llvm::append_range(names, info.spellings);
  for (const std::string &name : names) {
    if (name.empty() || stripSignaturePrefix(name) != name)
      return makeError("'" + name + "' cannot be the name of an operator");
    if ((find(name) && !isUntried(*find(name))) || classifyBuiltin(name) != Builtin::None)
      return makeError("operator '" + name + "' is already registered");
  }
  // A kernel for an operator that writes or draws must not make it pure.
  if (named) {
    info.effects |= named->effects;
    info.traits |= named->traits;
    if (info.writtenOperands.empty())
      info.writtenOperands = named->writtenOperands;
  }
  OpInfo &added = Infos.emplace_back(std::move(info)).info();
  Custom.push_back(&added);
  for (const std::string &name : names)
    Names[name] = &added;
  return Error::success();
}

} // namespace ops

/// Never destroyed, which would only slow the exit.
static ops::Table &makeTable(unsigned capacity, ArrayRef<void (*)(ops::Table &)> families) {
  auto *table = new ops::Table(capacity);
  for (auto addFamily : families)
    addFamily(*table);
  table->index();
  return *table;
}

static ops::Table &described() {
  using namespace ops;
  static Table &table =
      makeTable(500, {addArithmeticOps, addUnaryOps, addScalarOps, addReductionOps, addReshapingOps,
                      addSlicingOps, addJoiningOps, addGatheringOps, addSearchOps, addSequenceOps,
                      addCreationOps, addUpdateOps, addLinearOps, addRecurrentOps,
                      addConvolutionOps, addPoolOps, addPaddingOps, addNormalizationOps});
  return table;
}

/// Apart, so that a run on a model with none of these does not pay for declaring them.
static ops::Table &rare() {
  using namespace ops;
  static Table &table = makeTable(400, {addResizeOps, addScatterOps, addOrderOps, addMatrixOps,
                                        addFunctionOps, addActivationOps, addLossOps,
                                        addBackwardOps, addArrangementOps, addStatisticOps});
  return table;
}

/// Apart, since most models need none of these, and since a plugin may describe one of them.
static const ops::Table &onlyNamed() {
  static const ops::Table &table = makeTable(700, {ops::addNamedOps});
  return table;
}

bool ops::isBuiltIn(const OpInfo &info) {
  return !described().isCustom(info) &&
         (described().find(info.name) == &info || !rare().isCustom(info));
}

const OptionInfo *OpInfo::findOption(StringRef optionName) const {
  for (const OptionInfo &option : options)
    if (option.name == optionName || (!optionName.empty() && option.attributeName == optionName))
      return &option;
  return nullptr;
}

const OpInfo *findOp(StringRef opName) {
  StringRef name = stripSignaturePrefix(opName);
  if (const OpInfo *info = described().find(name))
    return info;
  if (classifyBuiltin(name) != Builtin::None)
    return nullptr;
  const OpInfo *info = rare().find(name);
  return info ? info : onlyNamed().find(name);
}

const OpInfo *findOp(const CNode &node) {
  const Primitive *primitive = node.primitive();
  if (!primitive || primitive->builtin() != Builtin::None ||
      primitive->placement() == Primitive::Placement::Python)
    return nullptr;
  return findOp(primitive->opName());
}

std::vector<const OpInfo *> allOps() {
  std::vector<const OpInfo *> result;
  for (const ops::Table *table :
       std::array<const ops::Table *, 3>{&described(), &rare(), &onlyNamed()})
    for (const OpDeclaration &op : table->all())
      if (findOp(op.info().name) == &op.info())
        result.push_back(&op.info());
  llvm::sort(result, [](const OpInfo *a, const OpInfo *b) { return a->name < b->name; });
  return result;
}

Error registerOp(OpInfo info) {
  const OpInfo *named = onlyNamed().find(info.name);
  ops::Table &table = !described().find(info.name) && rare().find(info.name) ? rare() : described();
  return table.addCustom(std::move(info), named);
}

} // namespace anf
