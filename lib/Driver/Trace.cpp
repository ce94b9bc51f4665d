// --time-trace: the run as a Chrome trace, with any llvm::TimeTraceScope that a pass opens.
#include "Feature.h"
#include "Reports.h"
#include "anf/Support/OutputFile.h"

#include "llvm/Support/TimeProfiler.h"

namespace anf {

namespace {

class Trace final : public Feature {
public:
  bool isWanted() const override { return Path.getNumOccurrences(); }

  Error start(const Job &job) override {
    if (Path.empty())
      return makeError("--time-trace needs a file, as in --time-trace=trace.json");
    ANF_CHECK(checkReportPath(Path, job));
    llvm::timeTraceProfilerInitialize(/*TimeTraceGranularity=*/0, job.program);
    return Error::success();
  }
  void beforeStage(Stage stage) override { Open.emplace(stageName(stage)); }
  void afterStage(Stage, const Module &) override { Open.reset(); }
  Error beforePass(const PassRun &run) override {
    Open.emplace(run.info.name,
                 validUTF8(run.text) + " on " + withCommas(run.module.numNodes()) + " nodes");
    return Error::success();
  }
  Error afterPass(const PassRun &) override {
    Open.reset();
    return Error::success();
  }

  Error finish(const Module *) override {
    Open.reset();
    llvm::SmallString<0> text;
    llvm::raw_svector_ostream stream(text);
    llvm::timeTraceProfilerWrite(stream);
    llvm::timeTraceProfilerCleanup();
    return writeFile(Path, [&](raw_ostream &out) -> Error {
      out << text << "\n";
      return Error::success();
    });
  }

private:
  // In opt this flag has no value, so the next argument may well be the model.
  cl::opt<std::string> Path{"time-trace", cl::ValueOptional, cl::value_desc("file"),
                            cl::cat(reportingOptions()),
                            cl::desc("Write a trace for Perfetto or chrome://tracing")};
  std::optional<llvm::TimeTraceScope> Open;
};

} // namespace

std::unique_ptr<Feature> createTrace() { return std::make_unique<Trace>(); }

} // namespace anf
