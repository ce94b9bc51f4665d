// anf-run: runs a model on real tensors (docs/running.md).
#include "anf-run/Arguments.h"
#include "anf-run/Results.h"

#include "anf/Driver/PluginFlag.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Ops/Operator.h"
#include "anf/Support/Escape.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"

using namespace anf;
namespace cl = llvm::cl;

static Expected<std::vector<Literal>> readInputs(const Module &module,
                                                 std::vector<std::string> texts, bool restAreRandom,
                                                 uint64_t seed) {
  SmallVector<Parameter *> inputs = modelInputs(module);
  if (restAreRandom && texts.size() < inputs.size())
    texts.resize(inputs.size(), "random");
  if (texts.size() != inputs.size()) {
    std::vector<std::string> wanted;
    for (const Parameter *input : inputs)
      wanted.push_back(escape(input->name().substr(input->name().rfind(':') + 1)) + ": " +
                       input->type().str());
    return makeError("the model takes (" + llvm::join(wanted, ", ") + "), but was given " +
                     Twine(texts.size()) + " --arg" +
                     (texts.size() < inputs.size() ? "; --random-inputs makes up the rest" : ""));
  }
  std::vector<Literal> values(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index)
    ANF_CHECK(parseArgument(texts[index], *inputs[index], seed).moveInto(values[index]));
  return values;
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
  cl::list<std::string> args(
      "arg", cl::value_desc("value"), category,
      cl::desc("The next input: a number, a JSON array, a .npy file, or 'random'"));
  cl::opt<bool> randomInputs("random-inputs", category,
                             cl::desc("Make up the inputs that no --arg gives"));
  cl::opt<uint64_t> seed("seed", category,
                         cl::desc("Seed random inputs, and random operators that have no seed"));
  cl::opt<bool> json("json", category, cl::desc("Print the result as nested JSON arrays"));
  cl::opt<bool> weights("weights", category, cl::desc("Give the final weights too"));
  cl::opt<std::string> prefix("o", cl::value_desc("prefix"), category,
                              cl::desc("Write prefix.out0.npy and so on, instead of printing"));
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
    Expected<RunResult> result = run(**module, *inputs, options);
    if (!result)
      return inModel(result.takeError());
    ANF_CHECK(checkMappedFiles());
    if (json)
      printResultsAsJson(*result, weights, out);
    else if (prefix.empty())
      printResults(*result, weights, out);
    return prefix.empty() ? Error::success() : writeResults(*result, weights, prefix);
  });
  return error ? reportError(std::move(error)) : 0;
}
