#include "Drawing.h"

#include "PrintedValues.h"
#include "anf/Formats/Dot/Reader.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <cgraph.h>
#include <mutex>

namespace anf {

/// UTF-8 with Unix line ends and no byte-order mark; empty if the text is broken UTF-16.
static std::string decodeDotText(StringRef bytes) {
  std::string converted;
  if (ArrayRef<char> raw(bytes.data(), bytes.size()); llvm::hasUTF16ByteOrderMark(raw)) {
    llvm::convertUTF16ToUTF8String(raw, converted);
    bytes = converted;
  }
  bytes.consume_front("\xEF\xBB\xBF");
  return dot::replaceAll(dot::replaceAll(bytes, "\r\n", "\n"), "\r", "\n");
}

/// Text copied from a web page may have other lines first.
static size_t findDigraph(StringRef text) {
  auto isBinary = [](unsigned char c) { return c < ' ' && !llvm::isSpace(static_cast<char>(c)); };
  for (StringRef rest = text.take_until(isBinary); !rest.empty(); rest = rest.split('\n').second) {
    rest = rest.ltrim();
    if (startsWith(rest, "digraph") && rest.size() > 7 &&
        (llvm::isSpace(rest[7]) || rest[7] == '{'))
      return rest.data() - text.data();
  }
  return StringRef::npos;
}

bool looksLikeDot(StringRef contents) {
  constexpr size_t window = 1 << 16;
  // UTF-16 cannot be cut just anywhere.
  bool isWide = llvm::hasUTF16ByteOrderMark({contents.data(), contents.size()});
  return findDigraph(decodeDotText(isWide ? contents : contents.take_front(window))) !=
         StringRef::npos;
}

namespace dot {

// MindSpore does not escape the values that it draws, and Graphviz pairs the angle brackets of a
// label. These bytes stand in for the brackets that belong to no tag.
static constexpr char StrayLess = '\x01';
static constexpr char StrayGreater = '\x02';

static void hideStrayBrackets(std::string &text) {
  constexpr StringRef opening = "bgcolor='lavender'>";
  for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    size_t end = text.find("</table>", at);
    if (end == std::string::npos)
      return;
    for (at += opening.size(); at < end; ++at) {
      StringRef rest = StringRef(text).slice(at, end);
      auto opens = [&](StringRef tag) { return startsWith(rest, tag); };
      if (rest.front() == '<' &&
          llvm::any_of(ArrayRef<StringRef>{"<tr>", "</tr>", "<td>", "<td ", "</td>", "<br/>"},
                       opens))
        at += std::min(rest.find('>'), rest.size() - 1);
      else if (rest.front() == '<' || rest.front() == '>')
        text[at] = rest.front() == '<' ? StrayLess : StrayGreater;
    }
  }
}

static std::vector<std::string> cellsOf(StringRef label) {
  std::vector<std::string> cells;
  while (label.contains("<td")) {
    auto [content, rest] = label.split("<td").second.split('>').second.split("</td>");
    std::string &cell = cells.emplace_back(content);
    std::replace(cell.begin(), cell.end(), StrayLess, '<');
    std::replace(cell.begin(), cell.end(), StrayGreater, '>');
    label = rest;
  }
  return cells;
}

static StringRef attributeOf(void *object, const char *name) {
  const char *value = agget(object, const_cast<char *>(name));
  return value ? value : "";
}

static void copyDrawing(Agraph_t *graph, Drawing &drawing) {
  llvm::DenseMap<Agnode_t *, size_t> indices;
  for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
    indices[node] = drawing.nodes.size();
    StringRef label = attributeOf(node, "label");
    drawing.nodes.push_back({agnameof(node),
                             attributeOf(node, "shape").str(),
                             label.str(),
                             attributeOf(node, "URL").str(),
                             cellsOf(label),
                             {}});
  }
  for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node))
    for (Agedge_t *edge = agfstin(graph, node); edge; edge = agnxtin(graph, edge))
      if (attributeOf(edge, "lhead").empty())
        drawing.nodes[indices[node]].incoming.push_back(
            {indices[agtail(edge)], attributeOf(edge, "headport").str()});

  // Graphviz lists subgraphs by address.
  std::vector<Agraph_t *> subgraphs;
  for (Agraph_t *subgraph = agfstsubg(graph); subgraph; subgraph = agnxtsubg(subgraph))
    subgraphs.push_back(subgraph);
  llvm::sort(subgraphs, [](Agraph_t *left, Agraph_t *right) { return AGSEQ(left) < AGSEQ(right); });
  for (Agraph_t *subgraph : subgraphs) {
    Drawing::Cluster cluster{agnameof(subgraph), attributeOf(subgraph, "label").str(), {}};
    for (Agnode_t *node = agfstnode(subgraph); node; node = agnxtnode(subgraph, node))
      cluster.members.push_back(indices[node]);
    drawing.clusters.push_back(std::move(cluster));
  }
}

namespace {

/// One use of Graphviz's parser, whose state and error handler are global.
class Parser {
public:
  explicit Parser(StringRef text)
      : Unread(text), Opened(text.count('<')), Lock(mutex()), Handler(agseterrf(collect)) {
    messages().clear();
    Input.afread = read;
    Services.io = &Input;
    agreadline(1);
  }
  Parser(const Parser &) = delete;
  ~Parser() {
    // A text that ends inside a comment, a string or a label leaves the parser there.
    for (const std::string &closer :
         {std::string("*/"), std::string("\""), std::string(Opened, '>')}) {
      if (accepts("graph {}"))
        break;
      accepts(closer);
    }
    agseterrf(Handler);
  }

  using GraphPtr = std::unique_ptr<Agraph_t, int (*)(Agraph_t *)>;
  /// Null at the end of the text, or after an error. Either also empties the parser's buffer.
  GraphPtr next() { return {agread(&Unread, &Services), agclose}; }

  static std::string &messages() {
    static std::string text;
    return text;
  }

private:
  bool accepts(StringRef text) {
    Unread = text;
    bool found = false;
    while (next())
      found = true;
    return found;
  }
  static std::mutex &mutex() {
    static std::mutex instance;
    return instance;
  }
  static int collect(char *message) {
    messages() += message;
    return 0;
  }
  static int read(void *channel, char *buffer, int size) {
    auto &unread = *static_cast<StringRef *>(channel);
    StringRef chunk = unread.take_front(size);
    llvm::copy(chunk, buffer);
    unread = unread.drop_front(chunk.size());
    return static_cast<int>(chunk.size());
  }

  StringRef Unread;
  size_t Opened;
  std::lock_guard<std::mutex> Lock;
  agusererrf Handler;
  Agiodisc_t Input = AgIoDisc;
  Agdisc_t Services = AgDefaultDisc;
};

} // namespace

static Error errorOnLine(const Drawing &drawing, size_t linesIn, const Twine &message) {
  return makeError(drawing.fileName + ":" + Twine(drawing.firstLine + linesIn) + ": " + message);
}

Error Drawing::errorAt(StringRef mention, const Twine &message) const {
  size_t offset = text.find(mention);
  return errorOnLine(
      *this, offset == std::string::npos ? 0 : StringRef(text).take_front(offset).count('\n'),
      message);
}

/// Graphviz says `Error: syntax error in line 3 near 'x'`.
static Error syntaxError(const Drawing &drawing, StringRef report) {
  StringRef detail = report.split("syntax error in line ").second.split('\n').first;
  size_t line = 0;
  if (detail.consumeInteger(10, line) || line == 0)
    return errorOnLine(drawing, 0, "Graphviz cannot read this: " + quote(report.trim()));
  std::string cause = startsWith(detail, " near") ? escape(detail.take_front(100))
                                                  : "; the file may have been cut short";
  size_t lastLine = StringRef(drawing.text).rtrim().count('\n');
  return errorOnLine(drawing, std::min(line - 1, lastLine), "DOT syntax error" + cause);
}

Expected<Drawing> Drawing::parse(llvm::MemoryBufferRef file) {
  Drawing drawing;
  drawing.fileName = file.getBufferIdentifier().str();
  std::string whole = decodeDotText(file.getBuffer());
  size_t start = findDigraph(whole);
  if (start == StringRef::npos)
    return errorOnLine(drawing, 0, "there is no 'digraph'");
  drawing.firstLine += StringRef(whole).take_front(start).count('\n');
  drawing.text = whole.substr(start);
  if (drawing.text.find('\0') != std::string::npos)
    return drawing.errorAt({"\0", 1}, "there is a NUL byte, so the file is damaged");
  hideStrayBrackets(drawing.text);

  Parser parser(drawing.text);
  Parser::GraphPtr graph = parser.next();
  if (!graph)
    return syntaxError(drawing, Parser::messages());
  // Other text may follow, but another drawing would be dropped unseen.
  size_t others = 0;
  while (parser.next())
    ++others;
  if (others != 0)
    return errorOnLine(drawing, 0, "the file holds several drawings; keep one");
  copyDrawing(graph.get(), drawing);
  return drawing;
}

} // namespace dot
} // namespace anf
