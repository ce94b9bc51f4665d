// rules: apply the rewrite rules in a file (docs/rules.md).
#include "anf/Pass/PassRegistry.h"
#include "anf/Rules/RuleSet.h"

namespace anf {

namespace {

/// Reads the file at once, so that a mistake in it is found before a large model is read.
struct RuleFiles final : PassOption {
  explicit RuleFiles(Pass &pass)
      : PassOption(pass, "file", "A file of rules; `file=` may be left out") {}
  StringRef valueName() const override { return "file"; }
  std::string str() const override { return last; }
  bool isPositional() const override { return true; }
  Error parse(std::optional<StringRef> text) override {
    last = text.value_or("").str();
    return rules.addFile(last);
  }

  RuleSet rules;
  std::string last;
};

struct Rules final : Pass {
  RuleFiles files{*this};

  Error run(PassContext &context) override {
    if (files.last.empty())
      return makeError("it needs a file, as in --rules=FILE");
    files.rules.apply(context.rewriter());
    return Error::success();
  }
};

} // namespace

void registerRules(PassRegistry &registry) {
  registry.add<Rules>("rules", "Apply the rewrite rules in a file", PassInfo::NeedsOptions);
}

} // namespace anf
