#include "anf/Pass/PassManager.h"

#include "Audit.h"
#include "OutputNames.h"
#include "Pipeline.h"
#include "Seals.h"
#include "Support/Host.h"
#include "Transforms/Repairs/KeepingRunnable.h"
#include "anf/IR/Describe.h"
#include "anf/Transforms/Repairs.h"
#include "llvm/ADT/ScopeExit.h"

namespace anf {

struct PassManager::State final : RewriteObserver {
  explicit State(const PassRegistry &registry) : registry(registry) {}

  Error runSteps(Pipeline &steps, AnalysisCache &analyses);
  Error runFixpoint(PipelineStep &step, AnalysisCache &analyses);
  Error runRounds(PipelineStep &step, AnalysisCache &analyses);
  Error runPass(PipelineStep &step, AnalysisCache &analyses);
  Error runGuarded(PipelineStep &step, AnalysisCache &analyses);
  bool hasGrownTooMuch(PipelineStep &step);
  void sendRemark(const Remark &remark);
  void sendLimit(StringRef passName, StringRef limit);

  bool mayRewrite() override {
    pollInterrupt();
    return rewrites < rewriteLimit;
  }
  void applied(const Value &where, StringRef counter) override;
  void counted(StringRef counter, uint64_t amount) override;
  void declined(const Value &where, const Twine &reason) override;
  void reachedLimit(const Twine &limit) override;
  bool wantsReasons() const override { return !wantRemarks.empty(); }

  const PassRegistry &registry;
  Pipeline pipeline;
  std::vector<std::unique_ptr<Instrumentation>> instrumentations;
  std::vector<Instrumentation *> wantRemarks;
  raw_ostream *report = &llvm::errs();
  uint64_t rewriteLimit = std::numeric_limits<uint64_t>::max();
  uint64_t rewrites = 0;
  int64_t growthLimit = 0;
  PassRun *current = nullptr;
  Seals seals;
  uint64_t sealedRevision = 0;
  bool hasRunPass = false;
  bool verifiesAnalyses = false;
  AnalysisCache *cache = nullptr;
  /// What `verifiesAnalyses` found first in the current pass.
  std::string analysisFault;

  /// An incremental fixpoint. Repairs look at whole graphs, and only pin down an order that the
  /// model already has, so they wait until it ends.
  struct Incremental {
    RunnableKeeper keeper;
    Focus::Time roundStart = 0;
  };
  Incremental *incremental = nullptr;
};

void PassManager::State::sendRemark(const Remark &remark) {
  for (Instrumentation *instrumentation : wantRemarks)
    instrumentation->remark(*current, remark);
}

void PassManager::State::sendLimit(StringRef passName, StringRef limit) {
  for (auto &instrumentation : instrumentations)
    instrumentation->reachedLimit(passName, limit);
}

void PassManager::State::applied(const Value &where, StringRef counter) {
  counted(counter, 1);
  sendRemark({Remark::Kind::Applied, where, counter, ++rewrites});
  if (verifiesAnalyses && analysisFault.empty())
    if (Error error = cache->verify())
      analysisFault =
          "after rewrite " + std::to_string(rewrites) + ", " + toString(std::move(error));
}

void PassManager::State::counted(StringRef counter, uint64_t amount) {
  for (auto &[name, count] : current->counters) {
    if (name == counter) {
      count += amount;
      return;
    }
  }
  current->counters.emplace_back(counter, amount);
}

void PassManager::State::declined(const Value &where, const Twine &reason) {
  sendRemark({Remark::Kind::Declined, where, reason, 0});
}

void PassManager::State::reachedLimit(const Twine &limit) {
  current->limits.push_back(limit.str());
  sendLimit(current->info.name, current->limits.back());
}

Error PassManager::State::runGuarded(PipelineStep &step, AnalysisCache &analyses) {
  Module &module = analyses.module();
  Rewriter rewriter(analyses, this);
  PassContext context(rewriter, *report);
  llvm::DenseSet<std::pair<const char *, const Value *>> reported;
  LimitListener listener([&](const Limit &limit) {
    if (wantRemarks.empty())
      return;
    const Value *where = rewriter.offeredNode();
    if (reported.insert({limit.name, where}).second)
      sendRemark({Remark::Kind::Limit, where ? *where : module.main(), limit.str(), 0});
  });
  auto edit = [&]() -> Error {
    if (!std::exchange(hasRunPass, true))
      renewConstants(rewriter, /*onlyInsideRun=*/true);
    uint64_t revision = module.revision();
    if (std::exchange(sealedRevision, revision) != revision)
      seals.record(module);
    if (step.info->has(PassInfo::Trusted))
      return step.pass->run(context);
    Audit audit(module);
    ANF_CHECK(step.pass->run(context));
    return module.revision() == revision ? Error::success() : audit.check(rewriter);
  };
  try {
    if (!incremental)
      return keepingRunnable(rewriter, edit);
    if (step.pass)
      return edit();
    incremental->keeper.mend();
    return Error::success();
  } catch (const Misuse &misuse) {
    const Value *offered = rewriter.offeredNode();
    bool isElsewhere = offered && offered != misuse.where;
    return makeError((isElsewhere ? "at " + describe(*offered) + ": " : "") + misuse.what());
  }
}

Error PassManager::State::runPass(PipelineStep &step, AnalysisCache &analyses) {
  Module &module = analyses.module();
  pollInterrupt();
  PassRun run{*step.info, step.text, module};
  run.awaitsRepairs = incremental && step.pass;
  current = &run;
  for (auto &instrumentation : instrumentations)
    ANF_CHECK(instrumentation->beforePass(run));

  uint64_t revision = module.revision();
  auto numNodes = static_cast<int64_t>(module.numNodes());
  OutputNames outputNames(module.main());
  Focus &focus = Focus::of(analyses);
  Focus::Time start = focus.tick();
  focus.narrowTo(step.seenUntil);
  bool usedSlack = analyses.usesSlack();
  Error error = runGuarded(step, analyses);
  // Exact analyses may show more near the edits that these have only followed.
  usedSlack |= analyses.usesSlack();
  if (incremental)
    step.seenUntil = usedSlack ? incremental->roundStart : start;
  // A lowering must reach every node, and a new interface is a new model.
  if (!error && module.revision() != revision && !step.info->has(PassInfo::Lowers) &&
      !step.info->has(PassInfo::ChangesInterface))
    error = seals.check();
  if (!error && !step.info->has(PassInfo::ChangesInterface))
    outputNames.restore(module.main());
  if (!error && !analysisFault.empty())
    error = makeError(std::exchange(analysisFault, {}));
  step.growth += static_cast<int64_t>(module.numNodes()) - numNodes;
  run.changed = module.revision() != revision;
  analyses.clearIfStale();
  if (!usedSlack && (!run.changed || (step.info->has(PassInfo::Settles) && run.limits.empty())))
    step.idleRevision = module.revision();

  for (auto &instrumentation : llvm::reverse(instrumentations))
    if (!error)
      error = instrumentation->afterPass(run);
  if (!error)
    return error;
  for (auto &instrumentation : llvm::reverse(instrumentations))
    instrumentation->passFailed(run);
  return withContext("pass " + step.info->name, std::move(error));
}

Error PassManager::State::runRounds(PipelineStep &step, AnalysisCache &analyses) {
  for (uint64_t round = 0; round < step.maxRounds; ++round) {
    if (incremental) {
      incremental->roundStart = Focus::of(analyses).tick();
      if (analyses.usesSlack())
        analyses.clear();
      analyses.setSlack(analyses.module().numNodes() / 2);
    }
    uint64_t revision = analyses.module().revision();
    ANF_CHECK(runSteps(step.body, analyses));
    if (analyses.module().revision() == revision)
      return Error::success();
  }
  sendLimit(FixpointName, ("was still changing after " + Twine(step.maxRounds) + " rounds").str());
  return Error::success();
}

Error PassManager::State::runFixpoint(PipelineStep &step, AnalysisCache &analyses) {
  Module &module = analyses.module();
  if (step.incrementalFrom == 0 || module.numNodes() < step.incrementalFrom)
    return runRounds(step, analyses);

  Rewriter repairs(analyses, this);
  Incremental state{RunnableKeeper(repairs)};
  for (PipelineStep &pass : step.body)
    pass.seenUntil = 0;
  incremental = &state;
  Focus::of(analyses).follow(true);
  auto end = llvm::make_scope_exit([&] {
    incremental = nullptr;
    analyses.setSlack(0);
    if (analyses.usesSlack())
      analyses.clear();
    analyses.getLasting<Focus>().follow(false);
  });
  ANF_CHECK(runRounds(step, analyses));
  // The repairs count as a pass, so that checks and reports see them.
  static const PassInfo info{RepairsName.str(), {}, PassInfo::Trusted};
  PipelineStep last{.info = &info, .text = step.text};
  return runPass(last, analyses);
}

/// A pass's own budget follows the size of the model, and so would compound over the rounds.
bool PassManager::State::hasGrownTooMuch(PipelineStep &step) {
  if (step.growth > growthLimit && !std::exchange(step.isRetired, true))
    sendLimit(
        step.info->name,
        ("has added " + Twine(step.growth) + " nodes, and is left out of later rounds").str());
  return step.isRetired;
}

Error PassManager::State::runSteps(Pipeline &steps, AnalysisCache &analyses) {
  for (PipelineStep &step : steps) {
    // In the last round of a fixpoint, most passes have already seen this very module.
    if (step.idleRevision == analyses.module().revision() || hasGrownTooMuch(step))
      continue;
    ANF_CHECK(step.pass ? runPass(step, analyses) : runFixpoint(step, analyses));
  }
  return Error::success();
}

template <typename Steps, typename Visit> static void forEachPass(Steps &steps, Visit visit) {
  for (auto &step : steps) {
    if (step.pass)
      visit(step);
    forEachPass(step.body, visit);
  }
}

PassManager::PassManager(const PassRegistry &registry) : Impl(std::make_unique<State>(registry)) {}
PassManager::~PassManager() = default;

Error PassManager::addPipeline(StringRef text) {
  return parsePipeline(Impl->registry, text, Impl->pipeline);
}

Error PassManager::addPass(StringRef name, StringRef options) {
  return parsePass(Impl->registry, name, options, Impl->pipeline);
}

bool PassManager::empty() const { return Impl->pipeline.empty(); }
std::string PassManager::str() const { return toString(Impl->pipeline); }

bool PassManager::anyPassHas(PassInfo::Trait trait) const {
  bool found = false;
  forEachPass(Impl->pipeline, [&](const PipelineStep &step) { found |= step.info->has(trait); });
  return found;
}

void PassManager::addInstrumentation(std::unique_ptr<Instrumentation> instrumentation) {
  if (instrumentation->wantsRemarks())
    Impl->wantRemarks.push_back(instrumentation.get());
  Impl->instrumentations.push_back(std::move(instrumentation));
}

void PassManager::setRewriteLimit(uint64_t limit) { Impl->rewriteLimit = limit; }
void PassManager::setReportStream(raw_ostream &stream) { Impl->report = &stream; }
void PassManager::setVerifiesAnalyses(bool verifies) { Impl->verifiesAnalyses = verifies; }
uint64_t PassManager::numRewrites() const { return Impl->rewrites; }

Error PassManager::run(Module &module) {
  Impl->rewrites = 0;
  Impl->growthLimit = static_cast<int64_t>(limits::Growth.most + 2 * module.numNodes());
  forEachPass(Impl->pipeline, [](PipelineStep &step) {
    step.idleRevision = step.growth = 0;
    step.isRetired = false;
  });
  AnalysisCache analyses(module);
  Impl->cache = &analyses;
  Impl->sealedRevision = 0;
  Impl->hasRunPass = false;
  Impl->analysisFault.clear();
  module.prepareAhead(true);
  auto stopPreparing = llvm::make_scope_exit([&] { module.prepareAhead(false); });
  return Impl->runSteps(Impl->pipeline, analyses);
}

} // namespace anf
