// --stats: the counters of each pass, summed over its runs.
#include "Feature.h"
#include "Reports.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/MapVector.h"

namespace anf {

namespace {

class Statistics final : public Feature {
public:
  bool isWanted() const override { return AsTable || AsJSON.getNumOccurrences(); }
  Error start(const Job &job) override { return checkReportPath(AsJSON, job); }

  Error afterPass(const PassRun &run) override {
    Totals &totals = Passes[&run.info];
    ++totals.runs;
    totals.changingRuns += run.changed;
    for (auto [name, count] : run.counters)
      totals.counters[name.str()] += count;
    return Error::success();
  }

  Error finish(const Module *) override {
    if (AsTable)
      printCounters();
    if (!AsJSON.getNumOccurrences())
      return Error::success();
    return writeJSONReport(AsJSON, [&](llvm::json::OStream &json) {
      json.attributeArray("passes", [&] {
        for (const auto &entry : Passes)
          json.object([&] { writeTotals(json, entry.first->name, entry.second); });
      });
    });
  }

private:
  struct Totals {
    int64_t runs = 0;
    int64_t changingRuns = 0;
    std::map<std::string, uint64_t> counters;
  };

  void printCounters() const {
    std::vector<TableRow> rows{{"count", "pass: counter"}};
    for (const auto &[info, totals] : Passes) {
      for (const auto &[name, count] : totals.counters)
        rows.push_back({withCommas(count), info->name + ": " + escape(name)});
      if (totals.counters.empty() && totals.changingRuns == 0)
        rows.push_back({"", info->name + " changed nothing"});
    }
    printTable(rows);
  }

  static void writeTotals(llvm::json::OStream &json, StringRef name, const Totals &totals) {
    json.attribute("name", name);
    json.attribute("runs", totals.runs);
    json.attribute("changing_runs", totals.changingRuns);
    json.attributeObject("counters", [&] {
      for (const auto &[counter, count] : totals.counters)
        json.attribute(validUTF8(counter), count);
    });
  }

  cl::opt<bool> AsTable{"stats", cl::cat(reportingOptions()), cl::desc("Count what each pass did")};
  cl::opt<std::string> AsJSON{"stats-json", cl::ValueOptional, cl::value_desc("file"),
                              cl::cat(reportingOptions()), cl::desc("The same as JSON")};
  llvm::MapVector<const PassInfo *, Totals> Passes;
};

} // namespace

std::unique_ptr<Feature> createStatistics() { return std::make_unique<Statistics>(); }

} // namespace anf
