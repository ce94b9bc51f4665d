#include "anf/Analysis/EqualLeaves.h"

namespace anf {

uint32_t EqualLeaves::classify(const Value *leaf) {
  uint32_t number = leaf->id() + 1;
  if (const auto *primitive = dyn_cast<Primitive>(leaf)) {
    std::tuple key(primitive->opName(), numberOf(primitive->attributes()),
                   unsigned{primitive->placement() == Primitive::Placement::Python},
                   primitive->definition().extra);
    number = Primitives.try_emplace(key, number).first->second;
  } else if (const auto *constant = cast<Constant>(leaf); constant->extra().empty()) {
    uint32_t &known = OfRecords[&constant->record()];
    if (known == 0)
      known = Literals.try_emplace(constant->literal(), number).first->second;
    number = known;
  }
  return Numbers[leaf] = number;
}

uint32_t EqualLeaves::numberOf(const TypeRecord *type) {
  if (!type)
    return 0;
  if (type->holdsFunction())
    return 1;
  uint32_t &known = OfRecords[type];
  if (known == 0)
    known = Types.try_emplace(type->get(), Types.size() + 2).first->second;
  return known;
}

uint32_t EqualLeaves::numberOf(AttributeList attributes) {
  if (attributes.empty())
    return 0;
  uint32_t &known = OfRecords[attributes.record()];
  if (known != 0)
    return known;
  // In a fixed order, and the last of each name, which is the one that MindSpore keeps.
  std::map<std::string, Literal> sorted;
  for (const Attribute &attribute : attributes)
    sorted[attribute.name] = attribute.value;
  auto names = llvm::make_first_range(sorted);
  auto values = llvm::make_second_range(sorted);
  Literal set = Literal::dict({names.begin(), names.end()}, {values.begin(), values.end()});
  return known = AttributeSets.try_emplace(set, AttributeSets.size() + 1).first->second;
}

} // namespace anf
