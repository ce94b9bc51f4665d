#include "anf/Ops/Declaration.h"

#include "Definitions.h"

namespace anf {

OpDeclaration &OpDeclaration::kernel(Kernel kernel) {
  Info.kernel = kernel;
  return *this;
}

OpDeclaration &OpDeclaration::shapeRule(ShapeRule rule) {
  Info.shapeRule = rule;
  return *this;
}

OpDeclaration &OpDeclaration::gradient(Gradient gradient) {
  Info.gradient = gradient;
  return *this;
}

OpDeclaration &OpDeclaration::definedAs(Definition definition) {
  Info.definition = definition;
  return kernel(ops::runDefinition)
      .shapeRule(ops::inferDefinition)
      .gradient(ops::differentiateDefinition);
}

OpDeclaration &OpDeclaration::alsoSpelled(StringRef name) {
  Info.spellings.emplace_back(name);
  return *this;
}

OpDeclaration &OpDeclaration::traits(unsigned traits) {
  Info.traits |= traits;
  return *this;
}

OpDeclaration &OpDeclaration::effects(Effects effects) {
  Info.effects |= effects;
  return *this;
}

OpDeclaration &OpDeclaration::writes(std::initializer_list<unsigned> operands, StringRef onlyIf) {
  Info.writtenOperands = operands;
  Info.writesOnlyIf = onlyIf;
  return effects(Effects::Reads | Effects::Writes);
}

OpDeclaration &OpDeclaration::option(StringRef name, const Default &value, Encoding encoding,
                                     int64_t since) {
  Info.options.push_back({name.str(), value, since, encoding});
  return *this;
}

OpDeclaration &OpDeclaration::dataFormat(int64_t since) {
  option("data_format", "NCHW", Encoding::Format, since);
  Info.options.back().attributeName = "format";
  return *this;
}

} // namespace anf
