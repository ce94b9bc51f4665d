// canonicalize: apply the built-in rules, which are in the files beside this one.
#include "anf/Pass/PassRegistry.h"
#include "anf/Rules/RuleSet.h"

namespace anf {

namespace {

const RuleSet &canonicalRules() {
  static const RuleSet rules = [] {
    RuleSet all;
    for (RuleFile file : std::initializer_list<RuleFile>{
#include "CanonicalizeRules.inc"
         })
      llvm::cantFail(all.addText(file.text, file.name));
    return all;
  }();
  return rules;
}

struct Canonicalize final : Pass {
  Option<bool> exact{*this, "exact", false, "Leave out the rules that change rounding"};

  Error run(PassContext &context) override {
    canonicalRules().apply(context.rewriter(),
                           *exact ? RuleSet::Choice::Exact : RuleSet::Choice::All);
    return Error::success();
  }
};

} // namespace

void registerCanonicalize(PassRegistry &registry) {
  registry.add<Canonicalize>(
      "canonicalize", "Simplify chains of operators that move, convert or do nothing to tensors");
}

} // namespace anf
