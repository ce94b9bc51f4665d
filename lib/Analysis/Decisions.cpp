#include "anf/Analysis/Decisions.h"

#include "EqualValues.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/IR/Dominators.h"
#include "anf/Ops/Operator.h"

namespace anf {

static bool isNegation(const CNode &node) {
  const OpInfo *info = findOp(node);
  return info && node.numArgs() == 1 && (info->name == "LogicalNot" || info->name == "BoolNot");
}

/// The leader of a selector, without the Depends and negations around it.
static Value *findSubject(Value *selector, EqualValues &equal, const MemoryAnalysis &written,
                          bool &isNegated) {
  Value *subject = equal.leaderOf(selector);
  for (unsigned depth = 0; isa<CNode>(subject); ++depth) {
    auto *node = cast<CNode>(subject);
    bool negates = isNegation(*node);
    if ((!negates && !DependView::match(node)) || written.mayBeWritten(node->arg(0)) ||
        !limits::ArmWalk.allowsAnother(depth))
      break;
    isNegated ^= negates;
    subject = equal.leaderOf(node->arg(0));
  }
  return subject;
}

static bool hasIdenticalArms(const ChoiceView &choice, EqualValues &equal, const CallGraph &calls) {
  auto areEqual = [&](Value *a, Value *b) { return equal.leaderOf(a) == equal.leaderOf(b); };
  Resolution first = resolve(choice.arms().front());
  auto isLikeFirst = [&](Value *arm) {
    if (areEqual(arm, choice.arms().front()))
      return true;
    Resolution other = resolve(arm);
    auto *a = dyn_cast<Graph>(first.target);
    auto *b = dyn_cast<Graph>(other.target);
    if (!a || !b)
      return false;
    if (a == b)
      return std::equal(first.boundArgs.begin(), first.boundArgs.end(), other.boundArgs.begin(),
                        other.boundArgs.end(), areEqual);
    // The leader of an output covers all that the graph does. In a loop, though, the two might
    // speak of different trips.
    Graph *home = choice.node().graph();
    return !calls.inSameCycle(a, home) && !calls.inSameCycle(b, home) &&
           a->numParameters() - first.boundArgs.size() ==
               b->numParameters() - other.boundArgs.size() &&
           areEqual(a->output(), b->output());
  };
  return llvm::all_of(choice.arms().drop_front(), isLikeFirst);
}

/// A graph whose only way to a call is as an arm runs only when that arm is taken.
void Decisions::findAnswersOnEntry(Graph &graph,
                                   SmallVectorImpl<std::pair<Question, size_t>> &answers) const {
  Value *function = &graph;
  std::optional<size_t> element;
  for (unsigned step = 0; function->hasOneUse() && limits::ArmWalk.allowsAnother(step); ++step) {
    Use &use = *function->uses().begin();
    CNode *user = use.user();
    if (!user || use.isCallee())
      return;
    size_t position = use.operandNumber() - 1;
    std::optional<size_t> arm;
    if (element) {
      if (!SwitchLayerView::match(user) || position != 1)
        return;
      arm = std::exchange(element, std::nullopt);
    } else if (SequenceView::match(user)) {
      element = position;
    } else if (SwitchView::match(user) && position > 0) {
      arm = position - 1;
    } else if (position != 0 || !(PartialView::match(user) || DependView::match(user))) {
      return;
    }
    // One of several identical arms will come to stand for them all.
    auto decided = Decided.find(user);
    bool isMoot = decided != Decided.end() && decided->second.armsAreIdentical;
    if (auto test = Tests.find(user); arm && !isMoot && test != Tests.end())
      answers.emplace_back(test->second.question, test->second.flip(*arm));
    function = user;
  }
}

Decisions::Decisions(Module &module, AnalysisCache &analyses) {
  EqualValues equal(analyses);
  auto &written = analyses.get<MemoryAnalysis>();
  auto &calls = analyses.get<CallGraph>();
  std::vector<std::pair<CNode *, Test>> tests;
  for (Graph *graph : calls.topDown()) {
    for (CNode &node : graph->nodes()) {
      auto choice = ChoiceView::match(&node);
      if (!choice || choice->arms().empty())
        continue;
      if (hasIdenticalArms(*choice, equal, calls))
        Decided[&node] = {0, true};
      if (written.mayBeWritten(choice->selector()))
        continue;
      bool isNegated = false;
      Value *subject = findSubject(choice->selector(), equal, written, isNegated);
      if (choice->isSwitch() || !isNegated)
        tests.push_back(
            {&node, {{subject, choice->isSwitch() ? 0 : choice->arms().size()}, isNegated}});
    }
  }
  // Tests matter only to each other, and most ask a question of their own.
  ValueMap<uint8_t> timesAsked(module);
  for (const auto &[node, test] : tests)
    timesAsked[test.question.first] += timesAsked[test.question.first] < 2;
  for (const auto &[node, test] : tests)
    if (timesAsked[test.question.first] > 1)
      Tests[node] = test;
  if (!Tests.empty())
    decideByEnclosingBranches(Dominators(module));
}

/// An answer holds in the arm's graph, and in all that it dominates.
void Decisions::decideByEnclosingBranches(const Dominators &dominators) {
  llvm::DenseMap<Question, size_t> known;
  std::vector<std::pair<Question, unsigned>> learntAtDepth;
  for (Graph *graph : dominators.preorder()) {
    unsigned depth = dominators.depth(graph);
    for (; !learntAtDepth.empty() && learntAtDepth.back().second >= depth; learntAtDepth.pop_back())
      known.erase(learntAtDepth.back().first);
    SmallVector<std::pair<Question, size_t>> answers;
    findAnswersOnEntry(*graph, answers);
    for (const auto &answer : answers)
      if (known.insert(answer).second)
        learntAtDepth.emplace_back(answer.first, depth);
    for (CNode &node : graph->nodes())
      if (auto test = Tests.find(&node); test != Tests.end())
        if (auto answer = known.find(test->second.question); answer != known.end())
          Decided.try_emplace(&node, Decision{test->second.flip(answer->second), false});
  }
}

std::optional<Decisions::Decision> Decisions::of(const ChoiceView &choice) const {
  auto decided = Decided.find(&choice.node());
  return decided == Decided.end() ? std::nullopt : std::optional(decided->second);
}

std::optional<size_t> Decisions::implied(const ChoiceView &outer, size_t arm,
                                         const ChoiceView &inner) const {
  auto first = Tests.find(&outer.node());
  auto second = Tests.find(&inner.node());
  if (first == Tests.end() || second == Tests.end() ||
      first->second.question != second->second.question)
    return std::nullopt;
  return second->second.flip(first->second.flip(arm));
}

} // namespace anf
