// --time-passes: wall time and nodes a second, for each pass and for reading and writing.
#include "Feature.h"
#include "Reports.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

namespace anf {

namespace {

class Timing final : public Feature {
public:
  bool isWanted() const override { return AsTable || AsJSON.getNumOccurrences(); }

  Error start(const Job &job) override {
    JobStart = Clock::now();
    return checkReportPath(AsJSON, job);
  }
  void beforeStage(Stage) override { StepStart = Clock::now(); }
  void afterStage(Stage stage, const Module &module) override {
    record(stageName(stage), /*isPass=*/false, module.numNodes());
    if (stage == Stage::Read)
      InputNodes = module.numNodes();
  }
  Error beforePass(const PassRun &run) override {
    NodesBefore = run.module.numNodes();
    StepStart = Clock::now();
    return Error::success();
  }
  Error afterPass(const PassRun &run) override {
    record(run.info.name, /*isPass=*/true, NodesBefore);
    return Error::success();
  }

  Error finish(const Module *) override {
    Step total{1, secondsSince(JobStart), InputNodes};
    if (AsTable)
      printTimes(total);
    if (!AsJSON.getNumOccurrences())
      return Error::success();
    return writeJSONReport(AsJSON, [&](llvm::json::OStream &json) {
      json.attributeArray("steps", [&] {
        for (const auto &entry : Steps)
          json.object([&] {
            json.attribute("name", entry.first.first);
            json.attribute("kind", entry.first.second ? "pass" : "stage");
            entry.second.write(json);
          });
      });
      json.attributeObject("total", [&] { total.write(json); });
    });
  }

private:
  using Clock = std::chrono::steady_clock;

  struct Step {
    uint64_t runs = 0;
    double seconds = 0;
    /// Summed over the runs.
    uint64_t nodes = 0;

    uint64_t nodesPerSecond() const {
      return seconds > 0 ? static_cast<uint64_t>(static_cast<double>(nodes) / seconds) : 0;
    }
    void write(llvm::json::OStream &json) const {
      json.attribute("runs", runs);
      json.attribute("seconds", seconds);
      json.attribute("nodes", nodes);
      json.attribute("nodes_per_second", nodesPerSecond());
    }
  };

  static double secondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  void record(StringRef name, bool isPass, uint64_t nodes) {
    double seconds = secondsSince(StepStart);
    Step &step = Steps[{name, isPass}];
    step = {step.runs + 1, step.seconds + seconds, step.nodes + nodes};
  }

  void printTimes(const Step &total) const {
    std::vector<TableRow> rows{{"ms", "share", "runs", "nodes/s", "step"}};
    auto addRow = [&](std::string label, const Step &step) {
      rows.push_back({llvm::formatv("{0:F2}", step.seconds * 1000),
                      llvm::formatv("{0:P1}", step.seconds / total.seconds),
                      step.runs ? withCommas(step.runs) : "",
                      step.runs ? withCommas(step.nodesPerSecond()) : "", std::move(label)});
    };
    Step rest{0, total.seconds, 0};
    for (const auto &[key, step] : Steps) {
      addRow(key.second ? key.first.str() : "(" + key.first.str() + ")", step);
      rest.seconds -= step.seconds;
    }
    addRow("(checks and reports)", rest);
    addRow("total", total);
    printTable(rows);
  }

  cl::opt<bool> AsTable{"time-passes", cl::cat(reportingOptions()),
                        cl::desc("Time reading, each pass and writing")};
  cl::opt<std::string> AsJSON{"time-passes-json", cl::ValueOptional, cl::value_desc("file"),
                              cl::cat(reportingOptions()), cl::desc("The same as JSON")};
  /// By name and by whether it is a pass, since a pass may have the name of a stage.
  llvm::MapVector<std::pair<StringRef, unsigned>, Step> Steps;
  Clock::time_point JobStart;
  Clock::time_point StepStart;
  uint64_t NodesBefore = 0;
  uint64_t InputNodes = 0;
};

} // namespace

std::unique_ptr<Feature> createTiming() { return std::make_unique<Timing>(); }

} // namespace anf
