// A DOT file as plain data. Graphviz's parser stays behind this header.
#ifndef ANF_LIB_FORMATS_DOT_DRAWING_H
#define ANF_LIB_FORMATS_DOT_DRAWING_H

#include "anf/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace anf::dot {

struct Drawing {
  struct Edge {
    /// An index into `nodes`.
    size_t source;
    std::string port;
  };
  struct Node {
    std::string name;
    std::string shape;
    std::string label;
    std::string url;
    /// The text of each cell of an HTML label, with `<br/>` left in.
    std::vector<std::string> cells;
    /// Without the edges that point at a cluster.
    std::vector<Edge> incoming;
  };
  struct Cluster {
    std::string name;
    std::string label;
    /// Indices into `nodes`, ascending.
    std::vector<size_t> members;
  };

  static Expected<Drawing> parse(llvm::MemoryBufferRef file);

  /// An error on the line where `mention` first occurs, or else where the drawing starts.
  Error errorAt(StringRef mention, const Twine &message) const;

  /// Both in the file's order.
  std::vector<Node> nodes;
  std::vector<Cluster> clusters;

  std::string fileName;
  /// From the word `digraph` on.
  std::string text;
  size_t firstLine = 1;
};

} // namespace anf::dot

#endif // ANF_LIB_FORMATS_DOT_DRAWING_H
