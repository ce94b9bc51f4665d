// The search: each step takes all its opportunities at once, then halves of them, and so on.
#include "anf/Reduce/Reduce.h"

#include "Candidate.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/IR/Verify.h"

#include <array>

namespace anf {

using namespace reduction;

/// What a structural step must lower, most important first. That makes the search end.
static std::array<size_t, 5> measure(const Module &module) {
  size_t operands = 0;
  size_t variableOperands = 0;
  size_t parameters = 0;
  for (Graph &graph : module.graphs()) {
    parameters += graph.numParameters();
    graph.forEachUse([&](Use &use) {
      ++operands;
      variableOperands += use.get()->graph() != nullptr;
    });
  }
  return {module.numNodes() + module.numGraphs(), module.weights().size(), operands,
          variableOperands, parameters};
}

namespace {

class Reducer {
public:
  Reducer(std::unique_ptr<Module> &best, ReductionTest test) : Best(best), Test(test) {}
  Error run();

private:
  size_t countOpportunities(const Step &step);
  Expected<bool> attempt(const Step &step, size_t first, size_t last, bool mustShrink);
  Error runStep(const Step &step, bool mustShrink);
  Error runSteps(ArrayRef<Step> steps, bool mustShrink);

  std::unique_ptr<Module> &Best;
  ReductionTest Test;
};

} // namespace

size_t Reducer::countOpportunities(const Step &step) {
  Candidate untouched(*Best, 0, 0);
  step.apply(untouched);
  return untouched.numOffered();
}

Expected<bool> Reducer::attempt(const Step &step, size_t first, size_t last, bool mustShrink) {
  ANF_TRY(copy, copyModule(*Best));
  Module &module = *copy;
  Candidate candidate(module, first, last);
  step.apply(candidate);
  candidate.sweep();
  // Thorough, since a new name may clash with the key of a weight.
  if ((mustShrink && measure(module) >= measure(*Best)) ||
      llvm::errorToBool(verify(module, VerifyLevel::Thorough)))
    return false;
  Expected<bool> accepted = Test(module, step.name);
  if (!accepted || !*accepted)
    return accepted;
  // Edits change the order of things, so opportunities are counted in a copy, as they are taken.
  ANF_CHECK(copyModule(module).moveInto(Best));
  return true;
}

Error Reducer::runStep(const Step &step, bool mustShrink) {
  size_t count = countOpportunities(step);
  for (size_t chunk = count; chunk > 0; chunk = chunk == 1 ? 0 : (std::min(chunk, count) + 1) / 2) {
    // From the end, so that a success leaves the numbers of those still to try much as they were.
    for (size_t last = count; last > 0;) {
      size_t first = last - std::min(last, chunk);
      ANF_TRY(accepted, attempt(step, first, last, mustShrink));
      if (accepted)
        count = countOpportunities(step);
      last = std::min(first, count);
    }
  }
  return Error::success();
}

Error Reducer::runSteps(ArrayRef<Step> steps, bool mustShrink) {
  for (const Step &step : steps)
    ANF_CHECK(runStep(step, mustShrink));
  return Error::success();
}

Error Reducer::run() {
  std::array<size_t, 5> before{};
  do {
    before = measure(*Best);
    ANF_CHECK(runSteps(structuralSteps(), /*mustShrink=*/true));
  } while (measure(*Best) != before);
  ANF_CHECK(runSteps(strippingSteps(), /*mustShrink=*/false));
  return runStep(renamingStep(), /*mustShrink=*/false);
}

Error reduce(std::unique_ptr<Module> &module, ReductionTest test) {
  return Reducer(module, test).run();
}

} // namespace anf
