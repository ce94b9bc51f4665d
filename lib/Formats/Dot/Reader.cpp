// A dump has a cluster for each graph, and a node `nodeADDRESS_K` for each CNode and for each use
// of anything else. Operands are edges into numbered ports, of which 0 is the callee.
#include "anf/Formats/Dot/Reader.h"

#include "Drawing.h"
#include "PrintedValues.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace anf {
namespace dot {
namespace {

using Node = Drawing::Node;

bool isComputed(const Node &node) { return StringRef(node.label).contains("bgcolor='cornsilk'"); }
bool isValue(const Node &node) {
  return StringRef(node.label).contains("bgcolor='lavender'") && node.cells.size() >= 2;
}
bool isPrimitive(const Node &node) {
  return isValue(node) && StringRef(node.cells[0]).contains("Primitive");
}
/// The only true identity, since the rest of a name counts uses.
StringRef addressOf(const Node &node) { return StringRef(node.name).rsplit('_').first; }

class DumpReader {
public:
  DumpReader(const Drawing &drawing, Module &module)
      : Dump(drawing), TheModule(module), Values(drawing.nodes.size()) {}
  Error run();

private:
  struct Application {
    const Node *node;
    Graph *graph;
    /// Null for the return node.
    CNode *result;
    /// Indices of the drawing's nodes.
    SmallVector<size_t, 4> operands;
  };

  void createGraphs();
  void name(Value &value, const Twine &wanted);
  void createParameters(const Node &list, Graph &graph, llvm::StringMap<Value *> &byName);
  Error readCluster(const Drawing::Cluster &cluster, Graph &graph);
  Error readApplication(size_t index, Graph &graph);
  Value *readValue(const Node &node, bool isCallee);
  Error connect(const Application &application);

  const Drawing &Dump;
  Module &TheModule;
  /// By index of the drawing's nodes: the CNodes, parameters and graphs.
  std::vector<Value *> Values;
  llvm::StringMap<Graph *> GraphsByUrl;
  llvm::StringMap<Value *> ConstantsByAddress;
  llvm::StringSet<> Names;
  std::vector<Application> Applications;
};

} // namespace

void DumpReader::name(Value &value, const Twine &wanted) {
  StringRef saved = TheModule.save(wanted);
  if (!saved.empty() && Names.insert(saved).second)
    value.setExactName(saved);
  else
    value.setName(saved);
}

void DumpReader::createGraphs() {
  // Recent releases call every cluster `_anonymous_`, and only its references by name.
  llvm::StringMap<StringRef> referredAs;
  for (const Node &node : Dump.nodes)
    if (!node.url.empty())
      referredAs.try_emplace(node.url, node.label);
  for (const Drawing::Cluster &cluster : Dump.clusters) {
    std::string url = "#" + cluster.name;
    StringRef label = StringRef(cluster.label).rsplit('[').first;
    StringRef reference = referredAs.lookup(url);
    reference.consume_back(("[" + label + "]").str());
    if (!reference.empty())
      label = reference;
    Graph *graph = GraphsByUrl[url] = TheModule.createGraph();
    // A weight's key starts after the first colon of its name.
    std::string wanted = graph->isMain() && label == "_anonymous_" ? "main" : label.str();
    std::replace(wanted.begin(), wanted.end(), ':', '_');
    name(*graph, wanted);
  }
}

/// A name that two parameters have maps to null.
void DumpReader::createParameters(const Node &list, Graph &graph,
                                  llvm::StringMap<Value *> &byName) {
  for (StringRef row : llvm::drop_begin(list.cells)) {
    // A weight's row adds its shape.
    auto [stem, dimensions] = row.rsplit('[');
    bool hasShape =
        dimensions.consume_back("]") && (dimensions.empty() || dimensions.back() == ',');
    std::optional<Shape> shape = hasShape ? parseDimensions(dimensions) : std::nullopt;
    StringRef own = shape ? stem : row;
    std::string qualified = (graph.name() + ":" + own).str();
    Value *value = nullptr;
    if (shape && graph.isMain() && Names.insert(qualified).second) {
      value = TheModule.createWeight(
          TheModule.save(qualified),
          {Tensor(DType::F32, *shape, {}, {}), Weight::Storage::Absent, TheModule.save(own)});
    } else {
      value = graph.addParameter();
      name(*value, qualified);
    }
    if (auto [entry, isNew] = byName.try_emplace(own, value); !isNew)
      entry->second = nullptr;
  }
}

Error DumpReader::readCluster(const Drawing::Cluster &cluster, Graph &graph) {
  auto list = llvm::find_if(cluster.members, [&](size_t index) {
    return startsWith(Dump.nodes[index].name, "parameters_") && !Dump.nodes[index].cells.empty();
  });
  if (list == cluster.members.end())
    return Dump.errorAt(cluster.name, "this cluster has no list of parameters, so the file is "
                                      "not one of MindSpore's dumps");
  llvm::StringMap<Value *> parameters;
  createParameters(Dump.nodes[*list], graph, parameters);

  // The dump lists users first.
  for (size_t index : llvm::reverse(cluster.members)) {
    const Node &node = Dump.nodes[index];
    if (isComputed(node)) {
      ANF_CHECK(readApplication(index, graph));
    } else if (node.shape == "octagon") {
      Values[index] = parameters.lookup(node.label);
      if (!Values[index])
        return Dump.errorAt(node.name, "graph " + quote(graph.name()) + " has " +
                                           (parameters.count(node.label) ? "more than one" : "no") +
                                           " parameter called " + quote(node.label) +
                                           ", and a dump tells parameters apart by name alone");
    } else if (!node.url.empty()) {
      Values[index] = GraphsByUrl.lookup(node.url);
      if (!Values[index])
        return Dump.errorAt(node.name, "the graph " + quote(node.label) + " is not in the dump");
    }
  }
  return Error::success();
}

Error DumpReader::readApplication(size_t index, Graph &graph) {
  const Node &node = Dump.nodes[index];
  // A cell for each port comes before the node's name.
  auto title = llvm::find_if(node.cells, [](StringRef cell) { return startsWith(cell, "CNode("); });
  if (title == node.cells.end() || title == node.cells.begin())
    return Dump.errorAt(node.name, "this is MindSpore's simplified drawing (ModelDigraph), which "
                                   "leaves out callees; read another of its .dot files");
  constexpr size_t missing = ~size_t(0);
  SmallVector<size_t, 4> operands(title - node.cells.begin(), missing);
  for (const Drawing::Edge &edge : node.incoming) {
    size_t port = 0;
    if (StringRef(edge.port).getAsInteger(10, port) || port >= operands.size())
      return Dump.errorAt(node.name + ":" + edge.port,
                          quote(node.name) + " has no port " + quote(edge.port));
    if (operands[port] != missing && operands[port] != edge.source)
      return Dump.errorAt(node.name + ":" + edge.port,
                          "two edges enter port " + Twine(port) + " of " + quote(node.name));
    operands[port] = edge.source;
  }
  if (auto gap = llvm::find(operands, missing); gap != operands.end())
    return Dump.errorAt(node.name, "no edge enters port " + Twine(gap - operands.begin()) + " of " +
                                       quote(node.name));

  const Node &callee = Dump.nodes[operands.front()];
  CNode *result = nullptr;
  if (!isPrimitive(callee) || StringRef(callee.cells[1]).lower() != "return") {
    // An operand may be in a cluster still to come.
    Values[index] = result = graph.createNode(nullptr, {});
    name(*result, graph.name() + ":" + StringRef(*title).drop_front(6).drop_back());
  }
  Applications.push_back({&node, &graph, result, std::move(operands)});
  return Error::success();
}

Value *DumpReader::readValue(const Node &node, bool isCallee) {
  std::string text = restoreText(node.cells[1]);
  if (isPrimitive(node)) {
    StringRef opName = text;
    opName.consume_front("PrimFunc_");
    if (opName.empty())
      return nullptr;
    // The third row is the instance's name.
    return TheModule.primitive(opName, parseAttributes(node.cells.size() > 3 ? node.cells[3] : ""));
  }
  std::optional<Literal> literal = parseConstant(node.cells[0], text);
  // A Python function is an operator of which nothing is known.
  if (isCallee && (!literal || literal->kind() == Literal::Kind::Symbol))
    return TheModule.primitive(node.cells[0] + "::" + text);
  if (literal)
    return TheModule.constant(*literal);
  // Values that print alike may differ, so each gets a number.
  Value *&constant = ConstantsByAddress[addressOf(node)];
  if (!constant)
    constant = TheModule.constant(Literal::pythonName(
        Literal::Kind::Symbol, text + " #" + std::to_string(ConstantsByAddress.size())));
  return constant;
}

Error DumpReader::connect(const Application &application) {
  SmallVector<Value *> operands;
  for (size_t index : llvm::drop_begin(application.operands, application.result ? 0 : 1)) {
    const Node &source = Dump.nodes[index];
    bool isCallee = application.result && operands.empty();
    operands.push_back(isValue(source) ? readValue(source, isCallee) : Values[index]);
    if (!operands.back())
      return Dump.errorAt(source.name, quote(source.name) + " is an operand of " +
                                           quote(application.node->name) +
                                           ", but is not drawn as a value of any graph");
  }
  if (application.result)
    application.result->setOperands(operands.front(), ArrayRef<Value *>(operands).drop_front());
  else if (operands.size() != 1 || application.graph->output())
    return Dump.errorAt(application.node->name, "a graph must return one value, once");
  else
    application.graph->setOutput(operands.front());
  return Error::success();
}

Error DumpReader::run() {
  if (Dump.clusters.empty())
    return Dump.errorAt("digraph", "there are no clusters, so the file is not one of MindSpore's "
                                   "dumps");
  // Releases that print `PrimFunc_` pass the options of operators as operands.
  if (!StringRef(Dump.text).contains("PrimFunc_"))
    TheModule.editInfo().mindIRVersion = 1;
  createGraphs();
  for (auto [cluster, graph] : llvm::zip(Dump.clusters, TheModule.graphs()))
    ANF_CHECK(readCluster(cluster, graph));
  for (const Application &application : Applications)
    ANF_CHECK(connect(application));
  for (auto [cluster, graph] : llvm::zip(Dump.clusters, TheModule.graphs())) {
    if (!graph.output())
      return Dump.errorAt(cluster.name, "graph " + quote(graph.name()) + " has no return node");
    if (CNode *cyclic = graph.sortNodes())
      return Dump.errorAt(Dump.nodes[llvm::find(Values, cyclic) - Values.begin()].name,
                          "node " + quote(cyclic->name()) + " depends on itself");
  }
  return Error::success();
}

} // namespace dot

Expected<std::unique_ptr<Module>> readDotDump(llvm::MemoryBufferRef text) {
  ANF_TRY(drawing, dot::Drawing::parse(text));
  auto module = std::make_unique<Module>();
  ANF_CHECK(dot::DumpReader(drawing, *module).run());
  return module;
}

} // namespace anf
