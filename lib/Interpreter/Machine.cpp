// The machine's control: frames, operands and calls.
#include "Machine.h"

#include "Support/Host.h"
#include "anf/IR/Layout.h"
#include "anf/IR/Views.h"

namespace anf::eval {

/// Bounds the memory of deep recursion through large graphs, at 2 GiB.
static constexpr size_t MaxSlots = size_t(1) << 27;

Error Machine::failAt(const Context &context, const Twine &message) {
  return makeError(describe(*context.place) + ": " + message);
}

Error Machine::countStep(const Context &context) {
  pollInterrupt();
  if (++Steps <= Options.maxSteps)
    return Error::success();
  HitLimit = true;
  return failAt(context, "the run is over the limit of " + Twine(Options.maxSteps) + " steps");
}

Moment Machine::after(Moment first, Moment second) {
  if (!Options.history)
    return 0;
  Options.history->order.waitFor(first);
  Options.history->order.waitFor(second);
  return Options.history->order.next();
}

Expected<Ref<Object>> Machine::global(const Value &value) {
  Ref<Object> &object = Globals[&value];
  if (object)
    return object;
  if (const Literal *literal = literalOf(&value)) {
    if (literal->isMonad())
      return object = new Token(literal->kind() == Literal::Kind::IOMonad);
    // A tensor or a list may be written in place, and starts anew in each run.
    auto holdsStorage = [](const Literal &part) {
      return part.asTensor() || part.kind() == Literal::Kind::List;
    };
    if (holdsStorage(*literal) || llvm::any_of(literal->elements(), holdsStorage)) {
      PerRun.push_back(&value);
      return object = makeObject(Values.constant(*literal));
    }
    Ref<Data> data = makeData(Values.constant(*literal));
    data->isConstant = true;
    return object = data;
  }
  PerRun.push_back(&value);
  if (const auto *weight = dyn_cast<Weight>(&value)) {
    ANF_TRY(initial, Values.weight(*weight));
    Ref<Data> data = makeData(std::move(initial));
    data->weight = weight;
    return object = data;
  }
  auto *function = new Function;
  function->primitive = dyn_cast<Primitive>(&value);
  if (const auto *graph = dyn_cast<Graph>(&value))
    function->plan = &Code->plan(graph);
  return object = function;
}

Expected<Slot> Machine::fetch(const Operand &operand) {
  Frame &frame = Frames.back();
  switch (operand.kind) {
  case Operand::Kind::Local:
    return Stack[frame.firstSlot + operand.index];
  case Operand::Kind::LastUse:
    return std::move(Stack[frame.firstSlot + operand.index]);
  case Operand::Kind::Captured:
    return frame.scope->at(operand.depth).entries[operand.index];
  case Operand::Kind::Scope:
    return Slot{&frame.scope->at(operand.depth)};
  case Operand::Kind::Global:
    break;
  }
  ANF_TRY(object, global(*operand.value));
  return Slot{std::move(object)};
}

void Machine::leave() {
  Stack.resize(Frames.back().firstSlot);
  Frames.pop_back();
}

/// For the frame that is about to be entered, and those that come to replace it.
void Machine::renew(const Constant &constant) {
  Ref<Object> &object = Globals[&constant];
  auto sameDepth = llvm::reverse(Renewals);
  auto found = llvm::find_if(sameDepth, [&](const Renewal &renewal) {
    return renewal.depth < Frames.size() || renewal.constant == &constant;
  });
  if (found == sameDepth.end() || found->depth < Frames.size())
    Renewals.push_back({Frames.size(), &constant, object});
  if (!object)
    PerRun.push_back(&constant);
  object = makeObject(Values.constant(constant.literal()));
}

/// After a return, so that a recursive caller finds its own tensor again.
void Machine::undoRenewals() {
  for (; !Renewals.empty() && Renewals.back().depth >= Frames.size(); Renewals.pop_back())
    if (Renewals.back().previous)
      Globals[Renewals.back().constant] = Renewals.back().previous;
}

/// `args` includes those that the function binds.
Error Machine::enter(const Function &function, Args &args, const Context &context,
                     bool replacesCaller) {
  const Plan &plan = *function.plan;
  if (args.size() != plan.graph->numParameters())
    return failAt(context, "it passes " + Twine(args.size()) + " arguments to " +
                               describe(*plan.graph) + ", which takes " +
                               Twine(plan.graph->numParameters()));
  if (replacesCaller)
    leave();
  if (Frames.size() > Options.maxCallDepth || Stack.size() > MaxSlots) {
    HitLimit = true;
    return failAt(context, "calls are nested over the limit, " + Twine(Frames.size()) + " deep");
  }
  for (const Constant *constant : plan.renewed)
    renew(*constant);
  size_t firstSlot = Stack.size();
  Frames.push_back({&plan, function.scope, firstSlot, 0, context.moment});
  Stack.resize(firstSlot + args.size() + plan.steps.size());
  for (const Parameter *parameter : plan.graph->parameters()) {
    Ref<Object> &arg = args[parameter->index()];
    if (Symbols && parameter->typeRecord())
      if (const auto *data = dyn_cast<Data>(arg.get()))
        Symbols->learnType(data->value, parameter->typeRecord()->get());
    Stack[firstSlot + parameter->index()].object = std::move(arg);
  }
  return Error::success();
}

const Operator &Machine::standIn(const CNode &site, const Primitive &primitive, size_t numArgs) {
  auto [entry, isNew] = StandIns.try_emplace({&site, &primitive});
  if (!isNew)
    return entry->second;
  if (!StandInNodes) {
    StandInNodes = std::make_unique<Module>();
    StandInNodes->editInfo() = TheModule.info();
    StandInNodes->createGraph()->addParameter();
  }
  Graph &graph = StandInNodes->main();
  SmallVector<Value *> args(numArgs, graph.parameter(0));
  CNode *node = graph.createNode(
      StandInNodes->primitive(primitive.opName(), primitive.attributes().entries()), args);
  node->setType(site.type());
  entry->second = Operator::of(*node);
  entry->second.site = &site;
  return entry->second;
}

/// Gives null after entering a graph, whose result comes later.
Expected<Ref<Object>> Machine::evaluate(const Operator *op, Args &args, Context &context,
                                        bool isTail) {
  while (op->builtin == Builtin::Call) {
    if (args.empty())
      return failAt(context, "there is no function to call");
    Ref<Function> callee = dyn_cast<Function>(args.front().get());
    if (callee) {
      args.erase(args.begin());
      args.insert(args.begin(), callee->bound.begin(), callee->bound.end());
    }
    if (callee && callee->plan) {
      ANF_CHECK(enter(*callee, args, context, isTail));
      return Ref<Object>();
    }
    if (!callee || !callee->primitive) {
      if (!Symbols || !isa<Data>(*args.front()))
        return failAt(context, "it calls a value that is no function");
      return applyOperator(*op, args, context);
    }
    op = &standIn(*op->site, *callee->primitive, args.size());
  }
  return op->builtin == Builtin::None ? applyOperator(*op, args, context)
                                      : applyBuiltin(*op, args, context);
}

Error Machine::makeScope(const Step &step, size_t slot) {
  Ref<Scope> scope = new Scope(Frames.back().scope);
  for (const Operand &operand : Code->operands(step)) {
    ANF_TRY(entry, fetch(operand));
    if (Options.history && Options.capturesOrder)
      Options.history->order.waitFor(entry.ready);
    scope->entries.push_back(std::move(entry));
  }
  Stack[slot] = {scope, after(Frames.back().entry, 0)};
  return Error::success();
}

/// Takes the next step of the innermost frame.
Error Machine::advance() {
  Frame &frame = Frames.back();
  const Plan &plan = *frame.plan;
  size_t slot = frame.firstSlot + plan.graph->numParameters() + frame.nextStep;
  const Step &step = plan.steps[frame.nextStep++];
  if (step.kind == Step::Kind::MakeScope)
    return makeScope(step, slot);

  Args args;
  for (const Operand &operand : Code->operands(step)) {
    ANF_TRY(arg, fetch(operand));
    if (Options.history)
      Options.history->order.waitFor(arg.ready);
    args.push_back(std::move(arg.object));
  }
  Context context{step.op.site, after(frame.entry, 0)};
  if (step.kind == Step::Kind::MakeFunction) {
    auto *function = new Function;
    function->plan = &Code->plan(step.graph);
    function->scope = cast<Scope>(args.front().get());
    Stack[slot] = {function, context.moment};
    return Error::success();
  }

  ANF_CHECK(countStep(context));
  bool isTail = plan.endsInOutput && frame.nextStep == plan.steps.size();
  ANF_TRY(result, evaluate(&step.op, args, context, isTail));
  if (result)
    Stack[slot] = {std::move(result), context.moment};
  return Error::success();
}

Expected<Slot> Machine::runToEnd(const Function &function, Args &args, Context context) {
  size_t floor = Frames.size();
  ANF_CHECK(enter(function, args, context, /*replacesCaller=*/false));
  while (true) {
    if (Frames.back().nextStep < Frames.back().plan->steps.size()) {
      ANF_CHECK(advance());
      continue;
    }
    Expected<Slot> result = fetch(Frames.back().plan->output);
    if (!result)
      return result;
    result->ready = after(Frames.back().entry, result->ready);
    leave();
    undoRenewals();
    if (Frames.size() == floor)
      return result;
    const Frame &caller = Frames.back();
    Stack[caller.firstSlot + caller.plan->graph->numParameters() + caller.nextStep - 1] =
        std::move(*result);
  }
}

Expected<Datum> Machine::run(const Program &program, ArrayRef<Datum> args,
                             const MachineOptions &options) {
  Code = &program;
  Options = options;
  Steps = 0;
  FunctionLevel = 0;
  HitLimit = SkippedFunction = false;
  Frames.clear();
  Stack.clear();
  Renewals.clear();
  for (const Value *value : std::exchange(PerRun, {}))
    Globals[value] = nullptr;
  Arguments.clear();
  for (const Datum &arg : args)
    Arguments.push_back(makeObject(arg));

  Function main;
  main.plan = &program.plan(&TheModule.main());
  Args passed = Arguments;
  Context context{&TheModule.main(), 0};
  ANF_TRY(result, runToEnd(main, passed, context));
  // The caller looks at the result when every effect is over.
  if (Options.history)
    for (const Access &write : Options.history->writes)
      Options.history->order.waitFor(write.moment);
  context.moment = after(result.ready, 0);
  return read(*result.object, context);
}

static const Datum *valueIfWritten(const Object *object) {
  const auto *data = dyn_cast_or_null<Data>(object);
  return data && data->version != 0 ? &data->value : nullptr;
}

const Datum *Machine::writtenValue(const Weight &weight) const {
  return valueIfWritten(Globals.lookup(&weight).get());
}

const Datum *Machine::writtenArgument(unsigned index) const {
  return valueIfWritten(Arguments[index].get());
}

} // namespace anf::eval
