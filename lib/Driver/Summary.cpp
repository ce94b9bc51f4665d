// --summary: what the model holds, before the passes and after them.
#include "Feature.h"
#include "Reports.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Operator.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringMap.h"

#include <set>

namespace anf {

namespace {

struct Census {
  Census() = default;
  explicit Census(const Module &module);

  std::vector<std::pair<StringRef, uint64_t>> totals;
  llvm::StringMap<uint64_t> operators;
};

Census::Census(const Module &module) {
  uint64_t bytes = 0, externalBytes = 0;
  for (const Weight *weight : module.weights()) {
    const Weight::Definition &definition = weight->definition();
    bytes += definition.data.bytes().size();
    if (definition.storage == Weight::Storage::External)
      externalBytes += definition.data.bytes().size();
  }
  totals = {{"graphs", module.numGraphs()},
            {"nodes", module.numNodes()},
            {"inputs", module.main().numParameters()},
            {"weights", module.weights().size()},
            {"bytes of weights", bytes},
            {"of those, in data files", externalBytes}};
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      ++operators[node.primitive()            ? node.opName()
                  : isa<Graph>(node.callee()) ? "(direct call)"
                                              : "(indirect call)"];
}

std::vector<std::string> operatorsWithoutShapeRule(const Module &module) {
  std::set<std::string> names;
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes())
      if (const OpInfo *info = findOp(node);
          node.primitive() && node.builtin() == Builtin::None && !(info && info->shapeRule))
        names.insert(node.opName().str());
  return {names.begin(), names.end()};
}

void printGap(StringRef what, ArrayRef<std::string> operators) {
  for (const std::string &name : operators)
    messages() << (&name == operators.begin() ? what.str() + " for: " : ", ") << escape(name)
               << (&name == &operators.back() ? "\n" : "");
}

class Summary final : public Feature {
public:
  bool isWanted() const override { return Wanted; }

  Error start(const Job &job) override {
    Compares = !job.manager.empty();
    return Error::success();
  }
  void afterStage(Stage stage, const Module &module) override {
    if (stage == Stage::Read)
      Before = Census(module);
  }

  Error finish(const Module *result) override {
    if (!result)
      return Error::success();
    Census after(*result);
    std::vector<TableRow> rows{heading("model")};
    for (size_t index = 0; index < after.totals.size(); ++index)
      rows.push_back(row(after.totals[index].first.str(), Before.totals[index].second,
                         after.totals[index].second));
    printTable(rows);

    rows = {heading("operator")};
    for (StringRef name : operatorsByCount(after))
      rows.push_back(
          row(escape(name), Before.operators.lookup(name), after.operators.lookup(name)));
    printTable(rows);
    printGap("no kernel", operatorsWithoutKernel(*result));
    printGap("no shape rule", operatorsWithoutShapeRule(*result));
    for (const std::string &check : TheJob->passedChecks)
      messages() << "checked " << check << "\n";
    return Error::success();
  }

private:
  TableRow heading(const char *label) const {
    return Compares ? TableRow{"before", "after", "change", label} : TableRow{"count", label};
  }

  TableRow row(const std::string &label, uint64_t before, uint64_t after) const {
    if (!Compares)
      return {withCommas(before), label};
    return {withCommas(before), withCommas(after), signedChange(before, after), label};
  }

  std::vector<StringRef> operatorsByCount(const Census &after) const {
    std::vector<StringRef> names;
    for (const auto &entry : Before.operators)
      names.push_back(entry.first());
    for (const auto &entry : after.operators)
      if (!Before.operators.count(entry.first()))
        names.push_back(entry.first());
    auto counts = [&](StringRef name) {
      return std::pair(Before.operators.lookup(name), after.operators.lookup(name));
    };
    llvm::sort(names, [&](StringRef left, StringRef right) {
      return counts(left) != counts(right) ? counts(left) > counts(right) : left < right;
    });
    return names;
  }

  cl::opt<bool> Wanted{"summary", cl::cat(reportingOptions()),
                       cl::desc("Count graphs, operators and weights, before and after")};
  bool Compares = false;
  Census Before;
};

} // namespace

std::unique_ptr<Feature> createSummary() { return std::make_unique<Summary>(); }

} // namespace anf
