// Turns a structured model into a network.
#include "Forms.h"
#include "Support/Host.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/DenseSet.h"

namespace anf::onnx {

std::string describeOrigin(const CNode &node) {
  std::string text = escape(node.opName());
  if (node.scope())
    text += " of layer " + quote(*node.scope());
  return node.name().empty() ? text : text + " (node " + quote(node.name()) + ")";
}

namespace {

class Translator {
public:
  Translator(Structured &model, Network &network) : Model(model), Wires(network) {}

  void run();

private:
  Bundle bundleOf(Value *value);
  Bundle bundleOf(const Literal &literal);
  Wire *wireOf(const Bundle &bundle, const Type &type);
  Wire *declare(const Type &type, Step *producer = nullptr);
  Bundle declareResult(const Type &type, Step &producer);
  Block &translateInner(Graph &graph, ArrayRef<Type> types, ArrayRef<Wire *> firstInputs = {});
  void translateGraph(Graph &graph, ArrayRef<Type> types);
  Bundle translate(CNode &node);
  void annotate(const Bundle &bundle, const Type &type, StringRef name);

  Structured &Model;
  Wiring Wires;
  llvm::DenseMap<const Value *, Bundle> Bundles;
};

} // namespace

Wire *Translator::declare(const Type &type, Step *producer) {
  Type tensor = type.isSequence() ? type.dynamicItem() : type;
  require(tensor.isScalar() || type.isTensor(), "ONNX has no type like " + type.str());
  Dims shape = type.isSequence() ? Dims(UnknownDim) : type.shape();
  return producer ? Wires.addOutput(*producer, tensor.dtype(), shape)
                  : Wires.wire(tensor.dtype(), shape);
}

Bundle Translator::declareResult(const Type &type, Step &producer) {
  if (!type.isSequence() || type.hasDynamicLength())
    return declare(type, &producer);
  Bundle bundle;
  for (const Type &element : type.elements())
    bundle.elements.push_back(declareResult(element, producer));
  return bundle;
}

Bundle Translator::bundleOf(const Literal &literal) {
  if (literal.asTensor())
    return Wires.constant(*literal.asTensor());
  if (literal.type().isScalar())
    return Wires.constant(take(toTensor(literal)));
  Bundle bundle;
  for (const Literal &element : literal.elements())
    bundle.elements.push_back(bundleOf(element));
  return bundle;
}

Bundle Translator::bundleOf(Value *value) {
  if (auto known = Bundles.find(value); known != Bundles.end())
    return known->second;
  Bundle bundle;
  if (auto *weight = dyn_cast<Weight>(value)) {
    const Tensor &data = weight->definition().data;
    bundle = Wires.wire(data.dtype(), data.shape());
    bundle.wire->data = data;
    bundle.wire->isWeight = true;
    bundle.wire->name = weight->key().str();
  } else {
    require(literalOf(value), "");
    bundle = bundleOf(*literalOf(value));
  }
  return Bundles[value] = bundle;
}

Wire *Translator::wireOf(const Bundle &bundle, const Type &type) {
  if (bundle.wire)
    return bundle.wire;
  SmallVector<Wire *> parts;
  for (const Bundle &element : bundle.elements)
    parts.push_back(Wires.unsqueeze(element.wire, 0));
  return Wires.cast(Wires.concat(parts), type.dynamicItem().dtype());
}

void Translator::annotate(const Bundle &bundle, const Type &type, StringRef name) {
  // A node may hand on a wire from outside, of which its type is true only where the node runs.
  if (Wire *wire = bundle.wire; wire && wire->producer && wire->producer->home == Wires.block()) {
    wire->shape =
        take(ops::mergeShapes(wire->shape, type.isSequence() ? Dims(UnknownDim) : type.shape()));
    if (wire->name.empty())
      wire->name = name.str();
  }
  for (auto [element, ofElement] : llvm::zip(bundle.elements, type.elements()))
    annotate(element, ofElement, name);
}

Block &Translator::translateInner(Graph &graph, ArrayRef<Type> types,
                                  ArrayRef<Wire *> firstInputs) {
  Block &block = Wires.network().blocks.emplace_back();
  block.parent = std::exchange(Wires.block(), &block);
  block.inputs = firstInputs.vec();
  translateGraph(graph, types);
  Wires.block() = block.parent;
  return block;
}

Bundle Translator::translate(CNode &node) {
  if (SequenceView::match(&node)) {
    Bundle bundle;
    for (Value *element : node.args())
      bundle.elements.push_back(bundleOf(element));
    return bundle;
  }
  if (auto item = GetItemView::match(&node)) {
    Bundle whole = bundleOf(item->sequence());
    if (whole.wire)
      return Wires.gather(whole.wire, Wires.reshape(bundleOf(item->index()).wire, Dims()), 0);
    std::optional<size_t> position = item->position(whole.elements.size());
    require(position.has_value(), "its index is out of range");
    return whole.elements[*position];
  }

  Type type = node.type();
  SmallVector<Wire *> inputs;
  SmallVector<Block *, 2> blocks;
  if (node.opName() == IfOp) {
    inputs.push_back(bundleOf(node.arg(0)).wire);
    for (Value *arm : node.args().drop_front())
      blocks.push_back(&translateInner(cast<Graph>(*arm), type.elements()));
  } else if (node.opName() == LoopOp) {
    inputs = {nullptr, Wires.cast(Wires.integer(1), DType::Bool)};
    for (auto [initial, ofSlot] : llvm::zip(node.args().drop_front(), type.elements()))
      inputs.push_back(wireOf(bundleOf(initial), ofSlot));
    std::vector<Type> types = type.elements().vec();
    types.insert(types.begin(), Type::tensor(DType::Bool, {}));
    blocks.push_back(&translateInner(cast<Graph>(*node.arg(0)), types,
                                     {Wires.wire(DType::I64, {}), Wires.wire(DType::Bool, {})}));
  } else {
    // Runtimes go wrong in many ways on tensors with no elements.
    if (type.hasStaticShape() && countElements(type.shape()) == 0 && node.opName() != RefusedOp)
      return Wires.constant(Tensor::fromBytes(type.dtype(), type.shape(), {}));
    const Form *form = forms().find(node.opName());
    require(form,
            node.opName() == RefusedOp ? "" : "ONNX has no such operator, and no rule lowers it");
    return (*form)(Site(node, Wires, [&](Value *value) { return bundleOf(value); }));
  }
  Wires.setScope({});
  Step &step = Wires.newStep(blocks.size() == 2 ? "If" : "Loop", inputs);
  step.blocks = blocks;
  return declareResult(type, step);
}

void Translator::translateGraph(Graph &graph, ArrayRef<Type> types) {
  Block &block = *Wires.block();
  auto attempt = [&](function_ref<std::string()> what, function_ref<void()> work) {
    try {
      work();
      return true;
    } catch (const Refusal &refusal) {
      assert((!refusal.reason.empty() || !Model.problems.empty()) && "refused for no reason");
      if (!refusal.reason.empty())
        Model.problems.push_back(what() + ": " + refusal.reason);
      return false;
    }
  };
  for (Parameter *parameter : graph.parameters()) {
    attempt([&] { return "the input " + quote(parameter->name()); },
            [&] {
              block.inputs.push_back(declare(parameter->type()));
              block.inputs.back()->name = parameter->name().str();
              Bundles[parameter] = block.inputs.back();
            });
  }
  for (CNode &node : graph.nodes()) {
    pollInterrupt();
    Wires.setScope(node.scope().value_or(""));
    bool isDone = attempt([&] { return describeOrigin(node); },
                          [&] {
                            Bundle bundle = translate(node);
                            annotate(bundle, node.type(), node.name());
                            Bundles[&node] = bundle;
                          });
    // Its users still get their own verdicts.
    if (!isDone)
      attempt([] { return ""; },
              [&] {
                require(node.type().isKnown(), "");
                Bundle standIn = declareResult(node.type(), Wires.newStep(RefusedOp, {}));
                Bundles[&node] = standIn;
              });
  }

  // Each output must be given by a step of the block's own, and by no other output's.
  Wires.setScope({});
  llvm::DenseSet<Wire *> fresh;
  for (Step *step : block.steps)
    fresh.insert(step->outputs.begin(), step->outputs.end());
  attempt([&] { return "an output"; },
          [&] {
            Bundle result = bundleOf(graph.output());
            for (auto [element, type] : llvm::zip(result.elements, types)) {
              Wire *wire = wireOf(element, type);
              block.outputs.push_back(
                  fresh.erase(wire)
                      ? wire
                      : Wires.addOutput(Wires.newStep("Identity", wire), wire->dtype, wire->shape));
            }
          });
}

void Translator::run() {
  Graph &main = Model.module->main();
  Type result = main.output()->type();
  translateGraph(main, result.elements());
  if (!Model.problems.empty())
    return;
  Block &block = Wires.network().main();
  for (auto [wire, name] : llvm::zip(block.outputs, Model.outputs))
    wire->name = name;
  for (Weight *weight : Model.state)
    block.inputs.push_back(bundleOf(weight).wire);
  for (Wire *wire : llvm::concat<Wire *>(block.inputs, block.outputs))
    if (!ops::hasRank(wire->shape))
      Wires.warn("the rank of " + quote(wire->name) +
                 " is not known, which onnx.checker objects to");
  llvm::append_range(Model.warnings, Wires.warnings());
}

Error write(Structured &model, StringRef path, const WriteOptions &options) {
  Network network{options.opset};
  Translator(model, network).run();
  if (!model.problems.empty())
    return Error::success();
  prune(network);
  return writeNetwork(network, path, options.weights);
}

} // namespace anf::onnx
