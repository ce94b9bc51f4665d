#include "Editor.h"

#include "anf/IR/Describe.h"
#include "anf/IR/Verify.h"
#include "anf/Ops/Options.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Support/Escape.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf::python {

nb::handle Editor::stopClass() {
  static nb::handle made =
      PyErr_NewException("anf._core.RewriteLimitReached", PyExc_BaseException, nullptr);
  return made;
}

Editor::Operand::Operand(nb::handle given) {
  if (nb::isinstance<ValueHandle>(given))
    handle = nb::cast<const ValueHandle &>(given);
  else
    literal = toLiteral(given);
  if (PyFloat_CheckExact(given.ptr()))
    exact = PyFloat_AsDouble(given.ptr());
}

Rewriter &Editor::open() const {
  if (!TheRewriter)
    throw Failure(Failure::Stale, "the rewriter's edit or pass has ended");
  TheVersion->write();
  return *TheRewriter;
}

Editor::Step::Step(Editor &editor)
    : rewriter(editor.open()), TheTurn(*editor.TheVersion, Version::Turn::Library) {}

void Editor::checkOperands(ArrayRef<Operand> operands) const {
  for (const Operand &operand : operands)
    if (operand.handle)
      resolve(*operand.handle);
}

Value *Editor::valueOf(const Operand &operand) const {
  return operand.handle ? operand.handle->value : TheRewriter->constant(operand.literal);
}

SmallVector<Value *> Editor::valuesOf(ArrayRef<Operand> operands) const {
  return llvm::to_vector(
      llvm::map_range(operands, [&](const Operand &operand) { return valueOf(operand); }));
}

static bool hasCaptures(const Module &module) {
  bool found = false;
  for (Graph &graph : module.graphs())
    graph.forEachUse([&](Use &use) { found |= use.isCapture(); });
  return found;
}

void Editor::noteUse(Value &value, Graph &graph) {
  AreCallsInDoubt |= isa<Graph, Primitive>(value) || value.type().holdsFunction();
  bool isCapture = value.graph() && value.graph() != &graph;
  if (!isCapture && !isa<Graph>(value))
    return;
  if (isCapture)
    HasCaptures = true;
  else if (!HasCaptures)
    HasCaptures = hasCaptures(graph.module());
  // What a graph uses already is in scope there.
  unsigned tries = 32;
  for (Use &use : value.uses()) {
    if (&use.graph() == &graph)
      return;
    if (--tries == 0)
      break;
  }
  AreScopesInDoubt |= *HasCaptures;
}

/// Erasing a graph erases those that are nested in it, so the nesting must be right.
void Editor::verifyScopes() {
  if (!AreScopesInDoubt)
    return;
  check(llvm::handleErrors(verify(TheRewriter->module()), [](const BadCalls &) {}), Failure::Edit);
  AreScopesInDoubt = false;
}

void Editor::verifyForLibrary() {
  if (AreScopesInDoubt || AreCallsInDoubt)
    check(verify(TheRewriter->module()), Failure::Edit);
  AreScopesInDoubt = AreCallsInDoubt = false;
}

void Editor::atomically(function_ref<void()> edit) {
  try {
    edit();
  } catch (...) {
    TheVersion->spoil();
    throw;
  }
}

void Editor::askToRewrite() {
  if (Offered || GroupDepth != 0 || TheRewriter->mayRewrite())
    return;
  PyErr_SetNone(stopClass().ptr());
  throw nb::python_error();
}

void Editor::rewrote(const Value &where, llvm::StringLiteral counter) {
  HasChanged = true;
  if (!Offered && GroupDepth == 0)
    TheRewriter->applied(where, counter);
}

void Editor::beginGroup() {
  Step step(*this);
  askToRewrite();
  ++GroupDepth;
}

void Editor::endGroup(const ValueHandle &where) {
  Step step(*this);
  if (GroupDepth == 0 || where.version != TheVersion)
    throw Failure(Failure::Edit, "no group of edits has begun at this value");
  --GroupDepth;
  rewrote(*where.value, "rewrites");
}

void Editor::beginPattern(CNode &node) {
  Offered = &node;
  ChosenGraph.reset();
  HasChanged = false;
}

bool Editor::endPattern() {
  Step step(*this);
  verifyScopes();
  for (CNode *node : llvm::reverse(Built))
    if (!node->isErased() && !node->hasUses())
      atomically([&] { step.rewriter.eraseIfDead(node); });
  Built.clear();
  Offered = nullptr;
  return HasChanged;
}

static SmallVector<CNode *> nodesUsing(const Value &value) {
  SmallVector<CNode *> users;
  for (Use &use : value.uses())
    if (use.user())
      users.push_back(use.user());
  return users;
}

void Editor::replace(const Handle<CNode> &node, const Operand &value) {
  CNode &old = resolve(node);
  checkOperands(value);
  Step step(*this);
  Value *replacement = valueOf(value);
  if (replacement == &old)
    return;
  askToRewrite();
  verifyScopes();
  SmallVector<CNode *> users = nodesUsing(old);
  users.push_back(&old);
  for (Use &use : old.uses())
    if (use.isCallee())
      checkApplication(*replacement, use.user()->numArgs());
  Order.placeBefore(*replacement, users);
  // What keeps the node's effects is built where the node is.
  noteUse(*replacement, *old.graph());
  atomically([&] { step.rewriter.replace(old, replacement); });
  rewrote(old, "nodes replaced");
}

void Editor::replaceUses(const ValueHandle &from, const Operand &to) {
  Value &old = resolve(from);
  checkOperands(to);
  Step step(*this);
  Value *replacement = valueOf(to);
  askToRewrite();
  llvm::SmallPtrSet<CNode *, 8> spared;
  if (auto *node = dyn_cast<CNode>(replacement)) {
    bool isBeside = isa<CNode>(old) && old.graph() == node->graph();
    for (CNode *needed :
         Order.neededSince(*node, isBeside ? cast<CNode>(old) : *node->graph()->firstNode()))
      spared.insert(needed);
  }
  SmallVector<Use *> uses;
  SmallVector<CNode *> users;
  for (Use &use : old.uses()) {
    if (spared.contains(use.user()))
      continue;
    if (use.isCallee())
      checkApplication(*replacement, use.user()->numArgs());
    uses.push_back(&use);
    if (use.user())
      users.push_back(use.user());
  }
  Order.placeBefore(*replacement, users);
  for (Use *use : uses)
    setUse(*use, *replacement);
  rewrote(old, "uses replaced");
}

/// Nothing is erased, so this can mend a module whose scopes are wrong.
void Editor::setUse(Use &use, Value &value) {
  noteUse(value, use.graph());
  use.set(&value);
  if (use.user())
    TheRewriter->revisit(*use.user());
}

void Editor::retarget(const Handle<CNode> &node, const Operand &callee, const Operands &args) {
  CNode &edited = resolve(node);
  checkOperands(callee);
  checkOperands(args);
  Step step(*this);
  SmallVector<Value *> operands = valuesOf(args);
  operands.push_back(valueOf(callee));
  checkApplication(*operands.back(), args.size());
  askToRewrite();
  verifyScopes();
  for (Value *operand : operands)
    Order.placeBefore(*operand, &edited);
  for (Value *operand : operands)
    noteUse(*operand, *edited.graph());
  atomically(
      [&] { step.rewriter.retarget(edited, operands.back(), ArrayRef(operands).drop_back()); });
  rewrote(edited, "nodes changed");
}

void Editor::setArg(const Handle<CNode> &node, int64_t index, const Operand &value) {
  CNode &edited = resolve(node);
  checkOperands(value);
  Step step(*this);
  if (index < 0 || index >= edited.numArgs())
    throw Failure(Failure::Index, describe(edited) + " has no argument " + Twine(index));
  askToRewrite();
  Value *operand = valueOf(value);
  Order.placeBefore(*operand, &edited);
  setUse(edited.operandUses()[index + 1], *operand);
  rewrote(edited, "nodes changed");
}

void Editor::setOptions(const Handle<CNode> &node, const Options &options) {
  CNode &edited = resolve(node);
  Step step(*this);
  if (edited.builtin() != Builtin::None)
    throw Failure(Failure::Edit, describe(edited) + " has no options");
  askToRewrite();
  const OpInfo *info = findOp(edited);
  uint64_t revision = edited.module().revision();
  SmallVector<Value *> before = edited.operands().vector();
  const NodeNotes *notes = edited.notes();
  try {
    for (const auto &[name, given] : options) {
      if (given.handle)
        throw Failure(Failure::Type, "an option that is computed is set with set_arg");
      Literal value = optionValue(info ? info->findOption(name) : nullptr, given.literal);
      if (readOption(edited, name) != value)
        check(setOption(edited, name, value), Failure::Edit);
    }
  } catch (const Failure &) {
    edited.setOperands(before.front(), ArrayRef(before).drop_front());
    edited.setNotes(notes);
    throw;
  }
  if (edited.module().revision() != revision)
    rewrote(edited, "nodes changed");
}

void Editor::setOutput(const Handle<Graph> &graph, const Operand &value) {
  Graph &edited = resolve(graph);
  checkOperands(value);
  Step step(*this);
  askToRewrite();
  Value *output = valueOf(value);
  setUse(edited.outputUse(), *output);
  edited.setResultType(output->type().withoutRefKey());
  rewrote(edited, "outputs set");
}

void Editor::setType(const ValueHandle &value, const Type &type) {
  Value &edited = resolve(value);
  Step step(*this);
  if (edited.type() == type)
    return;
  edited.setType(type);
  HasChanged = true;
}

void Editor::rename(const ValueHandle &value, const std::string &name) {
  Value &edited = resolve(value);
  Step step(*this);
  if (!isa<CNode, Parameter, Graph>(edited))
    throw Failure(Failure::Edit, "only a node, a parameter or a graph can be renamed");
  edited.setName(name);
}

void Editor::erase(const ValueHandle &value) {
  Value &erased = resolve(value);
  Step step(*this);
  Module &module = step.rewriter.module();
  if (erased.hasUses() || &erased == &module.main())
    throw Failure(Failure::Edit, describe(erased) + " is still used");
  if (auto *parameter = dyn_cast<Parameter>(&erased)) {
    SmallVector<Parameter *> kept(parameter->graph()->parameters());
    llvm::erase(kept, parameter);
    parameter->graph()->setParameters(kept);
    AreCallsInDoubt = true;
  } else if (isa<Weight>(erased)) {
    module.eraseUnusedWeights([&](Weight &weight) { return &weight == &erased; });
  } else if (isa<CNode>(erased) && AreScopesInDoubt) {
    cast<CNode>(erased).erase();
  } else if (isa<CNode, Graph>(erased)) {
    verifyScopes();
    atomically([&] { step.rewriter.eraseIfDead(&erased); });
  } else {
    throw Failure(Failure::Edit, "unused constants and primitives go with the pass dce");
  }
  HasChanged = true;
}

void Editor::afterLibrary() {
  TheRewriter->sortMarkedGraphs();
  Order.forgetAll();
  HasCaptures.reset();
}

bool Editor::inlineCall(const Handle<CNode> &call) {
  CNode &node = resolve(call);
  Step step(*this);
  verifyForLibrary();
  if (node.primitive() || !calledGraph(node))
    throw Failure(Failure::Edit, describe(node) + " is no direct call of a graph");
  askToRewrite();
  if (!TheInliner)
    TheInliner.emplace(step.rewriter);
  if (const char *reason = TheInliner->whyNotInline(node)) {
    (void)step.rewriter.decline(node, reason);
    return false;
  }
  Graph &graph = *node.graph();
  atomically([&] {
    for (CNode *placed : TheInliner->inlineCall(node))
      Order.forget(*placed);
  });
  if (step.rewriter.isMarkedUnsorted(graph))
    afterLibrary();
  rewrote(node, "calls inlined");
  return true;
}

Value *Editor::clone(const Handle<Graph> &graph) {
  Graph &source = resolve(graph);
  Step step(*this);
  verifyForLibrary();
  step.rewriter.insertAtEnd(source);
  Graph *copy = nullptr;
  atomically([&] { copy = cloneGraph(step.rewriter, source); });
  step.rewriter.sortMarkedGraphs();
  return copy;
}

bool Editor::lowerNode(const Handle<CNode> &node, Outcome (*lower)(CNode &, Rewriter &)) {
  CNode &lowered = resolve(node);
  Step step(*this);
  verifyForLibrary();
  askToRewrite();
  step.rewriter.insertBefore(lowered);
  bool isChanged = false;
  atomically([&] { isChanged = lower(lowered, step.rewriter).isChange(); });
  if (!isChanged)
    return false;
  afterLibrary();
  rewrote(lowered, "nodes lowered");
  return true;
}

bool Editor::lowerAll(void (*lower)(Rewriter &)) {
  Step step(*this);
  if (Offered)
    throw Failure(Failure::Edit, "a pattern may lower one node, but not the whole model");
  AreCallsInDoubt = true;
  verifyForLibrary();
  uint64_t revision = step.rewriter.module().revision();
  atomically([&] { lower(step.rewriter); });
  afterLibrary();
  return step.rewriter.module().revision() != revision;
}

void Editor::decline(const ValueHandle &where, const std::string &reason) {
  Value &value = resolve(where);
  Step step(*this);
  (void)step.rewriter.decline(value, escape(reason));
}

} // namespace anf::python
