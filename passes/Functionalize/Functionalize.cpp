// functionalize: turn writes in place and views into pure operators.
//   %w = InplaceAddExt(%a, y, 1, u); Neg(Load(%a, UpdateState(u, %w)))  =>  Neg(AddExt(%a, y, 1))
//   TransposeView(%a, (1, 0), u)                                        =>  Transpose(%a, (1, 0))
// A graph that wrote to an argument returns its new value. Writes to weights and inputs stay.
#include "Forms.h"
#include "Plan.h"
#include "anf/Analysis/Callees.h"
#include "anf/Ops/Options.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Dependencies.h"
#include "anf/Rewrite/Indexing.h"
#include "anf/Transforms/Choices.h"
#include "anf/Transforms/Lowering.h"
#include "anf/Transforms/Repairs.h"
#include "anf/Transforms/Types.h"

namespace anf::pure {

static MemoryAnalysis analyseAsMeant(const Module &module) {
  return MemoryAnalysis(module, MemoryAnalysis::Doubt::None);
}

static std::vector<CNode *> findViews(const Module &module) {
  std::vector<CNode *> views;
  for (Primitive *primitive : module.primitives())
    if (const OpInfo *info = findOp(primitive->opName()); info && info->has(OpInfo::View))
      for (Use &use : primitive->uses())
        if (use.isCallee() && appliesView(*use.user()) && !isInSealedGraph(use))
          views.push_back(use.user());
  llvm::sort(views, [](CNode *a, CNode *b) { return a->id() < b->id(); });
  return views;
}

/// An export has them all. A model that cannot be inferred keeps the writes that need them.
static void addMissingTypes(Rewriter &rewriter, ArrayRef<CNode *> views) {
  MemoryAnalysis memory = analyseAsMeant(rewriter.module());
  auto lacksType = [](const Value *value) { return !value->type().isKnown(); };
  auto hasUntypedOperand = [&](CNode *node) { return llvm::any_of(dataArgs(*node), lacksType); };
  if (llvm::any_of(memory.writtenValues(), lacksType) || llvm::any_of(views, hasUntypedOperand) ||
      llvm::any_of(memory.writers(), hasUntypedOperand))
    llvm::consumeError(inferShapes(rewriter, {.separatesSignatures = false}));
}

/// A view of storage that is never written is as good as a copy.
static size_t copyUnwrittenViews(Rewriter &rewriter) {
  MemoryAnalysis memory = analyseAsMeant(rewriter.module());
  size_t count = 0;
  for (CNode *view : findViews(rewriter.module())) {
    if (memory.mayBeWritten(view))
      continue;
    auto forms = ops::pureFormsOfView(*view, view->arg(0)->type());
    if (!forms) {
      (void)rewriter.decline(*view, "what it shows is not known before the model runs");
      continue;
    }
    rewriter.insertBefore(*view);
    SmallVector<Value *> parts;
    for (const ops::ViewForm &form : *forms)
      parts.push_back(buildForm(rewriter, form.read, view->arg(0), view));
    Value *copy =
        ops::givesSeveralViews(*findOp(*view)) ? rewriter.makeTuple(parts) : parts.front();
    copy->takeName(*view);
    view->replaceAllUsesWith(afterTokensOf(rewriter, copy, *view));
    ++count;
  }
  return count;
}

static bool holdsLocalStorage(const MemoryAnalysis &memory, const Value *value) {
  return llvm::any_of(memory.storageOf(value),
                      [&](Storage storage) { return !memory.isVisibleOutside(storage); });
}

/// Makes every graph that is given local storage take it from the call itself, and all the arms of
/// a choice take the same. Returns the calls of choices that had Partials for arms.
static llvm::SetVector<CNode *> moveArgumentsToCalls(Rewriter &rewriter) {
  Module &module = rewriter.module();
  MemoryAnalysis memory = analyseAsMeant(module);
  auto isCaptured = [&](const Value *value) {
    return holdsLocalStorage(memory, value) &&
           llvm::any_of(value->uses(), std::mem_fn(&Use::isCapture));
  };
  if (llvm::any_of(memory.writtenValues(), isCaptured)) {
    liftCaptures(rewriter, [](Graph &) { return true; });
    memory = analyseAsMeant(module);
  }

  std::vector<CNode *> calls;
  auto isLocal = [&](const MemoryAnalysis::Access &access) {
    return !memory.isVisibleOutside(access.storage);
  };
  CallSites sites(module);
  for (const CallGroup &group : sites.groups()) {
    bool matters = llvm::any_of(group.calls, [&](CNode *call) {
      return holdsLocalStorage(memory, call) || llvm::any_of(memory.accessesOf(*call), isLocal);
    });
    if (matters && !group.partials.empty())
      llvm::append_range(calls, group.calls);
  }
  llvm::SetVector<CNode *> choices;
  Inliner inliner(rewriter);
  for (CNode *call : calls) {
    if (call->isErased() || call->primitive() || isSealed(*call->graph()))
      continue;
    rewriter.insertBefore(*call);
    Resolution callee = resolve(call->callee());
    llvm::append_range(callee.boundArgs, call->args());
    if (isa<Graph>(callee.target))
      rewriter.retarget(*call, callee.target, callee.boundArgs, callee.bypassed);
    else if (unifyArms(*call, ArmForm::Graphs, inliner, rewriter).isChange())
      choices.insert(call);
  }
  rewriter.sortMarkedGraphs();
  removeDeadCode(rewriter);
  return choices;
}

static size_t promoteStorage(Rewriter &rewriter) {
  Plan plan(rewriter.module());
  for (CNode *writer : plan.memory().writers())
    for (const MemoryAnalysis::Access &access : plan.memory().accessesOf(*writer))
      if (const char *reason = access.writes ? plan.whyKept(access.storage) : nullptr)
        (void)rewriter.decline(*writer, reason);
  return plan.apply(rewriter);
}

namespace {
/// The views between a tensor and the target of a write, as far as one graph shows them.
struct ViewChain {
  Value *base = nullptr;
  SmallVector<ops::ViewForm, 1> views;
};
} // namespace

static std::optional<ViewChain> findViewChain(Value *target) {
  ViewChain chain;
  std::optional<GetItemView> item;
  for (unsigned step = 0; isa<CNode>(target) && limits::ViewChain.allowsAnother(step); ++step) {
    auto &node = *cast<CNode>(target);
    const OpInfo *info = findOp(node);
    if (appliesView(node)) {
      auto forms = ops::pureFormsOfView(node, node.arg(0)->type());
      std::optional<size_t> part = forms && item ? item->position(forms->size()) : 0;
      if (!forms || !part || !(*forms)[*part].writeBack)
        return std::nullopt;
      chain.views.insert(chain.views.begin(), (*forms)[*part]);
      chain.base = node.arg(0);
      item.reset();
    } else if (!item && GetItemView::match(&node)) {
      item = GetItemView::match(&node);
    } else if (!DependView::match(&node) && !(info && info->has(OpInfo::ReturnsTarget))) {
      break;
    }
    target = node.arg(0);
  }
  if (llvm::all_of(chain.views, std::mem_fn(&ops::ViewForm::isWhole)))
    return std::nullopt;
  return chain;
}

/// MindSpore refuses a write through a view, so one that stays rewrites the whole tensor instead.
static void widenWrites(Rewriter &rewriter) {
  MemoryAnalysis memory = analyseAsMeant(rewriter.module());
  for (CNode *writer : memory.writers()) {
    std::optional<ops::PureForm> form = formOfWrite(*writer);
    std::optional<ViewChain> chain = form ? findViewChain(writer->arg(0)) : std::nullopt;
    SmallVector<Value *> operands = dataArgs(*writer);
    if (!chain || operands.size() == writer->numArgs() || isSealed(*writer->graph()))
      continue;
    rewriter.insertBefore(*writer);
    Value *target = writer->arg(0);
    Value *token = rewriter.updateState(writer->arg(operands.size()), target);
    for (Value *&operand : llvm::drop_begin(operands))
      if (memory.mayBeWritten(operand) && !LoadView::match(operand))
        operand = rewriter.load(operand, token);
    SmallVector<Value *> sources{rewriter.load(chain->base, token)};
    for (const ops::ViewForm &view : chain->views)
      sources.push_back(buildForm(rewriter, view.read, sources.back(), writer));
    operands.front() = sources.back();
    Value *value = buildForm(rewriter, *form, operands, writer);
    for (size_t step = chain->views.size(); step-- > 0;)
      value = buildForm(rewriter, *chain->views[step].writeBack, {sources[step], value}, writer);
    CNode *store = cantFail(buildOp(rewriter, "InplaceCopy", {chain->base, value, token},
                                    {{"side_effect_mem", true}}, chain->base->type()));
    store->setScope(writer->scope());
    writer->replaceAllUsesWith(rewriter.depend(target, store));
    rewriter.count("writes through views widened");
  }
}

/// An export gives a key to each tensor that is written, as if it were a weight.
static void forgetUnwrittenKeys(Module &module) {
  MemoryAnalysis memory = analyseAsMeant(module);
  llvm::StringSet<> keys;
  auto forEachKey = [](const Value &value, function_ref<void(StringRef)> visit) {
    SmallVector<Type> pending{value.type()};
    while (!pending.empty()) {
      Type type = pending.pop_back_val();
      llvm::append_range(pending, type.elements());
      if (type.refKey())
        visit(*type.refKey());
    }
  };
  auto insert = [&](StringRef key) { keys.insert(key); };
  for (Graph &graph : module.graphs()) {
    for (Parameter *parameter : graph.parameters())
      forEachKey(*parameter, insert);
    for (CNode &node : graph.nodes())
      forEachKey(node, insert);
  }
  for (const Value *value : memory.writtenValues())
    if (std::optional<StringRef> key = value->type().refKey())
      keys.erase(*key);
  for (Weight *weight : module.weights())
    keys.erase(weight->key());
  if (!keys.empty())
    forgetRefKeys(module, keys);
}

static void removeLeftovers(Rewriter &rewriter) {
  repeatOnLiveCode(rewriter, [&] {
    uint64_t revision = rewriter.module().revision();
    simplifyMonads(rewriter);
    simplifyTuples(rewriter);
    removeDeadCode(rewriter);
    removeDeadArguments(rewriter);
    return rewriter.module().revision() != revision;
  });
}

static void makePure(Rewriter &rewriter, size_t &numViews, size_t &numWrites) {
  Module &module = rewriter.module();
  addMissingTypes(rewriter, findViews(module));
  numViews = findViews(module).size();
  size_t numCopied = copyUnwrittenViews(rewriter);
  removeDeadCode(rewriter);
  renewConstants(rewriter, /*onlyInsideRun=*/false);
  llvm::SetVector<CNode *> choices = moveArgumentsToCalls(rewriter);
  numWrites = promoteStorage(rewriter);
  rewriter.analyses().clear();
  removeDeadCode(rewriter);
  widenWrites(rewriter);
  removeDeadCode(rewriter);
  snapshotLateReads(rewriter);
  if (numCopied + numWrites > 0) {
    forgetUnwrittenKeys(module);
    removeLeftovers(rewriter);
  }
  // Ascend's backend prefers them.
  for (CNode *call : choices)
    if (!call->isErased())
      (void)lowerSwitchCall(*call, rewriter);
  rewriter.sortMarkedGraphs();
  removeDeadCode(rewriter);
  numViews -= std::min(numViews, findViews(module).size());
}

namespace {
/// Has the many steps count as one rewrite, since only their sum is sure to be of use.
class Steps final : public RewriteObserver {
public:
  explicit Steps(Rewriter &whole) : Whole(whole) {}
  bool mayRewrite() override { return true; }
  void applied(const Value &, StringRef) override {}
  void counted(StringRef counter, uint64_t amount) override {
    for (llvm::StringLiteral own : Counters)
      if (own == counter)
        Whole.count(own, amount);
  }
  void declined(const Value &where, const Twine &reason) override {
    if (const auto *node = dyn_cast<CNode>(&where); node && findOp(*node))
      (void)Whole.decline(where, reason);
  }
  void reachedLimit(const Twine &limit) override { Whole.reachedLimit(limit); }

private:
  static constexpr llvm::StringLiteral Counters[] = {
      "written constants copied", "writes through views widened", "Loads copied"};
  Rewriter &Whole;
};
} // namespace

} // namespace anf::pure

namespace anf {

/// All of it is one rewrite. A write that stays is put in a form that MindSpore runs as it is
/// meant.
static void functionalize(Rewriter &rewriter) {
  Module &module = rewriter.module();
  if ((!rewriter.analysis<MemoryAnalysis>().any() && pure::findViews(module).empty()) ||
      !rewriter.mayRewrite())
    return;
  uint64_t revision = module.revision();
  size_t numViews = 0;
  size_t numWrites = 0;
  {
    pure::Steps steps(rewriter);
    Rewriter inner(rewriter.analyses(), &steps);
    removeDeadCode(inner);
    pure::makePure(inner, numViews, numWrites);
  }
  holdWritesByTokens(rewriter);
  for (Parameter *input : module.main().parameters())
    if (rewriter.analysis<MemoryAnalysis>().mayReachWrite(input))
      shareWithCaller(rewriter, *input);
  SmallVector<Graph *> graphs;
  for (Graph &graph : module.graphs())
    if (!isSealed(graph))
      graphs.push_back(&graph);
  enforceOrders(rewriter, graphs);
  rewriter.count("writes made pure", numWrites);
  rewriter.count("views made copies", numViews);
  if (module.revision() != revision)
    rewriter.applied(module.main(), "models functionalized");
}

void registerFunctionalize(PassRegistry &registry) {
  registry.addFunction(
      "functionalize",
      "Turn the writes in place and the views that no caller sees into pure operators",
      functionalize);
}

} // namespace anf
