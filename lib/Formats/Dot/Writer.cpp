// Data flows downwards. A node is a table whose top row has a port for each operand. Constants,
// and operands that the picture leaves out, are written in their ports and have no edge.
// Each graph is placed below the first that names it.
#include "anf/Formats/Dot/Writer.h"

#include "PrintedValues.h"
#include "Selection.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Views.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace anf {
namespace dot {
namespace {

namespace colour {
constexpr StringRef Operator = "#ffffff";
constexpr StringRef Structure = "#eceff1";
constexpr StringRef Control = "#ffe0b2";
constexpr StringRef Closure = "#e1d5f5";
constexpr StringRef Parameter = "#d6e9fb";
constexpr StringRef Weight = "#fff6bf";
constexpr StringRef Graph = "#d5efd5";
constexpr StringRef GraphEdge = "#2e7d32";
constexpr StringRef Capture = "#ffd6d6";
constexpr StringRef CaptureEdge = "#c62828";
constexpr StringRef Port = "#fafafa";
constexpr StringRef Faint = "#607080";
} // namespace colour

/// Later operands share one port, since Graphviz takes minutes over a very wide table.
constexpr unsigned MostPorts = 24;

/// Printable text, as an HTML label must spell it. Long names differ at both ends, so their middle
/// goes.
std::string toHtml(StringRef text, size_t longest) {
  std::string shown = text.str();
  if (text.size() > longest) {
    auto startOfCharacter = [&](size_t at) {
      while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80)
        --at;
      return at;
    };
    shown = (text.take_front(startOfCharacter(longest / 2)) + "…" +
             text.drop_front(startOfCharacter(text.size() - longest / 2 + 1)))
                .str();
  }
  std::string html;
  llvm::raw_string_ostream stream(html);
  // Graphviz has escapes of its own, even here.
  llvm::printHTMLEscaped(replaceAll(shown, "\\", "\\\\"), stream);
  // Graphviz refuses an element with nothing in it.
  return stream.str().empty() ? " " : html;
}

std::string labelText(StringRef text, size_t longest = 40) { return toHtml(escape(text), longest); }

std::string faint(const Twine &html) {
  return ("<font point-size=\"9\" color=\"" + colour::Faint + "\">" + html + "</font>").str();
}

StringRef colourOf(const CNode &node) {
  switch (node.builtin()) {
  case Builtin::None:
    return node.primitive() ? colour::Operator : colour::Control;
  case Builtin::Switch:
  case Builtin::SwitchLayer:
  case Builtin::Call:
    return colour::Control;
  case Builtin::Partial:
    return colour::Closure;
  default:
    return colour::Structure;
  }
}

class PictureWriter {
public:
  PictureWriter(const Module &module, UniqueNames &names, const Selection &selection,
                raw_ostream &stream)
      : TheModule(module), Names(names), Shown(selection), Out(stream), Numbers(module) {}
  void run();

private:
  /// Numbered as they are met, so that equal models give equal pictures.
  unsigned numberOf(const Value *value) {
    unsigned &number = Numbers[value];
    return number != 0 ? number : number = ++NumNumbered;
  }
  std::string caption(const Value &value);
  std::string operandText(const Use &use);
  bool hasEdge(const Use &use) const;

  void writeCluster(Graph &graph);
  void writeInput(Value &input, StringRef role, StringRef fill);
  void writeNode(CNode &node);
  void writePort(const Use &use);
  void writeEdge(const Use &use);
  void writeReference(const Use &use, Graph &target);
  void writeEdges();

  const Module &TheModule;
  UniqueNames &Names;
  const Selection &Shown;
  raw_ostream &Out;
  ValueMap<unsigned> Numbers;
  unsigned NumNumbered = 0;
  /// A long constant may have many uses.
  llvm::DenseMap<const Literal *, std::string> LiteralTexts;
  /// The boxes in each cluster that no edge of the cluster enters.
  GraphMap<SmallVector<const Value *, 2>> Tops;
  /// The graphs that have their place, from the top down.
  llvm::SetVector<Graph *> Placed;
};

} // namespace

/// The name and type. A function's type would only repeat the edges.
std::string PictureWriter::caption(const Value &value) {
  Type type = value.type().withoutRefKey();
  std::string text = "%" + labelText(localName(value, Names), 24);
  return type.isKnown() && !type.isFunction() ? text + " : " + labelText(type.str()) : text;
}

bool PictureWriter::hasEdge(const Use &use) const {
  return use.get()->graph() && Shown.shows(use.get());
}

/// Empty where the port shows just its number.
std::string PictureWriter::operandText(const Use &use) {
  Value *value = use.get();
  if (const Literal *literal = literalOf(value)) {
    auto [entry, isNew] = LiteralTexts.try_emplace(literal);
    if (isNew)
      entry->second = toHtml(toString(*literal), 28);
    return entry->second;
  }
  if (auto *primitive = dyn_cast<Primitive>(value))
    return labelText(primitive->opName());
  if (isa<Graph>(value))
    return "@" + labelText(Names(value), 24);
  // A wide node's row of names would dwarf the picture.
  constexpr unsigned mostNamed = 8;
  bool isWide = use.user() && use.user()->numArgs() > mostNamed;
  return hasEdge(use) || isWide ? "" : "%" + labelText(localName(*value, Names), 24);
}

void PictureWriter::writeInput(Value &input, StringRef role, StringRef fill) {
  Tops[input.graph()].push_back(&input);
  Out << "    n" << numberOf(&input) << " [shape=box, style=\"rounded,filled\", fillcolor=\""
      << fill << "\", " << (Shown.isFocus(&input) ? "penwidth=3, " : "") << "label=<" << faint(role)
      << "<br/>" << caption(input) << ">]\n";
}

void PictureWriter::writePort(const Use &use) {
  std::string text = operandText(use);
  if (text.empty())
    text = faint(use.isCallee() ? "callee" : "#" + std::to_string(use.operandNumber() - 1));
  StringRef fill = isa<Graph>(use.get()) ? colour::Graph
                   : use.isCapture()     ? colour::Capture
                                         : colour::Port;
  Out << "<td port=\"p" << use.operandNumber() << "\" bgcolor=\"" << fill << "\">" << text
      << "</td>";
}

void PictureWriter::writeNode(CNode &node) {
  ArrayRef<Use> uses = node.operandUses();
  if (llvm::none_of(uses, [&](const Use &use) { return hasEdge(use) && !use.isCapture(); }))
    Tops[node.graph()].push_back(&node);
  ArrayRef<Use> ports = uses.take_front(MostPorts).drop_front(node.primitive() ? 1 : 0);
  Out << "    n" << numberOf(&node) << " [label=<<table border=\"" << (Shown.isFocus(&node) ? 3 : 0)
      << "\" cellborder=\"1\" cellspacing=\"0\" cellpadding=\"3\">";
  size_t columns = ports.size();
  if (!ports.empty()) {
    Out << "<tr>";
    for (const Use &use : ports)
      writePort(use);
    if (uses.size() > MostPorts) {
      Out << "<td port=\"p" << MostPorts << "\">" << faint(Twine(uses.size() - MostPorts) + " more")
          << "</td>";
      ++columns;
    }
    Out << "</tr>";
  }
  Out << "<tr><td port=\"out\" colspan=\"" << std::max<size_t>(columns, 1) << "\" bgcolor=\""
      << colourOf(node) << "\">"
      << (node.primitive() ? "<b>" + labelText(node.opName()) + "</b>" : "<i>call</i>") << "<br/>"
      << faint(caption(node)) << "</td></tr></table>>]\n";
}

void PictureWriter::writeCluster(Graph &graph) {
  Out << "  subgraph cluster_" << numberOf(&graph) << " {\n    label=<<b>@"
      << labelText(Names(&graph), 36) << "</b>>\n";
  if (graph.isMain())
    Out << "    penwidth=2\n";
  for (Parameter *parameter : graph.parameters())
    if (Shown.shows(parameter))
      writeInput(*parameter, "parameter " + std::to_string(parameter->index()), colour::Parameter);
  if (graph.isMain())
    for (Weight *weight : TheModule.weights())
      if (Shown.shows(weight))
        writeInput(*weight, "weight", colour::Weight);
  for (CNode &node : graph.nodes())
    if (Shown.shows(&node))
      writeNode(node);
  // The graph's own number stands for its output.
  if (Shown.showsOutput(graph))
    Out << "    n" << numberOf(&graph) << " [shape=box, style=\"rounded,filled\", fillcolor=\""
        << colour::Graph << "\", label=<"
        << StringRef("return " + operandText(graph.outputUse())).rtrim() << ">]\n";
  if (Tops[&graph].empty())
    Tops[&graph].push_back(&graph);
  Out << "  }\n";
}

void PictureWriter::writeEdge(const Use &use) {
  Value *value = use.get();
  Out << "  n" << numberOf(value) << (isa<CNode>(value) ? ":out" : "") << " -> n";
  if (use.user())
    Out << numberOf(use.user()) << ":p" << std::min(use.operandNumber(), MostPorts) << ":n";
  else
    Out << numberOf(&use.graph());
  if (use.isCapture())
    Out << " [penwidth=1.6, color=\"" << colour::CaptureEdge << "\"]";
  else if (isMonad(value))
    Out << " [style=dotted]";
  Out << "\n";
}

void PictureWriter::writeReference(const Use &use, Graph &target) {
  bool places = Placed.insert(&target);
  Out << "  n" << numberOf(use.user() ? use.user() : static_cast<Value *>(&use.graph()))
      << (use.user() ? ":out" : "") << " -> n" << numberOf(Tops[&target].front())
      << " [lhead=cluster_" << numberOf(&target) << ", style=dashed, color=\"" << colour::GraphEdge
      << (places ? "\"]\n" : "\", constraint=false]\n");
  if (places && Shown.showsOutput(use.graph()))
    for (const Value *top : Tops[&target])
      Out << "  n" << numberOf(&use.graph()) << " -> n" << numberOf(top) << " [style=invis]\n";
}

void PictureWriter::writeEdges() {
  auto writeUse = [&](Use &use) {
    if (use.user() ? !Shown.shows(use.user()) : !Shown.showsOutput(use.graph()))
      return;
    auto *target = dyn_cast<Graph>(use.get());
    if (target && target != &use.graph() && Shown.shows(target))
      writeReference(use, *target);
    else if (hasEdge(use))
      writeEdge(use);
  };
  size_t next = 0;
  for (Graph &root : TheModule.graphs())
    for (Placed.insert(&root); next < Placed.size(); ++next)
      Placed[next]->forEachUse(writeUse);
}

void PictureWriter::run() {
  Out << "digraph anf {\n"
         "  graph [compound=true, fontname=Helvetica, fontsize=12, labeljust=l, nodesep=0.25,\n"
         "         ranksep=0.45, style=\"rounded,filled\", color=\"#90a4ae\", "
         "fillcolor=\"#f8fafb\"]\n"
         "  node [shape=plain, fontname=Helvetica, fontsize=11, color=\"#78909c\", height=0.25,\n"
         "        margin=\"0.1,0.04\"]\n"
         "  edge [color=\"#455a64\", arrowsize=0.6]\n";
  for (Graph &graph : TheModule.graphs())
    if (Shown.shows(&graph))
      writeCluster(graph);
  // An edge inside a cluster would pull both of its ends into it.
  writeEdges();
  Out << "}\n";
}

} // namespace dot

Error writeDot(const Module &module, raw_ostream &stream, const DotOptions &options) {
  UniqueNames names(module);
  ANF_TRY(selection, dot::Selection::make(module, names, options));
  dot::PictureWriter(module, names, selection, stream).run();
  return Error::success();
}

} // namespace anf
