// Draws a model for Graphviz (docs/pictures.md).
#ifndef ANF_FORMATS_DOT_WRITER_H
#define ANF_FORMATS_DOT_WRITER_H

#include "anf/IR/Module.h"

namespace anf {

/// What to draw; by default, everything. Names are those of the text form, and the `@` or `%` may
/// be left out.
struct DotOptions {
  /// Draws only this graph.
  std::string graph;
  /// Draws only what lies within `radius` edges of this node, parameter or weight. It is looked
  /// for in `graph`, if that is given, and its neighbours may then be in any graph.
  std::string node;
  unsigned radius = 2;
};

/// Fails, having written nothing, if a name is unknown or ambiguous.
Error writeDot(const Module &module, raw_ostream &stream, const DotOptions &options = {});

} // namespace anf

#endif // ANF_FORMATS_DOT_WRITER_H
