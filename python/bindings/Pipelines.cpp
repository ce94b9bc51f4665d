// The two ways to edit a model: a pipeline, and a `with` block. Each is all or nothing.
#include "Driver/PassChecker.h"
#include "Editor.h"
#include "Pass/Audit.h"
#include "Pass/OutputNames.h"
#include "Pass/Seals.h"
#include "Passes.h"
#include "Transforms/Repairs/KeepingRunnable.h"
#include "anf/IR/Describe.h"
#include "anf/IR/Verify.h"
#include "anf/Pass/PassManager.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>

namespace anf::python {

using namespace nb::literals;

namespace {

/// Unless it is committed, the model goes back to a copy that was made at the start.
class Transaction {
public:
  explicit Transaction(ModuleHandle &model)
      : version(model.version), Model(model), Before(version->beginEdit()) {}
  Transaction(const Transaction &) = delete;
  ~Transaction() { undo(); }

  void commit() {
    version->commit();
    Before.reset();
  }
  void undo() {
    if (!Before)
      return;
    version->abandon();
    Model.version = std::move(Before);
  }

  const std::shared_ptr<Version> version;

private:
  ModuleHandle &Model;
  std::shared_ptr<Version> Before;
};

/// What the pass manager does around a pass, around a `with` block.
class Block {
public:
  explicit Block(ModuleHandle &model)
      : TheTransaction(model), Analyses(TheTransaction.version->read()), TheRewriter(Analyses),
        Names(Analyses.module().main()), TheAudit(Analyses.module()),
        Keeper(std::in_place, TheRewriter), TheEditor(TheTransaction.version, TheRewriter) {
    TheSeals.record(Analyses.module());
  }
  Block(const Block &) = delete;

  Editor &editor() { return TheEditor; }

  void commit() {
    Module &module = TheTransaction.version->write();
    if (std::exchange(HasEnded, true))
      throw Failure(Failure::Stale, "the edit has ended");
    TheEditor.close();
    Version::Turn turn(*TheTransaction.version, Version::Turn::Library);
    runInterruptibly([&] {
      check(TheAudit.check(TheRewriter), Failure::Edit);
      check(TheSeals.check(), Failure::Edit);
      Keeper->mend();
      Names.restore(module.main());
      check(verify(module), Failure::Edit);
    });
    // Python may hold this block for long, and these would go on watching the module.
    Keeper.reset();
    Analyses.clear();
    TheTransaction.commit();
  }

  /// This may be called from inside a step of the editor, so it destroys nothing.
  void undo() { TheTransaction.undo(); }

private:
  Transaction TheTransaction;
  AnalysisCache Analyses;
  Rewriter TheRewriter;
  OutputNames Names;
  Audit TheAudit;
  Seals TheSeals;
  std::optional<RunnableKeeper> Keeper;
  Editor TheEditor;
  bool HasEnded = false;
};

/// What `anf.Report` is made from.
class Recorder final : public Instrumentation {
public:
  Recorder(bool wantsRemarks, bool verifiesEach)
      : WantsRemarks(wantsRemarks), VerifiesEach(verifiesEach) {}

  Error beforePass(const PassRun &run) override {
    NodesBefore = run.module.numNodes();
    Start = Clock::now();
    return Error::success();
  }
  Error afterPass(const PassRun &run) override {
    double seconds = std::chrono::duration<double>(Clock::now() - Start).count();
    runs.emplace_back(run.info.name, seconds, run.changed, NodesBefore, run.module.numNodes(),
                      Counters());
    for (auto [name, count] : run.counters)
      std::get<Counters>(runs.back()).emplace_back(name, count);
    return VerifiesEach ? verify(run.module, VerifyLevel::Thorough) : Error::success();
  }
  bool wantsRemarks() const override { return WantsRemarks; }
  void remark(const PassRun &run, const Remark &remark) override {
    constexpr std::array kinds = {"applied", "declined", "limit"};
    remarks.emplace_back(run.info.name, kinds[size_t(remark.kind)], describe(remark.where),
                         remark.message.str(), remark.rewriteNumber);
  }
  void reachedLimit(StringRef passName, StringRef limit) override {
    warnings.push_back((passName + " " + limit).str());
  }

  using Counters = std::vector<std::pair<std::string, uint64_t>>;
  std::vector<std::tuple<std::string, double, bool, size_t, size_t, Counters>> runs;
  std::vector<std::tuple<std::string, std::string, std::string, std::string, uint64_t>> remarks;
  std::vector<std::string> warnings;

private:
  using Clock = std::chrono::steady_clock;
  bool WantsRemarks, VerifiesEach;
  Clock::time_point Start;
  size_t NodesBefore = 0;
};

} // namespace

template <typename T, typename... Args> static T &instrument(PassManager &manager, Args... args) {
  auto made = std::make_unique<T>(args...);
  T &added = *made;
  manager.addInstrumentation(std::move(made));
  return added;
}

/// A step is a pass with its options, or has no name and is a pipeline.
static auto optimize(ModuleHandle &model, const std::vector<std::pair<nb::str, nb::str>> &steps,
                     const nb::typed<nb::list, Any> &passes, bool checks, bool allowsUndecided,
                     bool verifiesEach, bool wantsRemarks, std::optional<uint64_t> limit) {
  PassRegistry registry = registryWith(passes);
  PassManager manager(registry);
  for (const auto &[name, text] : steps)
    check(nb::len(name) ? manager.addPass(toText(name), toText(text))
                        : manager.addPipeline(toText(text)));
  std::string printed;
  llvm::raw_string_ostream printer(printed);
  manager.setReportStream(printer);
  if (limit)
    manager.setRewriteLimit(*limit);
  PassChecker *checker =
      checks ? &instrument<PassChecker>(manager, EquivalenceOptions(), allowsUndecided) : nullptr;
  auto &recorder = instrument<Recorder>(manager, wantsRemarks, verifiesEach);

  {
    Transaction transaction(model);
    Module &module = transaction.version->write();
    Version::Turn turn(*transaction.version, Version::Turn::Library);
    PipelineScope scope(transaction.version);
    runInterruptibly([&] {
      check(manager.run(module));
      check(withContext("the passes left an invalid model", verify(module)));
    });
    transaction.version->checkFiles();
    transaction.commit();
  }
  return std::tuple(std::move(recorder.runs), std::move(recorder.remarks),
                    std::move(recorder.warnings), manager.numRewrites(),
                    checker ? checker->summary() : "", toPython(printed));
}

void bindPipelines(nb::class_<ModuleHandle> &handle, nb::module_ &module) {
  nb::class_<Block>(module, "Block", nb::is_final())
      .def_prop_ro("rewriter", &Block::editor, nb::rv_policy::reference_internal)
      .def("commit", &Block::commit)
      .def("undo", &Block::undo);
  handle
      .def("optimize", optimize, "steps"_a, "passes"_a, "check"_a, "allow_undecided"_a,
           "verify_each"_a, "remarks"_a, "limit"_a.none())
      .def(
          "edit", [](ModuleHandle &self) { return new Block(self); }, nb::rv_policy::take_ownership,
          nb::keep_alive<0, 1>());
}

} // namespace anf::python
