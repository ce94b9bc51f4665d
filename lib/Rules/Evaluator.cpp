#include "Evaluator.h"
#include "Functions.h"

#include "Ops/OptionForms.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Fact.h"
#include "anf/Ops/Kernel.h"

namespace anf::rules {

Builder Workshop::drafts() {
  if (!draftModule) {
    draftModule = std::make_unique<Module>();
    draftModule->editInfo() = model.info();
    draftModule->createGraph();
  }
  return Builder(draftModule->main());
}

/// A constant of its own, since sharing one would read all of a large tensor to hash it.
static Value *constantOf(const Literal &literal, Module &module) {
  bool isLarge = literal.asTensor() && literal.asTensor()->numElements() > Fact::MostElements;
  return isLarge ? module.createConstant(*module.record(literal)) : module.constant(literal);
}

/// What a draft has in the place of a value of the model: all that inference may know of it.
static Value *standIn(Value *value, Builder &drafts, bool isElement = false) {
  if (const Literal *literal = anf::literalOf(value))
    return constantOf(*literal, drafts.module());
  CNode *tuple = isElement ? nullptr : asBuiltin(value, Builtin::MakeTuple);
  if (!tuple)
    return drafts.graph().addParameter(value->type());
  SmallVector<Value *> elements;
  for (Value *element : tuple->args())
    elements.push_back(standIn(element, drafts, /*isElement=*/true));
  return drafts.makeTuple(elements);
}

Value *Evaluator::valueOf(const Term &term, Builder &builder) {
  if (!term.value)
    return constantOf(*term.literal, builder.module());
  return &term.value->module() == &builder.module() ? term.value : standIn(term.value, builder);
}

Expected<Literal> Evaluator::literalOf(const Expr &expr) {
  ANF_TRY(term, evaluate(expr));
  return Arguments{term, Shop.sizes, Shop.model.info()}.literal(0);
}

Expected<bool> Evaluator::test(const Expr &condition) {
  ANF_TRY(term, evaluate(condition));
  return Arguments{term, Shop.sizes, Shop.model.info()}.flag(0);
}

Expected<Literal> Evaluator::call(const Expr &expr) {
  if (!expr.function->run) {
    // Either side may decide, even if the other is not known.
    bool deciding = expr.function->name == "or";
    Expected<bool> left = test(expr.operands[0]);
    if (left && *left == deciding)
      return Literal::boolean(deciding);
    Expected<bool> right = test(expr.operands[1]);
    if (left || (right && *right == deciding)) {
      llvm::consumeError(left.takeError());
      return right ? Expected<Literal>(Literal::boolean(*right)) : right.takeError();
    }
    llvm::consumeError(right.takeError());
    return left.takeError();
  }
  SmallVector<Term, 2> terms;
  for (const Expr &argument : expr.operands)
    ANF_CHECK(evaluate(argument).moveInto(terms.emplace_back()));
  return expr.function->run({terms, Shop.sizes, Shop.model.info()});
}

/// Arithmetic is done in f64, and MindSpore's numbers are f32.
static Literal narrowed(const Literal &literal) {
  return literal.asFloat() ? Literal::real(static_cast<float>(*literal.asFloat())) : literal;
}

/// Where a tensor is due, a number becomes one, with the element type of its neighbours.
static Error convertNumbers(const OpInfo &info, MutableArrayRef<Term> inputs) {
  auto isNumber = [](const Term &term) {
    return term.literal && !term.literal->asTensor() && numberIn(*term.literal);
  };
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (!isNumber(inputs[index]))
      continue;
    Literal number = *inputs[index].literal;
    // The last, since the first input of Select is its condition.
    auto neighbour = llvm::find_if_not(llvm::reverse(inputs), isNumber);
    if (takesNumber(info, index) || neighbour == inputs.rend()) {
      if (!inputs[index].value)
        inputs[index].literal = narrowed(number);
      continue;
    }
    Type type = neighbour->value ? neighbour->value->type() : neighbour->literal->type();
    if (!type.isTensor() || !isNumeric(type.dtype()))
      return makeError("the element type for " + toString(number) +
                       " is not recorded, which --infer-shapes mends");
    Literal tensor = Literal::tensor(castTensor(llvm::cantFail(toTensor(number)), type.dtype()));
    if (!isFloat(type.dtype()) && numberIn(tensor) != numberIn(number))
      return makeError(toString(number) + " is not a value of type " + dtypeName(type.dtype()));
    inputs[index] = {.literal = tensor};
  }
  return Error::success();
}

Expected<CNode *> Evaluator::buildNode(const Expr &expr, ArrayRef<Term> inputs,
                                       ArrayRef<Term> options, Builder &builder) {
  SmallVector<Value *> args;
  for (const Term &input : inputs)
    args.push_back(valueOf(input, builder));
  if (expr.builtin == Builtin::MakeTuple)
    return builder.makeTuple(args);
  if (expr.builtin == Builtin::TupleGetItem) {
    ANF_TRY(index, Arguments{inputs, Shop.sizes, Shop.model.info()}.integer(1));
    Type type = args[0]->type();
    CNode *tuple = asBuiltin(args[0], Builtin::MakeTuple);
    if ((tuple || (type.isKnown() && !type.hasDynamicLength())) &&
        !pickedBy(index, tuple ? tuple->numArgs() : type.elements().size()))
      return makeError("there is no item " + Twine(index) + " in " + type.str());
    return builder.getItem(args[0], index);
  }

  auto *model = expr.slot == Expr::NoSlot ? nullptr : cast<CNode>(Bindings[expr.slot].value);
  const OpInfo &info = model ? *findOp(*model) : *expr.ops.front();
  std::vector<Attribute> attributes;
  SmallVector<Value *, 1> computed;
  for (auto [option, term] : llvm::zip(expr.options, options)) {
    if (!term.value || (term.literal && !term.literal->asTensor()))
      attributes.emplace_back(option.name, narrowed(*term.literal));
    else if (!expr.hasOtherOptions && computed.size() < info.options.size() &&
             info.options[computed.size()].name == option.name)
      computed.push_back(valueOf(term, builder));
    else
      return makeError("the " + option.name + " of " + info.name + " must be a constant");
  }

  CNode *node = nullptr;
  if (expr.hasOtherOptions) {
    for (Value *operand : model->args().drop_front(std::min(info.numInputs, model->numArgs())))
      args.push_back(valueOf({.value = operand}, builder));
    Value *callee = model->callee();
    if (&builder != Model)
      callee =
          builder.module().primitive(model->opName(), model->primitive()->attributes().entries());
    node = builder.apply(callee, args);
    for (const Attribute &attribute : attributes)
      ANF_CHECK(setOption(*node, attribute.name, attribute.value));
  } else {
    ANF_CHECK(buildOp(builder, info.name, args, attributes, {}, computed).moveInto(node));
  }
  ANF_TRY(type, inferType(*node));
  node->setType(type);
  return node;
}

/// An operator on constants is computed at once, and any other becomes a node.
Expected<Term> Evaluator::apply(const Expr &expr) {
  SmallVector<Term, 4> inputs, options;
  for (const Expr &operand : expr.operands) {
    ANF_TRY(term, evaluate(operand));
    if (!term.run)
      inputs.push_back(term);
    for (Value *value : term.run.value_or(SmallVector<Value *, 0>()))
      inputs.push_back({.value = value});
  }
  for (const OptionExpr &option : expr.options)
    ANF_CHECK(evaluate(option.value).moveInto(options.emplace_back()));
  auto all = llvm::concat<Term>(inputs, options);
  if (llvm::any_of(all, [](Term &term) { return term.literal && holdsSymbol(*term.literal); }))
    return makeError("a size is not known");
  if (!expr.ops.empty())
    ANF_CHECK(convertNumbers(expr.slot == Expr::NoSlot
                                 ? *expr.ops.front()
                                 : *findOp(*cast<CNode>(Bindings[expr.slot].value)),
                             inputs));

  bool isConstant = !expr.ops.empty() && !inputs.empty() &&
                    llvm::all_of(all, [](Term &term) { return term.literal.has_value(); });
  Builder drafts = Shop.drafts();
  ANF_TRY(node, buildNode(expr, inputs, options, Model && !isConstant ? *Model : drafts));
  if (node->builtin() == Builtin::None && !operatorEffects(*node).isPure())
    return makeError(node->opName() + " would have an effect");
  if (!isConstant)
    return Term{.value = node};
  SmallVector<Literal> operands;
  for (Value *arg : node->args()) {
    Term term{.value = arg};
    ANF_CHECK(Arguments{term, Shop.sizes, Shop.model.info()}.literal(0).moveInto(
        operands.emplace_back()));
  }
  OpCall kernelCall(*node, operands);
  ANF_TRY(result, runKernelAheadOfTime(kernelCall));
  return Term{.literal = result};
}

Expected<Term> Evaluator::compute(const Expr &expr) {
  if (expr.kind == Expr::Operator)
    return apply(expr);
  if (expr.kind == Expr::Call) {
    ANF_TRY(result, call(expr));
    return Term{.literal = result};
  }
  std::vector<Literal> elements;
  for (const Expr &element : expr.operands)
    ANF_CHECK(literalOf(element).moveInto(elements.emplace_back()));
  return Term{.literal = Literal::tuple(std::move(elements))};
}

Expected<Term> Evaluator::evaluate(const Expr &expr) {
  if (expr.kind == Expr::Fixed)
    return Term{.literal = expr.literal};
  if (expr.kind == Expr::Variable || expr.kind == Expr::Known || expr.kind == Expr::Run) {
    const std::optional<Expr> &definition = TheRule.slots[expr.slot].definition;
    return definition ? evaluate(*definition) : Bindings[expr.slot];
  }
  if (auto known = Results.find(expr.id); known != Results.end())
    return known->second;
  if (auto failure = Failures.find(expr.id); failure != Failures.end())
    return makeError(failure->second);
  Expected<Term> term = compute(expr);
  if (!term)
    return makeError(Failures[expr.id] = llvm::toString(term.takeError()));
  return Results[expr.id] = *term;
}

Expected<Term> Evaluator::draft() {
  ANF_TRY(term, evaluate(TheRule.replacement));
  if (term.run || (term.literal && holdsSymbol(*term.literal)))
    return makeError(term.run ? "it is a run of values" : "a size is not known");
  return term;
}

Value *Evaluator::build(Builder &builder) {
  // Constants stay as they were computed, and nodes are made again.
  for (auto result = Results.begin(); result != Results.end(); ++result)
    if (result->second.value)
      Results.erase(result);
  Model = &builder;
  return valueOf(llvm::cantFail(evaluate(TheRule.replacement)), builder);
}

} // namespace anf::rules
