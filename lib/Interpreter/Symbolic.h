// Runs the machine on symbols, along the path that an oracle chooses.
#ifndef ANF_LIB_INTERPRETER_SYMBOLIC_H
#define ANF_LIB_INTERPRETER_SYMBOLIC_H

#include "Machine.h"
#include "Trace.h"
#include "anf/Ops/PureForms.h"

namespace anf::eval {

struct Question {
  const Term *term;
  const CNode &node;
  /// The number of answers.
  size_t count;
  /// Whether the node tests the opposite, so that its arms are in the other order.
  bool isNegated;
};

/// What the two models must agree on.
class Oracle {
public:
  virtual ~Oracle() = default;
  /// Each question comes once a run. An error ends the run.
  virtual Expected<size_t> answer(Side side, const Question &question) = 0;
  virtual const Term *initialValue(Side side, const Weight &weight) = 0;
};

class Symbolic final : private Domain, private Unknowns {
public:
  Symbolic(const Module &module, Side side, Terms &terms, Oracle &oracle)
      : TheModule(module), Which(side), Table(terms), Path(oracle), Engine(module, *this) {}

  /// `args` has a term for each parameter of the main graph.
  Error run(const Program &program, ArrayRef<const Term *> args, uint64_t maxSteps);
  const Trace &trace() const { return Log; }
  const Machine &machine() const { return Engine; }

private:
  Datum constant(const Literal &literal) override { return {.term = Table.constant(literal)}; }
  Expected<Datum> weight(const Weight &weight) override {
    return Datum{.term = Path.initialValue(Which, weight)};
  }
  const Literal *literalOf(const Datum &value) override { return value.term->literal; }
  Datum sequence(bool isList, ArrayRef<Datum> elements) override;
  std::optional<Layout> layoutOf(const Datum &value) override;
  Datum element(const Datum &sequence, int64_t position) override {
    return {.term = Table.item(sequence.term, position)};
  }
  Error apply(Application &application) override;
  Expected<Datum> writeThrough(const View &view, const Datum &before, const Datum &after) override;
  Unknowns *unknowns() override { return this; }

  Expected<bool> decide(const CNode &node, const Datum &condition) override;
  Expected<size_t> pick(const CNode &node, const Datum &index, size_t count) override;
  void took(const CNode &node, size_t arm) override { Log.arms.emplace_back(&node, arm); }
  void learnType(const Datum &value, const Type &type) override {
    Terms::learnType(value.term, type);
  }
  Datum argument(unsigned level, unsigned position, const Parameter &parameter) override;
  Datum function(unsigned arity, const Datum *result) override;
  Datum partial(const Primitive *primitive, ArrayRef<Datum> bound) override;

  Expected<size_t> ask(const CNode &node, const Term *subject, size_t numIndices, bool isNegated);
  Expected<const Term *> select(const Operator &op, ArrayRef<const Term *> operands);
  const Operation *operationOf(const Operator &op);
  const Term *draw(const Operator &op, Term key, const Type *type);
  const Term *build(const ops::PureForm &form, ArrayRef<const Term *> inputs, const Operator &op,
                    const Type &type);
  const std::vector<ops::ViewForm> *formsOfView(const Operator &op,
                                                ArrayRef<const Term *> operands);
  const Term *viewAsCopy(const Operator &op, ArrayRef<const Term *> operands);
  const Term *writeAsValue(const Application &application, ArrayRef<const Term *> operands);
  void recordEffect(Application &application, const Term *term);

  const Module &TheModule;
  Side Which;
  Terms &Table;
  Oracle &Path;
  /// By the type of the source, the operator and its options.
  using ViewKey = std::pair<const OpInfo *, SmallVector<const Term *, 4>>;
  std::unordered_map<Type, std::map<ViewKey, std::optional<std::vector<ops::ViewForm>>>> ViewForms;
  Machine Engine;
  Trace Log;
  llvm::DenseMap<const Term *, size_t> Answers;
  /// By skeleton.
  llvm::DenseMap<const Term *, int64_t> NumDraws;
};

/// Whether the operator only gives its first operand another shape, as a pass may do to the
/// condition of a Select.
bool onlyReshapes(const OpInfo &info);

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_SYMBOLIC_H
