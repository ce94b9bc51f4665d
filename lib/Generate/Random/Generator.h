// Builds a random program by asking for a value of a sort, and choosing among the ways to get one.
//
// What makes every program sound:
//  - It ends, since it is simply typed and the only recursion counts towards a limit.
//  - It has no race, since each graph threads its tokens through every effect and effectful call.
//    A closure that holds a token is called once, at once, and never remembered.
//  - Its numbers stay small, since each value carries a bound, and is squashed when that is too
//  big.
#ifndef ANF_GENERATE_RANDOM_GENERATOR_H
#define ANF_GENERATE_RANDOM_GENERATOR_H

#include "Dice.h"
#include "Sort.h"
#include "anf/Generate/RandomProgram.h"
#include "anf/IR/Builder.h"

namespace anf::generate {

// Bounds on the magnitude of a number that is passed or stored, returned, or only computed with.
inline constexpr int ArgumentBound = 8;
inline constexpr int ResultBound = 32;
inline constexpr int OperandBound = 128;

/// A function that does more is not used again, or shared callees could take exponential time.
inline constexpr size_t MaxSharedWork = 400;

/// How far back in each scope a term is looked for, which keeps large programs linear.
inline constexpr size_t RecallWindow = 32;

/// A value and what the generator knows of it.
struct Term {
  Value *value = nullptr;
  Sort sort;
  /// On the magnitude of each number in it.
  int bound = 1;
  /// Roughly how many nodes a call of a function in it evaluates.
  size_t work = 0;
  /// Whether its node may be written a second time, at any later point.
  bool repeatable = false;
  bool used = false;
};

/// The current state of memory and of output. Null where there is no right to that effect.
struct Tokens {
  Value *memory = nullptr;
  Value *io = nullptr;

  explicit operator bool() const { return memory || io; }
  Value *&operator[](Sort::Kind kind) { return kind == Sort::Memory ? memory : io; }
  /// The sorts of those that are present.
  std::vector<Sort> sorts() const;
};

/// A graph that is being written.
struct Scope {
  Graph *graph = nullptr;
  /// The scope that it may capture from, if any.
  Scope *enclosing = nullptr;
  unsigned depth = 0;
  std::vector<Term> terms;
  Tokens tokens;
  /// What has read memory since the memory token was last updated.
  SmallVector<Value *> readers;
};

class Generator {
public:
  Generator(Module &module, const RandomProgramOptions &options);
  void run();

private:
  using Predicate = function_ref<bool(const Term &)>;
  /// Writes a graph's nodes, given its parameters less the tokens, and returns its result.
  using Body = function_ref<Term(ArrayRef<Term> parameters)>;
  /// Writes a graph's first nodes.
  using Prologue = function_ref<void(ArrayRef<Term> parameters)>;
  /// Makes a function, which may bind or capture the tokens that it is lent.
  using CalleeMaker = function_ref<Term(const Sort &signature, Tokens lent)>;

  // Program.cpp: the main graph, and the statements that fill every graph.
  struct Statement;
  static ArrayRef<Statement> statementKinds();
  void statement();
  void addWeights();
  Term mainResult();
  /// Whether there is room for a construct with graphs of its own.
  bool canGrow() const;
  size_t workSoFar() const { return TheModule.numNodes() + RepeatedWork; }
  void repeatStatement();
  void deadStatement();
  void markKernels();

  // Values.cpp: choosing sorts, and finding or making a value of one.
  Sort numericSort();
  Sort anySort(unsigned nesting = 0);
  Sort functionSort(unsigned nesting = 0);
  /// Offers a term to what follows, in this graph and in those that may capture from it.
  Term remember(Term term, bool used = false);
  /// A visible term, with a leaning to those not yet used.
  std::optional<Term> recall(Predicate accept);
  Term obtain(const Sort &sort, int bound = OperandBound);
  std::vector<Term> obtainArguments(ArrayRef<Sort> parameters);
  std::vector<Term> someArguments(int least, int most);
  Term pack(Sort::Kind kind, ArrayRef<Term> elements);
  Term unpack(const Term &sequence, size_t index);
  void packStatement();
  void unpackStatement();
  /// Calls the closures and opens the sequences that nothing has used yet.
  void useLeftovers();
  /// A result that depends on most of what the graph has computed and not used.
  Term gather(const Sort &sort);

  // Arithmetic.cpp
  Term op(StringRef name, ArrayRef<Value *> args, const Sort &sort, int bound = 1);
  Value *integer(int64_t value) { return Build.constant(Literal::integer(value)); }
  Tensor randomTensor(const Sort &sort);
  Term constant(const Sort &sort);
  Term filled(const Sort &sort, float value);
  Term squash(const Term &term, int bound);
  Term convert(Term term, const Sort &sort);
  Term binary(const Term &left, const Term &right);
  Term unary(const Term &operand);
  Term compute(const Sort &sort);
  Term comparison(unsigned rank);
  /// An i32 from 0 to `limit - 1` that depends on data.
  Term indexBelow(int limit);
  void arithmeticStatement();
  void constantStatement();

  // Functions.cpp
  Term declare(StringRef name, const Sort &signature);
  void define(const Term &function, bool nested, Tokens captured, Body body);
  Term randomBody(const Sort &result);
  bool wantsCapture() { return Roll.percent(CaptureChance); }
  bool isShareable(const Sort &signature) const;
  bool canPass(ArrayRef<Sort> parameters, Tokens tokens) const;
  std::optional<Term> knownGraph(Predicate accept);
  std::optional<Term> duplicateGraph(const Term &original);
  Term graphOf(const Sort &signature, Tokens lent);
  Term bind(const Term &target, size_t count, ArrayRef<Term> data, Tokens tokens);
  Term partialOf(const Sort &signature, Tokens lent, unsigned wraps);
  Term functionOf(const Sort &signature, Tokens lent = {}, unsigned wraps = 0);
  Term call(const Term &callee, ArrayRef<Term> data, Tokens lent = {});
  Term callNew(const Sort &result, ArrayRef<Term> data, Tokens tokens, bool lend,
               CalleeMaker makeCallee);
  void callStatement();
  void callKnownStatement();
  void closureStatement();

  // Control.cpp
  Value *condition();
  Term switchOf(const Sort &signature, Tokens lent, unsigned wraps);
  Term switchLayerOf(const Term &index, int numArms, const Sort &signature, Tokens lent);
  Term armOf(const Sort &signature, Tokens lent, unsigned wraps);
  Term guard(Value *condition, ArrayRef<Term> needs, const Sort &result, Tokens tokens, Body body);
  struct Loop;
  Term firstCount(const Loop &loop);
  Term nextCount(const Loop &loop, const Term &counter, int step);
  Term loopHeader(const Loop &loop, const Term &next, ArrayRef<Term> state);
  Term loopBody(const Loop &loop, const Term &next, ArrayRef<Term> state);
  void branchStatement();
  void constantBranchStatement();
  void switchLayerStatement();
  void guardedDivisionStatement();
  void guardedIndexStatement();
  void loopStatement();

  // Effects.cpp
  /// Some of the current tokens, or none.
  Tokens someTokens();
  /// Makes the memory token wait for the readers, as it must before anything can write.
  void settleReads();
  void advance(Sort::Kind token, Value *effect);
  bool canNameWeights() const { return !Options.runnable || Current->graph->isMain(); }
  Term reference(const Sort &sort);
  Value *assign();
  Term attach(const Term &term, Value *dependency);
  /// The graph's output: `result`, once every effect since `entry` has happened.
  Value *seal(Term result, Tokens entry);
  void readThroughLoad(Value *storage, unsigned rank, int bound);
  void loadStatement();
  void assignStatement();
  void printStatement();
  void drawStatement();

  // Writes.cpp. What reads or writes needs the memory token.
  Sort bufferSort();
  /// An equal constant that nothing else uses.
  Value *ownConstant(const Term &shared);
  Term freshBuffer(const Sort &sort);
  Term obtainBuffer(const Sort &sort);
  Term someBuffer();
  /// An operator that takes the memory token after `args`.
  Value *memoryOp(StringRef name, ArrayRef<Value *> args, const Type &type);
  /// A write that follows every earlier access, and that the token waits for.
  Value *store(StringRef name, Value *target, ArrayRef<Value *> operands);
  /// These two return a name for the target.
  Value *writeScalar(Value *target);
  Value *writeTensor(const Term &buffer);
  void write(const Term &buffer);
  /// An operator on the buffer itself, which the caller must order.
  Term readDirectly(const Term &buffer);
  void read(const Term &buffer);
  void writeStatement();
  void readStatement();

  // Aliases.cpp
  Value *view(StringRef name, ArrayRef<Value *> args, const Type &type);
  Term viewOf(const Term &buffer);
  Term callWithMemory(StringRef name, ArrayRef<Term> data, Prologue prologue);
  void viewStatement();
  void aliasedCallStatement();
  void readBeforeCallStatement();
  void maybeAliasStatement();

  Module &TheModule;
  RandomProgramOptions Options;
  Dice Roll;
  /// For the choices that must leave the rest of a seed's program as it is.
  Dice SideRoll;
  Builder Build;
  Scope *Current = nullptr;

  // Each program has habits of its own, so that rare combinations are common in some.
  size_t NodeBudget = 0;
  unsigned CaptureChance = 0;
  bool HasBuffers = false;
  Sort UsualSort;
  SmallVector<unsigned, 24> StatementWeights;

  std::vector<Term> MutableWeights;
  std::vector<Term> FrozenWeights;
  /// The graphs that capture nothing but weights, which any graph may use.
  std::vector<Term> ClosedGraphs;
  /// The nodes evaluated over again by loops and by shared callees.
  size_t RepeatedWork = 0;
  unsigned NumPrints = 0;
};

} // namespace anf::generate

#endif // ANF_GENERATE_RANDOM_GENERATOR_H
