// Runs a loop on what is constant in it, with no edits, and notes each call that it makes. Only if
// the run ends within the limits are those calls inlined, so a loop is never left half unrolled.
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Analysis/Constants.h"
#include "anf/MindSpore/Writes.h"
#include "anf/Passes/Steps.h"

#include "llvm/ADT/MapVector.h"

namespace anf {

/// The graph that a call runs, and all of its arguments, if `decide` knows each choice on the way.
static Graph *followCall(CNode &call, SmallVectorImpl<Value *> &args,
                         function_ref<std::optional<size_t>(const ChoiceView &)> decide) {
  llvm::append_range(args, call.args());
  Value *callee = call.callee();
  for (unsigned depth = 0; limits::TripChoices.allowsAnother(depth); ++depth) {
    Resolution resolved = resolve(callee);
    args.insert(args.begin(), resolved.boundArgs.begin(), resolved.boundArgs.end());
    if (auto *graph = dyn_cast<Graph>(resolved.target))
      return graph->numParameters() == args.size() ? graph : nullptr;
    auto choice = ChoiceView::match(resolved.target);
    std::optional<size_t> arm = choice ? decide(*choice) : std::nullopt;
    if (!arm)
      break;
    callee = choice->arms()[*arm];
  }
  return nullptr;
}

namespace {

class Unroller {
public:
  Unroller(CNode &entry, Graph &head, const UnrollOptions &options, Rewriter &rewriter)
      : Entry(entry), Head(head), Options(options), TheRewriter(rewriter),
        Calls(rewriter.analysis<CallGraph>()), Known(rewriter.analysis<KnownValues>()) {}

  bool findLoop();
  /// These two return why the loop must stay, or null.
  const char *simulate();
  const char *whyNotCopyTrips(Inliner &inliner) const;
  void expand(SmallVectorImpl<CNode *> &exits, Inliner &inliner);

private:
  /// One call of the run. A caller comes before the calls that it makes.
  struct Step {
    size_t caller;
    /// Of the call, among the nodes of its graph.
    size_t position;
    SmallVector<size_t, 1> armsTaken;
    Graph *callee;
  };
  struct Frame {
    size_t step = 0;
    CNode *next = nullptr;
    size_t position = 0;
    /// The previous frame of the same graph, counting from 1.
    size_t shadowed = 0;
    llvm::DenseMap<Value *, Literal> values;
  };

  bool isInLoop(Graph *graph) const {
    return Members.empty() ? Calls.inSameCycle(graph, &Head) : Members.contains(graph);
  }
  std::optional<Literal> valueOf(Value *value);
  const char *enter(CNode &call, size_t caller, size_t position);
  void leave();

  CNode &Entry;
  Graph &Head;
  const UnrollOptions &Options;
  Rewriter &TheRewriter;
  const CallGraph &Calls;
  KnownValues &Known;

  /// Empty if the loop is the head's whole cycle.
  llvm::DenseSet<Graph *> Members;
  std::vector<Step> Steps;
  std::vector<Frame> Stack;
  /// A captured value belongs to the latest frame of its graph. These count from 1.
  llvm::DenseMap<Graph *, size_t> LatestFrame;
  llvm::MapVector<Graph *, uint64_t> TimesEntered;
  uint64_t NumNodes = 0;
  llvm::DenseSet<const CNode *> Branches;
  unsigned NumCopiedBranches = 0;
};

} // namespace

/// An inner loop ends by calling the head of the outer one, so the two are in one cycle. The inner
/// one is the part that leads back to its head without passing through its entry.
bool Unroller::findLoop() {
  if (!Calls.inSameCycle(Entry.graph(), &Head))
    return true;
  unsigned numUses = 0;
  SmallVector<Graph *> pending{&Head};
  while (!pending.empty()) {
    for (Use &use : pending.pop_back_val()->uses()) {
      Graph *user = &use.graph();
      if (!limits::LoopUses.allows(++numUses))
        return false;
      if (user != Entry.graph() && Calls.inSameCycle(user, &Head) && Members.insert(user).second)
        pending.push_back(user);
    }
  }
  return Members.contains(&Head);
}

std::optional<Literal> Unroller::valueOf(Value *value) {
  size_t frame = value->graph() ? LatestFrame.lookup(value->graph()) : 0;
  if (frame == 0)
    return Known.valueOf(value);
  auto &values = Stack[frame - 1].values;
  auto known = values.find(value);
  return known == values.end() ? std::nullopt : std::optional(known->second);
}

const char *Unroller::enter(CNode &call, size_t caller, size_t position) {
  Step step{caller, position, {}, nullptr};
  SmallVector<Value *> args;
  step.callee = followCall(call, args, [&](const ChoiceView &choice) {
    std::optional<Literal> selector = valueOf(choice.selector());
    std::optional<size_t> arm = selector ? selectedArm(choice, *selector) : std::nullopt;
    step.armsTaken.push_back(arm.value_or(0));
    return arm;
  });
  if (!step.callee) {
    SmallVector<Value *> callees;
    bool mayLoop =
        !possibleCallees(call.callee(), callees) || llvm::any_of(callees, [&](Value *callee) {
          return isa<Graph>(callee) && isInLoop(cast<Graph>(callee));
        });
    if (mayLoop && !step.armsTaken.empty())
      return "the loop's trip count is not known";
    // MindSpore compiles each call of a branch by itself, which takes as long as many operators.
    bool isCopy = !Branches.insert(&call).second;
    return isCopy && !limits::BranchCopies.allows(++NumCopiedBranches)
               ? "unrolling would copy a branch on data too often"
               : nullptr;
  }
  Graph &graph = *step.callee;
  if (isInLoop(&graph) || !step.armsTaken.empty())
    Steps.push_back(step);
  if (!isInLoop(&graph))
    return nullptr;
  // The run takes the nodes in order. The graph will be sorted by the next sweep.
  if (TheRewriter.isMarkedUnsorted(graph))
    return "the loop has just been changed";

  // The head runs once more than the body, to find that the loop is over.
  if (TimesEntered[&graph]++ > Options.maxTrips && &graph == &Head)
    return "the loop makes too many trips";
  NumNodes += std::max<size_t>(graph.numNodes(), 1);
  if (NumNodes > Options.maxNodes)
    return "the unrolled loop would be too large";
  Frame frame;
  frame.step = Steps.size() - 1;
  frame.next = graph.firstNode();
  for (Parameter *parameter : graph.parameters()) {
    std::optional<Literal> value = valueOf(args[parameter->index()]);
    if ((value || isa<Constant>(args[parameter->index()])) && Known.mayChange(parameter))
      return "the loop may write in place to an argument that is a constant";
    if (value)
      frame.values[parameter] = *value;
  }
  frame.shadowed = std::exchange(LatestFrame[&graph], Stack.size() + 1);
  Stack.push_back(std::move(frame));
  return nullptr;
}

void Unroller::leave() {
  Graph *graph = Steps[Stack.back().step].callee;
  std::optional<Literal> result = valueOf(graph->output());
  LatestFrame[graph] = Stack.back().shadowed;
  Stack.pop_back();
  if (Stack.empty() || !result)
    return;
  Frame &caller = Stack.back();
  CNode *call = caller.next ? caller.next->previous() : Steps[caller.step].callee->lastNode();
  if (!Known.mayChange(call))
    caller.values[call] = *result;
}

const char *Unroller::simulate() {
  const char *reason = enter(Entry, 0, 0);
  while (!reason && !Stack.empty()) {
    Frame &frame = Stack.back();
    CNode *node = frame.next;
    if (!node) {
      leave();
      continue;
    }
    frame.next = node->next();
    size_t position = frame.position++;
    if (!node->primitive())
      reason = enter(*node, frame.step, position);
    else if (auto value = Known.valueGiven(*node, [&](Value *arg) { return valueOf(arg); }))
      frame.values[node] = *value;
  }
  return reason;
}

const char *Unroller::whyNotCopyTrips(Inliner &inliner) const {
  uint64_t size = 0;
  for (auto [graph, times] : TimesEntered) {
    if (inlinePolicy(*graph) >= InlinePolicy::KeepCalls)
      return "the flags of a graph in the loop ask that calls be kept";
    if (const char *reason = inliner.whyNotCopy(*graph))
      return reason;
    SmallVector<Graph *> copied = nestedGraphs(*graph);
    copied.push_back(graph);
    for (Graph *member : copied) {
      if (member == Entry.graph() || member->isMain())
        return "the loop is entered from inside itself";
      size += times * Inliner::costOf(*member);
    }
  }
  return inliner.canAfford(size) ? nullptr : "unrolling would pass the growth budget";
}

void Unroller::expand(SmallVectorImpl<CNode *> &exits, Inliner &inliner) {
  // For each step, what its callee's nodes have become.
  std::vector<SmallVector<CNode *, 16>> bodies(Steps.size());
  for (size_t i = 0; i < Steps.size(); ++i) {
    const Step &step = Steps[i];
    if (i > 0 && bodies[step.caller].empty())
      continue;
    CNode &call = i == 0 ? Entry : *bodies[step.caller][step.position];
    if (call.isErased())
      continue;
    SmallVector<Value *> args;
    size_t next = 0;
    Graph *callee = followCall(call, args, [&](const ChoiceView &) {
      return next < step.armsTaken.size() ? std::optional(step.armsTaken[next++]) : std::nullopt;
    });
    if (!callee)
      continue;
    if (call.callee() != callee)
      TheRewriter.retarget(call, callee, args, call.callee());
    if (!isInLoop(step.callee)) {
      exits.push_back(&call);
      continue;
    }
    // The callee may be a copy, made along with a graph that it captures from.
    assert(callee->numNodes() == step.callee->numNodes() && "the run went through another graph");
    bodies[i] = inliner.inlineCall(call);
  }
  TheRewriter.count("trips unrolled", TimesEntered[&Head] - 1);
}

Outcome unrollLoop(CNode &call, const UnrollOptions &options, SmallVectorImpl<CNode *> &exits,
                   Inliner &inliner, Rewriter &rewriter) {
  SmallVector<Value *> args;
  Graph *head = followCall(call, args, [](const ChoiceView &) { return std::nullopt; });
  if (!head || head == call.graph() || !rewriter.analysis<CallGraph>().isRecursive(head))
    return Outcome::noMatch();
  Unroller unroller(call, *head, options, rewriter);
  if (!unroller.findLoop())
    return Outcome::noMatch();
  const char *reason = unroller.simulate();
  if (!reason)
    reason = whyKeepInputCopied(call, args, rewriter.analyses());
  if (!reason)
    reason = unroller.whyNotCopyTrips(inliner);
  if (reason)
    return rewriter.decline(call, reason);
  unroller.expand(exits, inliner);
  return Outcome::changed("loops unrolled");
}

} // namespace anf
