// Walks at random over the instances of a rule, never to one that is further from its conditions,
// and runs each to which it applies.
#include "anf/Rules/Check.h"

#include "../Attempt.h"
#include "../Library.h"
#include "Verdict.h"
#include "anf/Analysis/Constants.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Ops/Elements.h"

#include "Support/Host.h"
#include "llvm/ADT/StringExtras.h"

namespace anf {

using namespace rules;

namespace {

struct Trial {
  Instance instance;
  /// Higher is nearer to applying.
  unsigned score = 0;
  bool isApplied = false;
  std::string obstacle;
  std::optional<std::string> fault;
  std::optional<Literal> result;
};

class Checker {
public:
  Checker(const Rule &rule, const RuleCheckOptions &options)
      : TheRule(rule), Options(options), Dice(options.seed) {}
  RuleVerdict run();

private:
  Trial runTrial(Genes &genes) const;
  Genes shrink(Genes genes) const;
  std::string explain(const Genes &genes) const;
  unsigned instancesWanted() const;

  const Rule &TheRule;
  const RuleCheckOptions &Options;
  eval::Random Dice;
};

} // namespace

Trial Checker::runTrial(Genes &genes) const {
  Trial trial{makeInstance(TheRule, genes)};
  Instance &instance = trial.instance;
  trial.score = instance.numNodes;
  trial.obstacle = instance.refusal;
  if (!instance.root)
    return trial;
  bool wasRunnable = !llvm::errorToBool(verifyOperators(*instance.module));
  {
    AnalysisCache analyses(*instance.module);
    Rewriter rewriter(analyses);
    Workshop workshop(*instance.module);
    rewriter.insertBefore(*instance.root);
    Attempt tried = attempt(TheRule, *instance.root, rewriter, workshop, Gains::Ignore);
    trial.isApplied = tried.isApplied;
    trial.score += tried.isApplied ? TheRule.conditions.size() + 2 : tried.progress;
    trial.obstacle = tried.isApplied ? "" : tried.obstacle();
  }
  if (!trial.isApplied)
    return trial;
  Expected<RunResult> outcome = anf::run(*instance.module, instance.arguments);
  if (outcome) {
    trial.result = outcome->value;
    trial.fault = findFault(instance, outcome->value, TheRule.isExact);
  } else {
    trial.fault = "the replacement fails: " + llvm::toString(outcome.takeError());
  }
  if (wasRunnable && !trial.fault)
    if (Error error = verifyOperators(*instance.module))
      trial.fault = "MindSpore would no longer run it: " + llvm::toString(std::move(error));
  return trial;
}

/// An empty tensor counts for much, since it shows less than a number does.
static int64_t sizeOf(const Instance &instance) {
  int64_t size = 0;
  for (const Literal &content : instance.contents)
    size +=
        (literalSize(content) == 0 ? 8 : literalSize(content)) + std::ssize(content.type().shape());
  return size;
}

Genes Checker::shrink(Genes genes) const {
  constexpr uint32_t mostValues = 16, numJumps = 2000;
  genes = genes.with(0, genes.valueOf(0));
  int64_t size = sizeOf(runTrial(genes).instance);
  auto tryInstead = [&](Genes other, int64_t mostSize) {
    Trial trial = runTrial(other);
    if (!trial.fault || sizeOf(trial.instance) > mostSize)
      return false;
    size = sizeOf(trial.instance);
    genes = std::move(other);
    return true;
  };
  // Sizes often have to shrink together, which no change of one choice does.
  for (uint32_t jump = 0; jump < numJumps; ++jump)
    tryInstead(genes.mutated(jump, 1 + jump % 6, SIZE_MAX), size);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (uint32_t key : llvm::to_vector(genes.keysRead()))
      for (uint32_t value = 0; value < std::min(genes.valueOf(key), mostValues); ++value)
        hasChanged |= tryInstead(genes.with(key, value), size);
  return genes;
}

/// As the text form has it, however long.
static std::string asArgument(const Literal &value) {
  const Tensor *tensor = value.asTensor();
  if (!tensor)
    return toString(value);
  SmallVector<std::string> elements;
  for (int64_t index = 0; index < tensor->numElements(); ++index)
    elements.push_back(spellNumber(scalarAt(*tensor, index)));
  return value.type().str() + "(" + llvm::join(elements, ", ") + ")";
}

std::string Checker::explain(const Genes &genes) const {
  Genes first = genes, second = genes;
  Instance before = makeInstance(TheRule, first);
  Trial after = runTrial(second);
  std::string text;
  llvm::raw_string_ostream out(text);
  auto comment = [&](StringRef lines) {
    for (StringRef line : llvm::split(lines.rtrim(), '\n'))
      out << "// " << line << "\n";
  };
  auto printed = [](const Module &module) {
    std::string lines;
    llvm::raw_string_ostream stream(lines);
    // Brief text leaves out long constants, and the dialect.
    auto isShort = [](const Constant *constant) { return literalSize(constant->literal()) <= 8; };
    printText(
        module, stream,
        {.brief = llvm::all_of(module.constants(), isShort) && module.info().hasOperandOptions()});
    return lines;
  };
  comment(*after.fault);
  out << printed(*before.module);
  for (auto [input, argument] : llvm::zip(before.module->main().parameters(), before.arguments))
    comment("%" + input->name().split(':').second.str() + " = " + asArgument(argument));
  comment("gives " + asArgument(before.contents.back()) + ", but the rule makes");
  comment(printed(*after.instance.module));
  if (after.result)
    comment("which gives " + asArgument(*after.result));
  return text;
}

unsigned Checker::instancesWanted() const {
  size_t numChoices = 1;
  forEachPart(TheRule.pattern,
              [&](const Expr &part) { numChoices = std::max(numChoices, part.ops.size()); });
  return Options.instances + Options.instances / 10 * (numChoices - 1);
}

RuleVerdict Checker::run() {
  // A walk that stays long in one place tests little else.
  constexpr unsigned mostInWalk = 25, mostStalled = 400, triesAtFirst = 30000,
                     triesPerInstance = 50;
  RuleVerdict verdict{.rule = TheRule.name, .isExact = TheRule.isExact};
  unsigned wanted = instancesWanted(), bestScore = 0;
  for (uint64_t tries = 0; verdict.instances < wanted &&
                           tries < triesAtFirst + uint64_t{triesPerInstance} * verdict.instances;) {
    pollInterrupt();
    Genes current(Dice.next());
    unsigned score = 0;
    for (unsigned applied = 0, stalled = 0; applied < mostInWalk && stalled < mostStalled;
         ++tries) {
      // What an operator refused was drawn last.
      size_t among = applied == 0 && Dice.below(2) == 0 ? 8 + Dice.below(32) : SIZE_MAX;
      size_t count = 1 + Dice.below(8);
      Genes next = current.mutated(Dice.next(), count, among);
      Trial trial = runTrial(next);
      applied += trial.isApplied;
      verdict.instances += trial.isApplied;
      if (trial.fault) {
        verdict.kind = RuleVerdict::Refuted;
        verdict.explanation = explain(shrink(next));
        return verdict;
      }
      // A condition that is false says more than one that an instance leaves open.
      if (!trial.obstacle.empty() &&
          (trial.score > bestScore || verdict.explanation.empty() ||
           (trial.score == bestScore && endsWith(trial.obstacle, "false")))) {
        bestScore = trial.score;
        verdict.explanation = trial.obstacle;
      }
      stalled = trial.score > score || trial.isApplied ? 0 : stalled + 1;
      if (trial.score >= score) {
        score = trial.score;
        current = std::move(next);
      }
    }
  }
  if (verdict.instances > 0) {
    verdict.kind = RuleVerdict::Holds;
    verdict.explanation.clear();
  }
  return verdict;
}

void checkRules(const RuleSet &rules, const RuleCheckOptions &options,
                function_ref<void(const RuleVerdict &)> report) {
  for (const Rule &rule : rules.library().rules)
    report(Checker(rule, options).run());
}

} // namespace anf
