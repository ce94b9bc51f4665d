#include "RuleCheck.h"
#include "Feature.h"

#include "anf/Rules/Check.h"
#include "anf/Support/OutputFile.h"

namespace anf {

RuleCheckFlags::RuleCheckFlags()
    : Files("check-rules", cl::value_desc("file"), cl::cat(checkingOptions()),
            cl::desc("Test the rules in this file, and exit; may be repeated")),
      Instances("rule-instances", cl::value_desc("number"), cl::cat(checkingOptions()),
                cl::init(RuleCheckOptions().instances),
                cl::desc("How many instances of each rule it runs")),
      Seed("rule-seed", cl::value_desc("number"), cl::cat(checkingOptions()),
           cl::desc("Choose those instances")) {}

static void print(const RuleVerdict &verdict, raw_ostream &out) {
  out << verdict.rule << ": ";
  if (verdict.kind == RuleVerdict::Holds)
    out << (verdict.isExact ? "exact" : "right but for rounding") << " on " << verdict.instances
        << " instances\n";
  else if (verdict.kind == RuleVerdict::Refuted)
    out << "WRONG\n" << verdict.explanation << "\n";
  else
    out << "UNTESTED, since it applied to no instance" << (verdict.explanation.empty() ? "" : ": ")
        << verdict.explanation << "\n";
  out.flush();
}

int RuleCheckFlags::run() const {
  RuleSet rules;
  for (const std::string &file : Files)
    if (Error error = rules.addFile(file))
      return reportError(std::move(error));
  std::array<unsigned, 3> counts = {};
  Error error = writeFile("-", [&](raw_ostream &out) {
    checkRules(rules, {Seed, Instances}, [&](const RuleVerdict &verdict) {
      ++counts[verdict.kind];
      print(verdict, out);
    });
    return Error::success();
  });
  if (!error && counts[RuleVerdict::Holds] != rules.size())
    error =
        makeError("of " + Twine(rules.size()) + " rules, " + Twine(counts[RuleVerdict::Refuted]) +
                  " wrong and " + Twine(counts[RuleVerdict::Untested]) + " untested");
  return error ? reportError(std::move(error)) : 0;
}

} // namespace anf
