#include "anf/Driver/OptMain.h"

#include "Feature.h"
#include "HiddenCalls.h"
#include "ONNXFlags.h"
#include "PassFlags.h"
#include "PictureFlags.h"
#include "RuleCheck.h"
#include "anf/Driver/PluginFlag.h"
#include "anf/Formats/MindIR/File.h"
#include "anf/IR/Verify.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Support/MappedFile.h"
#include "anf/Support/Threads.h"

#include "llvm/Support/BuryPointer.h"

namespace anf {

namespace {

struct Options {
  cl::opt<std::string> input{cl::Positional, cl::desc("<model>"), cl::init("-")};
  cl::opt<std::string> output{"o", cl::value_desc("file"), cl::init("-"), cl::cat(toolOptions()),
                              cl::desc("Where to write; standard output by default.\n"
                                       "mindspore.load accepts only a name that ends in .mindir")};
  cl::opt<Format> emit{
      "emit", cl::desc("The output's format; by default, from its name"), cl::cat(toolOptions()),
      cl::values(clEnumValN(Format::MindIR, "mindir", "MindIR"),
                 clEnumValN(Format::Text, "text", "The .anf text form, which holds everything"),
                 clEnumValN(Format::Brief, "brief", "Shorter text, for reading"),
                 clEnumValN(Format::Dot, "dot", "A picture for Graphviz"),
                 clEnumValN(Format::ONNX, "onnx", "ONNX"))};
  PictureFlags picture;
  ONNXFlags onnx;
  cl::opt<WeightPlacement> weights{
      "weights", cl::desc("Where MindIR or ONNX output has its weights"), cl::cat(toolOptions()),
      cl::values(
          clEnumValN(WeightPlacement::Keep, "keep", "Where they were, if they fit (default)"),
          clEnumValN(WeightPlacement::Inline, "inline", "In the model's file"),
          clEnumValN(WeightPlacement::External, "external", "In a data file beside it"))};
  cl::opt<bool> disableOutput{"disable-output", cl::cat(toolOptions()), cl::desc("Write no model")};
  cl::opt<unsigned> threads{"threads", cl::value_desc("N"), cl::cat(toolOptions()),
                            cl::desc("The most threads to use; by default, one a core")};
  cl::opt<bool> listPasses{"list-passes", cl::cat(toolOptions()),
                           cl::desc("List the passes with their options, and exit")};
  cl::opt<bool> listOperators{"list-operators", cl::cat(toolOptions()),
                              cl::desc("List the operators with their options, and exit")};
  cl::opt<bool> listLimits{"list-limits", cl::cat(toolOptions()),
                           cl::desc("List the caps that can cut a pass short, and exit")};
  RuleCheckFlags ruleCheck;
  cl::opt<bool> verifyRunnable{"verify-runnable", cl::cat(checkingOptions()),
                               cl::desc("Fail unless the output has a form that MindSpore runs")};
};

class Driver {
public:
  Driver(const Options &options, const Job &job) : Given(options), TheJob(job) {}
  /// Returns the exit code.
  int run(std::vector<std::unique_ptr<Feature>> features);

private:
  Error optimise();
  Error runStage(Stage stage, function_ref<Error()> work);
  Error read();
  Error verifyResult() const;
  Error write() const;

  const Options &Given;
  const Job &TheJob;
  /// The pass manager owns them.
  std::vector<Feature *> Active;
  Module *Model = nullptr;
};

} // namespace

/// From the outermost to the nearest to a pass. So the clock times the pass alone, a model is
/// printed before it is judged, and the line of progress is gone before the reports come.
static std::vector<std::unique_ptr<Feature>> createFeatures() {
  // LLVM's own statistics have these names.
  for (StringRef name : {"stats", "stats-json"})
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name))
      option->removeArgument();
  std::vector<std::unique_ptr<Feature>> features;
  for (auto create : {createNotes, createReproducer, createBisection, createSummary,
                      createEquivalenceCheck, createVerifyEach, createPrinting, createRemarks,
                      createStatistics, createTrace, createTiming, createProgress})
    features.push_back(create());
  return features;
}

Error Driver::runStage(Stage stage, function_ref<Error()> work) {
  for (Feature *feature : Active)
    feature->beforeStage(stage);
  ANF_CHECK(work());
  for (Feature *feature : llvm::reverse(Active))
    feature->afterStage(stage, *Model);
  return Error::success();
}

Error Driver::read() {
  ANF_TRY(module, readModel(Given.input));
  // The process is about to end, which frees a large model faster than we can.
  Model = module.get();
  llvm::BuryPointer(std::move(module));
  return Error::success();
}

Error Driver::verifyResult() const {
  if (!Model->isAsRead())
    ANF_CHECK(withContext("the passes left an invalid model", verify(*Model)));
  if (!Given.verifyRunnable)
    return Error::success();
  ANF_CHECK(verifyForMindSpore(*Model));
  TheJob.passedChecks.emplace_back("runnable: no form was found that MindSpore refuses");
  return Error::success();
}

Error Driver::write() const {
  if (TheJob.format == Format::ONNX)
    return withContext(TheJob.input,
                       Given.onnx.write(*Model, TheJob.output, TheJob.registry, Given.weights));
  if (Given.weights != WeightPlacement::Keep)
    return writeMindIRFile(*Model, TheJob.output, Given.weights);
  return Given.picture.write(*Model, TheJob.output, TheJob.format);
}

Error Driver::optimise() {
  ANF_CHECK(runStage(Stage::Read, [&] { return read(); }));
  // Not before reading, since the output may be the input, and read-only.
  ANF_CHECK(Given.disableOutput ? Error::success() : checkWritable(TheJob.output));
  Error error = TheJob.manager.run(*Model);
  if (!error)
    error = runStage(Stage::Verify, [&] { return verifyResult(); });
  if (error)
    return blameHiddenCall(std::move(error), *Model, TheJob.input);
  if (Given.disableOutput)
    return checkMappedFiles();
  return runStage(Stage::Write, [&] { return write(); });
}

int Driver::run(std::vector<std::unique_ptr<Feature>> features) {
  // One that is not wanted lives on too, since LLVM still knows its flags.
  for (std::unique_ptr<Feature> &feature : features) {
    if (!feature->isWanted())
      continue;
    feature->TheJob = &TheJob;
    if (Error error = feature->start(TheJob))
      return reportError(std::move(error));
    Active.push_back(feature.get());
    TheJob.manager.addInstrumentation(std::move(feature));
  }
  Error failure = optimise();
  const Module *result = failure ? nullptr : Model;
  int exitCode = failure ? reportError(std::move(failure)) : 0;
  for (Feature *feature : llvm::reverse(Active))
    if (Error error = feature->finish(result))
      exitCode = reportError(std::move(error));
  return exitCode;
}

int optMain(int argc, const char *const *argv, PassRegistry &registry) {
  Options options;
  std::vector<std::unique_ptr<Feature>> features = createFeatures();
  PassFlags passFlags;
  if (Error error = loadRequestedPlugins(argc, argv, registry))
    return reportError(std::move(error));
  if (Error error = llvm::joinErrors(registry.takeErrors(), passFlags.create(registry)))
    return reportError(std::move(error));
  std::vector<TypedFlag> flags = typedFlags(argc, argv);
  if (Error error = checkFlagsExist(flags, registry))
    return reportError(std::move(error));
  if (!parseCommandLine(argc, argv, "Runs passes on a MindIR model\n"))
    return 1;
  if (options.listPasses || options.listOperators || options.listLimits) {
    Error error = writeFile("-", [&](raw_ostream &out) {
      if (options.listPasses)
        out << describePasses(registry, /*asFlags=*/false);
      if (options.listOperators)
        listOperators(out);
      if (options.listLimits)
        for (const Limit &limit : allLimits())
          out << limit.str() << "\n";
      return Error::success();
    });
    return error ? reportError(std::move(error)) : 0;
  }
  if (options.ruleCheck.isWanted() && options.input.getNumOccurrences())
    return reportError(
        makeError("--check-rules takes no model; --rules=FILE applies rules to one"));
  if (options.ruleCheck.isWanted())
    return options.ruleCheck.run();

  if (options.output.empty())
    return reportError(makeError("-o needs the name of a file"));

  setThreadLimit(options.threads);
  PassManager manager(registry);
  manager.setReportStream(messages());
  if (Error error = passFlags.addTo(manager))
    return reportError(std::move(error));
  Job job{registry,
          manager,
          argv[0],
          flags,
          options.input,
          options.disableOutput ? StringRef() : options.output,
          options.emit.getNumOccurrences() ? options.emit
          : isONNXPath(options.output)     ? Format::ONNX
                                           : formatForPath(options.output)};
  if (options.weights != WeightPlacement::Keep && job.format != Format::MindIR &&
      job.format != Format::ONNX)
    return reportError(makeError("--weights is for MindIR or ONNX output; give -o FILE.mindir"));
  if (Error error = options.onnx.prepare(job.format == Format::ONNX))
    return reportError(std::move(error));
  warnOfMisleadingSuffix(job.output, job.format);
  return Driver(options, job).run(std::move(features));
}

} // namespace anf
