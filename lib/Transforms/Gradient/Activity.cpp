#include "Activity.h"

#include "Calls.h"

#include "anf/IR/Layout.h"
#include "anf/Ops/Gradient.h"
#include "anf/Support/Escape.h"
#include "anf/Transforms/Gradient.h"

namespace anf::gradient {

static bool haveSameForm(const Part &a, const Part &b) {
  return a.elements.size() == b.elements.size();
}

void forEachLeaf(Part *shape, Part *other, function_ref<void(Part &, Part *)> visit) {
  if (!shape)
    return;
  if (other && !haveSameForm(*shape, *other))
    other = nullptr;
  if (shape->isLeaf())
    visit(*shape, other);
  for (size_t index = 0; index < shape->elements.size(); ++index)
    forEachLeaf(shape->elements[index], other ? other->elements[index] : nullptr, visit);
}

/// Whether the type leaves open what the adjoint would look like.
static bool isVague(const Type &type) {
  if (type.hasDynamicLength())
    return !type.dynamicItem().isKnown() || holdsFloats(type.dynamicItem()) ||
           type.dynamicItem().holdsFunction();
  if (type.isTensor())
    return type.dtype() == DType::C64 || type.dtype() == DType::C128;
  return !type.isKnown() || type.kind() == Type::Kind::Opaque;
}

Part *Activity::createPart(const Type &type, Value *root, SmallVector<unsigned, 2> path) {
  if (type.isSequence() && !type.hasDynamicLength()) {
    std::vector<Part *> elements;
    path.push_back(0);
    for (const Type &element : type.elements()) {
      elements.push_back(createPart(element, root, path));
      ++path.back();
    }
    return createSequence(std::move(elements));
  }
  if (!holdsFloats(type) && !type.isFunction() && (!isVague(type) || (root && isMonad(root))))
    return nullptr;
  Part *leaf = createJunction();
  leaf->type = type;
  leaf->root = root;
  leaf->path = std::move(path);
  return leaf;
}

Part *Activity::createSequence(std::vector<Part *> elements) {
  if (llvm::all_of(elements, [](Part *element) { return !element; }))
    return nullptr;
  Part *sequence = createJunction();
  for (Part *element : elements)
    connect(element, sequence);
  sequence->elements = std::move(elements);
  return sequence;
}

Interface *Activity::createInterface(ArrayRef<Value *> arguments, const Type &result, bool isOpen) {
  Interface &interface = InterfaceStorage.emplace_back();
  for (Value *argument : arguments)
    interface.parameters.push_back(isMonad(argument) ? nullptr
                                                     : createPart(argument->type(), nullptr));
  interface.result = createPart(result, nullptr);
  interface.isOpen = isOpen;
  return &interface;
}

Interface *Activity::interfaceOfGraph(Graph &graph) {
  if (!Interfaces[&graph]) {
    SmallVector<Value *> parameters(graph.parameters().begin(), graph.parameters().end());
    Type result = graph.resultType().isKnown() ? graph.resultType() : graph.output()->type();
    Interfaces[&graph] = createInterface(parameters, result, false);
  }
  return Interfaces[&graph];
}

void Activity::connect(Part *from, Part *to) {
  if (!from || !to)
    return;
  from->targets.push_back(to);
  to->sources.push_back(from);
}

/// `value` is at one end. What is stored through an alias shows at its source too.
void Activity::copy(Part *from, Part *to, const Value &value) {
  if (!from || !to)
    return;
  if (!haveSameForm(*from, *to)) {
    Part *junction = createJunction();
    connect(from, junction);
    spread(junction, to);
    Obstacles.push_back({junction, &value, "it may be a sequence of more than one length"});
    return;
  }
  if (from->isLeaf()) {
    connect(from, to);
    if (Written.mayBeWritten(&value))
      connect(to, from);
  }
  for (auto [source, target] : llvm::zip(from->elements, to->elements))
    copy(source, target, value);
}

void Activity::gather(Part *from, Part *junction, const Value &value) {
  connect(from, junction);
  if (Written.mayBeWritten(&value))
    spread(junction, from);
}

void Activity::spread(Part *junction, Part *to, const Value *value) {
  forEachLeaf(to, nullptr, [&](Part &leaf, Part *) {
    connect(junction, &leaf);
    if (value && Written.mayBeWritten(value))
      connect(&leaf, junction);
  });
}

void Activity::visitChoice(CNode &node, Part *sequence) {
  Part *result = define(node);
  if (!sequence)
    return;
  Candidates[&node] = sequence;
  if (sequence->isLeaf())
    spread(sequence, result);
  for (Part *candidate : sequence->elements)
    copy(candidate, result, node);
}

void Activity::visitCall(CNode &node) {
  SmallVector<Graph *, 2> graphs = graphsCalledBy(node);
  if (graphs.empty())
    return visitIndirect(node, node.callee(), node.args());
  Interface *interface = interfaceOfGraph(*graphs.front());
  for (Graph *graph : graphs)
    Interfaces[graph] = interface;
  Interfaces[&node] = interface;
  for (auto [arg, parameter] : llvm::zip(node.args(), interface->parameters))
    copy(Parts[arg], parameter, *arg);
  copy(interface->result, define(node), node);
}

void Activity::visitIndirect(CNode &node, Value *callee, ValueRange args) {
  Interfaces[&node] = createInterface(args.vector(), node.type(), true);
  Part *junction = createJunction();
  connect(Parts[callee], junction);
  for (Value *arg : args) {
    connect(Parts[arg], junction);
    gather(Parts[arg], IndirectArguments, *arg);
  }
  Part *result = define(node);
  spread(junction, result);
  if (node.primitive())
    return;
  connect(junction, IndirectResults);
  spread(IndirectResults, result, &node);
}

void Activity::visitOperator(CNode &node) {
  const OpInfo *info = findOp(node);
  Gradient rule = info ? info->gradient : nullptr;
  Part *result = define(node);
  if (rule == zeroGradient)
    return;
  bool writes = operatorEffects(node).has(Effects::Writes);
  auto isStoredTo = [&](unsigned index) {
    if (!info || info->writtenOperands.empty())
      return writes && !rule;
    return writes && llvm::is_contained(info->writtenOperands, index);
  };
  Part *junction = createJunction(), *store = writes ? createJunction() : nullptr;
  for (unsigned index = 0; index < node.numArgs(); ++index) {
    Part *operand = Parts[node.arg(index)];
    connect(operand, store);
    if (isStoredTo(index))
      spread(store, operand);
    if (!isStoredTo(index) || !rule)
      connect(operand, junction);
  }
  spread(junction, result);
  if (info && info->has(OpInfo::MayAlias) && node.numArgs() > 0 && Written.mayBeWritten(&node))
    spread(result, Parts[node.arg(0)]);

  if (!writes && rule)
    return;
  std::string name = quote(node.opName());
  std::string reason =
      writes ? name + " stores a value on the differentiated path; --functionalize may remove it"
             : "there is no gradient rule for " + name;
  if (writes)
    Obstacles.push_back({store, &node, reason});
  if (!rule)
    Obstacles.push_back({junction, &node, reason});
}

/// Bundles are connected only so that a closure that binds one depends on what is in it.
bool Activity::visitBundling(CNode &node) {
  bool unpacks = GetItemView::match(&node) && Bundled.find(node.arg(0)->type());
  if (!Bundled.find(node.type())) {
    if (unpacks)
      define(node);
    return unpacks;
  }
  Part *bundle = define(node);
  for (Value *arg : node.args())
    connect(Parts[arg], bundle);
  return true;
}

/// Each element comes straight from the value that was packed.
void Activity::connectBundles() {
  for (Bundle *bundle : Bundled.innermostFirst())
    for (unsigned position = 0; position < bundle->elements.size(); ++position)
      if (auto [element, inner] = bundle->elements[position]; !inner && !element->isErased())
        copy(Parts[bundle->packed->arg(position)], Parts[element], *element);
}

void Activity::activateBundles() {
  for (Bundle *bundle : Bundled.innermostFirst())
    for (unsigned position = 0; position < bundle->elements.size(); ++position) {
      auto [element, inner] = bundle->elements[position];
      Part *part = Parts[element];
      if (part && (inner ? !inner->active.empty() : part->isActive()))
        bundle->active.push_back(position);
    }
  for (Part &part : Storage)
    if (const Bundle *bundle = Bundled.find(part.type))
      part.isVaried = part.isUseful = !bundle->active.empty();
}

void Activity::visitNode(CNode &node) {
  if (onlyChoosesCallee(node) || (!Bundled.empty() && visitBundling(node)))
    return;
  if (llvm::any_of(node.args(), [](Value *arg) { return isa<Primitive>(arg); }))
    Obstacles.push_back({IndirectResults, &node, "it uses an operator as a value"});
  auto partsOf = [&](ValueRange values) {
    std::vector<Part *> parts;
    for (Value *value : values)
      parts.push_back(Parts[value]);
    return createSequence(std::move(parts));
  };
  auto passOn = [&](Part *part) { Parts[&node] = part; };

  if (!node.primitive()) {
    visitCall(node);
  } else if (auto sequence = SequenceView::match(&node)) {
    passOn(partsOf(sequence->elements()));
  } else if (auto item = GetItemView::match(&node)) {
    Part *whole = Parts[item->sequence()];
    if (auto position = whole ? item->position(whole->elements.size()) : std::nullopt)
      passOn(whole->elements[*position]);
    else if (whole)
      visitChoice(node, whole);
  } else if (auto choice = SwitchView::match(&node)) {
    visitChoice(node, partsOf(choice->arms()));
  } else if (auto layer = SwitchLayerView::match(&node)) {
    visitChoice(node, Parts[layer->branches()]);
  } else if (auto partial = PartialView::match(&node)) {
    visitIndirect(node, partial->target(), partial->boundArgs());
  } else if (DependView::match(&node) || LoadView::match(&node)) {
    passOn(Parts[node.arg(0)]);
  } else if (!UpdateStateView::match(&node)) {
    visitOperator(node);
  }
}

void Activity::connectInterface(Graph &graph) {
  Interface &interface = *interfaceOfGraph(graph);
  for (auto [part, parameter] : llvm::zip(interface.parameters, graph.parameters())) {
    copy(part, Parts[parameter], *parameter);
    if (interface.isOpen)
      spread(IndirectArguments, part, parameter);
  }
  copy(Parts[graph.output()], interface.result, *graph.output());
  if (interface.isOpen)
    gather(interface.result, IndirectResults, *graph.output());
}

void Activity::propagate(SmallVector<Part *> pending, bool Part::*flag,
                         SmallVector<Part *, 1> Part::*edges) {
  while (!pending.empty())
    if (Part *part = pending.pop_back_val(); !std::exchange(part->*flag, true))
      llvm::append_range(pending, part->*edges);
}

Activity::Activity(Module &module, Bundles &bundles, ArrayRef<Graph *> escaping,
                   ArrayRef<Value *> variables)
    : Bundled(bundles), Written(module), Parts(module), Interfaces(module) {
  for (Weight *weight : module.weights())
    define(*weight);
  for (Graph *graph : escaping)
    interfaceOfGraph(*graph)->isOpen = true;
  for (Graph &graph : module.graphs()) {
    for (Parameter *parameter : graph.parameters())
      define(*parameter);
    for (CNode &node : graph.nodes())
      visitNode(node);
  }
  for (Graph &graph : module.graphs())
    connectInterface(graph);
  connectBundles();

  SmallVector<Part *> inputs, outputs;
  for (Value *variable : variables)
    forEachLeaf(Parts[variable], nullptr, [&](Part &leaf, Part *) { inputs.push_back(&leaf); });
  forEachLeaf(Interfaces[&module.main()]->result, nullptr, [&](Part &leaf, Part *) {
    if (!leaf.type.isFunction())
      outputs.push_back(&leaf);
  });
  propagate(inputs, &Part::isVaried, &Part::targets);
  propagate(outputs, &Part::isUseful, &Part::sources);
  activateBundles();
}

Error Activity::check() const {
  for (const Obstacle &obstacle : Obstacles)
    if (obstacle.part->isActive())
      return cannotDifferentiate(*obstacle.where, obstacle.reason);
  for (const Part &part : Storage)
    if (part.root && part.isActive() && isVague(part.type) && !Bundled.find(part.type))
      return cannotDifferentiate(*part.root, part.type.isKnown() ? "its type is " + part.type.str()
                                                                 : "its type is not known");
  return Error::success();
}

bool Activity::isDifferentiated(const Interface &interface) const {
  if (interface.isOpen)
    return differentiatesClosures();
  bool isActive = false;
  forEachLeaf(interface.result, nullptr, [&](Part &leaf, Part *) { isActive |= leaf.isActive(); });
  return isActive;
}

ArrayRef<Part *> Activity::candidatesOf(const CNode &node) const {
  Part *sequence = Candidates.lookup(&node);
  return sequence ? ArrayRef<Part *>(sequence->elements) : ArrayRef<Part *>();
}

Error cannotDifferentiate(const Value &value, const Twine &reason) {
  return makeError("cannot differentiate " + describe(value) + ": " + reason);
}

} // namespace anf::gradient
