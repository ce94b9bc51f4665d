#include "anf/Rewrite/Signature.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/MindSpore/GraphFlags.h"

namespace anf {

static void appendLeafPaths(const Type &type, Parts::Path &path, Parts &parts) {
  if (!type.isSequence() || type.hasDynamicLength())
    return parts.paths.push_back(path);
  for (unsigned index = 0; index < type.elements().size(); ++index) {
    path.push_back(index);
    appendLeafPaths(type.elements()[index], path, parts);
    path.pop_back();
  }
}

Parts Parts::leavesOf(const Type &type) {
  assert(type.isSequence() && !type.hasDynamicLength() && "the value has no parts");
  Parts parts{type, {}};
  Path path;
  appendLeafPaths(type, path, parts);
  return parts;
}

const char *whyKeepSignature(const CallGroup &group) {
  if (group.escapes())
    return group.escape;
  for (Graph *graph : group.graphs)
    if (isSealed(*graph))
      return "it is a fused kernel";
  for (const CNode *site : llvm::concat<CNode *const>(group.calls, group.partials))
    if (isSealed(*site->graph()))
      return "it is named in a fused kernel";
  return nullptr;
}

namespace {

/// The parts that lie within one element of the whole, at any depth.
struct PartsWithin {
  explicit PartsWithin(const Parts &parts) : type(parts.whole), paths(parts.paths) {}

  bool isOnePart() const { return paths.size() == 1 && paths.front().size() == depth; }
  size_t length() const { return type.elements().size(); }
  PartsWithin element(unsigned index) const {
    auto countBelow = [&](unsigned limit) -> size_t {
      auto isBelow = [&](const Parts::Path &path) { return path[depth] < limit; };
      return llvm::partition_point(paths, isBelow) - paths.begin();
    };
    PartsWithin inner = *this;
    inner.type = type.elements()[index];
    inner.paths = paths.take_front(countBelow(index + 1)).drop_front(countBelow(index));
    inner.first += countBelow(index);
    ++inner.depth;
    return inner;
  }

  Type type;
  ArrayRef<Parts::Path> paths;
  /// The number of parts that come before these.
  unsigned first = 0;
  unsigned depth = 0;
};

class SignatureEditor {
public:
  explicit SignatureEditor(Rewriter &rewriter) : TheRewriter(rewriter) {}
  void run(ArrayRef<SignatureChange> changes);

private:
  using PartMaker = function_ref<Value *(unsigned)>;
  void takeApart(Value *value, const PartsWithin &parts, SmallVectorImpl<Value *> &taken,
                 SmallVectorImpl<Value *> &dropped);
  Value *putTogether(const PartsWithin &parts, PartMaker part);
  void redirect(ArrayRef<Use *> uses, const PartsWithin &parts, PartMaker part);

  void changeOutput(Graph &graph, const SignatureChange &change);
  void changeArguments(CNode &site);
  void changeResultUsers(CNode &call, const SignatureChange &change);
  void changeParameters(Graph &graph);

  Rewriter &TheRewriter;
  llvm::DenseMap<const Use *, const Parts *> Arguments;
  llvm::DenseMap<const Parameter *, const Parts *> Parameters;
  /// The calls whose results change.
  llvm::DenseMap<const Value *, const SignatureChange *> Results;
  /// The outputs that hand on such a result in its new form.
  llvm::DenseSet<const Use *> TailCalls;
};

} // namespace

/// The type of a part, going by the value's own type where that shows it.
static Type typeOfPart(Type own, const Parts &parts, const Parts::Path &path) {
  Type shared = parts.whole;
  for (unsigned index : path) {
    own = index < own.elements().size() ? Type(own.elements()[index]) : Type();
    shared = Type(shared.elements()[index]);
  }
  return own.isKnown() ? own : shared;
}

static bool returnsBarePart(const SignatureChange &change) {
  return change.unwrapSingleResult && change.result->paths.size() == 1;
}

static Type changedResultType(const Type &own, const SignatureChange &change) {
  std::vector<Type> types;
  for (const Parts::Path &path : change.result->paths) {
    types.push_back(typeOfPart(own, *change.result, path));
    if (!types.back().isKnown())
      return {};
  }
  return returnsBarePart(change) ? types.front() : Type::tuple(std::move(types));
}

static SmallVector<Use *> usesNow(Value &value) {
  return SmallVector<Use *>(llvm::make_pointer_range(value.uses()));
}

/// Appends the parts of `value` to `taken`, and what they no longer reach to `dropped`.
void SignatureEditor::takeApart(Value *value, const PartsWithin &parts,
                                SmallVectorImpl<Value *> &taken,
                                SmallVectorImpl<Value *> &dropped) {
  if (parts.paths.empty())
    return dropped.push_back(value);
  if (parts.isOnePart())
    return taken.push_back(value);

  // Many sites may share one long chain of Depends.
  uint64_t numShared = 0;
  bool isShared = false;
  auto isNear = [&](CNode &depend) {
    isShared |= !depend.hasOneUse();
    numShared += isShared && &depend != value;
    return limits::SharedChain.allowsAnother(numShared);
  };
  Resolution behind = lookThrough(value, {.limit = {}, .mayEnter = isNear});
  Value *core = behind.target;
  auto sequence = SequenceView::match(core);
  const Literal *literal = literalOf(core);
  bool isLiteral = literal && literal->isSequence() && literal->elements().size() == parts.length();
  bool isVisible = isLiteral || (sequence && sequence->elements().size() == parts.length());
  if (isVisible)
    llvm::append_range(dropped, behind.bypassed);

  for (unsigned index = 0; index < parts.length(); ++index) {
    PartsWithin inner = parts.element(index);
    if (inner.paths.empty()) {
      // An element of a shared sequence lives on, which only the sequence itself shows.
      if (isVisible && sequence &&
          !TheRewriter.effects().reachedBy(sequence->elements()[index]).isPure())
        dropped.push_back(behind.isShared ? core : sequence->elements()[index]);
    } else if (isLiteral) {
      takeApart(TheRewriter.constant(literal->elements()[index]), inner, taken, dropped);
    } else if (isVisible) {
      takeApart(sequence->elements()[index], inner, taken, dropped);
    } else {
      CNode *item = TheRewriter.getItem(value, index);
      if (!item->typeRecord())
        item->setType(inner.type);
      takeApart(item, inner, taken, dropped);
    }
  }
}

Value *SignatureEditor::putTogether(const PartsWithin &parts, PartMaker part) {
  if (parts.isOnePart())
    return part(parts.first);
  assert(parts.type.isSequence() && "a part that was dropped is still used");
  bool isList = parts.type.kind() == Type::Kind::List;
  if (parts.length() == 0)
    return TheRewriter.constant(isList ? Literal::list({}) : Literal::tuple({}));
  SmallVector<Value *> elements;
  for (unsigned index = 0; index < parts.length(); ++index)
    elements.push_back(putTogether(parts.element(index), part));
  return isList ? TheRewriter.makeList(elements) : TheRewriter.makeTuple(elements);
}

/// Serves the uses of a value from its parts.
void SignatureEditor::redirect(ArrayRef<Use *> uses, const PartsWithin &parts, PartMaker part) {
  Value *whole = nullptr;
  for (Use *use : uses) {
    bool isIndexed = !parts.isOnePart() && use->user() && use->operandNumber() == 1;
    auto item = isIndexed ? GetItemView::match(use->user()) : std::nullopt;
    if (std::optional<size_t> position = item ? item->position(parts.length()) : std::nullopt) {
      redirect(usesNow(item->node()), parts.element(*position), part);
      // Its operand must stay, even if it is unused for a moment.
      if (&item->node() == TheRewriter.insertionPoint())
        TheRewriter.insertAfter(item->node());
      item->node().erase();
      continue;
    }
    if (!whole)
      whole = putTogether(parts, part);
    use->set(whole);
    if (use->user())
      TheRewriter.revisit(*use->user());
  }
}

void SignatureEditor::changeOutput(Graph &graph, const SignatureChange &change) {
  Value *output = graph.output();
  if (graph.resultTypeRecord())
    graph.setResultType(changedResultType(graph.resultType(), change));

  Value *core = bareOutput(graph).target;
  const SignatureChange *ofCallee = Results.lookup(core);
  if (ofCallee && ofCallee->result->paths == change.result->paths &&
      returnsBarePart(*ofCallee) == returnsBarePart(change)) {
    TailCalls.insert(&graph.outputUse());
    return;
  }

  TheRewriter.insertAtEnd(graph);
  SmallVector<Value *> taken;
  SmallVector<Value *> dropped;
  takeApart(output, PartsWithin(*change.result), taken, dropped);
  Value *result = returnsBarePart(change) ? taken.front() : TheRewriter.makeTuple(taken);
  if (auto original = SequenceView::match(core); original && !returnsBarePart(change)) {
    result->nameAfter(*core);
    cast<CNode>(result)->setScope(original->node().scope());
  }
  TheRewriter.setUse(graph.outputUse(), TheRewriter.keepEffects(result, dropped));
}

void SignatureEditor::changeArguments(CNode &site) {
  TheRewriter.insertBefore(site);
  SmallVector<Value *> args;
  SmallVector<Value *> dropped;
  bool isChanged = false;
  for (Use &use : site.operandUses().drop_front()) {
    const Parts *parts = Arguments.lookup(&use);
    isChanged |= parts != nullptr;
    if (parts)
      takeApart(use.get(), PartsWithin(*parts), args, dropped);
    else
      args.push_back(use.get());
  }
  if (isChanged)
    TheRewriter.retarget(site, site.callee(), args, dropped);
}

void SignatureEditor::changeResultUsers(CNode &call, const SignatureChange &change) {
  // The new form passes through Depends.
  SmallVector<CNode *> carriers{&call};
  while (!carriers.empty()) {
    CNode *carrier = carriers.pop_back_val();
    if (carrier->typeRecord())
      carrier->setType(changedResultType(carrier->type(), change));
    SmallVector<Use *> uses;
    for (Use &use : carrier->uses()) {
      Builtin builtin = use.user() ? use.user()->builtin() : Builtin::None;
      if (builtin == Builtin::Depend && use.operandNumber() == 1)
        carriers.push_back(use.user());
      else if (builtin != Builtin::Depend && builtin != Builtin::UpdateState &&
               !TailCalls.contains(&use))
        uses.push_back(&use);
    }
    TheRewriter.insertAfter(*carrier);
    llvm::SmallDenseMap<unsigned, Value *> items;
    redirect(uses, PartsWithin(*change.result), [&](unsigned index) {
      Value *&item = items[index];
      if (!item)
        item = returnsBarePart(change) ? carrier : TheRewriter.getItem(carrier, index);
      return item;
    });
  }
}

void SignatureEditor::changeParameters(Graph &graph) {
  SmallVector<Parameter *> kept;
  TheRewriter.insertAtStart(graph);
  for (Parameter *parameter :
       SmallVector<Parameter *>(graph.parameters().begin(), graph.parameters().end())) {
    const Parts *parts = Parameters.lookup(parameter);
    if (!parts) {
      kept.push_back(parameter);
      continue;
    }
    size_t first = kept.size();
    for (const Parts::Path &path : parts->paths) {
      std::string name = parameter->name().str();
      for (unsigned index : path)
        name += "_" + std::to_string(index);
      // The loader would tie a parameter with a key to that one weight.
      Type type = typeOfPart(parameter->type(), *parts, path).withoutRefKey();
      kept.push_back(graph.addParameter(type, name));
    }
    redirect(usesNow(*parameter), PartsWithin(*parts),
             [&](unsigned index) { return kept[first + index]; });
  }
  graph.setParameters(kept);
}

void SignatureEditor::run(ArrayRef<SignatureChange> changes) {
  for (const SignatureChange &change : changes) {
    assert(!whyKeepSignature(*change.group) && "the group must keep its signature");
    for (const auto &[index, parts] : change.parameters) {
      for (Parameter *parameter : change.group->slots[index].parameters)
        Parameters[parameter] = &parts;
      for (Use *argument : change.group->slots[index].arguments)
        Arguments[argument] = &parts;
    }
    if (change.result)
      for (CNode *call : change.group->calls)
        Results[call] = &change;
  }

  // Values are taken apart first, while all have their old form. Redirecting uses afterwards then
  // folds the indexings that this made.
  auto forEachLive = [](const auto &values, auto edit) {
    for (auto *value : values)
      if (!value->isErased())
        edit(*value);
  };
  for (const SignatureChange &change : changes) {
    if (change.result)
      forEachLive(change.group->graphs, [&](Graph &graph) { changeOutput(graph, change); });
    forEachLive(change.group->partials, [&](CNode &site) { changeArguments(site); });
    forEachLive(change.group->calls, [&](CNode &site) { changeArguments(site); });
  }
  for (const SignatureChange &change : changes) {
    if (change.result)
      forEachLive(change.group->calls, [&](CNode &call) { changeResultUsers(call, change); });
    if (!change.parameters.empty())
      forEachLive(change.group->graphs, [&](Graph &graph) { changeParameters(graph); });
  }
}

void changeSignatures(Rewriter &rewriter, ArrayRef<SignatureChange> changes) {
  SignatureEditor(rewriter).run(changes);
}

} // namespace anf
