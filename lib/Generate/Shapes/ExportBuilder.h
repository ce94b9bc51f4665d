// Builds a module that looks like an export of MindSpore 2.x, so that it is as costly to read.
#ifndef ANF_GENERATE_SHAPES_EXPORTBUILDER_H
#define ANF_GENERATE_SHAPES_EXPORTBUILDER_H

#include "anf/IR/Builder.h"

#include "llvm/ADT/StringMap.h"

namespace anf::generate {

/// Gives each node an exact name, a scope and hints as it is made.
class ExportBuilder : public Builder {
public:
  /// Creates the main graph, and starts there.
  explicit ExportBuilder(Module &module);

  /// Appends a graph, and leaves the insertion point as it is.
  Graph &createGraph(StringRef stem, const Type &result);
  Parameter *addParameter(Graph &graph, StringRef name, const Type &type);
  Weight *addWeight(const Twine &key, Tensor data);
  /// An operator with a table entry of the kind that exports have. The attributes must be the same
  /// at each use of one name.
  CNode *compute(StringRef opName, ArrayRef<Value *> args, const Type &type,
                 ArrayRef<Attribute> attributes = {});
  /// The path of cells for the nodes that follow, such as `Default/dense-Dense`.
  void setCell(const Twine &path) { Cell = path.str(); }
  /// Sets the main graph's result, and names what has no name yet.
  void finish(Value *result);

private:
  void nodeCreated(CNode &node) override;

  struct Operator {
    Primitive *primitive = nullptr;
    size_t numUses = 0;
  };
  llvm::StringMap<Operator> Operators;
  std::string Cell = "Default";
  const NodeNotes *Hints;
  size_t Serial = 0;
};

/// Writes that many layers, forward and backward, and the optimiser's updates.
void buildTransformer(ExportBuilder &builder, size_t layers);
inline constexpr size_t NodesPerTransformerLayer = 80;

} // namespace anf::generate

#endif // ANF_GENERATE_SHAPES_EXPORTBUILDER_H
