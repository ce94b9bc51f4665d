// The one interpreter. It knows calls, closures, sequences, tokens and storage, and leaves the
// operators to a Domain. Its call stack is on the heap.
#ifndef ANF_LIB_INTERPRETER_MACHINE_H
#define ANF_LIB_INTERPRETER_MACHINE_H

#include "History.h"
#include "Object.h"

#include <map>

namespace anf::eval {

struct MachineOptions {
  uint64_t maxSteps = 0;
  uint64_t maxCallDepth = UINT64_MAX;
  /// Where to record the order of the steps and their accesses to memory, if anywhere.
  History *history = nullptr;
  /// Whether a closure is recorded as waiting for the values that it captures.
  bool capturesOrder = true;
};

class Machine {
public:
  Machine(const Module &module, Domain &domain)
      : TheModule(module), Values(domain), Symbols(domain.unknowns()), Globals(module) {}

  /// Calls the main graph on fresh weights, with a value for each parameter, tokens included.
  Expected<Datum> run(const Program &program, ArrayRef<Datum> args, const MachineOptions &options);

  // What the last run left.

  uint64_t steps() const { return Steps; }
  /// Whether it was stopped, rather than failed.
  bool hitLimit() const { return HitLimit; }
  /// Whether a function was nested in too many others to be looked into.
  bool skippedFunction() const { return SkippedFunction; }
  /// Null unless the weight or the argument was written.
  const Datum *writtenValue(const Weight &weight) const;
  const Datum *writtenArgument(unsigned index) const;

private:
  using Args = SmallVector<Ref<Object>, 8>;
  struct Frame {
    const Plan *plan;
    Ref<Scope> scope;
    size_t firstSlot;
    uint32_t nextStep;
    /// The call, after which comes everything in the body.
    Moment entry;
  };
  /// The step that is being evaluated.
  struct Context {
    const Value *place;
    Moment moment;
  };

  // Control (Machine.cpp).
  Expected<Slot> runToEnd(const Function &function, Args &args, Context context);
  Error enter(const Function &function, Args &args, const Context &context, bool replacesCaller);
  void leave();
  void renew(const Constant &constant);
  void undoRenewals();
  Error advance();
  Expected<Slot> fetch(const Operand &operand);
  Expected<Ref<Object>> global(const Value &value);
  Error makeScope(const Step &step, size_t slot);
  Expected<Ref<Object>> evaluate(const Operator *op, Args &args, Context &context, bool isTail);
  const Operator &standIn(const CNode &site, const Primitive &primitive, size_t numArgs);
  Moment after(Moment first, Moment second);
  Error countStep(const Context &context);
  static Error failAt(const Context &context, const Twine &message);

  // The structural operators (Builtins.cpp).
  Expected<Ref<Object>> applyBuiltin(const Operator &op, Args &args, Context &context);
  Expected<Ref<Object>> choose(const Operator &op, Args &args, Context &context);
  Expected<Ref<Object>> getItem(const Operator &op, Args &args, Context &context);
  Expected<Ref<Object>> load(Ref<Object> reference, Context &context);
  Expected<Ref<Object>> changeList(StringRef change, Args &args, Context &context);

  // Other operators, and the storage that they read and write (Storage.cpp).
  Expected<Ref<Object>> applyOperator(const Operator &op, Args &args, Context &context);
  Effects effectsOf(const Operator &op, Effects ofTokens, ArrayRef<Datum> operands);
  Ref<Object> makeResult(const Application &application, ArrayRef<Ref<Object>> args);
  Ref<Object> makeObject(const Datum &value, unsigned depth = 0);
  Ref<Data> makeData(Datum value);
  static Ref<Data> makeAlias(Data &source, Datum value);
  Expected<Datum> read(Object &object, Context &context, unsigned depth = 0);
  Expected<Datum> readFunction(const Function &function, Context &context, unsigned depth);
  void recordRead(const Data &data, const Context &context, bool isOfLoaded);
  void recordRead(const Sequence &sequence, const Context &context);
  Error refresh(Data &alias);
  Error write(Data &target, Datum value, const Application &application);

  const Module &TheModule;
  Domain &Values;
  Unknowns *Symbols;
  const Program *Code = nullptr;
  MachineOptions Options;

  std::vector<Frame> Frames;
  std::vector<Slot> Stack;
  Args Arguments;
  /// Made when first used. Those in `PerRun` are made anew for each run.
  ValueMap<Ref<Object>> Globals;
  std::vector<const Value *> PerRun;
  /// A written constant that a call has started again, and what it was before.
  struct Renewal {
    size_t depth;
    const Constant *constant;
    Ref<Object> previous;
  };
  std::vector<Renewal> Renewals;
  /// A kernel needs a node. These are for primitives that are called as function values.
  std::unique_ptr<Module> StandInNodes;
  std::map<std::pair<const CNode *, const Primitive *>, Operator> StandIns;

  uint64_t Steps = 0;
  uint64_t NumStorages = 0;
  unsigned FunctionLevel = 0;
  bool HitLimit = false;
  bool SkippedFunction = false;
};

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_MACHINE_H
