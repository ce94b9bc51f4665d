// dead-args: drop the parameters, and the elements of tuple results, that nothing needs.
//   @f(a, b), where @f only passes b on to itself  =>  @f(a)
//   TupleGetItem(@g(), 1), in every caller of @g   =>  @g(), which returns just that element
// The arms of a Switch change together, and a graph that escapes keeps its signature.
#include "TupleResults.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Dependencies.h"
#include "anf/Rewrite/Signature.h"

#include "anf/Rewrite/Focus.h"
#include "llvm/ADT/BitVector.h"

namespace anf {

namespace {

/// Marks from the outputs, as dead code removal does, except that an argument waits until its
/// parameter is needed, and an element of a result until some caller picks it.
class ArgumentLiveness {
public:
  explicit ArgumentLiveness(Rewriter &rewriter);
  std::vector<SignatureChange> findChanges() const;
  /// Puts None in the place of all that the changes drop, so that what computed it dies.
  void release(ArrayRef<SignatureChange> changes);

private:
  void mark(Value *value) {
    if (isa<CNode, Parameter>(value) && !std::exchange(Live[value], true))
      Pending.push_back(value);
  }
  void markUse(Use &use);
  void markElement(unsigned result, size_t position);
  void markSlot(const ParameterSlot &slot);
  void visitSite(CNode &site);
  void keepOrderingArguments(CNode &site);
  void visitBuilder(CNode &builder, unsigned result);
  void drain();
  bool isLive(const ParameterSlot &slot) const { return LiveSlots.lookup(slot.parameters.front()); }
  /// Null unless the operand is an argument of a group that may change.
  const ParameterSlot *slotOf(const Use &use) const {
    const CallGroup *group = Sites.groupOf(use.user());
    return group && MayChange[group - Sites.groups().data()] ? Sites.slotOf(use) : nullptr;
  }
  bool holdsOrder(Use &use, ArrayRef<Value *> kept);

  Rewriter &TheRewriter;
  const CallSites &Sites;
  TupleResults Results;
  /// By group.
  llvm::BitVector MayChange;
  ValueMap<bool> Live;
  /// By the slot's first parameter.
  ValueMap<bool> LiveSlots;
  /// By result and position.
  std::vector<llvm::BitVector> Picked;
  /// By result: whether some caller uses all of it.
  llvm::BitVector UsedWhole;
  std::vector<Value *> Pending;
  /// Elements of builders that are still to be marked.
  SmallVector<Use *> Uses;
  /// Sites whose effects are looked into last, when most arguments have proved live anyway.
  SmallVector<CNode *> Unchecked;
};

} // namespace

ArgumentLiveness::ArgumentLiveness(Rewriter &rewriter)
    : TheRewriter(rewriter), Sites(rewriter.analysis<CallSites>()),
      Results(rewriter.module(), Sites), Live(rewriter.module()), LiveSlots(rewriter.module()) {
  for (const TupleResult &result : Results.all())
    Picked.emplace_back(result.length);
  UsedWhole.resize(Picked.size());
  for (const CallGroup &group : Sites.groups())
    MayChange.push_back(!whyKeepSignature(group));
  for (Graph &graph : rewriter.module().graphs())
    markUse(graph.outputUse());
  drain();
  // A graph that is called for its effects alone must still return something.
  for (unsigned result = 0; result < Picked.size(); ++result)
    if (Picked[result].none())
      markElement(result, 0);
  drain();
}

void ArgumentLiveness::markUse(Use &use) {
  mark(use.get());
  std::optional<unsigned> result = Results.yieldedBy(use.get());
  if (!result || UsedWhole.test(*result))
    return;
  CNode *user = use.user();
  if (user ? DependView::match(user) || UpdateStateView::match(user)
           : Results.givenBy(&use.graph()) == result && use.get()->graph() == &use.graph())
    return;
  size_t length = Results.all()[*result].length;
  auto item = user && use.operandNumber() == 1 ? GetItemView::match(user) : std::nullopt;
  if (std::optional<size_t> position = item ? item->position(length) : std::nullopt)
    return markElement(*result, *position);
  UsedWhole.set(*result);
  for (size_t position = 0; position < length; ++position)
    markElement(*result, position);
}

void ArgumentLiveness::markElement(unsigned result, size_t position) {
  if (Picked[result].test(position))
    return;
  Picked[result].set(position);
  for (CNode *builder : Results.all()[result].builders)
    Uses.push_back(&builder->operandUses()[position + 1]);
}

void ArgumentLiveness::markSlot(const ParameterSlot &slot) {
  if (std::exchange(LiveSlots[slot.parameters.front()], true))
    return;
  for (Use *argument : slot.arguments)
    if (Live[argument->user()])
      markUse(*argument);
}

/// Whether dropping the operand would cut off an effect, or its order. A Depend could keep that,
/// but would cost more than the operand does.
bool ArgumentLiveness::holdsOrder(Use &use, ArrayRef<Value *> kept) {
  TheRewriter.insertBefore(*use.user());
  return !neededDependencies(TheRewriter, use.get(), kept).empty();
}

void ArgumentLiveness::visitSite(CNode &site) {
  for (Use &use : site.operandUses())
    if (const ParameterSlot *slot = slotOf(use); !slot || isLive(*slot))
      markUse(use);
  Unchecked.push_back(&site);
}

void ArgumentLiveness::keepOrderingArguments(CNode &site) {
  // A token that waits for anything stays, so the other arguments may rely on it.
  SmallVector<Value *> tokens;
  for (Value *argument : llvm::reverse(site.args()))
    if (isMonad(argument) && limits::WaitedTokens.allowsAnother(tokens.size()))
      tokens.push_back(argument);
  for (Use &use : passedArguments(site)) {
    const ParameterSlot *slot = slotOf(use);
    if (slot && !isLive(*slot) &&
        (isMonad(use.get()) ? needsOrder(TheRewriter, use.get()) : holdsOrder(use, tokens)))
      markSlot(*slot);
  }
}

void ArgumentLiveness::visitBuilder(CNode &builder, unsigned result) {
  SmallVector<Value *> awaited;
  if (auto depend = DependView::match(builder.graph()->output()))
    awaited = depend->dependencies().vector();
  for (Use &use : builder.operandUses().drop_front())
    if (holdsOrder(use, awaited))
      markElement(result, use.operandNumber() - 1);
}

void ArgumentLiveness::drain() {
  while (!Pending.empty() || !Uses.empty() || !Unchecked.empty()) {
    if (!Uses.empty()) {
      markUse(*Uses.pop_back_val());
      continue;
    }
    if (Pending.empty()) {
      keepOrderingArguments(*Unchecked.pop_back_val());
      continue;
    }
    Value *value = Pending.back();
    Pending.pop_back();
    auto *node = dyn_cast<CNode>(value);
    if (!node)
      markSlot(Sites.slotOf(cast<Parameter>(value)));
    else if (Sites.groupOf(node))
      visitSite(*node);
    else if (std::optional<unsigned> result = Results.givenBy(node))
      visitBuilder(*node, *result);
    else
      for (Use &use : node->operandUses())
        markUse(use);
  }
}

std::vector<SignatureChange> ArgumentLiveness::findChanges() const {
  std::vector<SignatureChange> changes;
  for (const CallGroup &group : Sites.groups()) {
    const char *reason = whyKeepSignature(group);
    SignatureChange change;
    change.group = &group;
    for (unsigned index = 0; index < group.slots.size(); ++index) {
      Parameter *parameter = group.slots[index].parameters.front();
      if (!reason && !isLive(group.slots[index]))
        change.parameters.emplace_back(index, Parts());
      else if (!parameter->hasUses() && !parameter->graph()->isMain())
        (void)TheRewriter.decline(
            *parameter, reason ? "its graph keeps its signature, since " + Twine(reason)
                               : Twine("another arm needs it, or its argument has an effect"));
    }
    std::optional<unsigned> result = Results.givenBy(group.graphs.front());
    if (result && !Picked[*result].all()) {
      change.result = Parts{Type::tuple(std::vector<Type>(Picked[*result].size())), {}};
      for (unsigned position : Picked[*result].set_bits())
        change.result->paths.push_back({position});
    }
    if (change.result || !change.parameters.empty())
      changes.push_back(std::move(change));
  }
  return changes;
}

void ArgumentLiveness::release(ArrayRef<SignatureChange> changes) {
  Constant *none = TheRewriter.constant(Literal::none());
  auto cut = [&](Use &use) {
    if (!use.user()->isErased())
      TheRewriter.setUse(use, none);
  };
  for (const SignatureChange &change : changes) {
    for (const auto &dropped : change.parameters) {
      const ParameterSlot &slot = change.group->slots[dropped.first];
      TheRewriter.count("parameters dropped", slot.parameters.size());
      llvm::for_each(llvm::make_pointee_range(slot.arguments), cut);
    }
    if (change.result)
      TheRewriter.count("result elements dropped",
                        change.group->graphs.size() *
                            (change.result->whole.elements().size() - change.result->paths.size()));
  }
  for (unsigned result = 0; result < Picked.size(); ++result)
    for (CNode *builder : Results.all()[result].builders)
      for (unsigned position = 0; position < Picked[result].size(); ++position)
        if (!Picked[result].test(position))
          cut(builder->operandUses()[position + 1]);
}

/// Without recursion, whatever is passed on in vain ends at a parameter that has no use, or in a
/// tuple. Looking for those reads no graph's body.
static bool mayHaveDeadArguments(Rewriter &rewriter) {
  auto mayWaste = [](Graph &graph) {
    const TypeRecord *result = graph.output()->typeRecord();
    return !result || !result->get().isTensor() ||
           !llvm::all_of(graph.parameters(), std::mem_fn(&Value::hasUses));
  };
  return llvm::any_of(llvm::drop_begin(rewriter.module().graphs()), mayWaste) ||
         rewriter.analysis<CallGraph>().hasRecursion();
}

bool removeDeadArguments(Rewriter &rewriter) {
  if (rewriter.module().numGraphs() == 1 || !rewriter.mayRewrite() ||
      !Focus::of(rewriter.analyses()).coversFunctions() || !mayHaveDeadArguments(rewriter))
    return false;
  ArgumentLiveness liveness(rewriter);
  std::vector<SignatureChange> changes = liveness.findChanges();
  if (changes.empty())
    return false;
  liveness.release(changes);
  changeSignatures(rewriter, changes);
  rewriter.applied(*changes.front().group->graphs.front(), "rounds of signature changes");
  return true;
}

static void deadArgs(Rewriter &rewriter) {
  // A dead use would look like a need, or like an escape.
  repeatOnLiveCode(rewriter, [&] { return removeDeadArguments(rewriter); });
}

void registerDeadArgs(PassRegistry &registry) {
  registry.addFunction("dead-args", "Drop unused parameters and unused elements of results",
                       deadArgs, PassInfo::Settles);
}

} // namespace anf
