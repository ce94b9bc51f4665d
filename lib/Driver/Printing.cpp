// --print-before, --print-after and --print-changed: the model as text, between passes.
#include "Feature.h"
#include "LineDiff.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Layout.h"
#include "anf/IR/Verify.h"
#include "anf/Support/Escape.h"
#include "anf/Support/Suggest.h"

#include "llvm/ADT/StringSet.h"

namespace anf {

namespace {

class Printing final : public Feature {
public:
  bool isWanted() const override { return printsAroundPasses() || !Graphs.empty(); }

  Error start(const Job &job) override {
    ANF_CHECK(checkPassNames(Before, job.registry));
    return checkPassNames(After, job.registry);
  }

  Error beforePass(const PassRun &run) override {
    bool printsBefore = BeforeAll || llvm::is_contained(Before, run.info.name);
    if (printsBefore || (Changed != Changes::No && printsAfter(run)))
      update(run.module);
    if (printsBefore)
      printHeading("before", run) << Text;
    return Error::success();
  }

  Error afterPass(const PassRun &run) override {
    if (!printsAfter(run) || (Changed != Changes::No && !run.changed))
      return Error::success();
    // The printer needs a valid module.
    ANF_CHECK(run.changed ? verify(run.module) : Error::success());
    std::string earlier = Changed == Changes::No ? "" : Text;
    update(run.module);
    if (Changed != Changes::No && Text == earlier)
      return Error::success();
    raw_ostream &out = printHeading("after", run);
    if (Changed == Changes::Diff)
      printLineDiff(earlier, Text, out);
    else
      out << Text;
    return Error::success();
  }

  Error finish(const Module *result) override {
    if (result && !printsAroundPasses()) {
      update(*result);
      messages() << Text;
    }
    if (result && Revision != 0)
      warnOfMissingGraphs(*result);
    return Error::success();
  }

private:
  enum class Changes : uint8_t { No, Whole, Diff };

  bool printsAroundPasses() const {
    return BeforeAll || AfterAll || !Before.empty() || !After.empty() || Changed != Changes::No;
  }

  bool printsAfter(const PassRun &run) const {
    return AfterAll || llvm::is_contained(After, run.info.name) ||
           (After.empty() && Changed != Changes::No);
  }

  static raw_ostream &printHeading(StringRef when, const PassRun &run) {
    return messages() << ("// ----- " + when + " " + escape(run.text) + " -----\n").str();
  }

  static StringRef withoutSigil(StringRef name) {
    name.consume_front("@");
    return name;
  }

  void update(const Module &module) {
    if (std::exchange(Revision, module.revision()) == module.revision())
      return;
    UniqueNames names(module);
    auto isChosen = [&](const Graph &graph) {
      StringRef name = names(&graph);
      if (llvm::none_of(Graphs, [&](StringRef typed) { return withoutSigil(typed) == name; }))
        return false;
      Found.insert(name);
      return true;
    };
    PrintOptions options{.brief = !Full};
    if (!Graphs.empty())
      options.onlyGraphs = isChosen;
    Text.clear();
    llvm::raw_string_ostream stream(Text);
    printText(module, stream, options);
  }

  /// A pass may create a graph or erase it, so this cannot be told at the start.
  void warnOfMissingGraphs(const Module &module) const {
    for (StringRef typed : Graphs) {
      StringRef name = withoutSigil(typed);
      if (Found.contains(name))
        continue;
      UniqueNames names(module);
      SmallVector<StringRef> known;
      for (const Graph &graph : module.graphs())
        known.push_back(names(&graph));
      reportWarning("--print-graph: found no graph " + quote(name) + suggest(name, known));
    }
  }

  cl::cat Category{reportingOptions()};
  cl::list<std::string> Before{"print-before", cl::CommaSeparated, cl::value_desc("passes"),
                               Category, cl::desc("Print the model before these passes")};
  cl::list<std::string> After{"print-after", cl::CommaSeparated, cl::value_desc("passes"), Category,
                              cl::desc("Print the model after these passes")};
  cl::opt<bool> BeforeAll{"print-before-all", Category, cl::desc("Print it before every pass")};
  cl::opt<bool> AfterAll{"print-after-all", Category, cl::desc("Print it after every pass")};
  cl::opt<Changes> Changed{
      "print-changed",
      cl::ValueOptional,
      cl::init(Changes::No),
      Category,
      cl::desc("Print it after a pass only if it changed"),
      cl::values(clEnumValN(Changes::Diff, "diff", "Print just the difference"),
                 clEnumValN(Changes::Whole, "", ""))};
  cl::list<std::string> Graphs{"print-graph", cl::value_desc("name"), Category,
                               cl::desc("Print only this graph; if alone, once, at the end")};
  cl::opt<bool> Full{"print-full", Category, cl::desc("Print the full text form, not the brief")};

  /// The module as it was at `Revision`.
  std::string Text;
  uint64_t Revision = 0;
  llvm::StringSet<> Found;
};

} // namespace

std::unique_ptr<Feature> createPrinting() { return std::make_unique<Printing>(); }

} // namespace anf
