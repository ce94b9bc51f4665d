// The part of a module that a picture shows.
#ifndef ANF_LIB_FORMATS_DOT_SELECTION_H
#define ANF_LIB_FORMATS_DOT_SELECTION_H

#include "anf/Formats/Dot/Writer.h"
#include "anf/IR/Layout.h"

namespace anf::dot {

/// The name of a node, parameter or weight, without the prefix that names its graph.
StringRef localName(const Value &value, UniqueNames &names);

class Selection {
public:
  static Expected<Selection> make(const Module &module, UniqueNames &names,
                                  const DotOptions &options);

  /// For a graph, whether it gets a cluster.
  bool shows(const Value *value) const;
  bool showsOutput(const Graph &graph) const {
    return shows(&graph) && (!Focus || Near.lookup(graph.output()));
  }
  bool isFocus(const Value *value) const { return value == Focus; }

private:
  void markNeighbours(unsigned radius);

  const Graph *OnlyGraph = nullptr;
  Value *Focus = nullptr;
  ValueMap<bool> Near;
};

} // namespace anf::dot

#endif // ANF_LIB_FORMATS_DOT_SELECTION_H
