// Switch(c, @t, @f)(x)           =>  Select(c, t(x), f(x))
// likewise, if both arms end in a call of @next  =>  @next(Select(c, what t passes, what f passes))
// switch_layer(i, (@a, @b))(x)   =>  Select(i mod 2 == 0, a(x), b(x))
#include "Speculation.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Options.h"
#include "anf/Passes/Steps.h"
#include "anf/Rewrite/Cloner.h"

namespace anf {

namespace {

/// Picks between two values by one condition, a tensor of one boolean.
class Selector {
public:
  Selector(Value *condition, Builder &builder) : Condition(condition), Build(builder) {}

  Value *select(Value *whenTrue, Value *whenFalse, const Type &type) {
    if (whenTrue == whenFalse)
      return whenTrue;
    if (type.isTensor())
      return cantFail(
          buildOp(Build, "Select", {maskFor(type.shape()), whenTrue, whenFalse}, {}, type));
    SmallVector<Value *> elements;
    for (size_t i = 0; i < type.elements().size(); ++i) {
      Value *first = element(whenTrue, i);
      Value *second = element(whenFalse, i);
      elements.push_back(select(first, second, type.elements()[i]));
    }
    return type.kind() == Type::Kind::List ? Build.makeList(elements) : Build.makeTuple(elements);
  }

private:
  Value *element(Value *value, size_t index) {
    auto sequence = SequenceView::match(value);
    return sequence ? sequence->elements()[index]
                    : Build.getItem(value, static_cast<int64_t>(index));
  }

  /// Not every release or device broadcasts a Select's condition.
  Value *maskFor(ArrayRef<int64_t> shape) {
    for (Value *mask : Masks)
      if (mask->type().shape() == shape)
        return mask;
    Value *mask = Condition;
    auto reshape = [&](StringRef opName, ArrayRef<int64_t> to) {
      mask = cantFail(buildOp(Build, opName, {mask}, {{"shape", to}}));
    };
    if (mask->type().shape().size() > shape.size())
      reshape("Reshape", Shape(shape.size(), 1));
    if (mask->type().shape() != shape)
      reshape("BroadcastTo", shape);
    Masks.push_back(mask);
    return mask;
  }

  Value *Condition;
  Builder &Build;
  SmallVector<Value *, 2> Masks;
};

} // namespace

/// Why Select cannot stand for the test that the choice makes; null if it can.
static const char *whyNotSelectBy(const ChoiceView &choice, const SelectOptions &options) {
  Type type = choice.selector()->type();
  bool isOneElement = type.isTensor() && countElements(type.shape()) == 1;
  if (isOneElement && !hasOrdinaryRank(type))
    return "the condition has too many dimensions";
  if (choice.isSwitch()) {
    // Older dialects lack ScalarToTensor's operand.
    bool isNumber = type.isScalar() && choice.node().module().info().hasOperandOptions();
    bool isBoolean = (isOneElement || isNumber) && type.dtype() == DType::Bool;
    return isBoolean ? nullptr : "the condition is not known to be one boolean";
  }
  if (!isOneElement || type.dtype() != DType::I32)
    return "the index is not known to be one i32";
  if (!options.trustIndices && !isIndexInRange(choice.selector(), choice.arms().size()))
    return "the index may be out of range, which Select would not report";
  return nullptr;
}

/// The condition under which each arm but the last is taken.
static SmallVector<Value *, 1> buildConditions(const ChoiceView &choice, Builder &builder) {
  Value *selector = choice.selector();
  if (choice.isSwitch() && selector->type().isTensor())
    return {selector};
  if (choice.isSwitch())
    return {cantFail(buildOp(builder, "ScalarToTensor", {selector}, {{"dtype", DType::Bool}}))};

  auto number = [&](size_t value) {
    return builder.constant(
        Literal::tensor(tensorOfIntegers(DType::I32, {}, static_cast<int64_t>(value))));
  };
  // A negative index counts from the end.
  Value *position =
      cantFail(buildOp(builder, "FloorMod", {selector, number(choice.arms().size())}));
  SmallVector<Value *, 1> conditions;
  for (size_t arm = 0; arm + 1 < choice.arms().size(); ++arm)
    conditions.push_back(cantFail(buildOp(builder, "Equal", {position, number(arm)})));
  return conditions;
}

/// The call of a graph that gives the arm's result; null if there is none.
static CNode *tailCallOf(const Resolution &arm) {
  auto *graph = cast<Graph>(arm.target);
  auto *call = dyn_cast<CNode>(graph->output());
  return call && call->graph() == graph && call->hasOneUse() && isa<Graph>(call->callee())
             ? call
             : nullptr;
}

/// The graph that each arm either is or ends by calling; null if there is none.
static Graph *findJoin(ArrayRef<Resolution> arms, uint64_t maxCost) {
  for (const Resolution &candidate : arms.take_front(2)) {
    CNode *tail = tailCallOf(candidate);
    auto *join = tail ? cast<Graph>(tail->callee()) : nullptr;
    auto reaches = [&](const Resolution &arm) {
      CNode *own = tailCallOf(arm);
      // A graph that is nested in an arm is another closure each time that the arm is copied.
      return arm.target == join ||
             (own && own->callee() == join && own->numArgs() == join->numParameters() &&
              own->graph()->numNodes() - 1 <= maxCost && nestedGraphs(*own->graph()).empty());
    };
    if (join && llvm::all_of(arms, reaches))
      return join;
  }
  return nullptr;
}

/// What the arm passes to `join`, with the arm's own arguments in the place of its parameters.
static SmallVector<Value *> passedOn(const Resolution &arm, Graph &join) {
  if (arm.target == &join)
    return {arm.boundArgs.begin(), arm.boundArgs.end()};
  SmallVector<Value *> passed = tailCallOf(arm)->args().vector();
  for (Value *&value : passed)
    if (auto *parameter = dyn_cast<Parameter>(value); parameter && parameter->graph() == arm.target)
      value = arm.boundArgs[parameter->index()];
  return passed;
}

/// The positions at which the arms pass different values to `join`.
static SmallVector<unsigned> findDifferences(ArrayRef<Resolution> arms, Graph &join) {
  SmallVector<SmallVector<Value *>, 2> passed;
  for (const Resolution &arm : arms)
    passed.push_back(passedOn(arm, join));
  SmallVector<unsigned> positions;
  for (unsigned position = 0; position < join.numParameters(); ++position) {
    Value *first = passed.front()[position];
    if (first->graph() == arms.front().target ||
        llvm::any_of(passed, [&](ArrayRef<Value *> values) { return values[position] != first; }))
      positions.push_back(position);
  }
  return positions;
}

static const char *whyNotRun(const Resolution &arm, Graph *join, ArrayRef<unsigned> differences,
                             Speculation &speculation) {
  auto *graph = cast<Graph>(arm.target);
  if (!join)
    return speculation.addArm(*graph, arm.boundArgs);
  SmallVector<Value *> passed = passedOn(arm, *join);
  SmallVector<Value *> results(
      llvm::map_range(differences, [&](unsigned position) { return passed[position]; }));
  return speculation.addArmUpTo(graph == join ? nullptr : graph, tailCallOf(arm), arm.boundArgs,
                                results);
}

static Value *selectAmong(ArrayRef<Value *> results, ArrayRef<Value *> conditions, const Type &type,
                          Builder &builder) {
  Value *result = results.back();
  for (size_t arm = conditions.size(); arm-- > 0;)
    result = Selector(conditions[arm], builder).select(results[arm], result, type);
  return result;
}

/// Makes `call` the one call of `join`.
static void selectArguments(CNode &call, const ChoiceView &choice, ArrayRef<Resolution> arms,
                            Graph &join, ArrayRef<unsigned> differences, ArrayRef<Type> types,
                            Rewriter &rewriter) {
  SmallVector<SmallVector<Value *>, 2> passed;
  for (const Resolution &arm : arms) {
    if (arm.target == &join) {
      passed.push_back(passedOn(arm, join));
      continue;
    }
    auto *tail = cast<CNode>(copyBody(rewriter, *cast<Graph>(arm.target), arm.boundArgs).output);
    passed.push_back(tail->args().vector());
    tail->erase();
  }
  SmallVector<Value *, 1> conditions = buildConditions(choice, rewriter);
  SmallVector<Value *> args = passed.front();
  for (size_t index = 0; index < differences.size(); ++index) {
    unsigned position = differences[index];
    SmallVector<Value *, 2> results(
        llvm::map_range(passed, [&](ArrayRef<Value *> values) { return values[position]; }));
    args[position] = selectAmong(results, conditions, types[index], rewriter);
  }
  rewriter.retarget(call, &join, args);
}

Outcome selectAmongArms(CNode &call, const SelectOptions &options, Rewriter &rewriter) {
  Resolution callee = resolve(call.callee());
  auto choice = ChoiceView::match(callee.target);
  if (!choice || choice->arms().size() < 2)
    return Outcome::noMatch();
  llvm::append_range(callee.boundArgs, call.args());

  auto &written = rewriter.analysis<MemoryAnalysis>();
  Speculation speculation(choice->selector(), options.maxCost, written);
  SmallVector<Resolution, 2> arms;
  for (Value *value : choice->arms()) {
    Resolution &arm = arms.emplace_back(resolve(value));
    llvm::append_range(arm.boundArgs, callee.boundArgs);
    auto *graph = dyn_cast<Graph>(arm.target);
    if (!graph || graph->numParameters() != arm.boundArgs.size())
      return rewriter.decline(call, "an arm is not a known graph");
  }
  Graph *join = findJoin(arms, options.maxCost);
  SmallVector<unsigned> differences = join ? findDifferences(arms, *join) : SmallVector<unsigned>();
  for (const Resolution &arm : arms)
    if (const char *reason = whyNotRun(arm, join, differences, speculation))
      return rewriter.decline(call, reason);
  if (const char *reason = whyNotSelectBy(*choice, options))
    return rewriter.decline(call, reason);
  if ((!join && written.mayBeWritten(&call)) || written.mayBeWritten(choice->selector()))
    return rewriter.decline(call, "the condition or the result may be written in place");

  rewriter.insertBefore(call);
  if (join) {
    selectArguments(call, *choice, arms, *join, differences, speculation.resultType().elements(),
                    rewriter);
    return Outcome::changed("branches turned into Select");
  }
  SmallVector<Value *, 2> results;
  for (Resolution &arm : arms)
    results.push_back(copyBody(rewriter, *cast<Graph>(arm.target), arm.boundArgs).output);
  SmallVector<Value *, 1> conditions = buildConditions(*choice, rewriter);
  rewriter.replace(call, selectAmong(results, conditions, speculation.resultType(), rewriter));
  return Outcome::changed("branches turned into Select");
}

} // namespace anf
