// Compares the model after each pass with a copy made before it.
#ifndef ANF_LIB_DRIVER_PASSCHECKER_H
#define ANF_LIB_DRIVER_PASSCHECKER_H

#include "anf/Equivalence/Equivalence.h"
#include "anf/Pass/Instrumentation.h"

namespace anf {

class PassChecker final : public Instrumentation {
public:
  /// Whether weights may count as constants is up to each pass's traits.
  PassChecker(const EquivalenceOptions &options, bool allowsUndecided)
      : Options(options), AllowsUndecided(allowsUndecided) {}

  Error beforePass(const PassRun &run) override;
  Error afterPass(const PassRun &run) override;

  /// One line on what was shown.
  std::string summary() const;

private:
  EquivalenceReport compare(const Module &before, const Module &after, bool mayFreeze) const;
  Error judge(const PassRun &run, const EquivalenceReport &report);

  EquivalenceOptions Options;
  bool AllowsUndecided;
  std::unique_ptr<Module> Before;
  /// While repairs are put off: whether MindSpore obeyed every order before that.
  std::optional<bool> HadOrders;
  unsigned NumPassed = 0;
  /// The changes that were not checked, or are undecided.
  unsigned NumOthers = 0;
  EquivalenceReport::Rounding Worst;
};

} // namespace anf

#endif // ANF_LIB_DRIVER_PASSCHECKER_H
