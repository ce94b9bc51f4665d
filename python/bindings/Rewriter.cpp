// The signatures and docstrings of `anf.Rewriter`.
#include "Editor.h"

#include "anf/Rewrite/DeadCode.h"
#include "anf/Transforms/Lowering.h"

#include <nanobind/stl/string.h>

namespace anf::python {

using namespace nb::literals;

static Editor::Operands toOperands(nb::handle items) {
  Editor::Operands operands;
  for (nb::handle item : nb::tuple(items))
    operands.emplace_back(item);
  return operands;
}

static Editor::Options toOptions(const nb::kwargs &given) {
  Editor::Options options;
  for (auto [name, value] : given)
    options.emplace_back(toText(name), Editor::Operand(value));
  return options;
}

static void bindBuilding(nb::class_<Editor> &rewriter) {
  rewriter
      .def(
          "op",
          [](Editor &self, const nb::str &name, const nb::args &inputs,
             const std::optional<Type> &type, const nb::kwargs &options) -> Wrapped<CNode> {
            return wrap(self.version(),
                        self.op(toText(name), toOperands(inputs), toOptions(options), type));
          },
          "op_name"_a, "inputs"_a, "type"_a = nb::none(), "options"_a,
          nb::sig("def op(self, op_name: str, *inputs: object, type: Type | None = None, "
                  "**options: object) -> Node"),
          "Builds a node, such as `op('MatMul', a, b, transpose_b=True)`, and infers its type.\n\n"
          "An input that is no Value becomes a constant. In arithmetic, a number becomes a tensor\n"
          "like the one beside it. 'MakeTuple', 'TupleGetItem', 'Partial', 'Switch' and the other\n"
          "structural operators are built this way too.")
      .def(
          "call",
          [](Editor &self, const ValueHandle &callee, const nb::args &args,
             const std::optional<Type> &type) -> Wrapped<CNode> {
            return wrap(self.version(), self.call(callee, toOperands(args), type));
          },
          "callee"_a, "args"_a, "type"_a = nb::none(),
          nb::sig("def call(self, callee: Value, *args: object, type: Type | None = None) -> Node"),
          "Builds a call of a graph or of a computed function.")
      .def(
          "constant",
          [](Editor &self, nb::handle value) -> Wrapped<Constant> {
            return wrap(self.version(), self.constant(toLiteral(value)));
          },
          "value"_a.none(),
          "A number, a string, None, an array, a dtype, or a tuple, list or dict of those.")
      .def(
          "add_weight",
          [](Editor &self, const nb::str &key, nb::handle data) -> Wrapped<Weight> {
            return wrap(self.version(), self.addWeight(toText(key), toTensor(data)));
          },
          "key"_a, "data"_a,
          "Adds a weight with a copy of the array. A key that is taken gets a suffix.")
      .def(
          "add_graph",
          [](Editor &self, const nb::str &name) -> Wrapped<Graph> {
            return wrap(self.version(), self.addGraph(toText(name)));
          },
          "name"_a, "Adds a graph, which returns None until `set_output`.")
      .def(
          "add_parameter",
          [](Editor &self, const Handle<Graph> &graph, const std::optional<Type> &type,
             const nb::str &name) -> Wrapped<Parameter> {
            return wrap(self.version(),
                        self.addParameter(graph, type.value_or(Type()), toText(name)));
          },
          "graph"_a, "type"_a = nb::none(), "name"_a = "",
          "Appends a parameter. The graph's calls must fit it again by the end of the edit.")
      .def_prop_rw(
          "graph", [](Editor &self) { return self.chosenGraph(); },
          [](Editor &self, const std::optional<Handle<Graph>> &graph) { self.chooseGraph(graph); },
          nb::for_setter(nb::arg("graph").none()),
          "Where new nodes go. While it is None, that is the graph of a pattern's node, or else "
          "of\n"
          "their first operand that is a node or a parameter, or else the main graph.");
}

static void bindEditing(nb::class_<Editor> &rewriter) {
  using Node = const Handle<CNode> &;
  using Operand = Editor::Operand;
  rewriter
      .def(
          "replace",
          [](Editor &self, Node node, nb::handle value) { self.replace(node, Operand(value)); },
          "node"_a, "value"_a.none(),
          "Gives the node's users `value`, and erases it with whatever only it needed. The "
          "effects\nthat its operands reach are kept.")
      .def(
          "replace_uses",
          [](Editor &self, const ValueHandle &old, nb::handle value) {
            self.replaceUses(old, Operand(value));
          },
          "old"_a, "new"_a.none(),
          "Points the uses of `old` at `new`, but for those that `new` itself needs. So it can put "
          "a\nnode after another. It erases nothing, and has no regard to effects.")
      .def(
          "retarget",
          [](Editor &self, Node node, const ValueHandle &callee,
             const nb::typed<nb::iterable, nb::object> &args) {
            self.retarget(node, callee, toOperands(args));
          },
          "node"_a, "callee"_a, "args"_a,
          "Changes all operands. The node keeps its name, type and scope, and stays after the "
          "effects\nthat its old operands reached.")
      .def(
          "set_arg",
          [](Editor &self, Node node, int64_t index, nb::handle value) {
            self.setArg(node, index, Operand(value));
          },
          "node"_a, "index"_a, "value"_a.none(),
          "Changes one argument. It erases nothing, and has no regard to effects.")
      .def(
          "set_options",
          [](Editor &self, Node node, const nb::kwargs &options) {
            self.setOptions(node, toOptions(options));
          },
          nb::sig("def set_options(self, node: Node, /, **options: object) -> None"),
          "Changes options or attributes, for this node alone.")
      .def(
          "set_output",
          [](Editor &self, const Handle<Graph> &graph, nb::handle value) {
            self.setOutput(graph, Operand(value));
          },
          "graph"_a, "value"_a.none(), "Changes what a graph returns.")
      .def("set_type", &Editor::setType, "value"_a, "type"_a,
           "Changes the recorded type of a node or a parameter.")
      .def(
          "rename",
          [](Editor &self, const ValueHandle &value, const nb::str &name) {
            self.rename(value, toText(name));
          },
          "value"_a, "name"_a, "Suggests a name. In a file it gets a suffix that makes it unique.")
      .def("erase", &Editor::erase, "value"_a,
           "Removes a node, a graph, a parameter or a weight that has no uses.")
      .def(
          "decline",
          [](Editor &self, const ValueHandle &where, const nb::str &reason) {
            self.decline(where, toText(reason));
          },
          "where"_a, "reason"_a, "Says, for the remarks, why something was left alone.")
      .def(
          "group",
          [](nb::handle self, nb::handle where) {
            return nb::module_::import_("anf._passes").attr("grouped")(self, where);
          },
          "where"_a,
          nb::sig("def group(self, where: Value) -> contextlib.AbstractContextManager[None]"),
          "The edits of a `with` block count as one rewrite, so bisection cannot stop among them.")
      .def("_begin_group", &Editor::beginGroup)
      .def("_end_group", &Editor::endGroup);
}

static void bindTransforms(nb::class_<Editor> &rewriter) {
  rewriter
      .def("inline", &Editor::inlineCall, "call"_a,
           "Puts a graph's body in the place of a direct call. If it must not, the remarks say "
           "why,\nand the result is False.")
      .def(
          "clone",
          [](Editor &self, const Handle<Graph> &graph) -> Wrapped<Graph> {
            return wrap(self.version(), self.clone(graph));
          },
          "graph"_a, "A copy of the graph, and of those nested in it.")
      .def(
          "flatten_tuples", [](Editor &self) { self.lowerAll(flattenTuples); },
          "ConvertInputCNode: gives graphs a parameter for each leaf of a tuple.")
      .def(
          "remove_dead_code", [](Editor &self) { self.lowerAll(removeDeadCode); },
          "Erases all that the model's output does not reach.");
  auto addLowering = [&](const char *name, Outcome (*ofNode)(CNode &, Rewriter &),
                         void (*ofAll)(Rewriter &), const char *doc) {
    rewriter.def(
        name,
        [=](Editor &self, const std::optional<Handle<CNode>> &node) {
          return node ? self.lowerNode(*node, ofNode) : self.lowerAll(ofAll);
        },
        "node"_a = nb::none(),
        (std::string(doc) +
         "\n\nWithout a node it does the whole model. Returns whether anything changed.")
            .c_str());
  };
  addLowering("create_partial_cnode", createPartialCNode, createPartialCNodes,
              "CreatePartialCnode: `@g(a)` becomes `Partial(@g, a)()`.");
  addLowering("insert_call_node", insertCallNode, insertCallNodes,
              "InsertCallNode: `@g(a)` becomes `call(Partial(@g, a))`.");
  addLowering("lower_switch_call", lowerSwitchCall, lowerSwitchCalls,
              "CreateSwitchOrPartialNode: the arguments of a called choice move into its arms.");
  addLowering("raise_call", raiseCall, raiseCalls, "`call(f, a)` becomes `f(a)`.");
}

void bindRewriter(nb::module_ &module) {
  nb::class_<Editor> rewriter(module, "Rewriter", nb::is_final(),
                              "Builds and edits, inside a pass or `Model.edit`. Nodes may be built "
                              "in any order. An edit that\nwould make a cycle raises EditError.");
  bindBuilding(rewriter);
  bindEditing(rewriter);
  bindTransforms(rewriter);
}

} // namespace anf::python
