// Symbolic values. Both models build theirs in one table, where equal terms are one object.
#ifndef ANF_LIB_INTERPRETER_TERMS_H
#define ANF_LIB_INTERPRETER_TERMS_H

#include "anf/IR/Module.h"
#include "anf/Ops/Operator.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Allocator.h"

#include <deque>
#include <map>
#include <unordered_map>

namespace anf::eval {

enum Side : uint8_t { Before, After };

/// An operator with its attributes, whichever model and table entry they came from.
struct Operation {
  std::string name;
  std::map<std::string, Literal> attributes;
  const OpInfo *info = nullptr;
  uint32_t id = 0;
};

struct Term {
  enum class Kind : uint8_t {
    /// `literal`.
    Constant,
    /// A parameter of the main graph, the initial value of a weight, or an argument made up for
    /// a function. `number` tells those of a kind apart.
    Input,
    Weight,
    Argument,
    Tuple,
    List,
    /// Element `number` of the operand.
    Item,
    /// `operation` applied to the operands.
    Apply,
    /// Likewise, but random. `number` tells it from each other draw, of either model.
    Draw,
    /// What the operand, an Apply or a Draw, left in its own operand `number`.
    Written,
    /// The source of the view that is the first operand, with the second written in its place.
    WrittenThrough,
    /// A function of `number` arguments, and what it gives for fresh ones.
    Function,
    /// `operation`, or else the first operand, with the operands bound.
    Partial,
    /// Which of `number` values an index has, or with 0, whether a condition holds.
    Question,
  };

  Kind kind;
  int64_t number = 0;
  const Operation *operation = nullptr;
  ArrayRef<const Term *> operands = {};
  const Literal *literal = nullptr;

  /// Dense, in the order of creation.
  uint32_t id = 0;
  unsigned hash = 0;
  /// The term with the numbers of its draws erased; itself if it has none. Terms of the two
  /// models can be the same under a pairing of their draws only if their skeletons are equal.
  const Term *skeleton = nullptr;
  /// Whether an input, an argument or a draw goes into it.
  bool varies = false;

  // Notes, which are no part of the term's identity.

  /// What last gave this value in each model.
  mutable const Value *origin[2] = {};
  /// Of an Apply or a Draw: a node to run its kernel with.
  mutable const CNode *node = nullptr;
  /// Of an Apply: its value as a constant, or itself. Null until that is known.
  mutable const Term *folded = nullptr;
  /// Of a Draw: whether its generator may have a seed.
  mutable bool isSeeded = false;
  /// Whether a Select may take this for a single boolean. The first Switch or Select that tests
  /// the skeleton settles it, so that both models see the same.
  mutable std::optional<bool> isOneBoolean;
  /// Kept on the skeleton, so that both models see the same. See `type` and `sequenceType`.
  mutable const Type *recordedType = nullptr;
  mutable const Type *learnedSequenceType = nullptr;

  /// The type that was recorded where the term first came up, or Unknown.
  const Type &type() const;
  /// A sequence type of fixed length, if any value that held the term had one.
  const Type *sequenceType() const { return skeleton->learnedSequenceType; }
  /// Whether the two can differ only in their operands, or in which draws they are.
  bool hasHeadOf(const Term &other) const;
};

class Terms {
public:
  explicit Terms(bool foldsLargeTensors) : FoldsLargeTensors(foldsLargeTensors) {}

  size_t size() const { return Count; }
  /// Whether an operator on large constants was left as a term.
  bool skippedFold() const { return SkippedFold; }

  const Term *constant(const Literal &literal);
  /// `type` must outlive the table. It is recorded only if the term is new.
  const Term *get(const Term &key, const Type *type = nullptr);
  /// These two cancel: an item of a sequence is the element, and all the items of a value, in
  /// order, are the value.
  const Term *sequence(bool isList, ArrayRef<const Term *> elements);
  const Term *item(const Term *sequence, int64_t position);
  /// The constant that a pure Apply of constants has, if a kernel gives one; else the term.
  const Term *fold(const Term *apply);

  const Operation *operation(const Primitive &primitive, AttributeList ofNode = {});
  /// For an operator without attributes, or for what is none, such as a call of an unknown
  /// function.
  const Operation *operation(StringRef name) {
    return intern({.name = name.str(), .info = findOp(name)});
  }

  /// `type` must outlive the table.
  static void learnType(const Term *term, const Type &type);
  const Type *save(Type type) { return &Types.emplace_back(std::move(type)); }

private:
  struct KeyInfo : llvm::DenseMapInfo<const Term *> {
    static unsigned getHashValue(const Term *term) { return term->hash; }
    static unsigned getHashValue(const Term &key) { return key.hash; }
    static bool isEqual(const Term *a, const Term *b) { return a == b; }
    static bool isEqual(const Term &key, const Term *term);
  };
  Term *create(const Term &key);
  const Operation *intern(Operation operation);
  std::optional<Literal> evaluate(const Term &apply);

  bool FoldsLargeTensors;
  bool SkippedFold = false;
  llvm::BumpPtrAllocator Arena;
  uint32_t Count = 0;
  llvm::DenseSet<const Term *, KeyInfo> Table;
  std::unordered_map<Literal, const Term *> Constants;
  std::unordered_multimap<size_t, Operation> Operations;
  llvm::DenseMap<std::pair<const Primitive *, const AttributesRecord *>, const Operation *>
      OperationOf;
  std::deque<Type> Types;
  /// How many more bytes of constants may be computed.
  int64_t FoldingBudget = int64_t(1) << 30;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_TERMS_H
