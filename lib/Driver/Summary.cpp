// --summary: what the model holds, before the passes and after them.
#include "Feature.h"
#include "Reports.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Operator.h"
#include "anf/Support/Escape.h"

#include "anf/Ops/Work.h"
#include "llvm/Support/FileSystem.h"

#include "llvm/ADT/StringMap.h"

#include <set>

namespace anf {

namespace {

struct Census {
  Census() = default;
  /// `file` holds the model, or is no regular file.
  Census(const Module &module, StringRef file);

  std::vector<std::pair<StringRef, uint64_t>> totals;
  std::optional<uint64_t> fileBytes;
  bool lacksSizes = false;
  llvm::StringMap<uint64_t> operators;
};

uint64_t tensorBytes(const Literal &literal) {
  uint64_t bytes = literal.asTensor() ? literal.asTensor()->bytes().size() : 0;
  for (const Literal &element : literal.elements())
    bytes += tensorBytes(element);
  return bytes;
}

Census::Census(const Module &module, StringRef file) {
  uint64_t bytes = 0, externalBytes = 0;
  for (const Weight *weight : module.weights()) {
    const Weight::Definition &definition = weight->definition();
    bytes += definition.data.bytes().size();
    if (definition.storage == Weight::Storage::External)
      externalBytes += definition.data.bytes().size();
  }
  uint64_t constantBytes = 0, multiplyAdds = 0;
  for (const Constant *constant : module.constants())
    constantBytes += constant->hasUses() ? tensorBytes(constant->literal()) : 0;
  for (Graph &graph : module.graphs()) {
    for (CNode &node : graph.nodes()) {
      ++operators[node.primitive()            ? node.opName()
                  : isa<Graph>(node.callee()) ? "(direct call)"
                                              : "(indirect call)"];
      std::optional<uint64_t> work = countMultiplyAdds(node);
      multiplyAdds = llvm::SaturatingAdd(multiplyAdds, work.value_or(0));
      lacksSizes |= !work;
    }
  }
  totals = {{"graphs", module.numGraphs()},
            {"nodes", module.numNodes()},
            {"multiply-adds", multiplyAdds},
            {"inputs", module.main().numParameters()},
            {"weights", module.weights().size()},
            {"bytes of weights and constants", bytes + constantBytes},
            {"of those, in data files", externalBytes}};
  if (uint64_t size = 0;
      file != "-" && llvm::sys::fs::is_regular_file(file) && !llvm::sys::fs::file_size(file, size))
    fileBytes = size;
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
      Before = Census(module, TheJob->input);
  }

  Error finish(const Module *result) override {
    if (!result)
      return Error::success();
    Census after(*result, TheJob->output);
    std::vector<TableRow> rows{heading("model")};
    for (size_t index = 0; index < after.totals.size(); ++index)
      rows.push_back(row(after.totals[index].first.str(), Before.totals[index].second,
                         after.totals[index].second));
    if (Before.fileBytes && (after.fileBytes || !Compares))
      rows.push_back(
          row("bytes in the model's file", *Before.fileBytes, after.fileBytes.value_or(0)));
    printTable(rows);
    if (Before.lacksSizes || after.lacksSizes)
      messages() << "the multiply-adds leave out nodes whose sizes are not known\n";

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
                       cl::desc("Count nodes, arithmetic and bytes, before and after")};
  bool Compares = false;
  Census Before;
};

} // namespace

std::unique_ptr<Feature> createSummary() { return std::make_unique<Summary>(); }

} // namespace anf
