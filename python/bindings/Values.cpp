// The classes of values. They read; edits are in Editor.cpp.
#include "Handles.h"

#include "Ops/OptionForms.h"
#include "Support/Host.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Describe.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"

#include "llvm/ADT/SetVector.h"

namespace anf::python {

using namespace nb::literals;

using Mapping = nb::typed<nb::mapping, nb::str, Any>;

/// So that an assignment to it fails, rather than do nothing.
static Mapping frozen(const nb::dict &entries) {
  return nb::borrow<Mapping>(nb::module_::import_("types").attr("MappingProxyType")(entries));
}

static nb::dict dictOf(const std::vector<Attribute> &attributes) {
  nb::dict entries;
  for (const Attribute &attribute : attributes)
    entries[toPython(attribute.name)] = toPython(attribute.value);
  return entries;
}

static Mapping attributesOf(const ValueHandle &self) {
  Value &value = self.get();
  std::vector<Attribute> attributes;
  auto *node = dyn_cast<CNode>(&value);
  if (auto *graph = dyn_cast<Graph>(&value))
    llvm::append_range(attributes, graph->attributes());
  if (auto *primitive = node ? node->primitive() : dyn_cast<Primitive>(&value))
    llvm::append_range(attributes, primitive->attributes());
  if (node && node->notes())
    llvm::append_range(attributes, node->notes()->attributes);
  return frozen(dictOf(attributes));
}

static Mapping optionsOf(const ValueHandle &self) {
  auto *node = dyn_cast<CNode>(&self.get());
  const OpInfo *info = node ? findOp(*node) : nullptr;
  std::vector<Attribute> known;
  SmallVector<std::pair<StringRef, Value *>> computed;
  for (const OptionInfo &option : info ? ArrayRef(info->options) : ArrayRef<OptionInfo>()) {
    if (std::optional<Literal> value = readOption(*node, option.name))
      known.emplace_back(option.name, *value);
    else if (std::optional<unsigned> index = ops::operandOf(*info, option, countDataArgs(*node)))
      computed.emplace_back(option.name, node->arg(*index));
  }
  nb::dict entries = dictOf(known);
  for (auto [name, value] : computed)
    entries[toPython(name)] = wrap(self.version, value);
  return frozen(entries);
}

static TupleOf<ValueHandle> inputsOf(const ValueHandle &self) {
  auto *node = dyn_cast<CNode>(&self.get());
  if (!node)
    return nb::tuple();
  if (node->builtin() != Builtin::None)
    return wrapAll(self.version, node->args());
  const OpInfo *info = findOp(*node);
  return wrapAll(self.version,
                 node->args().take_front(
                     std::min(countDataArgs(*node), info ? info->numInputs : OpInfo::AnyNumber)));
}

static std::optional<nb::str> opOf(const ValueHandle &self) {
  auto *node = dyn_cast<CNode>(&self.get());
  if (!node || !node->primitive())
    return std::nullopt;
  if (node->builtin() != Builtin::None)
    return toPython(builtinName(node->builtin()));
  const OpInfo *info = findOp(*node);
  return toPython(info ? StringRef(info->name) : node->opName());
}

static TupleOf<Handle<CNode>> usersOf(const ValueHandle &self) {
  llvm::SmallSetVector<CNode *, 4> users;
  for (Use &use : self.get().uses())
    if (use.user())
      users.insert(use.user());
  SmallVector<CNode *> ordered = users.takeVector();
  llvm::sort(ordered, [](const CNode *a, const CNode *b) { return a->id() < b->id(); });
  return wrapAll(self.version, ordered);
}

static nb::str reprOf(const ValueHandle &self) {
  std::string text;
  try {
    Value &value = self.get();
    text = isa<Constant>(value) ? "constant " + toString(*literalOf(&value)) : describe(value);
    if (!isa<Graph, Primitive, Constant>(value) && value.type().isKnown())
      text += ": " + value.type().withoutRefKey().str();
  } catch (const Failure &failure) {
    text = failure.what();
  }
  return toPython("<" + text + ">");
}

static void bindValue(nb::module_ &module) {
  nb::class_<ValueHandle>(module, "Value",
                          "Anything that can be an operand. It keeps its model alive. Two objects "
                          "are equal if they\nstand for one value.")
      .def_prop_ro(
          "name", [](const ValueHandle &self) { return toPython(self.get().name()); },
          "The name in the file, or a hint for one. It may be empty.")
      .def_prop_ro(
          "type", [](const ValueHandle &self) { return self.get().type().withoutRefKey(); },
          "What the model records.")
      .def_prop_ro(
          "dtype", [](const ValueHandle &self) { return dtypeOf(self.get().type()); },
          "Short for `type.dtype`.")
      .def_prop_ro(
          "shape", [](const ValueHandle &self) { return shapeOf(self.get().type()); },
          "Short for `type.shape`.")
      .def_prop_ro(
          "op", opOf,
          "The operator's usual name, such as 'Add'. None for a call, and for all but a node.")
      .def_prop_ro("inputs", inputsOf,
                   "A node's arguments, without an operator's options or a trailing token. Empty "
                   "for other values.")
      .def_prop_ro("options", optionsOf,
                   "An operator's options, whether the file has them as operands or as attributes. "
                   "One that is\ncomputed at run time is a Value.")
      .def_prop_ro("attributes", attributesOf,
                   "Those of an operator or a graph, as the file has them.")
      .def_prop_ro("users", usersOf, "The nodes that have this as an operand, oldest first.")
      .def_prop_ro(
          "is_output",
          [](const ValueHandle &self) {
            return llvm::any_of(self.get().uses(), [](const Use &use) { return !use.user(); });
          },
          "Whether a graph returns it.")
      .def_prop_ro(
          "use_count", [](const ValueHandle &self) { return self.get().countUses(); },
          "How often it is an operand or an output.")
      .def_prop_ro(
          "graph",
          [](const ValueHandle &self) -> std::optional<Handle<Graph>> {
            Graph *graph = self.get().graph();
            return graph ? std::optional(Handle<Graph>{{self.version, graph}}) : std::nullopt;
          },
          "The graph of a node, a parameter or a weight; else None.")
      .def_prop_ro(
          "erased",
          [](const ValueHandle &self) {
            return self.version->isAbandoned() || (self.version->read(), self.value->isErased());
          },
          "Whether it is gone from the model. Any other use of it then raises StaleError.")
      .def("__repr__", reprOf)
      .def(
          "__eq__",
          [](const ValueHandle &self, nb::handle other) {
            return nb::isinstance<ValueHandle>(other) &&
                   self.value == nb::cast<const ValueHandle &>(other).value;
          },
          "other"_a.none())
      .def("__hash__", [](const ValueHandle &self) { return self.value->id(); });
}

static Any weightData(const Handle<Weight> &self) {
  Tensor data = take(self.get().data());
  check(checkFilesOf(data.bytes()));
  return nb::borrow<Any>(toPython(data));
}

static void setWeightData(const Handle<Weight> &self, nb::handle array) {
  Tensor data = toTensor(array);
  self.version->write();
  Weight &weight = self.get();
  Type type = weight.type().withoutRefKey();
  bool converts = isFloat(data.dtype()) ? isFloat(type.dtype())
                                        : isNumeric(data.dtype()) && isNumeric(type.dtype());
  if (!type.isTensor() || data.shape() != type.shape() ||
      (data.dtype() != type.dtype() && !converts))
    throw Failure(Failure::Value, describe(weight) + " holds " + type.str() + ", not " +
                                      Literal::tensor(data).type().str() +
                                      "; for that, add a weight and replace the uses of this one");
  if (weight.module().info().littleEndian == false)
    throw Failure(Failure::Error, "the model is big-endian");
  weight.setData(convertTensor(data, type.dtype()));
}

static nb::str textOf(const Handle<Graph> &self) {
  Graph &graph = self.get();
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto isThis = [&](const Graph &other) { return &other == &graph; };
  printText(self.version->readWhole(), stream, {.brief = true, .onlyGraphs = isThis});
  return toPython(text);
}

template <typename T> static auto bindKind(nb::module_ &module, const char *name, const char *doc) {
  return nb::class_<Handle<T>, ValueHandle>(module, name, nb::is_final(), doc);
}

void bindValues(nb::module_ &module) {
  bindValue(module);
  bindKind<CNode>(module, "Node", "The application of an operator or a function to arguments.")
      .def_prop_ro(
          "callee",
          [](const Handle<CNode> &self) -> Wrapped<> {
            return wrap(self.version, self.get().callee());
          },
          "A Primitive, a Graph, or a value that computes a function.")
      .def_prop_ro(
          "args",
          [](const Handle<CNode> &self) -> TupleOf<ValueHandle> {
            return wrapAll(self.version, self.get().args());
          },
          "Every argument, options and tokens too.")
      .def_prop_ro(
          "scope",
          [](const Handle<CNode> &self) { return toPython(self.get().scope().value_or("")); },
          "The path of cells that it came from, such as 'Default/dense-Dense/MatMul-op3'.");
  bindKind<Parameter>(module, "Parameter", "An input of a graph.")
      .def_prop_ro(
          "index", [](const Handle<Parameter> &self) { return self.get().index(); },
          "Its position among the graph's parameters.");
  bindKind<Weight>(module, "Weight", "A tensor that is stored with the model, which may write it.")
      .def_prop_ro(
          "key", [](const Handle<Weight> &self) { return toPython(self.get().key()); },
          "Its name in checkpoints.")
      .def_prop_rw("data", weightData, setWeightData,
                   "A read-only NumPy view of the mapped file. Assign an array of the same shape "
                   "to replace it.");
  bindKind<Constant>(module, "Constant", "A literal, which any graph may use.")
      .def_prop_ro(
          "value",
          [](const Handle<Constant> &self) {
            return nb::borrow<Any>(toPython(Literal(self.get().literal())));
          },
          "As a Python value. A tensor is a read-only NumPy array.");
  bindKind<Primitive>(module, "Primitive",
                      "An operator with its attributes, as the callee of a node.");
  bindKind<Graph>(module, "Graph", "A function: parameters, nodes and one output.")
      .def_prop_ro(
          "parameters",
          [](const Handle<Graph> &self) -> TupleOf<Handle<Parameter>> {
            return wrapAll(self.version, self.get().parameters());
          },
          "In order, tokens too.")
      .def_prop_ro(
          "nodes",
          [](const Handle<Graph> &self) -> TupleOf<Handle<CNode>> {
            return wrapAll(self.version, llvm::make_pointer_range(self.get().nodes()));
          },
          "The nodes that it has now, each after its operands.")
      .def_prop_ro(
          "output",
          [](const Handle<Graph> &self) -> Wrapped<> {
            return wrap(self.version, self.get().output());
          },
          "What it returns.")
      .def("__str__", textOf)
      .def("_repr_svg_", [](nb::handle self) {
        return nb::str(nb::module_::import_("anf._picture").attr("draw")(nb::make_tuple(self)));
      });
}

} // namespace anf::python
