// A whole model, and the owner of everything in it.
#ifndef ANF_IR_MODULE_H
#define ANF_IR_MODULE_H

#include "anf/IR/EditWatch.h"
#include "anf/IR/Graph.h"

namespace anf {

/// The newest `mind_ir_version` that we know.
inline constexpr int64_t NewestMindIRVersion = 3;

/// The header of a model. The defaults are those of a current export.
struct ModelInfo {
  std::optional<std::string> irVersion = "0.1.1";
  std::optional<std::string> producerName = "anf-opt";
  std::optional<std::string> producerVersion;
  std::optional<std::string> domain;
  std::optional<std::string> modelVersion = "2.10.0";
  std::optional<std::string> docString;
  std::optional<bool> littleEndian = true;
  /// Decides the operands of many operators, so it must not change unless they do.
  std::optional<int64_t> mindIRVersion = NewestMindIRVersion;
  /// Fields of the file that the IR does not model, still encoded.
  std::string extra;

  /// A header with every field absent.
  static ModelInfo empty();
  /// The dialect of MindSpore 1.1 to 1.6: no table of primitives, and older value encodings.
  bool isLegacy() const { return irVersion == "0.1.0"; }
  /// Whether options such as MatMul's `transpose_a` are operands rather than attributes.
  bool hasOperandOptions() const { return mindIRVersion.value_or(0) >= 2; }
};

class Module {
public:
  using GraphList = llvm::simple_ilist<Graph>;

  Module();
  ~Module();
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;

  const ModelInfo &info() const { return Info; }
  /// Counts as an edit, so make it at once and do not keep the reference.
  ModelInfo &editInfo() {
    ++Revision;
    return Info;
  }

  /// The first graph, whose parameters and output are the model's.
  Graph &main() const { return Graphs.front(); }
  /// To erase while walking, use `llvm::make_early_inc_range`.
  llvm::iterator_range<GraphList::iterator> graphs() const {
    return {Graphs.begin(), Graphs.end()};
  }
  size_t numGraphs() const { return NumGraphs; }
  /// The number of CNodes in all graphs.
  size_t numNodes() const { return NumNodes; }
  /// Appends an empty graph, which needs an output before the module is valid.
  Graph *createGraph(StringRef nameHint = {});
  /// Takes time linear in the number of graphs.
  Graph *findGraph(StringRef name) const;

  ArrayRef<Weight *> weights() const { return Weights; }
  /// Appends a weight, and changes `key` if another weight has it.
  Weight *addWeight(StringRef key, Tensor data);
  /// For readers. The name must be unique, and outlive the module.
  Weight *createWeight(StringRef exactName, Weight::Definition definition);
  /// Erases the weights that have no uses and that `shouldErase` accepts; returns their number.
  size_t eraseUnusedWeights(function_ref<bool(Weight &)> shouldErase);

  ArrayRef<Constant *> constants() const { return Constants; }
  /// A constant with this value, shared with earlier calls. It is no tensor that was read, since a
  /// model may write those in place.
  Constant *constant(const Literal &literal);
  /// A constant of its own.
  Constant *createConstant(const LiteralRecord &content);
  size_t eraseUnusedConstants();

  ArrayRef<Primitive *> primitives() const { return Primitives; }
  /// A primitive with this name and these attributes, in the module's dialect. An existing one
  /// is used if there is one.
  Primitive *primitive(StringRef opName, ArrayRef<Attribute> attributes = {});
  Primitive *primitive(Builtin builtin);
  /// A primitive of its own. The text in `definition` must outlive the module.
  Primitive *createPrimitive(const Primitive::Definition &definition);
  size_t eraseUnusedPrimitives();

  /// Null for the Unknown type.
  const TypeRecord *record(const Type &type);
  const LiteralRecord *record(const Literal &literal);
  AttributeList attributes(ArrayRef<Attribute> attributes);

  /// For readers: records that `decoder` fills in when they are first asked for. The decoder
  /// and the bytes must outlive the module.
  void setDecoder(const Decoder &decoder);
  const TypeRecord *encodedType(Encoded encoded, bool holdsFunction);
  const LiteralRecord *encodedLiteral(Encoded encoded);
  AttributeList encodedAttributes(Encoded encoded);

  /// Copies that last as long as the module.
  StringRef save(const Twine &text);
  const NodeNotes *save(const NodeNotes &notes);
  const GraphNotes *save(const GraphNotes &notes);
  /// Holds on to something that values point into, such as a mapped file.
  void keepAlive(std::shared_ptr<const void> storage);

  /// One more than the largest `Value::id`, and than the largest `Graph::graphId`.
  uint32_t idLimit() const { return NextId; }
  uint32_t graphIdLimit() const { return NextGraphId; }

  /// Grows with every edit, so two equal readings mean that nothing changed between them.
  uint64_t revision() const { return Revision; }
  /// For readers: the module now says exactly what its file said.
  void markAsRead();
  bool isAsRead() const { return RevisionAsRead == Revision; }

private:
  friend class CNode;
  friend class Constant;
  friend class EditWatch;
  friend class Graph;
  friend class PassManager;
  friend class Use;
  friend class Value;
  friend class Weight;
  struct Tables;
  void *allocate(size_t size);
  void noteUse(Use &use, bool hasOnlyMoved = false) {
    if (!Watches.empty())
      report(use, hasOnlyMoved);
  }
  void report(Use &use, bool hasOnlyMoved);
  void noteRelease(const Use &use) {
    if (!Watches.empty() && use.get())
      reportRelease(*use.get());
  }
  void reportRelease(Value &value);
  void noteSignature(Graph &graph);
  /// While it is on, a second thread makes room for new values.
  void prepareAhead(bool isOn);
  template <typename T>
  size_t eraseUnused(std::vector<T *> &values, function_ref<bool(T &)> shouldErase);

  ModelInfo Info;
  mutable GraphList Graphs;
  std::vector<Weight *> Weights;
  std::vector<Constant *> Constants;
  std::vector<Primitive *> Primitives;
  std::vector<std::shared_ptr<EditWatch::Edits>> Watches;
  size_t NumGraphs = 0;
  size_t NumNodes = 0;
  uint32_t NextId = 0;
  uint32_t NextGraphId = 0;
  uint64_t Revision = 1;
  uint64_t RevisionAsRead = 0;
  std::unique_ptr<Tables> Impl;
};

inline void Use::set(Value *value) {
  Holder->checkNotErased();
  if (value)
    value->checkNotErased();
  Module &module = Holder->module();
  ++module.Revision;
  module.noteRelease(*this);
  unlink();
  link(value);
  module.noteUse(*this);
}

} // namespace anf

#endif // ANF_IR_MODULE_H
