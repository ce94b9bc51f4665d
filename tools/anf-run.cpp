// anf-run: runs a model on real tensors (docs/running.md).
#include "anf-run/Arguments.h"
#include "anf-run/Arrays.h"
#include "anf-run/Profile.h"
#include "anf-run/Results.h"

#include "anf/Driver/PluginFlag.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Ops/Operator.h"
#include "anf/Support/Escape.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>

using namespace anf;
namespace cl = llvm::cl;

static Expected<std::vector<Tensor>> readExpected(ArrayRef<std::string> paths) {
  std::vector<Tensor> expected;
  for (const std::string &path : paths) {
    ANF_TRY(arrays, readArrays(path));
    for (const NamedArray &array : arrays)
      expected.push_back(array.value);
  }
  return expected;
}

/// A line for each operator, with its other spellings.
static Error printKernels(raw_ostream &out) {
  for (const OpInfo *info : allOps())
    if (info->kernel)
      out << info->name << (info->spellings.empty() ? "" : " ") << llvm::join(info->spellings, " ")
          << '\n';
  return Error::success();
}

int main(int argc, char **argv) {
  RunOptions options;
  cl::cat category(toolOptions());
  cl::opt<std::string> path(cl::Positional, cl::desc("<model>"));
  cl::list<std::string> args("arg", cl::value_desc("value"), category,
                             cl::desc("The next input: a number, a JSON array, a .npy file or "
                                      "'random'; or several, from a .npz"));
  cl::opt<bool> randomInputs("random-inputs", category,
                             cl::desc("Make up the inputs that no --arg gives"));
  cl::opt<uint64_t> seed("seed", category,
                         cl::desc("Seed random inputs, and random operators that have no seed"));
  cl::opt<bool> json("json", category, cl::desc("Print the result as nested JSON arrays"));
  cl::opt<bool> weights("weights", category, cl::desc("Give the final weights too"));
  cl::opt<std::string> prefix("o", cl::value_desc("prefix"), category,
                              cl::desc("Write prefix.out0.npy and so on, instead of printing"));
  cl::list<std::string> expectedPaths(
      "expect", cl::value_desc("file"), category,
      cl::desc("Compare the next outputs with a .npy or .npz file, instead of printing"));
  cl::opt<double> tolerance(
      "tolerance", cl::init(1e-4), category,
      cl::desc("For --expect, as a fraction of the largest element (default: 1e-4)"));
  cl::opt<bool> profiles("profile", category, cl::desc("List the time by operator"));
  cl::opt<bool> profilesNodes("profile-nodes", category, cl::desc("List the time by node"));
  cl::opt<uint64_t> maxSteps("max-steps", cl::init(options.maxSteps), category,
                             cl::desc("Stop after this many nodes (default: 100000000)"));
  cl::opt<uint64_t> maxCallDepth(
      "max-call-depth", cl::init(options.maxCallDepth), category,
      cl::desc("Stop when more calls than this wait for a result (default: 4000000)"));
  cl::opt<uint64_t> scheduleSeed("schedule-seed", category,
                                 cl::desc("Shuffle the nodes that no dependency orders"));
  if (Error error = loadRequestedPlugins(argc, argv))
    return reportError(std::move(error));
  cl::opt<bool> listKernels("list-kernels", category,
                            cl::desc("List the operators that can be run, and exit"));
  if (!parseCommandLine(argc, argv, "Runs a MindIR model on real tensors\n"))
    return 1;
  if (listKernels) {
    Error error = writeFile("-", printKernels);
    return error ? reportError(std::move(error)) : 0;
  }
  if (path.empty())
    return reportError(makeError("name a model to run"));
  if (prefix == "-")
    return reportError(makeError("-o takes the prefix of .npy files; leave it out to print"));

  if (!(tolerance >= 0) || (tolerance.getNumOccurrences() != 0 && expectedPaths.empty()))
    return reportError(makeError("--tolerance takes a number from 0 on, and needs --expect"));
  Expected<std::vector<Tensor>> expected = readExpected(expectedPaths);
  if (!expected)
    return reportError(expected.takeError());

  keepFreedMemory();
  Expected<std::unique_ptr<Module>> module = readModel(path);
  if (!module)
    return reportError(module.takeError());
  auto inModel = [&](Error error) { return withContext(escape(path), std::move(error)); };
  Expected<std::vector<Literal>> inputs = readInputs(**module, args, randomInputs, seed);
  if (!inputs)
    return reportError(inModel(inputs.takeError()));

  Error error = writeFile("-", [&](raw_ostream &out) -> Error {
    options = {.seed = seed,
               .maxSteps = maxSteps,
               .maxCallDepth = maxCallDepth,
               .scheduleSeed = scheduleSeed,
               .printTo = json ? &llvm::errs() : &out};
    Profile profile;
    auto record = [&](const CNode &node, double seconds) { profile.add(node, seconds); };
    if (profiles || profilesNodes)
      options.afterKernel = record;
    auto start = std::chrono::steady_clock::now();
    Expected<RunResult> result = run(**module, *inputs, options);
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (!result)
      return inModel(result.takeError());
    ANF_CHECK(checkMappedFiles());
    if (options.afterKernel)
      profile.print(elapsed.count(), profilesNodes, llvm::errs());
    if (json)
      printResultsAsJson(*result, weights, out);
    else if (prefix.empty() && (expectedPaths.empty() || weights))
      printResults(*result, weights, out);
    if (!prefix.empty())
      ANF_CHECK(writeResults(*result, weights, prefix));
    Error unlike = expectedPaths.empty()
                       ? Error::success()
                       : compareResults(*result, *expected, tolerance, json ? llvm::errs() : out);
    return unlike ? inModel(std::move(unlike)) : Error::success();
  });
  return error ? reportError(std::move(error)) : 0;
}
