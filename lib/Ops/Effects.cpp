// Finds an operator's effects by its name, its attributes and its tokens, since a file may lack any
// one of the three.
#include "OptionForms.h"
#include "Table.h"

#include "anf/Ops/Division.h"
#include "anf/Ops/Options.h"

namespace anf {

static constexpr Effects Memory = Effects::Reads | Effects::Writes;

static Effects attributeEffects(AttributeList attributes) {
  Effects effects;
  for (const Attribute &attribute : attributes) {
    StringRef name = attribute.name;
    bool isSet = attribute.value.isSet();
    if (name == "side_effect_mem" && isSet)
      effects |= Memory;
    else if (name == "side_effect_io" && isSet)
      effects |= Effects::IO;
    else if (((name == "side_effect_hidden" || name == "_random_effect") && isSet) ||
             name == "seed" || name == "seed2" || name == "Seed0" || name == "Seed1")
      effects |= Effects::Random;
    // A convolution has a `group` too, which is a number.
    else if ((name == "no_eliminate" && isSet) || (name == "group" && attribute.value.asString()))
      effects |= Effects::Communicates;
  }
  return effects;
}

static bool isView(StringRef opName) {
  const OpInfo *info = findOp(opName);
  return info && info->has(OpInfo::View);
}

Effects primitiveEffects(const Primitive &primitive) {
  if (primitive.placement() == Primitive::Placement::Python)
    return Effects::Unknown;
  if (primitive.builtin() != Builtin::None)
    return primitive.builtin() == Builtin::Load ? Effects::Reads : Effects();
  const OpInfo *info = findOp(primitive.opName());
  if (info && info->has(OpInfo::View))
    return info->effects;
  Effects byName =
      info ? info->effects : ops::familyEffects(stripSignaturePrefix(primitive.opName()));
  return byName | attributeEffects(primitive.attributes());
}

/// What the trailing tokens add to `known`.
static Effects tokenEffects(const CNode &node, Effects known) {
  Effects effects;
  for (unsigned index = countDataArgs(node); index < node.numArgs(); ++index) {
    Type::Kind kind = node.arg(index)->type().kind();
    if (kind == Type::Kind::UMonad)
      effects |= Memory;
    else if (kind == Type::Kind::IOMonad)
      effects |= Effects::IO;
    else if (!known.has(Effects::Writes | Effects::IO))
      effects |= Memory | Effects::IO; // An untyped token, which nothing else explains.
  }
  return effects;
}

static bool optionTurnsWritesOff(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || info->writesOnlyIf.empty())
    return false;
  std::optional<Literal> value = readOption(node, info->writesOnlyIf);
  return value && (value->isNone() || value->asBool() == false || value->asInteger() == 0);
}

Effects operatorEffects(const CNode &node, Effects ofPrimitive) {
  // A token that is bound, selected or waited for is only passed on.
  if (node.builtin() != Builtin::None)
    return ofPrimitive;
  Effects effects = ofPrimitive;
  if (effects.has(Effects::Writes) && optionTurnsWritesOff(node)) {
    constexpr Effects others =
        Effects::IO | Effects::Random | Effects::Communicates | Effects::Unknown;
    effects = (effects & others) | attributeEffects(node.primitive()->attributes());
  }
  if (const NodeNotes *notes = node.notes())
    effects |= attributeEffects(notes->attributes);
  Effects ofTokens = tokenEffects(node, effects);
  // A view takes a token, and is marked as a writer, only to be ordered among the writes.
  if (ofPrimitive == Effects::Reads && (effects | Memory) == Memory && isView(node.opName()))
    return Effects::Reads;
  return effects | ofTokens;
}

static bool isStatic(const Type &type) {
  if (type.isSequence())
    return !type.hasDynamicLength() && llvm::all_of(type.elements(), isStatic);
  return type.isScalar() || type.hasStaticShape();
}

bool canSpeculate(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || !operatorEffects(node).isPure())
    return false;
  Type result = node.type();
  const Literal *divisor = node.numArgs() > 1 ? literalOf(node.arg(1)) : nullptr;
  if (!info->has(OpInfo::CannotFail) && !dividesSafely(*info, divisor) &&
      !(info->has(OpInfo::CannotFailOnFloats) && result.isTensor() && isFloat(result.dtype())))
    return false;
  for (unsigned index = 0; index < node.numArgs(); ++index) {
    const Value *arg = node.arg(index);
    if (!isa<Constant>(arg) && (index >= info->numInputs || !isStatic(arg->type())))
      return false;
  }
  return true;
}

} // namespace anf
