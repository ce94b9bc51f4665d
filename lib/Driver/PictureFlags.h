// The flags that choose what `--emit=dot` draws.
#ifndef ANF_LIB_DRIVER_PICTUREFLAGS_H
#define ANF_LIB_DRIVER_PICTUREFLAGS_H

#include "anf/Formats/Dot/Writer.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Support/OutputFile.h"
#include "anf/Support/Tool.h"

namespace anf {

struct PictureFlags {
  llvm::cl::opt<std::string> graph{"dot-graph", llvm::cl::value_desc("name"),
                                   llvm::cl::cat(toolOptions()),
                                   llvm::cl::desc("Draw only this graph")};
  llvm::cl::opt<std::string> node{"dot-node", llvm::cl::value_desc("name"),
                                  llvm::cl::cat(toolOptions()),
                                  llvm::cl::desc("Draw only what is near this node")};
  llvm::cl::opt<unsigned> radius{"dot-radius", llvm::cl::value_desc("edges"),
                                 llvm::cl::init(DotOptions().radius), llvm::cl::cat(toolOptions()),
                                 llvm::cl::desc("How near that is (default 2)")};

  /// `writeModel`, but for what these flags select.
  Error write(const Module &module, StringRef path, Format format) const {
    if (radius.getNumOccurrences() != 0 && node.empty())
      return makeError("--dot-radius needs --dot-node");
    if (!graph.empty() || !node.empty()) {
      if (format != Format::Dot)
        return makeError("--dot-graph and --dot-node need --emit=dot, or an output named *.dot");
      return writeFile(path, [&](raw_ostream &stream) {
        return writeDot(module, stream, {graph, node, radius});
      });
    }
    constexpr size_t mostLegibleNodes = 2000;
    if (format == Format::Dot && module.numNodes() > mostLegibleNodes)
      reportNote("Graphviz will be slow to lay out " + Twine(module.numNodes()) +
                 " nodes; --dot-graph and --dot-node draw a part");
    return writeModel(module, path, format);
  }
};

} // namespace anf

#endif // ANF_LIB_DRIVER_PICTUREFLAGS_H
