// Traces the nodes of one graph.
#include "Support/Host.h"
#include "Tracer.h"

#include "anf/Analysis/Callees.h"
#include "anf/IR/Describe.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Ops/PureForms.h"

#include "llvm/ADT/ScopeExit.h"

namespace anf::tracing {

void Tracer::spend(size_t steps) {
  pollInterrupt();
  if (steps > StepsLeft)
    throw GivenUp{describe(Site ? *static_cast<const Value *>(Site) : Source.main()) +
                  ": with its calls inlined, the model would be too large"};
  StepsLeft -= steps;
}

Object Tracer::objectOf(Value *value, bool mayBeWritten) {
  Type type = value->type();
  const Literal *literal = literalOf(value);
  if (literal ? literal->isSequence() : type.isSequence() && !type.hasDynamicLength()) {
    std::vector<Object> elements((literal ? literal->elements().size() : type.elements().size()));
    for (size_t index = 0; index < elements.size(); ++index)
      elements[index] = objectOf(Built.item(value, index), mayBeWritten);
    return Object::sequence(std::move(elements));
  }
  return mayBeWritten && type.isTensor() ? Object::in(Cells.create(value, type.withoutRefKey()))
                                         : Object::of(value);
}

Value *Tracer::valueOf(const Object &object) {
  if (object.cases)
    refuse("ONNX has no functions as values");
  if (!object.elements) {
    Value *value = object.cell ? Cells.read(*object.cell) : object.value;
    if (value == Built.unclear) {
      Result.mayNeedOptimizing = true;
      refuse("it reads a tensor after a write that may or may not have reached it");
    }
    return value;
  }
  spend(object.elements->size());
  SmallVector<Value *> elements;
  for (const Object &element : *object.elements)
    elements.push_back(valueOf(element));
  if (llvm::is_contained(elements, Built.lost))
    return Built.lost;
  std::vector<Literal> literals;
  for (Value *element : elements)
    if (literalOf(element) && !literalOf(element)->asTensor())
      literals.push_back(*literalOf(element));
  return literals.size() == elements.size() ? Built.constant(Literal::tuple(std::move(literals)))
                                            : Built.nodes().makeTuple(elements);
}

Object Tracer::globalObject(Value *value) {
  if (auto known = Globals.find(value); known != Globals.end())
    return known->second;
  if (value->graph())
    refuse("it captures " + describe(*value));
  Object object = literalOf(value) ? objectOf(Built.constant(*literalOf(value)), false)
                                   : Object::function({{value, {}, Built.truth(true)}});
  return Globals[value] = object;
}

/// For the result of a node that was refused, so that later nodes get their own verdicts.
Object Tracer::standIn(const Type &type) {
  if (type.isMonad())
    return Object::of(Built.constant(Literal::uMonad()));
  if (!isCarried(type) && !type.isSequence())
    return Object::of(Built.lost);
  return objectOf(Built.nodes().op(onnx::RefusedOp, {}, type.withoutRefKey()), true);
}

const Tracer::Block &Tracer::blockOf(const Graph &graph) {
  std::optional<Block> &block = Blocks[&graph];
  if (block)
    return *block;
  block = {Order.of(graph), Jumps.tailCallOf(&graph)};
  auto place = llvm::find(block->nodes, block->jump);
  if (place == block->nodes.end())
    return *block;
  // A write that nothing orders comes after the call. A loop can still jump, if they share nothing.
  llvm::SmallDenseSet<MemoryAnalysis::Storage> passed;
  for (const MemoryAnalysis::Access &access : Written.accessesOf(**place))
    passed.insert(access.storage);
  auto conflicts = [&](CNode *node) {
    return Order.mayWrite(*node) &&
           (!Calls.isRecursive(&graph) ||
            llvm::any_of(Written.accessesOf(*node),
                         [&](const auto &access) { return passed.contains(access.storage); }));
  };
  if (std::any_of(place + 1, block->nodes.end(), conflicts))
    block->jump = nullptr;
  return *block;
}

Cases Tracer::runBlock(const Case &entry) {
  if (auto *primitive = dyn_cast<Primitive>(entry.target))
    return returning(applyPrimitive(*primitive, entry.args, *Site));
  auto &graph = cast<Graph>(*entry.target);
  if (entry.args.size() != graph.numParameters())
    refuse("it gives " + Twine(entry.args.size()) + " arguments to " + describe(graph));
  const Block &block = blockOf(graph);
  spend(1 + graph.numNodes());
  auto restoreSite = llvm::make_scope_exit([this, outer = Site] { Site = outer; });

  llvm::DenseMap<const Value *, Object> locals;
  for (auto [parameter, arg] : llvm::zip(graph.parameters(), entry.args))
    locals[parameter] = arg;
  auto lookUp = [&](Value *value) {
    auto known = locals.find(value);
    return known != locals.end() ? known->second : globalObject(value);
  };

  // What follows a tail call only waits for it.
  llvm::SmallDenseSet<const Value *> skipped;
  Cases jumps;
  for (CNode *node : block.nodes) {
    if (!skipped.empty() &&
        llvm::any_of(node->operands(), [&](Value *value) { return skipped.contains(value); })) {
      skipped.insert(node);
      continue;
    }
    Site = node;
    SmallVector<Object> args;
    bool followsRefusal = false;
    try {
      for (Value *arg : node->args())
        followsRefusal |= args.emplace_back(lookUp(arg)).value == Built.lost;
      Object result;
      if (!calledValue(*node)) {
        result = applyPrimitive(*node->primitive(), args, *node);
      } else {
        Object callee = lookUp(calledValue(*node));
        followsRefusal = callee.value == Built.lost;
        Cases targets =
            jumpsOf(callee, ArrayRef<Object>(args).drop_front(node->primitive() ? 1 : 0));
        if (node == block.jump) {
          jumps = std::move(targets);
          skipped.insert(node);
          continue;
        }
        result = call(std::move(targets), node);
      }
      locals[node] = std::move(result);
    } catch (const onnx::Refusal &refusal) {
      llvm::consumeError(Built.formulas().takeError());
      if (!followsRefusal && !refusal.reason.empty())
        Result.problems.push_back(describe(*node) + ": " + refusal.reason);
      Result.mayNeedOptimizing |= calledValue(*node) != nullptr;
      locals[node] = standIn(node->type());
    }
  }
  return jumps.empty() ? returning(lookUp(graph.output())) : jumps;
}

Object Tracer::pickAmong(ArrayRef<Object> elements, Value *index, int64_t first) {
  if (elements.size() == 1)
    return elements.front();
  // By halves, since ONNX limits how deeply Ifs nest.
  auto half = static_cast<int64_t>(elements.size() / 2);
  FormulaBuilder &formulas = Built.formulas();
  Formula position = formulas.of(index);
  Value *isEarly = Built.checked(
      formulas.op("Less", {position, position.number(static_cast<double>(first + half))}));
  return resultOf(branch(
      isEarly, [&] { return returning(pickAmong(elements.take_front(half), index, first)); },
      [&] { return returning(pickAmong(elements.drop_front(half), index, first + half)); }));
}

Object Tracer::pick(const Object &sequence, const Object &index) {
  Value *position = valueOf(index);
  if (!sequence.elements) {
    Value *whole = valueOf(sequence);
    if (!whole->type().dynamicItem().isScalar())
      refuse("the length of its sequence is not known");
    Builder &nodes = Built.nodes();
    return Object::of(nodes.apply(nodes.module().primitive(Builtin::TupleGetItem),
                                  {whole, position}, whole->type().dynamicItem()));
  }
  ArrayRef<Object> elements = *sequence.elements;
  std::optional<int64_t> known = Built.integerIn(position);
  if (known || elements.empty()) {
    std::optional<size_t> picked = pickedBy(known, elements.size());
    if (!picked)
      refuse("its index is out of range");
    return elements[*picked];
  }
  // A negative index counts from the end.
  Formula given = Built.formulas().of(Built.single(position)).castTo(DType::I64);
  Formula length = given.number(static_cast<double>(elements.size()));
  return pickAmong(elements, Built.checked(Built.formulas().op("FloorMod", {given, length})), 0);
}

Object Tracer::applyPrimitive(const Primitive &primitive, ArrayRef<Object> args,
                              const CNode &site) {
  auto arg = [&](size_t index) -> const Object & {
    if (index >= args.size())
      refuse("it has too few operands");
    return args[index];
  };
  switch (primitive.builtin()) {
  case Builtin::None:
    return applyOperator(primitive, args, site);
  case Builtin::Partial:
    return Object::function(jumpsOf(arg(0), args.drop_front(args.empty() ? 0 : 1)));
  case Builtin::Call:
    return call(jumpsOf(arg(0), args.drop_front(args.empty() ? 0 : 1)), &site);
  case Builtin::Switch: {
    // MindSpore takes an integer as an index into (false, true).
    Value *given = Built.single(valueOf(arg(0)));
    Value *condition = given->type().dtype() == DType::Bool ? given : Built.isAmong(given, 1, -1);
    return resultOf(
        branch(condition, [&] { return returning(arg(1)); }, [&] { return returning(arg(2)); }));
  }
  case Builtin::SwitchLayer:
    return pick(arg(1), arg(0));
  case Builtin::TupleGetItem:
  case Builtin::ListGetItem:
    return pick(arg(0), arg(1));
  case Builtin::MakeTuple:
  case Builtin::MakeList:
    return Object::sequence(args.vec());
  case Builtin::Depend:
  case Builtin::UpdateState:
    return arg(0);
  case Builtin::Load:
    if (Cell *cell = arg(0).cell; cell && (!cell->source || cell->view)) {
      Value *found = Cells.read(*cell);
      if (found == Built.unclear)
        return Object::in(Cells.create(found, cell->type, cell));
      return Written.mayReachWrite(&site) ? Object::in(Cells.createView(found, *cell, {}))
                                          : Object::of(found);
    }
    return arg(0);
  }
  llvm_unreachable("unknown builtin");
}

/// For the operators that only move the elements of sequences: the kernel moves their numbers.
std::optional<Object> Tracer::rearrange(Primitive &primitive, ArrayRef<Object> args) {
  StringRef name = stripSignaturePrefix(primitive.opName());
  bool setsItem = endsWith(name, "_setitem");
  if (!setsItem && name != "SequenceAdd" && name != "SequenceMul" && name != "SequenceSlice" &&
      name != "sequence_len")
    return std::nullopt;
  std::vector<Object> items;
  auto number = [&](const Object &item) {
    items.push_back(item);
    return Literal::integer(std::ssize(items) - 1);
  };
  SmallVector<Literal> operands;
  for (const Object &arg : args) {
    if (setsItem && operands.size() == 2) {
      operands.push_back(number(arg));
    } else if (arg.elements) {
      auto numbers = llvm::map_range(*arg.elements, number);
      operands.push_back(Literal::tuple({numbers.begin(), numbers.end()}));
    } else if (const Literal *literal = literalOf(valueOf(arg))) {
      operands.push_back(*literal);
    } else {
      return std::nullopt;
    }
  }
  OpCall kernelCall(Built.add(primitive, {}), operands);
  Literal result = take(runKernel(kernelCall));
  if (!result.isSequence())
    return Object::of(Built.constant(result));
  std::vector<Object> elements;
  for (const Literal &element : result.elements())
    elements.push_back(items[*element.asInteger()]);
  return Object::sequence(std::move(elements));
}

Object Tracer::makeView(Value *value, const CNode &node, Cell &source) {
  Cell::View view{node.primitive(), node.args().drop_front().vector(), std::nullopt, node.arg(0)};
  if (!value->type().isSequence())
    return Object::in(Cells.createView(value, source, view));
  if (value->type().hasDynamicLength())
    refuse("the number of its views is not known");
  std::vector<Object> parts(value->type().elements().size());
  for (size_t part = 0; part < parts.size(); ++part) {
    view.part = part;
    parts[part] = Object::in(Cells.createView(Built.item(value, part), source, view));
  }
  return Object::sequence(std::move(parts));
}

static bool onlyCopies(const OpInfo &info) {
  return info.has(OpInfo::Snapshot) || info.name == "Identity" || info.name == "StopGradient" ||
         info.name == "Contiguous" || info.name == "CheckNumerics";
}

/// Goes by the options, since an export may mark an operator as writing whatever they are.
static bool writes(const CNode &node, const OpInfo &info) {
  if (!info.writesOnlyIf.empty()) {
    Literal option = take(OptionReader(node).option(info.writesOnlyIf));
    return !option.isNone() && option.asBool() != false && option.asInteger() != 0;
  }
  // One with a definition, that names nothing that it writes, writes nothing on a CPU.
  return info.effects.has(Effects::Writes) && !(info.definition && info.writtenOperands.empty());
}

Object Tracer::applyOperator(const Primitive &primitive, ArrayRef<Object> args, const CNode &site) {
  while (!args.empty() && args.back().value && args.back().value->type().isMonad())
    args = args.drop_back();
  const OpInfo *info = findOp(primitive.opName());
  if (stripSignaturePrefix(primitive.opName()) == "raise")
    throw Raised();
  Effects effects = primitiveEffects(primitive);
  if (effects.has(Effects::IO | Effects::Communicates))
    refuse(effects.has(Effects::IO) ? "ONNX cannot print or read" : "ONNX has no collectives");
  if ((!info || effects.has(Effects::Unknown)) && !onnx::hasForm(primitive.opName()))
    refuse("ONNX has no such operator, and no plugin or rule says what it does");
  Primitive &copy = Built.copyOf(primitive, site);
  if (std::optional<Object> moved = rearrange(copy, args))
    return *moved;

  SmallVector<Value *> operands;
  for (const Object &arg : args) {
    // What a write replaces whole need not be clear.
    bool isReplaced = operands.empty() && info && info->name == "Assign" && arg.cell &&
                      Cells.read(*arg.cell) == Built.unclear;
    operands.push_back(isReplaced ? Built.filler(arg.cell->type) : valueOf(arg));
  }
  if (llvm::is_contained(operands, Built.lost))
    return standIn(site.type());
  bool mayBeWritten = Written.mayBeWritten(&site);
  if (info && onlyCopies(*info) && operands.size() == 1)
    return objectOf(operands.front(), mayBeWritten);

  CNode *previous = Built.nodes().graph().lastNode();
  auto nameNewNodes = llvm::make_scope_exit([&] {
    std::optional<StringRef> scope;
    if (site.scope())
      scope = Built.module().save(*site.scope());
    for (CNode *node = Built.nodes().graph().lastNode(); node != previous;
         node = node->previous()) {
      node->setScope(scope);
      node->setName(site.name());
    }
  });
  CNode &node = Built.add(copy, operands);
  if (!info || !writes(node, *info)) {
    Value *value = Built.infer(node, site.type().withoutRefKey());
    if (info && info->has(OpInfo::View) && args.front().cell)
      return makeView(value, node, *args.front().cell);
    if (!value->type().isKnown())
      refuse("the type of its result is not known");
    return objectOf(value, mayBeWritten);
  }

  PureWrite write = makeWritePure(node, Built);
  for (auto [index, value] : write.stored) {
    if (!args[index].cell)
      refuse("it writes to a value that is no tensor");
    Cells.write(*args[index].cell, value);
  }
  return info->has(OpInfo::ReturnsTarget) ? args.front() : objectOf(write.result, mayBeWritten);
}

} // namespace anf::tracing
