#include "PassChecker.h"

#include "anf/Formats/MindIR/Writer.h"
#include "anf/IR/Verify.h"
#include "anf/Ops/Fact.h"
#include "anf/Support/Tool.h"

#include "anf/MindSpore/Writes.h"
#include "llvm/Support/Format.h"

namespace anf {

/// Gives the inputs of `before` their types in `after`. False if one allows a value that it did
/// not.
static bool narrowInputs(Graph &before, const Graph &after) {
  for (auto [old, current] : llvm::zip(before.parameters(), after.parameters())) {
    if (!fitsType(current->type(), old->type()))
      return false;
    old->setType(current->type());
  }
  return true;
}

Error PassChecker::beforePass(const PassRun &run) {
  if (run.awaitsRepairs && !HadOrders)
    HadOrders = !llvm::errorToBool(verifyOrders(run.module));
  // One copy serves until a pass changes something.
  if (Before || run.info.has(PassInfo::ChangesInterface))
    return Error::success();
  return copyModule(run.module).moveInto(Before);
}

Error PassChecker::afterPass(const PassRun &run) {
  if (!run.awaitsRepairs && std::exchange(HadOrders, std::nullopt) == true)
    ANF_CHECK(withContext("the fixpoint has left an order that MindSpore ignores",
                          verifyOrders(run.module)));
  if (!run.changed)
    return Error::success();
  std::unique_ptr<Module> before = std::move(Before);
  // The interpreter needs a valid module, and so does the next copy.
  ANF_CHECK(verify(run.module));
  if (run.info.has(PassInfo::ChangesInterface) ||
      (run.info.has(PassInfo::RetypesInputs) && !narrowInputs(before->main(), run.module.main()))) {
    ++NumOthers;
    reportNote(run.info.name + " changes the model's interface, so it is not checked");
    return Error::success();
  }
  bool mayFreeze = run.info.has(PassInfo::FreezesWeights);
  EquivalenceReport report = compare(*before, run.module, mayFreeze);
  if (report.verdict != Verdict::Equivalent && !mayFreeze && !before->weights().empty())
    if (EquivalenceReport frozen = compare(*before, run.module, /*mayFreeze=*/true);
        frozen.verdict == Verdict::Equivalent && frozen.frozenWeights)
      return makeError("it takes weights for constants, which needs the trait "
                       "PassInfo::FreezesWeights\n" +
                       report.explanation);
  return judge(run, report);
}

EquivalenceReport PassChecker::compare(const Module &before, const Module &after,
                                       bool mayFreeze) const {
  EquivalenceOptions options = Options;
  options.allowFrozenWeights = mayFreeze;
  options.checksOrders = !HadOrders.has_value();
  return checkEquivalence(before, after, options);
}

Error PassChecker::judge(const PassRun &run, const EquivalenceReport &report) {
  if (report.verdict == Verdict::Equivalent) {
    ++NumPassed;
    Worst = std::max(Worst, report.rounding);
    return Error::success();
  }
  ++NumOthers;
  if (report.verdict == Verdict::Different)
    return makeError("it changed what the model means\n" + report.explanation);
  if (!AllowsUndecided)
    return makeError("the equivalence check is undecided (--allow-undecided accepts that)\n" +
                     report.explanation);
  reportWarning("pass " + run.info.name + ": the equivalence check is undecided\n" +
                report.explanation);
  return Error::success();
}

std::string PassChecker::summary() const {
  if (NumPassed == 0 && NumOthers == 0)
    return "equivalence: no pass changed the model";
  std::string line = "equivalence: " + std::to_string(NumPassed) + " of " +
                     std::to_string(NumPassed + NumOthers) + " changes shown to hold";
  llvm::raw_string_ostream stream(line);
  if (Worst.tolerance != 0)
    stream << llvm::format("; largest error %.2g of the largest element, tolerance %g", Worst.error,
                           Worst.tolerance);
  else if (NumPassed != 0)
    stream << "; exactly, with no tolerance";
  return line;
}

} // namespace anf
