// anf-diff: checks that two models mean the same (docs/equivalence.md).
#include "anf/Driver/PluginFlag.h"
#include "anf/Equivalence/Equivalence.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

using namespace anf;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  // As diff has them.
  enum ExitCode { Same = 0, Different = 1, Trouble = 2 };

  EquivalenceOptions options;
  cl::cat category(toolOptions());
  cl::opt<std::string> first(cl::Positional, cl::desc("<first model>"), cl::Required);
  cl::opt<std::string> second(cl::Positional, cl::desc("<second model>"), cl::Required);
  cl::opt<uint64_t> seed("seed", category, cl::desc("Seed the choice of paths"));
  cl::opt<unsigned> maxPaths("max-paths", cl::init(options.maxPaths), category,
                             cl::desc("Try at most this many paths (default: 32)"));
  cl::opt<unsigned> maxDepth(
      "max-depth", cl::init(options.maxDepth), category,
      cl::desc("Cut a path after this many tests, plus one a node (default: 256)"));
  cl::opt<uint64_t> maxSteps(
      "max-steps", cl::init(options.maxSteps), category,
      cl::desc("Cut a path after this many steps, plus four a node (default: 100000)"));
  cl::opt<bool> noNumeric("no-numeric", category,
                          cl::desc("Demand equal terms, and never compare real tensors"));
  cl::opt<bool> noFrozen("no-frozen-weights", category,
                         cl::desc("Demand that the models agree whatever data the weights hold"));
  cl::opt<bool> allowUndecided("allow-undecided", category,
                               cl::desc("Exit with 0 when the check is undecided"));
  cl::opt<bool> quiet("q", category, cl::desc("Print nothing but errors"));
  if (Error error = loadRequestedPlugins(argc, argv))
    return reportError(std::move(error), Trouble);
  if (!parseCommandLine(argc, argv,
                        "Checks that the second MindIR model may stand in for the first.\n"
                        "Exits with 0 if so, 1 if not, and 2 if undecided or in trouble.\n",
                        Trouble))
    return Trouble;

  Expected<std::unique_ptr<Module>> before = readModel(first);
  if (!before)
    return reportError(before.takeError(), Trouble);
  Expected<std::unique_ptr<Module>> after = readModel(second);
  if (!after)
    return reportError(after.takeError(), Trouble);

  options = {.seed = seed,
             .maxPaths = maxPaths,
             .maxDepth = maxDepth,
             .maxSteps = maxSteps,
             .allowNumeric = !noNumeric,
             .allowFrozenWeights = !noFrozen};
  EquivalenceReport report = checkEquivalence(**before, **after, options);
  if (Error error = checkMappedFiles())
    return reportError(std::move(error), Trouble);
  auto print = [&](raw_ostream &out) {
    out << report.summary() << "\n";
    if (!report.explanation.empty())
      out << report.explanation << "\n";
    return Error::success();
  };
  if (!quiet)
    if (Error error = writeFile("-", print))
      return reportError(std::move(error), Trouble);
  if (report.verdict == Verdict::Undecided)
    return allowUndecided ? Same : Trouble;
  return report.verdict == Verdict::Equivalent ? Same : Different;
}
