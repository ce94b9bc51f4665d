// Large models of known shapes, to measure passes on (docs/testing-tools.md).
#ifndef ANF_GENERATE_SHAPES_H
#define ANF_GENERATE_SHAPES_H

#include "anf/IR/Module.h"

namespace anf {

struct DumpShape {
  StringRef name;
  StringRef summary;
  /// The number of nodes in one repetition of its pattern.
  size_t nodesPerStep;
};

ArrayRef<DumpShape> dumpShapes();

/// A valid model with the names, types, scopes and hints of a MindSpore 2.x export. It repeats its
/// pattern `nodes / nodesPerStep` times, and at least once. Fails for an unknown name, and for a
/// size that no file could hold. With `floats`, a shape that computes on i32 does so on f32, and
/// so has a gradient.
Expected<std::unique_ptr<Module>> generateShape(StringRef name, size_t nodes, bool floats = false);

} // namespace anf

#endif // ANF_GENERATE_SHAPES_H
