// A small model that a pattern matches, with arguments to run it on.
#ifndef ANF_LIB_RULES_CHECK_INSTANCE_H
#define ANF_LIB_RULES_CHECK_INSTANCE_H

#include "../Syntax.h"
#include "Samples.h"

namespace anf::rules {

struct Instance {
  std::unique_ptr<Module> module;
  /// Null if an operator refused its operands.
  CNode *root = nullptr;
  /// How many operators accepted theirs.
  unsigned numNodes = 0;
  std::vector<Literal> arguments;
  /// Every input, constant and result; the last is that of the root.
  std::vector<Literal> contents;
  /// What the last operator said, if there is no root.
  std::string refusal;
};

Instance makeInstance(const Rule &rule, Genes &genes);

} // namespace anf::rules

#endif // ANF_LIB_RULES_CHECK_INSTANCE_H
